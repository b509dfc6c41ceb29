"""What systemd runs now, what it would run next, and the ways to start it."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import time
from typing import Callable, Iterator, Mapping

from ..core import files
from ..core.change import Change, Problem
from ..core.scrub import scrub
from ..core.system import attempt, last_lines, output, run, wait_until
from ..core.typed import TypedDict
from . import unit_files
from .unit_files import Settings, Value

#: A daemon in a crash loop runs for a few seconds at each start. One that has run for this long counts as up.
STEADY_SECONDS = 6
#: One that systemd has had to start again needs longer, as a slow machine takes a while to reach what ends it.
STEADY_SECONDS_AFTER_A_CRASH = 30
#: Each hides the files of those before it.
UNIT_FOLDERS = (
    "/lib/systemd/system",
    "/usr/lib/systemd/system",
    "/usr/local/lib/systemd/system",
    "/run/systemd/system",
    "/etc/systemd/system",
)
#: Where generators and `systemctl set-property` put drop-ins.
GENERATED_FOLDERS = ("/run/systemd/generator", "/run/systemd/system.control", "/etc/systemd/system.control")
BOOTED = "/run/systemd/system"
SET_ENVIRONMENT = "systemd's own environment (`systemctl show-environment`)"
#: What kubelet and the runtime say every few seconds until Calico runs. It never explains why they fail.
_BEFORE_CALICO = "NetworkPluginNotReady|Unable to update cni config"
_PROPERTIES = (
    "LoadState,ActiveState,SubState,UnitFileState,MainPID,FragmentPath,RequiredBy,BoundBy,"
    "ExecMainStartTimestampMonotonic"
)


_shown_together: dict[str, dict[str, str]] = {}
_MANAGER = "the manager's environment"


class Service(TypedDict):
    """A service as systemd has it now."""

    #: Without `.service`.
    name: str
    exists: bool
    masked: bool
    #: It runs, or is starting.
    active: bool
    #: It starts at boot.
    enabled: bool
    #: Its main process, or 0.
    pid: int
    #: When that process began, in seconds since 1970.
    started: float
    #: That process's command line.
    command: list[str]
    #: The path of its unit file.
    file: str
    #: The units that stop when it does.
    dependents: list[str]


def _properties(printed: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in printed.splitlines() if "=" in line)


def _systemctl(*arguments: str) -> str:
    """It succeeds for a unit that does not exist. A system that systemd did not boot has no units."""
    try:
        return output("systemctl", *arguments, optional=True)
    except Problem:
        if os.path.isdir(BOOTED):
            raise
        return ""


def show(name: str, properties: str) -> dict[str, str]:
    return _properties(_systemctl("show", f"--property={properties}", name))


@contextlib.contextmanager
def at_one_moment(*names: str) -> Iterator[None]:
    """For a look that changes nothing: these units are asked about once, however many concerns need them."""
    blocks = _systemctl("show", f"--property={_PROPERTIES}", *names).split("\n\n")
    _shown_together.update(zip(names, map(_properties, blocks)) if len(blocks) == len(names) else {})
    try:
        _shown_together[_MANAGER] = _running_manager_environment()
        yield
    finally:
        _shown_together.clear()


def _linked(name: str) -> bool:
    """systemd keeps reporting a unit as disabled until it reloads, which `enable` does not ask for."""
    return bool(glob.glob(f"{UNIT_FOLDERS[-1]}/*.wants/{name}.service"))


def started_at(shown: dict[str, str]) -> float:
    """When a unit's main process began, on the clock of `time.monotonic`."""
    return int(shown.get("ExecMainStartTimestampMonotonic", 0)) / 1e6


def unit(name: str) -> Service:
    shown = _shown_together.get(name) or show(name, _PROPERTIES)
    pid = int(shown.get("MainPID", 0))
    age = time.monotonic() - started_at(shown)
    return {
        "name": name,
        "exists": shown.get("LoadState", "not-found") != "not-found",
        "masked": shown.get("LoadState") == "masked",
        # A daemon that is still starting is not a stopped one, which we could restart unasked.
        "active": shown.get("ActiveState") in ("active", "reloading") or shown.get("SubState") == "start",
        "enabled": shown.get("UnitFileState") in ("enabled", "static", "alias") or _linked(name),
        "pid": pid,
        "started": time.time() - age,
        "command": command_of(pid),
        "file": shown.get("FragmentPath", ""),
        "dependents": f"{shown.get('RequiredBy', '')} {shown.get('BoundBy', '')}".split(),
    }


def stays_up(name: str) -> bool:
    """A daemon in a crash loop is active for a moment at each start, so one that has just started is watched."""
    first = unit(name)
    has_crashed = show(name, "NRestarts").get("NRestarts", "0") != "0"
    unproven = first["started"] + (STEADY_SECONDS_AFTER_A_CRASH if has_crashed else STEADY_SECONDS) - time.time()
    if not first["active"] or unproven <= 0:
        return bool(first["active"])
    return not wait_until(lambda: unit(name)["pid"] != first["pid"], unproven)


def _proc(pid: int, name: str) -> list[str]:
    return (files.read(f"/proc/{pid}/{name}") or "").split("\0")[:-1]


def command_of(pid: int) -> list[str]:
    return _proc(pid, "cmdline")


def running_environment(service: Service) -> dict[str, str]:
    return dict(pair.split("=", 1) for pair in _proc(service["pid"], "environ") if "=" in pair)


