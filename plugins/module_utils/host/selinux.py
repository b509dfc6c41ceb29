"""Makes SELinux permissive, as kubeadm's manual asks: pod networks write to the host's folders."""

from __future__ import annotations

import re

from ..core import files
from ..core.change import Change, text_diff
from ..core.consent import SELINUX
from ..core.typed import TypedDict

CONFIG = "/etc/selinux/config"
FAULT = "selinux-enforcing"


class State(TypedDict):
    #: "1" is enforcing and "0" is permissive. With "", the kernel has it switched off whatever `config` says.
    mode: str
    config: str | None


def observe() -> State:
    return {"mode": (files.read("/sys/fs/selinux/enforce") or "").strip(), "config": files.read(CONFIG)}


def diff(state: State, keep: bool) -> list[Change]:
    if keep or not state["mode"]:
        return []
    before = state["config"]
    after = before and re.sub(r"(?mi)^([ \t]*SELINUX=)enforcing", r"\1permissive", before)
    changes = []
    if after != before:
        step = ("write", CONFIG, after, before)
        changes.append(Change(CONFIG, "Make SELinux permissive at boot", text_diff(before, after, 0), step=step))
    if state["mode"] == "1":
        changes.append(Change("SELinux", "Make it permissive now", step=("run", "setenforce", "0")))
    for change in changes:
        change.consent = [SELINUX]
        change.fault = FAULT
    return changes
