"""Creates the account and the log folders that MindCluster's components expect on a node."""

from __future__ import annotations

import glob
import os

from ...core.change import Change, Problem
from ...core.concern import BaseSettings
from ...core.system import run
from ...core.typed import TypedDict
from ...linux import accounts

USER, NUMBER = "hwMindX", 9000
LOGS = "/var/log/mindx-dl"


class State(TypedDict):
    account: accounts.State
    #: The uid and the mode of `LOGS` and of each folder in it, by path.
    folders: dict[str, list[int]]


class Settings(BaseSettings):
    #: The uid of each folder in `LOGS`, by name.
    logs: dict[str, int]


def observe() -> State:
    stats = {path: os.stat(path) for path in [*glob.glob(LOGS), *glob.glob(f"{LOGS}/*/")]}
    folders = {path.rstrip("/"): [stat.st_uid, stat.st_mode & 0o7777] for path, stat in stats.items()}
    return {"account": accounts.observe(USER, NUMBER), "folders": folders}


def _account_changes(account: accounts.State) -> list[Change]:
    if account["uid"] is None and account["number_of"] is None:
        return [Change(USER, f"Create this account, with uid {NUMBER} and no login")]
    if account["uid"] != NUMBER:
        clash = f"{account['number_of']} has that uid" if account["number_of"] else f"it has uid {account['uid']}"
        fix = f"Renumber with `usermod --uid`, so that {NUMBER} is {USER}'s or free."
        raise Problem("ascend-user-conflict", f"MindCluster runs as {USER} with uid {NUMBER}, but {clash}.", fix=fix)
    return []


def diff(state: State, want: Settings) -> list[Change]:
    owners = want["logs"]
    changes = _account_changes(state["account"]) if NUMBER in owners.values() else []
    wanted = {LOGS: [0, 0o755], **{f"{LOGS}/{name}": [owner, 0o750] for name, owner in owners.items()}}
    for path, (owner, mode) in wanted.items():
        if state["folders"].get(path) != [owner, mode]:
            changes.append(Change(path, f"Make it a folder of uid {owner}, mode {mode:o}", step=(owner, mode)))
    return changes


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    for change in changes:
        if change.target == USER:
            accounts.ensure(USER, NUMBER, accounts.DRIVER_USER)
            continue
        owner, mode = change.step
        os.makedirs(change.target, exist_ok=True)
        # A component cannot append to the logs that it wrote under another account.
        recursive = [] if change.target == LOGS else ["--recursive"]
        run("chown", *recursive, "-h", f"{owner}:{owner}", f"{change.target}/")
        run("chmod", f"0{mode:04o}", change.target)
