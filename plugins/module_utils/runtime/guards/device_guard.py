"""Writes the files that put `guard_program.py` in front of a vendor's runtime, for Docker and containerd alike.

A runtime's settings name a wrapper in place of the vendor's program. The wrapper's path is that program's, under
`WRAPPERS`, so the settings alone tell which wrappers must exist and what each one runs.
"""

from __future__ import annotations

import glob
import inspect
import os
import re
import shlex
import sys

from ...core import files, owned
from ...core.change import Change
from ...core.system import version_of
from ...core.typed import NotRequired, TypedDict
from ...linux import daemon
from . import guard_program

FAULT = "devices-unguarded"
PROGRAM = "/usr/local/libexec/provision/device-guard"
WRAPPERS = "/usr/local/libexec/provision/guarded"
_VENDORS_PROGRAM = re.compile(r"nvidia-container-runtime([.-](cdi|legacy|experimental))?|ascend-docker-runtime")
_SYSTEM_PYTHON = "/usr/bin/python3"
_MODE = 0o755
_SOURCE = files.HEADER + inspect.getsource(guard_program)
# A wrapper has no template, since only the node knows its Python and the programs to wrap.
# grep spares containers outside Kubernetes the wait for Python, and any need of it.
_BEFORE_THE_RUNTIME = """bundle=. log= creates= previous=
for word; do
    case $previous in -b | --bundle) bundle=$word ;; --log) log=$word ;; esac
    case $word in create | run | restore) creates=yes ;; -b=* | --bundle=*) bundle=${{word#*=}} ;; esac
    previous=$word
done
if [ "$creates" ] && [ -e "$bundle/config.json" ]; then
    grep -qE 'kubepods|io\\.kubernetes\\.|/pods/' "$bundle/config.json"
    [ $? = 1 ] || {python} -I -S {program} "$bundle" "$log" || exit
fi
"""


class State(TypedDict):
    #: The checksum of the program and of each wrapper, by path. It is empty for a file that has lost its mode.
    files: dict[str, str]
    #: The interpreter with which the wrappers should run the program.
    python: str


class RuntimeState(TypedDict):
    """The keys of Docker's or containerd's state that the guard reads."""

    version: list[int]
    #: An earlier release's support file has none.
    guard: NotRequired[State]


def is_wanted(want: daemon.Settings) -> bool:
    return bool(daemon.vendor_runtime(want).get("guard"))


def is_wrapper(program: str) -> bool:
    return program.startswith(f"{WRAPPERS}/")


def is_unguarded(program: str) -> bool:
    """Tell whether a program is a vendor's runtime with no wrapper."""
    return bool(_VENDORS_PROGRAM.fullmatch(os.path.basename(program))) and not is_wrapper(program)


def wrapper_of(program: str) -> str:
    return program if is_wrapper(program) else f"{WRAPPERS}/{os.path.normpath(program).lstrip('/')}"


def wrapped(program: str) -> str:
    """Return the program that a wrapper runs: a path, or a name to look up on PATH. Any other program is itself."""
    if not is_wrapper(program):
        return program
    path = program[len(WRAPPERS) :]
    is_a_bare_name = path.count("/") == 1
    return path[1:] if is_a_bare_name else path


def vendor_program(present: str, want: daemon.Settings) -> str:
    """Return the program to name for this node's vendor's runtime, with the guard in front if that is wanted.

    `present` is the one that the settings name now. It stays if it is the same program in another folder.
    """
    usual = daemon.vendor_runtime(want)["path"]
    program = present if daemon.same_program(present, usual) else usual
    return wrapper_of(program) if is_wanted(want) else program


def settings(programs: list[tuple[list[str], str]], want: daemon.Settings) -> list[owned.Setting]:
    """Return the settings that guard each vendor's runtime among a file's (key, program): a RuntimeClass may name any.

    A wrapper that is named already stays, whatever is wanted.
    """
    return [
        {"path": key, "value": wrapper_of(program)}
        for key, program in programs
        if is_wrapper(program) or (is_wanted(want) and is_unguarded(program))
    ]


def not_only_wrapped(record: list[owned.Entry]) -> list[owned.Entry]:
    """Return a record of our settings, less the runtimes that the operator defined and we only guard."""
    return [entry for entry in record if entry.get("value") != wrapper_of(str(entry.get("earlier")))]


