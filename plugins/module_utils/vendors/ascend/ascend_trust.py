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
from ...core.change import Data
from ...core.system import PATH
from ...linux import systemd
from .ascend_runtime import FOLDER

MOUNT_LIST = "/etc/ascend-docker-runtime.d/base.list"
LOGS = "/var/log/ascend-docker-runtime"
STAGED = str(installers.STAGED)
#: Where the systems' packages put runc.
PACKAGED_RUNC = ["/usr/bin", "/usr/sbin"]

Rule = Callable[[str, int, int, int], Iterator[Data]]


def _status(path: str) -> tuple[int, int, int]:
    found = os.lstat(path)
    return found.st_mode, found.st_uid, found.st_gid


def _flaw(path: str, flaw: str, command: str) -> Data:
    return {"path": path, "flaw": flaw, "cure": f"{command} {shlex.quote(path)}"}


def _no_link(path: str, mode: int, owner: int, group: int) -> Iterator[Data]:
    if stat.S_ISLNK(mode):
        yield _flaw(path, "is a symbolic link", "put a real folder or a bind mount in place of")


def _not_writable(path: str, mode: int) -> Iterator[Data]:
    if mode & 0o022:
        yield _flaw(path, f"can be written by its group or by others (mode {stat.S_IMODE(mode):o})", "chmod go-w")


def _program_rule(path: str, mode: int, owner: int, group: int) -> Iterator[Data]:
    """What the Go programs ask of a path whose links are resolved."""
    if owner:
        yield _flaw(path, f"belongs to uid {owner}", "chown root")
    yield from _not_writable(path, mode)
    if mode & (stat.S_ISUID | stat.S_ISGID):
        yield _flaw(path, "has the setuid or setgid bit", "chmod ug-s")


def _script_rule(path: str, mode: int, owner: int, group: int) -> Iterator[Data]:
    """What the installer's script asks. Unlike the programs it minds the group."""
    if stat.S_ISLNK(mode):
        yield from _no_link(path, mode, owner, group)
        return
    if owner or group:
        yield _flaw(path, f"belongs to {owner}:{group}", "chown root:root")
    yield from _not_writable(path, mode)


def _judge(rule: Rule, paths: Iterable[str]) -> list[Data]:
    """A path that is not there yet will be made by root."""
    flaws: list[Data] = []
    for path in dict.fromkeys(paths):
        try:
            flaws += rule(path, *_status(path))
        except OSError:
            continue
    return flaws


def _upwards(*paths: str) -> list[str]:
    return [str(part) for path in paths for part in (Path(path), *Path(path).parents)]


def _below(*folders: str) -> list[str]:
    walked = [step for folder in folders for step in os.walk(folder)]
    return [*folders, *(os.path.join(parent, name) for parent, inner, names in walked for name in inner + names)]


def _search_paths() -> list[str]:
    """The PATH that the runtime inherits, now and after a restart. Docker uses the system's containerd, if any."""
    containerd = systemd.unit("containerd")
    service = containerd if containerd["exists"] else systemd.unit("docker")
    running = systemd.running_environment(service)
    return [systemd.next_start(service)[1].get("PATH", PATH), *filter(None, [running.get("PATH")])]


def _runcs() -> list[str]:
    """The runc that the runtime would hand over to. While there is none, the folders that a package may put it in."""
    found = [shutil.which("docker-runc", path=path) or shutil.which("runc", path=path) for path in _search_paths()]
    return [path for path in found if path] or PACKAGED_RUNC


def observe() -> Data:
    """The flaws that would stop the `runtime`, and those that would stop the `installer`."""
    programs = [*_runcs(), f"{FOLDER}/ascend-docker-hook"]
    runtime = _judge(_program_rule, _upwards(*map(os.path.realpath, programs)))
    runtime += _judge(_no_link, _upwards(LOGS))
    written = [path for path in _upwards(FOLDER, MOUNT_LIST) if path != "/"]
    installer = _judge(_script_rule, written + _below(FOLDER, LOGS))
    # The installer's helper judges the file that it is given to edit, which we keep there.
    installer += _judge(_program_rule, _upwards(os.path.realpath(STAGED)))
    return {"runtime": runtime, "installer": installer}
