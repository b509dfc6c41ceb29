"""Reads the kernel's limits that containers run into: inotify, processes, open files, connections and namespaces."""

from __future__ import annotations

import collections
import contextlib
import errno
import glob
import os
from typing import Dict, List

from ..core import files
from ..core.typed import TypedDict
from . import raised_limits, sysctl_files

#: About what kubelet and the runtime open as they start.
SPARE_INSTANCES = 10
NAMESPACES = ("mnt", "net", "pid", "ipc", "uts", "cgroup")
_IN_DELETE_SELF = 0x400

#: By sysctl, how much is in use and what the limit is.
State = Dict[str, List[int]]


class InotifyHolder(TypedDict):
    pid: int
    name: str
    #: Its instances or its watches, whichever have run out.
    count: int


class Inotify(TypedDict):
    #: The sysctl of the limit that root has reached, or "".
    exhausted: str
    value: int | None
    holders: list[InotifyHolder]


def _exhausted() -> str:
    """Return the inotify limit that root has reached, found by asking for a few instances and one watch."""
    # Some small Pythons lack it, which must cost no more than this part of the look.
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    with contextlib.ExitStack() as opened:
        for _instance in range(SPARE_INSTANCES):
            descriptor = libc.inotify_init1(os.O_CLOEXEC)
            if descriptor < 0:
                return raised_limits.INSTANCES if ctypes.get_errno() == errno.EMFILE else ""
            opened.callback(os.close, descriptor)
        if libc.inotify_add_watch(descriptor, b"/", _IN_DELETE_SELF) < 0 and ctypes.get_errno() == errno.ENOSPC:
            return raised_limits.WATCHES
    return ""


def _count_watches(descriptor: str) -> int:
    return (files.read(descriptor.replace("/fd/", "/fdinfo/")) or "").count("inotify wd:")


def _holders(limit: str) -> list[InotifyHolder]:
    """List the processes that hold most of a limit. This looks at every open file, so it waits until one is reached."""
    counts: collections.Counter[str] = collections.Counter()
    for link in glob.iglob("/proc/[0-9]*/fd/*"):
        with contextlib.suppress(OSError):
            if os.readlink(link) == "anon_inode:inotify" and os.lstat(link).st_uid == os.geteuid():
                pid = link.split("/")[2]
                counts[pid] += _count_watches(link) if limit == raised_limits.WATCHES else 1
    return [
        {"pid": int(pid), "name": (files.read(f"/proc/{pid}/comm") or "").strip(), "count": count}
        for pid, count in counts.most_common(3)
    ]


def inotify() -> Inotify:
    """Find out whether root has run out of inotify instances or watches, and who holds them."""
    limit = _exhausted()
    return {
        "exhausted": limit,
        "value": raised_limits.INOTIFY.in_force().get(limit),
        "holders": _holders(limit) if limit else [],
    }


def _first_number(path: str) -> int | None:
    words = (files.peek(path) or "").split()
    return int(words[0]) if words else None


def observe() -> State:
    # The fourth field is "runnable/existing".
    tasks = int((files.read("/proc/loadavg") or "").split()[3].partition("/")[2])
    in_use = {
        "kernel.pid_max": tasks,
        "kernel.threads-max": tasks,
        "fs.file-max": _first_number("/proc/sys/fs/file-nr"),
        "net.netfilter.nf_conntrack_max": _first_number("/proc/sys/net/netfilter/nf_conntrack_count"),
        # The kernel does not count these for us, so only a limit that allows next to none shows.
        **{f"user.max_{kind}_namespaces": 0 for kind in NAMESPACES},
    }
    state = {}
    for name, used in in_use.items():
        limit = _first_number(sysctl_files.path_of(name))
        if used is not None and limit is not None:
            state[name] = [used, limit]
    return state
