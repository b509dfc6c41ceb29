"""Gives the runtime's service our drop-ins: no limit on locked memory, and the Docker API that kubelet 1.23 speaks.

Containers inherit their limits from containerd, under Docker too. A running daemon's limit is lifted in place,
so nothing restarts. Both drop-ins stay until a reset: a driver that has died is no reason to take one away.
"""

from __future__ import annotations

import glob
import os

from ..core import files
from ..core.change import Change
from ..core.typed import NotRequired, TypedDict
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


class MissingPath(TypedDict):
    """A program or file that a unit names, and without which systemd does not start it."""

    path: str
    #: What is wrong with it, as words for a message.
    fault: str
    #: The file and the line that name it.
    source: str


class State(TypedDict):
    """The runtime's services: containerd's, and for Docker its own too."""

    #: The text of each of `PATHS`.
    drop_ins: dict[str, str | None]
    #: By service, the limits of its next start.
    limits: dict[str, dict[str, runtime_limits.Limit]]
    #: The services that now run with a limit on locked memory.
    memory_limited: list[str]
    missing_programs: dict[str, MissingPath]
    #: The value that the operator has given `API_VARIABLE`, if any.
    their_minimum_api: str


class Settings(daemon.Settings):
    #: Whether kubelet 1.23 calls Docker itself. Only Docker's settings have it.
    dockershim: NotRequired[bool]


def _services(runtime: systemd.Service) -> list[systemd.Service]:
    return [runtime, systemd.unit("containerd")] if runtime["name"] == "docker" else [runtime]


def _missing_path(service: systemd.Service) -> MissingPath | None:
    """Return the first thing that the unit needs and the node lacks. An old unit often outlives a hand-made install."""
    settings = systemd.settings(service, {})
    command = settings.command({})
    if command and command[0].text.startswith("/"):
        program = command[0]
        fault = named_paths.program_fault(program.text, {})
        if fault:
            return {"path": program.text, "fault": fault, "source": program.source}
    for path in settings.needed_paths():
        is_ours = path.text == proxy.environment_path(service["name"])
        if not is_ours and not glob.glob(path.text):
            return {"path": path.text, "fault": "does not exist", "source": path.source}
    return None


def observe(runtime: systemd.Service) -> State:
    services = {service["name"]: service for service in _services(runtime)}
    missing = {name: _missing_path(service) for name, service in services.items()}
    _command, operators_environment = systemd.next_start(runtime, ignoring=API_DROP_IN)
    return {
        "drop_ins": {path: files.read(path) for path in PATHS},
        "limits": {name: runtime_limits.at_next_start(service) for name, service in services.items()},
        "memory_limited": [name for name in services if runtime_limits.with_locked_memory_limit(services[name])],
        "missing_programs": {name: path for name, path in missing.items() if path},
        "their_minimum_api": operators_environment.get(API_VARIABLE, ""),
    }


def their_memory_limit(state: State, name: str) -> runtime_limits.Limit | None:
    """Return the operator's limit on a service's locked memory, if it is in a drop-in and so overrides ours."""
    limit = state["limits"][name].get("LimitMEMLOCK")
    if not limit:
        return None
    overrides_ours = "service.d/" in limit["source"] and not limit["source"].startswith(MEMORY_DROP_INS[name])
    is_unlimited = all(value == "infinity" for value in limit["value"].split(":"))
    return limit if overrides_ours and not is_unlimited else None


def _to_be_unlimited(state: State, want: Settings) -> list[str]:
    """Return the services that should have no limit on locked memory: all, on a node with accelerators."""
    return list(state["limits"]) if daemon.vendor_runtime(want) else []


def texts(state: State, want: Settings) -> dict[str, tuple[str | None, str | None]]:
    """Return the observed and the new text of each drop-in that is wanted."""
    paths = [MEMORY_DROP_INS[name] for name in _to_be_unlimited(state, want)]
    if want.get("dockershim"):
        paths.append(API_DROP_IN)
    return {path: (state["drop_ins"][path], want["texts"][os.path.basename(path)]) for path in paths}


def _to_lift(state: State, want: Settings) -> list[str]:
    """Return the services whose running daemons we must free of their limit."""
    limited = [name for name in _to_be_unlimited(state, want) if name in state["memory_limited"]]
    return [name for name in limited if not their_memory_limit(state, name)]


def diff(state: State, want: Settings) -> list[Change]:
    changes = []
    for path, (observed, text) in texts(state, want).items():
        purpose = "keeps Docker's API open to kubelet" if path == API_DROP_IN else "lets pods lock any amount of memory"
        changes += files.own_file(path, observed, text, f"the drop-in that {purpose}")
    for name in _to_lift(state, want):
        summary = f"Lift the running {name}'s limit on locked memory, for pods that start from now on"
        changes.append(Change(f"{name}.service", summary, fault=FAULT))
    return changes


def take_effect(name: str, state: State, want: Settings) -> None:
    """Have systemd read the new drop-ins, and lift the limit in the daemons that run now.

    Those are looked at anew, since an install may have started one.
    """
    if any(observed != text for observed, text in texts(state, want).values()):
        for unit in state["limits"]:
            systemd.reread(unit)
    if not daemon.vendor_runtime(want):
        return
    runtime = systemd.unit(name)
    due = _to_lift(observe(runtime), want)
    for service in _services(runtime):
        if service["name"] in due:
            for pid in runtime_limits.with_locked_memory_limit(service):
                runtime_limits.unlock_memory(pid)


def undo(order: Order) -> list[Removal]:
    return file_removals(PATHS)
