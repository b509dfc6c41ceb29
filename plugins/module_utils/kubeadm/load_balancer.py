"""Puts a load balancer in front of several API servers: an HAProxy on every node, or keepalived on the masters.

Each runs from a unit and a file of our own, beside any that the operator runs. `templates/api_front/` has their text.
"""

from __future__ import annotations

import os
import re
from functools import partial
from typing import Dict

from ..core import files
from ..core.change import Change
from ..core.system import attempt, wait_until, which
from ..core.typed import NotRequired, TypedDict
from ..core.undo import Order, Removal
from ..linux import daemon, package_manager, systemd

HAPROXY, KEEPALIVED = "haproxy", "keepalived"
PROGRAMS = (HAPROXY, KEEPALIVED)
#: The script by which keepalived asks whether this master's API server is ready.
CHECK = "/etc/provision/api-ready.py"
#: The variable in a daemon's environment that holds the checksum of the settings that it was started with.
_LOADED = "PROVISION_SETTINGS"


class Program(TypedDict):
    installed: bool
    #: The text of each of our files, by its path.
    files: dict[str, str | None]
    #: It is None where none of those files exists.
    service: systemd.Service | None
    #: The checksum of the settings that the running daemon has read.
    loaded: str | None


#: By the program's name.
State = Dict[str, Program]


class Settings(package_manager.InstallSettings):
    #: The addresses that HAProxy balances. With none, it is not wanted.
    masters: list[str]
    #: The address that keepalived moves between the masters. It needs the three settings after it.
    floating: NotRequired[str]
    address: NotRequired[str]
    interface: NotRequired[str]
    python: NotRequired[str]


def _service(program: str) -> str:
    return f"provision-{program}"


def _config_path(program: str) -> str:
    return f"/etc/provision/{program}.conf"


def _paths(program: str) -> list[str]:
    paths = [_config_path(program), f"/etc/systemd/system/{_service(program)}.service"]
    return [*paths, CHECK] if program == KEEPALIVED else paths


def _observe(program: str) -> Program:
    texts = {path: files.read(path) for path in _paths(program)}
    service = systemd.unit(_service(program)) if any(texts.values()) else None
    return {
        "installed": bool(which(program)) and program not in package_manager.half_installed(),
        "files": texts,
        "service": service,
        "loaded": systemd.running_environment(service).get(_LOADED) if service else None,
    }


def observe() -> State:
    return {program: _observe(program) for program in PROGRAMS}


def floating_address(state: State) -> str:
    """Return the address in this node's settings for keepalived, or "" without any."""
    match = re.search(r"([\d.]+)/32 dev", state[KEEPALIVED]["files"][_config_path(KEEPALIVED)] or "")
    return match.group(1) if match else ""


def balanced_masters(state: State) -> list[str]:
    """Return the masters' addresses in this node's settings for HAProxy."""
    return re.findall(r"([\d.]+):6443 check", state[HAPROXY]["files"][_config_path(HAPROXY)] or "")


def wanted(want: Settings) -> list[str]:
    """Return the programs that these settings ask for."""
    is_wanted = {HAPROXY: want.get("masters"), KEEPALIVED: want.get("floating")}
    return [program for program in PROGRAMS if is_wanted[program]]


def _texts(program: str, want: Settings) -> dict[str, str]:
    """Return the text of each of a program's files by its path, with the checksums filled in."""
    texts = {path: want["texts"][os.path.basename(path)] for path in _paths(program)}
    config = _config_path(program)
    if program == KEEPALIVED:
        texts[config] = texts[config].replace("@ADDRESS_CHECKSUM@", daemon.checksum(want["floating"])[:8])
    return {path: text.replace("@SETTINGS_CHECKSUM@", daemon.checksum(texts[config])) for path, text in texts.items()}


def _bring_up(program: str, state: Program, want: Settings) -> list[Change]:
    changes = [] if state["installed"] else [Change(program, f"Install {program}", step=("install", program))]
    texts = _texts(program, want)
    for path, text in texts.items():
        changes += files.own_file(path, state["files"][path], text, f"a file of our {program}")
    service = state["service"]
    has_loaded_them = state["loaded"] == daemon.checksum(texts[_config_path(program)])
    if changes or not (service and service["enabled"] and has_loaded_them):
        is_running = service and service["active"]
        summary = "Restart it; clients of the API connect again" if is_running else "Start it now and at every boot"
        changes.append(Change(f"{_service(program)}.service", summary, step=("restart", program)))
    return changes


def _take_down(program: str, state: Program) -> list[Change]:
    """Stop a program and remove its files.

    That needs no consent: the driver asks for it only once it has seen that no node goes through the program.
    """
    changes = [Change(f"{_service(program)}.service", "Stop it", step=("stop", program))] if state["service"] else []
    for path, text in state["files"].items():
        changes += files.own_file(path, text, None, f"our {program}", unused=True)
    return changes


def diff(state: State, want: Settings) -> list[Change]:
    changes = []
    for program in PROGRAMS:
        if program in wanted(want):
            changes += _bring_up(program, state[program], want)
        else:
            changes += _take_down(program, state[program])
    return changes


def _disable(service: str) -> None:
    attempt("systemctl", "disable", "--no-reload", "--now", service)


def _restart(service: str) -> None:
    systemd.enable(service)
    systemd.restart(service)
    # systemd calls it active at once; one that rejects its settings exits within moments.
    if wait_until(lambda: not systemd.unit(service)["active"], 2):
        raise systemd.failed(service)


def _carry_out(changes: list[Change], want: Settings | None = None) -> None:
    """Make the changes in their order. Only an install needs the settings."""
    for action, name, *texts in (change.step for change in changes):
        if action == "write":
            files.write(name, *texts)
        elif action == "stop":
            _disable(_service(name))
        elif action == "restart":
            _restart(_service(name))
        elif want:
            package_manager.install({name: ""}, want)
            # Debian starts the package's own service, which has nothing to do.
            _disable(name)


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    _carry_out(changes, want)


def undo(order: Order) -> list[Removal]:
    state = observe()
    changes = [change for program in PROGRAMS for change in _take_down(program, state[program])]
    return [Removal(changes, partial(_carry_out, changes))]
