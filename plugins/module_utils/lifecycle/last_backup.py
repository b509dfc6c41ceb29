"""What becomes of a master's backups as it is cleaned: `reset` leaves a last one, and `remove` leaves none."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
import time
import zipfile
from functools import partial
from typing import IO, Callable

from ..core.change import Change, Data, Problem
from ..core.consent import RESET
from ..kube import etcd, membership
from . import backup, backup_file, kept_backups

_KEEP, _DELETE = "keep a last backup", "delete the backups"
_ENCRYPTION = "encryption-provider-config"
_FROM_THE_FILE = "etcd did not answer, so it holds etcd's file as it lay on the disk."


def observe() -> Data:
    """The `database` is empty where there is none of a cluster that ever ran."""
    member = membership.observe()
    path, authority = kept_backups.database(member), member["authorities"].get("ca.crt")
    has_data = "etcd" in member["static_pods"] and not member["unfinished"] and os.path.exists(path)
    return {
        "database": path if has_data else "",
        "restorable": bool(authority) and backup.is_possible(member),
        "encryption": member["static_pods"].get("kube-apiserver", {}).get("flags", {}).get(_ENCRYPTION, ""),
        "daily": [one for one in kept_backups.daily() if one["authority"] == authority],
    }


def diff(state: Data, kind: str) -> list[Change]:
    folder = str(kept_backups.FOLDER)
    if kind == RESET:
        return [Change(folder, "Leave a last backup of the cluster", step=_KEEP)] if state["database"] else []
    shown = "\n".join(f"-{one['path']}" for one in state["daily"])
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


def _facts(state: Data) -> Data | None:
    """With the API server down, kubeadm's settings are those of the newest daily backup that has them."""
    if not state["restorable"]:
        return None
    with contextlib.suppress(Problem):
        return backup.facts()
    for one in reversed(state["daily"]):
        with contextlib.suppress(OSError, ValueError, KeyError, zipfile.BadZipFile):
            earlier = backup_file.facts_in(one["path"])
            # Settings from before Secrets were encrypted could not read them.
            if state["encryption"] in earlier["cluster"]:
                return {**earlier, **backup.local_facts(earlier["running"]["endpoint"])}
    return None


def _from_the_file(state: Data, facts: Data | None) -> tuple[object, str]:
    """What is left, and what to say of it. With no room and no earlier backup, the reset stops here."""
    copy = partial(_copy_database, state["database"])
    try:
        if facts:
            return kept_backups.add(kept_backups.RESET, facts, copy), f"Left a last backup. {_FROM_THE_FILE}"
        with kept_backups.drafting(kept_backups.RESET, ".tar.gz") as (draft, target):
            backup.pack(draft, copy)
    except OSError as error:
        earlier = state["daily"] and kept_backups.newest(state["daily"], state["daily"][0]["authority"], time.time())
        if not (earlier and error.errno in (errno.ENOSPC, errno.EDQUOT)):
            raise
        kept = earlier["path"].replace(f"/{kept_backups.DAILY}-", f"/{kept_backups.RESET}-")
        os.replace(earlier["path"], kept)
        return kept, "Left the newest daily backup as the last one, since the disk has no room for another."
    lacking = "kubeadm's settings could not be read" if state["restorable"] else "a part of the control plane is gone"
    return target, f"Left etcd's database and /etc/kubernetes. `restore` cannot use them, since {lacking}."


def begin(state: Data, changes: list[Change]) -> Callable[[], None]:
    """Do what takes a running etcd, and return the rest, for when it has stopped. The change then names its file."""
    if any(change.step == _DELETE for change in changes):
        for one in state["daily"]:
            os.unlink(one["path"])
    change = next((change for change in changes if change.step == _KEEP), None)
    if change is None:
        return lambda: None
    facts = _facts(state)
    with contextlib.suppress(Problem, OSError):
        if facts:
            change.target = str(kept_backups.add(kept_backups.RESET, facts, etcd.snapshot))
            change.summary = "Left a last backup."
            return lambda: None

    def finish() -> None:
        assert change
        path, change.summary = _from_the_file(state, facts)
        change.target = str(path)

    return finish
