"""The kernel's limits that containers run into: inotify, processes, open files, connections and namespaces."""

from __future__ import annotations

import collections
import contextlib
import errno
import glob
import os

from ..core import files
from ..core.change import Data
from . import inotify_limits, sysctl_files

#: About what kubelet and the runtime open as they start.
SPARE_INSTANCES = 10
NAMESPACES = ("mnt", "net", "pid", "ipc", "uts", "cgroup")
_IN_DELETE_SELF = 0x400


def _exhausted() -> str:
    """The inotify limit that root has reached, found by asking for a few instances and one watch."""
    # Some small Pythons lack it, which must cost no more than this part of the look.
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    with contextlib.ExitStack() as opened:
        for _ in range(SPARE_INSTANCES):
            descriptor = libc.inotify_init1(os.O_CLOEXEC)
            if descriptor < 0:
                return inotify_limits.INSTANCES if ctypes.get_errno() == errno.EMFILE else ""
            opened.callback(os.close, descriptor)
        if libc.inotify_add_watch(descriptor, b"/", _IN_DELETE_SELF) < 0 and ctypes.get_errno() == errno.ENOSPC:
            return inotify_limits.WATCHES
    return ""


def _watches(descriptor: str) -> int:
    return (files.read(descriptor.replace("/fd/", "/fdinfo/")) or "").count("inotify wd:")


def _holders(limit: str) -> list[Data]:
    """The processes that hold most of it. Every open file is looked at, so this waits until a limit is reached."""
    counts: collections.Counter[str] = collections.Counter()
    for link in glob.iglob("/proc/[0-9]*/fd/*"):
        with contextlib.suppress(OSError):
            if os.readlink(link) == "anon_inode:inotify" and os.lstat(link).st_uid == os.geteuid():
                counts[link.split("/")[2]] += _watches(link) if limit == inotify_limits.WATCHES else 1
    return [
        {"pid": int(pid), "name": (files.read(f"/proc/{pid}/comm") or "").strip(), "count": count}
        for pid, count in counts.most_common(3)
    ]


def inotify() -> Data:
    limit = _exhausted()
    return {
        "exhausted": limit,
        "value": inotify_limits.limits().get(limit),
        "holders": _holders(limit) if limit else [],
    }


def _number(path: str) -> int | None:
    words = (files.peek(path) or "").split()
    return int(words[0]) if words else None


def observe() -> dict[str, list[int]]:
    """By sysctl, how much is in use and what the limit is."""
    tasks = int((files.read("/proc/loadavg") or "").split()[3].partition("/")[2])
    in_use = {
        "kernel.pid_max": tasks,
        "kernel.threads-max": tasks,
        "fs.file-max": _number("/proc/sys/fs/file-nr"),
        "net.netfilter.nf_conntrack_max": _number("/proc/sys/net/netfilter/nf_conntrack_count"),
        # The kernel does not count these for us, so only a limit that allows next to none shows.
        **{f"user.max_{kind}_namespaces": 0 for kind in NAMESPACES},
    }
    limits = {name: _number(sysctl_files.path_of(name)) for name in in_use}
    pairs = {name: (in_use[name], limits[name]) for name in in_use}
    return {name: [used, limit] for name, (used, limit) in pairs.items() if used is not None and limit is not None}
