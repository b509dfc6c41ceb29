"""SELinux made permissive, as kubeadm's manual asks: pod networks write to the host's folders."""

from __future__ import annotations

import re

from ..core import files
from ..core.change import Change, Data, text_diff
from ..core.consent import SELINUX

CONFIG = "/etc/selinux/config"
FAULT = "selinux-enforcing"


def observe() -> Data:
    return {"mode": (files.read("/sys/fs/selinux/enforce") or "").strip(), "config": files.read(CONFIG)}


def diff(state: Data, want: Data) -> list[Change]:
    # With no mode, the kernel has it switched off whatever the file says.
    if not state["mode"] or want.get("selinux") == "keep":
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
        change.consent, change.fault = [SELINUX], FAULT
    return changes
