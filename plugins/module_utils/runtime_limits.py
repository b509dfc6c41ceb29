"""Reads the limits that a runtime's service will start with, and lifts that on locked memory in a running one."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import resource

from . import files, systemd
from .change import Data

KEYS = ("LimitMEMLOCK", "LimitNOFILE", "LimitNPROC", "TasksMax", "MemoryMax")
_FOLDERS = (*systemd.UNIT_FOLDERS, "/run/systemd/system.control", "/etc/systemd/system.control")
_MANAGER = ("/usr/lib/systemd", "/run/systemd", "/etc/systemd")
#: Docker writes it when it runs a containerd of its own, as openEuler's does.
_OWN_CONTAINERD = "/run/docker/containerd/containerd.pid"


def _by_name(patterns: list[str]) -> list[str]:
    """Drop-ins in systemd's order. Of two with one name, that of the later pattern counts."""
    found = {os.path.basename(path): path for pattern in patterns for path in glob.glob(pattern)}
    return [found[name] for name in sorted(found)]


def _assigned(paths: list[str], prefix: str = "") -> Data:
    found = {}
    for path in filter(None, paths):
        for number, line in enumerate((files.peek(path) or "").splitlines(), 1):
            setting = re.fullmatch(rf"\s*{prefix}(\w+)\s*=\s*(.*?)\s*", line)
            if setting and setting[1] in KEYS:
                found[setting[1]] = {"name": prefix + setting[1], "value": setting[2], "path": path, "line": number}
    return {key: setting for key, setting in found.items() if setting["value"]}


def at_next_start(service: Data) -> Data:
    """Each limit that a file sets for the service, with that file and line."""
    units = ("service", f"{service['name']}.service")
    drop_ins = _by_name([f"{folder}/{unit}.d/*.conf" for unit in units for folder in _FOLDERS])
    manager = ["/etc/systemd/system.conf", *_by_name([f"{folder}/system.conf.d/*.conf" for folder in _MANAGER])]
    # What a unit that is yet to come will leave to systemd's defaults is not known.
    defaults = _assigned(manager, "Default") if service["exists"] else {}
    return {**defaults, **_assigned([service["file"], *drop_ins])}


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
