"""The files that put `guard_program.py` in front of a vendor's runtime, for the `docker` and `containerd` concerns.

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
from ...core.change import Change, Data
from ...core.system import version_of
from ...core.typed import TypedDict
from ...linux import daemon
from . import guard_program

FAULT = "devices-unguarded"
PROGRAM = "/usr/local/libexec/provision/device-guard"
WRAPPERS = "/usr/local/libexec/provision/guarded"
_VENDORS_PROGRAM = re.compile(r"nvidia-container-runtime([.-](cdi|legacy|experimental))?|ascend-docker-runtime")
_SYSTEM_PYTHON = "/usr/bin/python3"
_MODE = 0o755
_SOURCE = files.HEADER + inspect.getsource(guard_program)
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
    files: dict[str, str]
    python: str


def is_wanted(want: Data) -> bool:
    return bool(daemon.vendor_runtime(want).get("guard"))


def is_wrapper(program: str) -> bool:
    return program.startswith(f"{WRAPPERS}/")


def is_unguarded(program: str) -> bool:
    """Whether it is a vendor's runtime with no wrapper."""
    return bool(_VENDORS_PROGRAM.fullmatch(os.path.basename(program))) and not is_wrapper(program)


def wrapper_of(program: str) -> str:
    return program if is_wrapper(program) else f"{WRAPPERS}/{os.path.normpath(program).lstrip('/')}"


def wrapped(program: str) -> str:
    """The program that a wrapper runs: a path, or a name to look up on PATH. Any other program is itself."""
    if not is_wrapper(program):
        return program
    rest = program[len(WRAPPERS) :]
    return rest if rest.count("/") > 1 else rest[1:]


def settings(programs: list[tuple[list[str], str]], want: Data) -> list[Data]:
    """The settings that guard each of a file's (key, program) that is a vendor's: a RuntimeClass may name any.

    A wrapper that is named already stays, whatever is wanted.
    """
    due = [(key, one) for key, one in programs if is_wrapper(one) or (is_wanted(want) and is_unguarded(one))]
    return [{"path": key, "value": wrapper_of(program)} for key, program in due]


def not_only_wrapped(record: list[Data]) -> list[Data]:
    """A record of our settings, less the runtimes that the operator defined and we only guard."""
    return [one for one in record if one.get("value") != wrapper_of(str(one.get("earlier")))]


def explain(edits: list[owned.Edit]) -> None:
    """Mark the edits that only add the guard. The operator's program still runs, so they replace nothing."""
    for edit in edits:
        if isinstance(edit.before, str) and is_unguarded(edit.before) and edit.after == wrapper_of(edit.before):
            edit.foreign, edit.fault, edit.why = False, FAULT, "so that a pod gets only the devices that it was given"


def _python() -> str:
    """The system's, by the name that outlives its updates. The one that runs this may be in a virtual environment."""
    is_recent = version_of(os.path.basename(os.path.realpath(_SYSTEM_PYTHON))) >= (3, 7)
    return _SYSTEM_PYTHON if is_recent else os.path.realpath(sys.executable)


def wrapper_text(wrapper: str, python: str | None) -> str:
    """With no Python, it only hands over to the vendor's runtime."""
    guard = _BEFORE_THE_RUNTIME.format(python=shlex.quote(python), program=PROGRAM) if python else ""
    return f'#!/bin/sh\n{files.HEADER}{guard}exec {shlex.quote(wrapped(wrapper))} "$@"\n'


def observe() -> Data:
    """The checksum of each of our files. One that has lost its mode has none."""
    paths = filter(os.path.isfile, [PROGRAM, *glob.glob(f"{WRAPPERS}/**", recursive=True)])
    sums = {path: daemon.checksum(files.read(path)) if os.stat(path).st_mode & 0o777 == _MODE else "" for path in paths}
    return {"files": sums, "python": _python()}


def present(runtime_state: Data) -> dict[str, str]:
    """`observe`'s files, from the state of Docker or containerd. An earlier release's support file has none."""
    return dict(runtime_state.get("guard", {}).get("files", {}))


def named_in(*texts: str | None) -> list[str]:
    """The wrappers that the texts of daemon.json, or of config.toml and its imports, name."""
    return sorted({path for text in texts for path in re.findall(rf"""["']({WRAPPERS}/[^"'\n]+)["']""", text or "")})


def texts(runtime_state: Data, named: list[str]) -> dict[str, str]:
    """Each file's text, the program's first. Running containers may use a wrapper that is no longer named."""
    wrappers = sorted({*named, *present(runtime_state)} - {PROGRAM}) if named else []
    python = runtime_state.get("guard", {}).get("python", _SYSTEM_PYTHON)
    return {PROGRAM: _SOURCE, **{path: wrapper_text(path, python) for path in wrappers}} if wrappers else {}


def _outdated(runtime_state: Data, wanted: dict[str, str]) -> dict[str, str]:
    return {path: text for path, text in wanted.items() if present(runtime_state).get(path) != daemon.checksum(text)}


def diff(runtime_state: Data, named: list[str]) -> list[Change]:
    changes = []
    for path, text in _outdated(runtime_state, texts(runtime_state, named)).items():
        what = "the device guard" if path == PROGRAM else f"the wrapper that runs the guard before {wrapped(path)}"
        fault = FAULT if runtime_state["version"] and present(runtime_state) else ""
        changes.append(Change(path, f"Write {what}", fault=fault, step=("guard", path, text)))
    return changes


def removal(checksums: dict[str, str], is_in_use: bool) -> list[Change]:
    """For a reset. A running daemon or container calls its wrapper until it restarts, so that must still hand over."""
    wanted = {path: wrapper_text(path, None) if is_in_use and path != PROGRAM else None for path in checksums}
    return [
        Change(path, "Take the guard out of this wrapper" if text else "Remove our file", step=("guard", path, text))
        for path, text in sorted(wanted.items(), reverse=True)
        if text is None or checksums[path] != daemon.checksum(text)
    ]


def apply(changes: list[Change]) -> None:
    """Carry out those of the changes that are the guard's."""
    for _, path, text in (one.step for one in changes if isinstance(one.step, tuple) and one.step[0] == "guard"):
        files.write(path, text, files.read(path), _MODE)
        if text is not None:
            os.chmod(path, _MODE)