def parse_environment(text: str) -> dict[str, str]:
    """As a shell would, so a line may start with `export`."""
    return {name.split()[-1]: value.text for name, value in unit_files.environment_file(text).items()}


def _running_manager_environment() -> dict[str, str]:
    if _MANAGER in _shown_together:
        return _shown_together[_MANAGER]
    # systemctl prints a value with special characters as $'value'.
    return parse_environment(_systemctl("show-environment").replace("=$'", "='"))


def manager_settings() -> Settings:
    """system.conf, of which only the last one counts, and its drop-ins."""
    paths = [f"{folder}.conf" for folder in UNIT_FOLDERS]
    main = [path for path in paths if os.path.exists(path)][-1:]
    return Settings().read([*main, *unit_files.drop_ins(f"{path}.d" for path in paths)])


def manager_environment() -> dict[str, Value]:
    """What every service inherits now, or will after systemd's next reload."""
    configured = unit_files.variables(manager_settings().all("Manager.DefaultEnvironment"))
    running = {name: Value(text, SET_ENVIRONMENT) for name, text in _running_manager_environment().items()}
    set_otherwise = {name: one for name, one in running.items() if one.text != configured.get(name, ("",))[0]}
    # systemd's built-in PATH shows among those that were set.
    return {**configured, **set_otherwise, **({"PATH": configured["PATH"]} if "PATH" in configured else {})}


def settings(service: Service, planned: Mapping[str, str]) -> Settings:
    """What a service's files say, whether or not systemd has read them. `planned` texts replace those on disk."""
    name = service["name"]
    candidates = [f"{folder}/{name}.service" for folder in reversed(UNIT_FOLDERS)]
    main = next((path for path in candidates if os.path.lexists(path) or path in planned), service["file"])
    # Drop-ins for every service, and for every name that starts as this one does, apply too.
    families = ["service", *(f"{name[: dash.end()]}.service" for dash in re.finditer("-", name)), f"{name}.service"]
    folders = [f"{folder}/{family}.d" for family in families for folder in (*UNIT_FOLDERS, *GENERATED_FOLDERS)]
    return Settings(planned=planned).read([main, *unit_files.drop_ins(folders, planned)])


def next_start(service: Service, ignoring: str = "") -> tuple[list[str], dict[str, str]]:
    """The command and environment that the service will start with, from its own files and from systemd's."""
    found = settings(service, {ignoring: ""})
    environment = found.environment(manager_environment())
    return [word.text for word in found.command(environment)], {name: one.text for name, one in environment.items()}


def flags(command: list[str]) -> dict[str, list[str]]:
    """A command line's options, without dashes, each with all its values."""
    found: dict[str, list[str]] = {}
    for word, following in zip(command, [*command[1:], "-"]):
        if word.startswith("-"):
            name, equals, value = word.lstrip("-").partition("=")
            found.setdefault(name, []).append(value if equals else "true" if following.startswith("-") else following)
    return found


def at_boot(service: Service) -> list[Change]:
    name = service["name"]
    if service["masked"]:
        fix = f"If it may run, `systemctl unmask {name}`."
        raise Problem("service-masked", f"Someone has masked {name}.service, so it cannot start.", fix=fix)
    return [] if service["enabled"] else [Change(f"{name}.service", f"Start {name} at boot", step="enable")]


def enable(name: str) -> None:
    # A needless daemon-reload can cut running containers off from their GPUs.
    run("systemctl", "enable", "--no-reload", name)


def complaint(name: str, about: str = "") -> str:
    """What the service itself printed last."""
    log = attempt("journalctl", f"_SYSTEMD_UNIT={name}.service", "--lines=40", "--output=cat", "--no-pager").stdout
    lines = [line for line in log.splitlines() if about in line and not re.search(_BEFORE_CALICO, line)]
    errors = [line for line in lines if re.search(r"error|fatal|fail|unable|^E\d{4}", line, re.I)]
    return scrub(last_lines("\n".join(errors or lines), 4))


def failed(name: str) -> Problem:
    fix = f"Correct what the evidence names (more in `journalctl -u {name}`), then run the same command again."
    return Problem("service-failed", f"{name} did not start.", complaint(name), fix)


def unresponsive(name: str, evidence: str) -> Problem:
    fix = f"See `journalctl -u {name}`. Restart it when its containers allow, then run the same command again."
    return Problem("runtime-unresponsive", f"{name} is running but does not answer.", evidence, fix)


def is_stale(name: str) -> bool:
    """Whether systemd has yet to read the service's files. It does not notice a drop-in whose folder is new."""
    shown = show(name, "NeedDaemonReload,DropInPaths")
    loaded = set(map(os.path.basename, shown.get("DropInPaths", "").split()))
    on_disk = set(map(os.path.basename, unit_files.drop_ins(f"{folder}/{name}.service.d" for folder in UNIT_FOLDERS)))
    return shown.get("NeedDaemonReload") == "yes" or bool(on_disk - loaded)


def reread(name: str) -> None:
    if is_stale(name):
        run("systemctl", "daemon-reload")


def restart(name: str, answers: Callable[[], object] = lambda: True) -> None:
    """Start or restart a service, and wait until it answers."""
    reread(name)
    attempt("systemctl", "reset-failed", f"{name}.service", f"{name}.socket")
    if attempt("systemctl", "restart", name, timeout=300).returncode or not wait_until(answers, 60):
        raise failed(name)
