"""Keeps a note of work that another program does for us and that can be cut short: an install, a pull, kubeadm.

The note says that what is half done is ours to finish. It never stands in for looking at what is done.
"""

from __future__ import annotations

import os
import time
from typing import Mapping

from . import files
from .system import run
from .typed import TypedDict


class Note(TypedDict, total=False):
    """The keys that `begin` adds to its caller's. The note of work that has ended is empty."""

    #: The id of the boot in which the work began.
    boot: str
    #: When it began, in seconds since 1970.
    since: float


def boot_id() -> str:
    return (files.read("/proc/sys/kernel/random/boot_id") or "").strip()


def begin(name: str, **facts: object) -> None:
    """Note that some work is about to begin, with any `facts` that finishing it would need."""
    files.save_record(name, {**facts, "boot": boot_id(), "since": time.time()})


def lost_power(note: Mapping[str, object]) -> bool:
    """Tell whether the node has rebooted since a note's work began. Its files may then be there, but empty."""
    return note.get("boot") not in (None, boot_id())


def flush(*folders: str) -> None:
    """Write the file systems of these folders to disk, and no others: one may be a file server that hangs."""
    run("sync", "--file-system", *filter(os.path.exists, folders), timeout=1800)


def end(name: str, *folders: str) -> None:
    """Clear a note, once what its work wrote in `folders` is on disk."""
    flush(*folders)
    files.save_record(name, {})
