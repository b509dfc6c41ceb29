"""The accounts that Ascend's driver and components run as."""

from __future__ import annotations

import grp
import pwd
from typing import Any, Callable

from ..core.system import run
from ..core.typed import TypedDict

DRIVER_USER, DRIVER_ID = "HwHiAiUser", 1000


class State(TypedDict):
    #: The account's uid, or None when there is no such account.
    uid: int | None
    #: The name of the account that has the wanted uid, if any.
    number_of: str | None


def _field(look_up: Callable[[Any], Any], key: str | int, index: int) -> Any:
    try:
        return look_up(key)[index]
    except KeyError:
        return None


def observe(name: str, number: int) -> State:
    """The account's own uid, and who has the number that it should have."""
    return {"uid": _field(pwd.getpwnam, name, 2), "number_of": _field(pwd.getpwuid, number, 0)}


def ensure(name: str, number: int, *groups: str) -> None:
    """Create a group and a user with no login, under `number` where that is free."""
    if _field(grp.getgrnam, name, 2) is None:
        run("groupadd", *([] if _field(grp.getgrgid, number, 0) else [f"--gid={number}"]), name)
    if _field(pwd.getpwnam, name, 2) is None:
        options = [] if _field(pwd.getpwuid, number, 0) else [f"--uid={number}"]
        options += [f"--groups={group}" for group in groups if _field(grp.getgrnam, group, 0)]
        run("useradd", *options, f"--gid={name}", "--create-home", "--shell=/usr/sbin/nologin", name)