def explain(edits: list[owned.Edit]) -> None:
    """Mark the edits that only add the guard. The operator's program still runs, so they replace nothing."""
    for edit in edits:
        if isinstance(edit.before, str) and is_unguarded(edit.before) and edit.after == wrapper_of(edit.before):
            edit.foreign = False
            edit.fault = FAULT
            edit.why = "so that a pod gets only the devices that it was given"


def _python() -> str:
    """Choose the system's Python, by the name that outlives its updates. Ours may be in a virtual environment."""
    is_recent = version_of(os.path.basename(os.path.realpath(_SYSTEM_PYTHON))) >= (3, 7)
    return _SYSTEM_PYTHON if is_recent else os.path.realpath(sys.executable)


def wrapper_text(wrapper: str, python: str | None) -> str:
    """Return a wrapper's script. With no Python, it only hands over to the vendor's runtime."""
    guard = _BEFORE_THE_RUNTIME.format(python=shlex.quote(python), program=PROGRAM) if python else ""
    return f'#!/bin/sh\n{files.HEADER}{guard}exec {shlex.quote(wrapped(wrapper))} "$@"\n'


def _checksum(path: str) -> str:
    has_its_mode = os.stat(path).st_mode & 0o777 == _MODE
    return daemon.checksum(files.read(path)) if has_its_mode else ""


def observe() -> State:
    paths = filter(os.path.isfile, [PROGRAM, *glob.glob(f"{WRAPPERS}/**", recursive=True)])
    return {"files": {path: _checksum(path) for path in paths}, "python": _python()}


def present(runtime_state: RuntimeState) -> dict[str, str]:
    """Return the checksum of each of the guard's files that is on the node."""
    guard = runtime_state.get("guard")
    return dict(guard["files"]) if guard else {}


def named_in(*texts: str | None) -> list[str]:
    """Return the wrappers that the texts of daemon.json, or of config.toml and its imports, name."""
    quoted_wrapper = re.compile(rf"""["']({WRAPPERS}/[^"'\n]+)["']""")
    return sorted({path for text in texts for path in quoted_wrapper.findall(text or "")})


def texts(runtime_state: RuntimeState, named: list[str]) -> dict[str, str]:
    """Return the text that each of the guard's files should have, the program's first.

    A wrapper that is no longer named is among them, since running containers may use it.
    """
    if not named:
        return {}
    guard = runtime_state.get("guard")
    python = guard["python"] if guard else _SYSTEM_PYTHON
    wrappers = sorted(filter(is_wrapper, {*named, *present(runtime_state)}))
    return {PROGRAM: _SOURCE, **{path: wrapper_text(path, python) for path in wrappers}}


def diff(runtime_state: RuntimeState, named: list[str]) -> list[Change]:
    checksums = present(runtime_state)
    # Where the guard was in place already, a file that differs is a fault.
    fault = FAULT if checksums and runtime_state["version"] else ""
    changes = []
    for path, text in texts(runtime_state, named).items():
        if checksums.get(path) != daemon.checksum(text):
            what = "the device guard" if path == PROGRAM else f"the wrapper that runs the guard before {wrapped(path)}"
            changes.append(Change(path, f"Write {what}", fault=fault, step=("guard", path, text)))
    return changes


def removal(checksums: dict[str, str], is_in_use: bool) -> list[Change]:
    """Return the changes that take the guard off for a reset, the wrappers before the program that they call.

    A running daemon or container calls its wrapper until it restarts, so one that is in use must still hand over.
    """
    changes = []
    for path in sorted(checksums, reverse=True):
        if not (is_in_use and is_wrapper(path)):
            changes.append(Change(path, "Remove our file", step=("guard", path, None)))
            continue
        text = wrapper_text(path, None)
        if checksums[path] != daemon.checksum(text):
            changes.append(Change(path, "Take the guard out of this wrapper", step=("guard", path, text)))
    return changes


def apply(changes: list[Change]) -> None:
    """Carry out those of the changes that are the guard's."""
    for change in changes:
        if isinstance(change.step, tuple) and change.step[0] == "guard":
            _action, path, text = change.step
            files.write(path, text, files.read(path), _MODE)
            if text is not None:
                os.chmod(path, _MODE)
