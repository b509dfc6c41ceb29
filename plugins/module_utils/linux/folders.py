"""Looks at the paths that an install uses: the mount, its options, the room, and anything in the way."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import struct
from functools import partial

from ..core import files
from ..core.system import run_parallel
from ..core.typed import NotRequired, ReadOnly, TypedDict
from . import mounts

SECONDS = 8
#: FS_IOC_GETFLAGS, and the flags of `chattr +i` and `chattr +a`.
_GET_FLAGS, _IMMUTABLE, _APPEND_ONLY = 0x80086601, 0x10, 0x20
#: XFS_IOC_FSGEOMETRY_V1, the size of its answer, the place of the flags in it, and the flag of `ftype=1`.
_XFS_GEOMETRY, _XFS_SIZE, _XFS_FLAGS_AT, _XFS_FTYPE = 0x80705864, 112, 92, 1 << 16


class Folder(TypedDict):
    """What stands at a folder's path. It has either an `obstacle` or all the other keys."""

    #: The path itself, or the nearest one above it that exists.
    at: str
    #: What is there in place of a usable folder, as words for a message.
    obstacle: NotRequired[str]
    mount: NotRequired[mounts.Mount]
    #: The letter of `chattr` that keeps root from replacing files in it, or empty.
    attribute: NotRequired[str]
    #: In bytes. Each of these two is None for a file system with no such limit.
    free: NotRequired[int | None]
    free_inodes: NotRequired[int | None]
    #: It is on an XFS that was made without `ftype=1`.
    lacks_d_type: NotRequired[bool]


class File(TypedDict):
    """What keeps a file from being replaced."""

    #: A folder is at its path.
    folder: bool
    #: The letter of `chattr` that protects it, or empty.
    attribute: str


class State(TypedDict):
    folders: dict[str, Folder]
    #: Only the files that cannot be replaced.
    files: dict[str, File]


class _RunningContainerd(TypedDict):
    root: ReadOnly[NotRequired[str | None]]


class ContainerdStore(TypedDict):
    """The keys of containerd's state that can name its store."""

    text: ReadOnly[str | None]
    live: ReadOnly[_RunningContainerd | None]
    root_flag: ReadOnly[str | None]


def _ask(path: str, request: int, size: int) -> bytes | None:
    """Return the answer to an ioctl that only reads, or None where the file system has none."""
    with contextlib.suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            return fcntl.ioctl(descriptor, request, bytes(size))
        finally:
            os.close(descriptor)
    return None


def _attribute(path: str) -> str:
    """Return the letter of `chattr` that keeps root from replacing a file, or the files in a folder."""
    flags = struct.unpack_from("i", _ask(path, _GET_FLAGS, 8) or bytes(8))[0]
    if flags & _IMMUTABLE:
        return "i"
    return "a" if flags & _APPEND_ONLY else ""


def _lacks_d_type(path: str) -> bool:
    """Tell whether an XFS was made without `ftype=1`, which overlayfs needs."""
    geometry = _ask(path, _XFS_GEOMETRY, _XFS_SIZE)
    return geometry is not None and not struct.unpack_from("I", geometry, _XFS_FLAGS_AT)[0] & _XFS_FTYPE


def _folder(path: str, table: list[mounts.Mount]) -> Folder:
    """Look at a folder. One that is not there yet is judged by the nearest above it, in which it would be made."""
    while not os.path.lexists(path):
        path = os.path.dirname(path)
    if not os.path.isdir(path):
        return {"at": path, "obstacle": "a file" if os.path.exists(path) else "a link that leads nowhere"}
    mount, usage = mounts.holding(os.path.realpath(path), table), os.statvfs(path)
    return {
        "at": path,
        "mount": mount,
        "attribute": _attribute(path),
        # Root may use the reserve too. A file system that counts no blocks or inodes has no limit to reach.
        "free": usage.f_bfree * usage.f_frsize if usage.f_blocks else None,
        "free_inodes": usage.f_ffree if usage.f_files else None,
        "lacks_d_type": mount["type"] == "xfs" and _lacks_d_type(path),
    }


def _folder_or_error(path: str, table: list[mounts.Mount]) -> Folder:
    try:
        return _folder(path, table)
    except OSError as error:
        return {"at": path, "obstacle": f"out of reach ({error.strerror})"}


def _file(path: str) -> File:
    return {"folder": os.path.isdir(path), "attribute": _attribute(path) if os.path.isfile(path) else ""}


def containerd_root(state: ContainerdStore) -> str:
    """Return the store that containerd has been told to use, if any."""
    top_level = re.split(r"(?m)^\s*\[", state["text"] or "")[0]
    named = re.findall(r"""(?m)^\s*root\s*=\s*["'](/[^"']*)""", top_level)
    in_use = state["live"].get("root") if state["live"] else None
    return in_use or state["root_flag"] or (named[0] if named else "")


def observe(folders: list[str], plain_files: list[str]) -> State:
    """Look at all the paths at once, so that a mount which hangs holds up no other.

    The mounts are those of process 1, which the daemons will see. A login may have others.
    """
    table = mounts.parse_mountinfo(files.read("/proc/1/mountinfo") or "")
    seen_folders: dict[str, Folder] = {}
    seen_files: dict[str, File] = {}

    def look_at_folder(path: str) -> None:
        seen_folders[path] = _folder_or_error(path, table)

    def look_at_file(path: str) -> None:
        file = _file(path)
        if file["folder"] or file["attribute"]:
            seen_files[path] = file

    jobs = {path: partial(look_at_folder, path) for path in folders}
    jobs.update({path: partial(look_at_file, path) for path in plain_files})
    run_parallel(jobs, SECONDS)
    hung = f"on a mount that does not answer within {SECONDS} seconds"
    return {
        "folders": {path: seen_folders.get(path, {"at": path, "obstacle": hung}) for path in folders},
        "files": {path: seen_files[path] for path in plain_files if path in seen_files},
    }
