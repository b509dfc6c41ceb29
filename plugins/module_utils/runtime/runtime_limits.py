"""Reads the limits that a runtime's service will start with, and lifts that on locked memory in a running one."""

from __future__ import annotations

import contextlib
import re
import resource

from ..core import files
from ..core.change import Data
from ..core.typed import TypedDict
from ..linux import systemd

KEYS = ("LimitMEMLOCK", "LimitNOFILE", "LimitNPROC", "TasksMax", "MemoryMax")
#: Docker writes it when it runs a containerd of its own, as openEuler's does.
_OWN_CONTAINERD = "/run/docker/containerd/containerd.pid"


class Limit(TypedDict):
    name: str
    value: str
    source: str


def at_next_start(service: Data) -> Data:
    """Each limit that a file sets for the service, with that file and line."""
    own, manager, found = systemd.settings(service, {}), systemd.manager_settings(), {}
    for key in KEYS:
        # What a unit that is yet to come will leave to systemd's defaults is not known.
        default = manager.last(f"Manager.Default{key}") if service["exists"] else None
        value = own.last(f"Service.{key}") or default
        if value:
            name = f"Default{key}" if value is default else key
            found[key] = {"name": name, "value": value.text, "source": value.source}
    return found


def _own_containerd(dockerd: int) -> int:
    pid = (files.peek(_OWN_CONTAINERD) or "").strip()
    status = files.peek(f"/proc/{pid}/status") if pid.isdigit() else ""
    return int(pid) if re.search(rf"(?m)^PPid:\s+{dockerd}$", status or "") else 0


def with_locked_memory_limit(service: Data) -> list[int]:
    """The service's running daemons that have such a limit, which every container that they start inherits."""
    pids = [service["pid"], _own_containerd(service["pid"]) if service["name"] == "docker" else 0]
    limits = {pid: files.peek(f"/proc/{pid}/limits") or "" for pid in pids if pid and service["active"]}
    return [pid for pid in limits if re.search(r"(?m)^Max locked memory\s+\d", limits[pid])]


def unlock_memory(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        resource.prlimit(pid, resource.RLIMIT_MEMLOCK, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
