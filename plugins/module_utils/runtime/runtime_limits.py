"""Reads the limits that a runtime's service will start with, and lifts that on locked memory in a running one."""

from __future__ import annotations

import contextlib
import re
import resource

from ..core import files
from ..core.typed import TypedDict
from ..linux import systemd

KEYS = ("LimitMEMLOCK", "LimitNOFILE", "LimitNPROC", "TasksMax", "MemoryMax")
#: Docker writes it when it runs a containerd of its own, as openEuler's does.
_CHILD_CONTAINERD_PID = "/run/docker/containerd/containerd.pid"


class Limit(TypedDict):
    #: As the file spells it: LimitNOFILE in a unit, DefaultLimitNOFILE in systemd's own settings.
    name: str
    value: str
    #: The file and the line.
    source: str


def at_next_start(service: systemd.Service) -> dict[str, Limit]:
    """Return each of `KEYS` that a file sets for the service."""
    unit_settings, manager_settings = systemd.settings(service, {}), systemd.manager_settings()
    limits: dict[str, Limit] = {}
    for key in KEYS:
        in_unit = unit_settings.last(f"Service.{key}")
        # What a unit that is yet to come will leave to systemd's defaults is not known.
        default = manager_settings.last(f"Manager.Default{key}") if service["exists"] else None
        if in_unit:
            limits[key] = {"name": key, "value": in_unit.text, "source": in_unit.source}
        elif default:
            limits[key] = {"name": f"Default{key}", "value": default.text, "source": default.source}
    return limits


def _child_containerd(dockerd: int) -> int:
    """Return the id of the containerd that this dockerd has started, or 0."""
    pid = (files.peek(_CHILD_CONTAINERD_PID) or "").strip()
    status = files.peek(f"/proc/{pid}/status") if pid.isdigit() else ""
    return int(pid) if re.search(rf"(?m)^PPid:\s+{dockerd}$", status or "") else 0


def _limits_locked_memory(pid: int) -> bool:
    return bool(re.search(r"(?m)^Max locked memory\s+\d", files.peek(f"/proc/{pid}/limits") or ""))


def with_locked_memory_limit(service: systemd.Service) -> list[int]:
    """Return the service's running daemons that have a limit on locked memory, which their containers inherit."""
    if not service["active"]:
        return []
    pids = [service["pid"]]
    if service["name"] == "docker":
        pids.append(_child_containerd(service["pid"]))
    return [pid for pid in pids if pid and _limits_locked_memory(pid)]


def unlock_memory(pid: int) -> None:
    """Lift a running process's limit on locked memory."""
    with contextlib.suppress(ProcessLookupError):
        resource.prlimit(pid, resource.RLIMIT_MEMLOCK, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
