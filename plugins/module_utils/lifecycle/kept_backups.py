"""Keeps backups on a master's own disk: a bounded set of daily ones, and the last one before each reset."""

from __future__ import annotations

import calendar
import contextlib
import glob
import os
import re
import shutil
import tempfile
import time
from pathlib import Path
from typing import IO, Callable, Iterator

from ..core import files
from ..core.change import Problem
from ..core.system import run
from ..core.typed import TypedDict
from ..kube import etcd, membership
from ..kubeadm import eviction, kubelet_start
from ..linux import systemd
from . import backup, backup_file

FOLDER = files.STATE / "cluster-backups"
DAILY, RESET = "daily", "reset"
#: The daily ones: how many stay, the share of the disk that they may take, and how many stay whatever their size.
MOST_KEPT, DISK_SHARE, LEAST_KEPT = 7, 0.1, 2
#: What a daily backup leaves free, besides room for etcd to copy its database, as it does to defragment.
RESERVE = 1 << 30
DAY = 86400
_STAMP = "%Y%m%dT%H%M%SZ"
_NAME = re.compile(rf"{DAILY}-(\d{{8}}T\d{{6}}Z)-([0-9a-f]+)\.zip")
_DRAFTS = ".draft-"


class Backup(TypedDict):
    path: str
    #: In seconds since 1970.
    taken: int
    #: The fingerprint of its cluster's authority.
    authority: str
    bytes: int


def database(member: membership.State) -> str:
    """Return the path of the database of the etcd that a master runs."""
    return f"{etcd.data_folder(member['static_pods'])}/member/snap/db"


def daily() -> list[Backup]:
    """List the daily backups of any cluster, oldest first. A file that someone has renamed is no longer among them."""
    backups: list[Backup] = []
    for path in sorted(glob.glob(f"{FOLDER}/{DAILY}-*.zip")):
        name = _NAME.fullmatch(os.path.basename(path))
        if name:
            with contextlib.suppress(ValueError, FileNotFoundError):
                taken = calendar.timegm(time.strptime(name[1], _STAMP))
                backups.append({"path": path, "taken": taken, "authority": name[2], "bytes": os.stat(path).st_size})
    return backups


def _is_past(kept: Backup, now: float) -> bool:
    """Tell a backup from one that was dated by a clock that ran ahead."""
    return kept["taken"] <= now + 60


def newest(backups: list[Backup], authority: str, now: float) -> Backup | None:
    """Return the newest backup of one cluster. One from a time when the clock ran ahead does not count."""
    return next((kept for kept in reversed(backups) if kept["authority"] == authority and _is_past(kept, now)), None)


def _least_needed(backups: list[Backup]) -> Backup:
    """Choose the backup to drop next, from a list that has the newest last.

    Several of one day go before the only one of an older day, so that backups by hand do not push the week out.
    """
    for kept, following in zip(backups[:-LEAST_KEPT], backups[1:]):
        if kept["taken"] // DAY >= following["taken"] // DAY:
            return kept
    return backups[0]


def surplus(backups: list[Backup], disk_bytes: int, now: float) -> list[Backup]:
    """Return the daily backups that are past the limits. Those dated in the future count as the oldest."""
    left = sorted(backups, key=lambda kept: (_is_past(kept, now), kept["taken"]))
    dropped = []

    def is_too_much() -> bool:
        return len(left) > MOST_KEPT or sum(kept["bytes"] for kept in left) > DISK_SHARE * disk_bytes

    while len(left) > LEAST_KEPT and is_too_much():
        dropped.append(_least_needed(left))
        left.remove(dropped[-1])
    return dropped


@contextlib.contextmanager
def drafting(kind: str, suffix: str) -> Iterator[tuple[Path, Path]]:
    """Give a draft to write, and the name that it gets once it is whole and on the disk. The step's lock is held."""
    files.STATE.mkdir(mode=0o700, exist_ok=True)
    FOLDER.mkdir(mode=0o700, exist_ok=True)
    for abandoned in glob.glob(f"{FOLDER}/{_DRAFTS}*"):
        shutil.rmtree(abandoned)
    authority = membership.observe()["authorities"].get("ca.crt", "0")
    target = FOLDER / f"{kind}-{time.strftime(_STAMP, time.gmtime(time.time()))}-{authority}{suffix}"
    with tempfile.TemporaryDirectory(dir=FOLDER, prefix=_DRAFTS) as scratch:
        draft = Path(scratch, "backup")
        yield draft, target
        os.chmod(draft, 0o600)
        run("sync", str(draft), timeout=1800)
        os.replace(draft, target)
    run("sync", str(FOLDER), timeout=1800)


def add(kind: str, facts: backup_file.Facts, snapshot: Callable[[IO[bytes]], None]) -> Path:
    """Write a backup of this kind, and return its path. `snapshot` writes etcd's database."""
    with drafting(kind, ".zip") as (draft, target):
        archive = draft.with_name(backup_file.CONTROL_PLANE)
        backup.pack(archive, snapshot)
        with open(draft, "wb") as stream:
            backup_file.write(stream, facts, {archive.name: archive})
    return target


def _require_room(database_bytes: int) -> None:
    """Refuse a backup that would fill the disk, or make kubelet evict pods. At its peak it takes twice the database."""
    disk = shutil.disk_usage(FOLDER if FOLDER.exists() else files.STATE)
    free, needed = disk.free, RESERVE + 3 * database_bytes
    if free < needed:
        message = f"{FOLDER} has too little room for a backup, so none was made."
        raise Problem("disk-full", message, f"{free >> 20} MiB are free, of {needed >> 20} needed.", "Free some space.")
    flags = systemd.flags(systemd.unit("kubelet")["command"]).get(eviction.FLAG, [])
    thresholds = eviction.in_force(flags, files.read(kubelet_start.CONFIG))
    if eviction.is_crossed(thresholds, disk.total, free, 2 * database_bytes):
        message = "A backup would take the disk to where kubelet evicts pods, so none was made."
        raise Problem("disk-full", message, f"{free >> 20} of {disk.total >> 20} MiB are free.", "Free some space.")


def take_daily() -> str:
    """Add today's backup, and say what was done. Only once it is there do older ones go."""
    facts = backup.facts()
    _require_room(os.stat(database(membership.observe())).st_size)
    path = add(DAILY, facts, etcd.snapshot)
    for old in surplus(daily(), shutil.disk_usage(FOLDER).total, time.time()):
        os.unlink(old["path"])
    return f"Wrote {path}."
