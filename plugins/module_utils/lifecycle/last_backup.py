"""Deals with a master's backups as it is cleaned: `reset` leaves a last one, and `remove` leaves none."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
import time
import zipfile
from functools import partial
from typing import IO, Callable

from ..core.change import Change, Problem
from ..core.consent import RESET
from ..core.typed import TypedDict
from ..kube import etcd, membership
from ..kubeadm import encryption
from . import backup, backup_file, kept_backups

_KEEP, _DELETE = "keep a last backup", "delete the backups"


class State(TypedDict):
    #: The path of etcd's database. It is empty where there is none of a cluster that ever ran.
    database: str
    #: The master has all else that a restore needs.
    restorable: bool
    #: The file by which the API server encrypts Secrets, if it does.
    encryption: str
    #: This cluster's daily backups, oldest first.
    daily: list[kept_backups.Backup]


def observe() -> State:
    member = membership.observe()
    database, authority = kept_backups.database(member), member["authorities"].get("ca.crt")
    has_data = "etcd" in member["static_pods"] and not member["unfinished"] and os.path.exists(database)
    api_server = member["static_pods"].get("kube-apiserver")
    return {
        "database": database if has_data else "",
        "restorable": bool(authority) and backup.is_possible(member),
        "encryption": api_server["flags"].get(encryption.FLAG, "") if api_server else "",
        "daily": [kept for kept in kept_backups.daily() if kept["authority"] == authority],
    }


def diff(state: State, kind: str) -> list[Change]:
    """Plan by the kind of consent, which tells `reset` from `remove`."""
    folder = str(kept_backups.FOLDER)
    if kind == RESET:
        return [Change(folder, "Leave a last backup of the cluster", step=_KEEP)] if state["database"] else []
    shown = "\n".join(f"-{kept['path']}" for kept in state["daily"])
    summary = "Delete its daily backups, which hold the keys of a cluster that goes on"
    return [Change(folder, summary, shown, step=_DELETE)] if shown else []


def _copy_database(path: str, into: IO[bytes]) -> None:
    """Make a snapshot of a stopped etcd's file: that file, then its SHA-256."""
    digest = hashlib.sha256()
    with open(path, "rb") as database:
        for piece in iter(lambda: database.read(1 << 20), b""):
            digest.update(piece)
            into.write(piece)
    into.write(digest.digest())


def _facts(state: State) -> backup_file.Facts | None:
    """Gather the backup's facts. With the API down, kubeadm's settings come from the newest daily one that has them."""
    if not state["restorable"]:
        return None
    with contextlib.suppress(Problem):
        return backup.facts()
    for kept in reversed(state["daily"]):
        with contextlib.suppress(OSError, ValueError, KeyError, zipfile.BadZipFile):
            earlier = backup_file.facts_in(kept["path"])
            # Settings from before Secrets were encrypted could not read them.
            if state["encryption"] in earlier["cluster"]:
                return {**earlier, **backup.local_facts(earlier["running"]["endpoint"])}
    return None


def _from_stopped_etcd(state: State, facts: backup_file.Facts | None) -> tuple[str, str]:
    """Back up etcd's file as it lies on the disk. Return the backup's path, and what to say of it."""
    copy = partial(_copy_database, state["database"])
    if facts:
        path = kept_backups.add(kept_backups.RESET, facts, copy)
        return str(path), "Left a last backup. etcd did not answer, so it holds etcd's file as it lay on the disk."
    with kept_backups.drafting(kept_backups.RESET, ".tar.gz") as (draft, target):
        backup.pack(draft, copy)
    lacking = "kubeadm's settings could not be read" if state["restorable"] else "a part of the control plane is gone"
    return str(target), f"Left etcd's database and /etc/kubernetes. `restore` cannot use them, since {lacking}."


def _back_up_after_the_stop(state: State, facts: backup_file.Facts | None, change: Change) -> None:
    """Back up the stopped etcd, or on a full disk keep the newest daily backup. With neither, the reset stops here."""
    try:
        change.target, change.summary = _from_stopped_etcd(state, facts)
    except OSError as error:
        daily = state["daily"]
        newest = kept_backups.newest(daily, daily[0]["authority"], time.time()) if daily else None
        if not (newest and error.errno in (errno.ENOSPC, errno.EDQUOT)):
            raise
        renamed = newest["path"].replace(f"/{kept_backups.DAILY}-", f"/{kept_backups.RESET}-")
        os.replace(newest["path"], renamed)
        change.target = renamed
        change.summary = "Left the newest daily backup as the last one, since the disk has no room for another."


def begin(state: State, changes: list[Change]) -> Callable[[], None]:
    """Do what takes a running etcd, and return the rest, for when it has stopped. The change then names its file."""
    if any(change.step == _DELETE for change in changes):
        for kept in state["daily"]:
            os.unlink(kept["path"])
    change = next((change for change in changes if change.step == _KEEP), None)
    if change is None:
        return lambda: None
    facts = _facts(state)
    if facts:
        with contextlib.suppress(Problem, OSError):
            change.target = str(kept_backups.add(kept_backups.RESET, facts, etcd.snapshot))
            change.summary = "Left a last backup."
            return lambda: None
    return partial(_back_up_after_the_stop, state, facts, change)
