"""What systemd runs now, what it would run next, and the ways to start it."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import shlex
import time
from typing import Callable, Iterator

from . import files
from .change import Change, Data, Problem
from .scrub import scrub
from .system import attempt, last_lines, output, run, wait_until

UNIT_FOLDERS = ("/lib/systemd/system", "/usr/lib/systemd/system", "/run/systemd/system", "/etc/systemd/system")
_PROPERTIES = (
    "LoadState,ActiveState,SubState,UnitFileState,MainPID,FragmentPath,RequiredBy,BoundBy,"
    "ExecMainStartTimestampMonotonic"
)


_shown_together: dict[str, dict[str, str]] = {}


def _properties(printed: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in printed.splitlines() if "=" in line)


def _show(name: str, properties: str) -> dict[str, str]:
    return _properties(output("systemctl", "show", f"--property={properties}", name))


@contextlib.contextmanager
def at_one_moment(*names: str) -> Iterator[None]:
    """For a look that changes nothing: these units are asked about once, however many concerns need them."""
    blocks = output("systemctl", "show", f"--property={_PROPERTIES}", *names).split("\n\n")
    _shown_together.update(zip(names, map(_properties, blocks)) if len(blocks) == len(names) else {})
    try:
        yield
    finally:
        _shown_together.clear()


def _linked(name: str) -> bool:
    """systemd keeps reporting a unit as disabled until it reloads, which `enable` does not ask for."""
    return bool(glob.glob(f"{UNIT_FOLDERS[-1]}/*.wants/{name}.service"))


def unit(name: str) -> Data:
    shown = _shown_together.get(name) or _show(name, _PROPERTIES)
    pid = int(shown.get("MainPID", 0))
    age = time.monotonic() - int(shown.get("ExecMainStartTimestampMonotonic", 0)) / 1e6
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


def _proc(pid: int, name: str) -> list[str]:
    return (files.read(f"/proc/{pid}/{name}") or "").split("\0")[:-1]


def command_of(pid: int) -> list[str]:
    return _proc(pid, "cmdline")


def running_environment(service: Data) -> dict[str, str]:
    return dict(pair.split("=", 1) for pair in _proc(service["pid"], "environ") if "=" in pair)


def _assignments(text: str) -> Iterator[tuple[str, str]]:
    for line in re.sub(r"\\\n", " ", text).splitlines():
        key, equals, value = line.strip().partition("=")
        if equals and not key.startswith(("#", ";")):
            yield key.strip(), value.strip()


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def _unescaped(escape: re.Match[str]) -> str:
    return escape.group() if escape.group(1) == "\\" else escape.group(1)


def parse_environment(text: str) -> dict[str, str]:
    # shlex keeps the backslash before $ and ` in double quotes; systemd and the shell drop it.
    pairs = [(key, re.sub(r"\\(\\|[$`])", _unescaped, value)) for key, value in _assignments(text)]
    return {key.split()[-1]: " ".join(_words(value)) for key, value in pairs if key}


def _drop_ins(name: str) -> dict[str, str]:
    """Those on disk, by file name."""
    found = [path for folder in UNIT_FOLDERS for path in glob.glob(f"{folder}/{name}.service.d/*.conf")]
    return {os.path.basename(path): path for path in found}


def next_start(service: Data, ignoring: str = "") -> tuple[list[str], dict[str, str]]:
    """The command and environment that the files on disk give the service, whether or not systemd has read them."""
    drop_ins = {name: path for name, path in _drop_ins(service["name"]).items() if path != ignoring}
    paths = [service["file"], *(drop_ins[name] for name in sorted(drop_ins))]
    values: dict[str, list[str]] = {"ExecStart": [], "Environment": [], "EnvironmentFile": []}
    for key, value in _assignments("\n".join(files.read(path) or "" for path in paths if path)):
        if key in values:
            values[key] = [*values[key], value] if value else []
    pairs = [pair.replace("%%", "%") for line in values["Environment"] for pair in _words(line) if "=" in pair]
    environment = dict(pair.split("=", 1) for pair in pairs)
    for path in values["EnvironmentFile"]:
        environment.update(parse_environment(files.read(path.lstrip("-")) or ""))
    command = re.sub(r"\$\{?(\w+)\}?", lambda name: environment.get(name.group(1), ""), " ".join(values["ExecStart"]))
    return _words(command), environment


def flags(command: list[str]) -> dict[str, list[str]]:
    """A command line's options, without dashes, each with all its values."""
    found: dict[str, list[str]] = {}
    for word, following in zip(command, [*command[1:], "-"]):
        if word.startswith("-"):
            name, equals, value = word.lstrip("-").partition("=")
            found.setdefault(name, []).append(value if equals else "true" if following.startswith("-") else following)
    return found


def at_boot(service: Data) -> list[Change]:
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
    log = output("journalctl", f"_SYSTEMD_UNIT={name}.service", "--lines=40", "--output=cat", "--no-pager")
    lines = [line for line in log.splitlines() if about in line]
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
    shown = _show(name, "NeedDaemonReload,DropInPaths")
    loaded = set(map(os.path.basename, shown.get("DropInPaths", "").split()))
    return shown.get("NeedDaemonReload") == "yes" or bool(set(_drop_ins(name)) - loaded)


def reread(name: str) -> None:
    if is_stale(name):
        run("systemctl", "daemon-reload")


def restart(name: str, answers: Callable[[], object] = lambda: True) -> None:
    """Start or restart a service, and wait until it answers."""
    reread(name)
    attempt("systemctl", "reset-failed", f"{name}.service", f"{name}.socket")
    if attempt("systemctl", "restart", name, timeout=300).returncode or not wait_until(answers, 60):
        raise failed(name)
