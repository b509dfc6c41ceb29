"""Our drop-ins for the runtime's service: no limit on locked memory, and the Docker API that kubelet 1.23 speaks.

Containers inherit their limits from containerd, under Docker too. A running daemon's limit is lifted in place,
so nothing restarts. Both drop-ins stay until a reset: a driver that has died is no reason to take one away.
"""

from __future__ import annotations

import glob

from ..core import files
from ..core.change import Change, Data
from ..core.typed import TypedDict
from ..core.undo import Order, Removal, file_removals
from ..linux import daemon, named_paths, proxy, systemd
from . import runtime_limits

API_VARIABLE = "DOCKER_MIN_API_VERSION"
API_DROP_IN = "/etc/systemd/system/docker.service.d/10-provision-api.conf"
#: Named to come first, so that a limit in a drop-in of the operator's stands.
MEMORY_DROP_INS = {
    name: f"/etc/systemd/system/{name}.service.d/00-provision-memlock.conf" for name in ("docker", "containerd")
}
PATHS = (API_DROP_IN, *MEMORY_DROP_INS.values())
FAULT = "locked-memory-limited"
# Docker 29.0 to 29.2 want 1.44, and an update may bring one to any node. Dockers before 25 ignore the variable.
_API = f"{files.HEADER}[Service]\nEnvironment={API_VARIABLE}=1.24\n"
_MEMORY = f"{files.HEADER}[Service]\nLimitMEMLOCK=infinity\n"


class MissingPath(TypedDict):
    path: str
    fault: str
    source: str


class State(TypedDict):
    drop_ins: dict[str, str | None]
    limits: dict[str, dict[str, runtime_limits.Limit]]
    memory_limited: list[str]
    missing_programs: dict[str, MissingPath]
    their_minimum_api: str


def _services(service: Data) -> list[Data]:
    return [service, systemd.unit("containerd")] if service["name"] == "docker" else [service]


def _lacking(service: Data) -> Data | None:
    """A program or file without which systemd gives up. An old unit often outlives a hand-made install."""
    settings = systemd.settings(service, {})
    for program in settings.command({})[:1]:
        fault = named_paths.program_fault(program.text, {}) if program.text.startswith("/") else ""
        if fault:
            return {"path": program.text, "fault": fault, "source": program.source}
    for path in settings.needed_paths():
        is_ours = path.text == proxy.environment_path(service["name"])
        if not is_ours and not glob.glob(path.text):
            return {"path": path.text, "fault": "does not exist", "source": path.source}
    return None


def observe(service: Data) -> Data:
    services = _services(service)
    lacking = {one["name"]: _lacking(one) for one in services}
    theirs = systemd.next_start(service, ignoring=API_DROP_IN)[1]
    return {
        "drop_ins": {path: files.read(path) for path in PATHS},
        "limits": {one["name"]: runtime_limits.at_next_start(one) for one in services},
        "memory_limited": [one["name"] for one in services if runtime_limits.with_locked_memory_limit(one)],
        "missing_programs": {name: one for name, one in lacking.items() if one},
        "their_minimum_api": theirs.get(API_VARIABLE, ""),
    }


def their_memory_limit(state: Data, name: str) -> Data | None:
    """A limit in a drop-in that comes after ours."""
    limit: Data = state["limits"][name].get("LimitMEMLOCK", {"source": "", "value": "infinity"})
    is_later = "service.d/" in limit["source"] and not limit["source"].startswith(MEMORY_DROP_INS[name])
    return limit if is_later and set(limit["value"].split(":")) != {"infinity"} else None


def _unlimited(state: Data, want: Data) -> list[str]:
    return [name for name in state["limits"] if daemon.vendor_runtime(want)]


def texts(state: Data, want: Data) -> dict[str, tuple[str | None, str | None]]:
    """(observed, new) for each drop-in that is wanted."""
    wanted = {MEMORY_DROP_INS[name]: _MEMORY for name in _unlimited(state, want)}
    wanted.update({API_DROP_IN: _API} if want.get("dockershim") else {})
    return {path: (state["drop_ins"][path], text) for path, text in wanted.items()}


def _to_lift(state: Data, want: Data) -> list[str]:
    limited = [name for name in _unlimited(state, want) if name in state["memory_limited"]]
    return [name for name in limited if not their_memory_limit(state, name)]


def diff(state: Data, want: Data) -> list[Change]:
    changes = []
    for path, (observed, text) in texts(state, want).items():
        purpose = "keeps Docker's API open to kubelet" if path == API_DROP_IN else "lets pods lock any amount of memory"
        changes += files.own_file(path, observed, text, f"the drop-in that {purpose}")
    for name in _to_lift(state, want):
        summary = f"Lift the running {name}'s limit on locked memory, for pods that start from now on"
        changes.append(Change(f"{name}.service", summary, fault=FAULT))
    return changes


def take_effect(name: str, state: Data, want: Data) -> None:
    """Have systemd read the new drop-ins, and lift the limit in the daemons that run now.

    Those are looked at anew, since an install may have started one.
    """
    if any(observed != text for observed, text in texts(state, want).values()):
        for unit in state["limits"]:
            systemd.reread(unit)
    if daemon.vendor_runtime(want):
        service = systemd.unit(name)
        due = _to_lift(observe(service), want)
        for one in _services(service):
            for pid in runtime_limits.with_locked_memory_limit(one) if one["name"] in due else ():
                runtime_limits.unlock_memory(pid)


def undo(order: Order) -> list[Removal]:
    return file_removals(PATHS)
