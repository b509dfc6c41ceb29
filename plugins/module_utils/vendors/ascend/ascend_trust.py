"""Finds the paths that Ascend Docker Runtime and its installer would refuse.

Both trust only what nobody but root can change. As a daemon's default, the runtime then starts no container at all.
The rules are those of mind-cluster's ascend-docker-runtime: `mindxcheckutils.go` and `run_main.sh`.
"""

from __future__ import annotations

import os
import shlex
import shutil
import stat
from pathlib import Path
from typing import Callable, Iterable, Iterator

from ...core import installers
from ...core.system import PATH
from ...core.typed import TypedDict
from ...linux import systemd

MOUNT_LIST = "/etc/ascend-docker-runtime.d/base.list"
LOGS = "/var/log/ascend-docker-runtime"
STAGED = str(installers.STAGED)
#: Where the systems' packages put runc.
PACKAGED_RUNC = ["/usr/bin", "/usr/sbin"]


class Flaw(TypedDict):
    path: str
    #: What is wrong, as the end of a sentence about the path.
    flaw: str
    #: The command that repairs it.
    cure: str


class State(TypedDict):
    #: The flaws that would stop the runtime, and those that would stop its installer.
    runtime: list[Flaw]
    installer: list[Flaw]


#: Judges a path by its mode, owner and group.
Rule = Callable[[str, int, int, int], Iterator[Flaw]]


def _status(path: str) -> tuple[int, int, int]:
    status = os.lstat(path)
    return status.st_mode, status.st_uid, status.st_gid


def _flaw(path: str, flaw: str, command: str) -> Flaw:
    return {"path": path, "flaw": flaw, "cure": f"{command} {shlex.quote(path)}"}


def _no_link(path: str, mode: int, owner: int, group: int) -> Iterator[Flaw]:
    if stat.S_ISLNK(mode):
        yield _flaw(path, "is a symbolic link", "put a real folder or a bind mount in place of")


def _not_writable(path: str, mode: int) -> Iterator[Flaw]:
    if mode & 0o022:
        yield _flaw(path, f"can be written by its group or by others (mode {stat.S_IMODE(mode):o})", "chmod go-w")


def _program_rule(path: str, mode: int, owner: int, group: int) -> Iterator[Flaw]:
    """Judge a path whose links are resolved, as the Go programs do."""
    if owner:
        yield _flaw(path, f"belongs to uid {owner}", "chown root")
    yield from _not_writable(path, mode)
    if mode & (stat.S_ISUID | stat.S_ISGID):
        yield _flaw(path, "has the setuid or setgid bit", "chmod ug-s")


def _script_rule(path: str, mode: int, owner: int, group: int) -> Iterator[Flaw]:
    """Judge a path as the installer's script does. Unlike the programs it minds the group."""
    if stat.S_ISLNK(mode):
        yield from _no_link(path, mode, owner, group)
        return
    if owner or group:
        yield _flaw(path, f"belongs to {owner}:{group}", "chown root:root")
    yield from _not_writable(path, mode)


def _judge(rule: Rule, paths: Iterable[str]) -> list[Flaw]:
    """Apply a rule to each path. One that is not there yet will be made by root."""
    flaws: list[Flaw] = []
    for path in dict.fromkeys(paths):
        try:
            flaws += rule(path, *_status(path))
        except OSError:
            continue
    return flaws


def _with_parents(*paths: str) -> list[str]:
    return [str(part) for path in paths for part in (Path(path), *Path(path).parents)]


def _with_contents(*folders: str) -> list[str]:
    walked = [step for folder in folders for step in os.walk(folder)]
    return [*folders, *(os.path.join(parent, name) for parent, inner, names in walked for name in inner + names)]


def _search_paths() -> list[str]:
    """Return the PATH that the runtime inherits, now and after a restart."""
    # Docker uses the system's containerd, if there is one.
    containerd = systemd.unit("containerd")
    service = containerd if containerd["exists"] else systemd.unit("docker")
    running = systemd.running_environment(service)
    return [systemd.next_start(service)[1].get("PATH", PATH), *filter(None, [running.get("PATH")])]


def _runcs() -> list[str]:
    """List the runc that the runtime would hand over to, or while there is none the folders that it may come to."""
    runcs = [shutil.which("docker-runc", path=path) or shutil.which("runc", path=path) for path in _search_paths()]
    return [runc for runc in runcs if runc] or PACKAGED_RUNC


def observe(folder: str) -> State:
    """Look for flaws, with the runtime installed in `folder` or about to be."""
    programs = [*_runcs(), f"{folder}/ascend-docker-hook"]
    runtime = _judge(_program_rule, _with_parents(*map(os.path.realpath, programs)))
    runtime += _judge(_no_link, _with_parents(LOGS))
    written = [path for path in _with_parents(folder, MOUNT_LIST) if path != "/"]
    installer = _judge(_script_rule, written + _with_contents(folder, LOGS))
    # The installer's helper judges the file that it is given to edit, which we keep there.
    installer += _judge(_program_rule, _with_parents(os.path.realpath(STAGED)))
    return {"runtime": runtime, "installer": installer}
