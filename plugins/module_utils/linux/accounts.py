"""Creates the accounts that Ascend's driver and components run as."""

from __future__ import annotations

import grp
import pwd
from typing import Callable, TypeVar

from ..core.system import run
from ..core.typed import TypedDict

DRIVER_USER, DRIVER_ID = "HwHiAiUser", 1000
KeyT = TypeVar("KeyT")
EntryT = TypeVar("EntryT")


class State(TypedDict):
    #: The account's uid, or None when there is no such account.
    uid: int | None
    #: The name of the account that has the wanted uid, if any.
    number_of: str | None


def _find(look_up: Callable[[KeyT], EntryT], key: KeyT) -> EntryT | None:
    """Look a user or a group up, and give None when there is no such one."""
    try:
        return look_up(key)
    except KeyError:
        return None


def observe(name: str, number: int) -> State:
    """Look for an account, and for whoever has the uid that it should have."""
    account, holder = _find(pwd.getpwnam, name), _find(pwd.getpwuid, number)
    return {"uid": account.pw_uid if account else None, "number_of": holder.pw_name if holder else None}


def ensure(name: str, number: int, *groups: str) -> None:
    """Create a group and a user with no login, under `number` where that is free."""
    if not _find(grp.getgrnam, name):
        options = [] if _find(grp.getgrgid, number) else [f"--gid={number}"]
        run("groupadd", *options, name)
    if not _find(pwd.getpwnam, name):
        options = [] if _find(pwd.getpwuid, number) else [f"--uid={number}"]
        options += [f"--groups={group}" for group in groups if _find(grp.getgrnam, group)]
        run("useradd", *options, f"--gid={name}", "--create-home", "--shell=/usr/sbin/nologin", name)
