"""A note of work that another program does for us and that can be cut short: an install, a pull, kubeadm.

It says that what is half done is ours to finish. It never stands in for looking at what is done.
"""

from __future__ import annotations

import os
import time

from . import files
from .change import Data
from .system import run


def boot_id() -> str:
    return (files.read("/proc/sys/kernel/random/boot_id") or "").strip()


def begin(name: str, **facts: object) -> None:
    files.save_record(name, {**facts, "boot": boot_id(), "since": time.time()})


def lost_power(note: Data) -> bool:
    """Files of that work may then be there by name, and empty."""
    return note.get("boot") not in (None, boot_id())


def flush(*folders: str) -> None:
    """Only these filesystems: another may be a file server that hangs."""
    run("sync", "--file-system", *filter(os.path.exists, folders), timeout=1800)


def end(name: str, *folders: str) -> None:
    flush(*folders)
    files.save_record(name, {})
