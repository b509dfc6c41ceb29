"""Gives a host back the swap, the sysctls and the SELinux setting that it had before the `host` role."""

from __future__ import annotations

import os
import re
from functools import partial

from ..core import files
from ..core.change import Change, Data, text_diff
from ..core.system import attempt, run
from ..core.undo import Order, Removal, Stage, file_removals, remove_file
from ..linux import distribution, systemd
from . import device_links, host, inotify_limits, selinux, swap, sysctl_files


def with_swap(fstab: str) -> str:
    return re.sub(r"(?m)^#provision# ", "", re.sub(r"\n\S+ none swap noauto,x-provision 0 0", "", fstab))


def observe() -> Data:
    return {
        "earlier": files.load_record(host.RECORD),
        "fstab": files.read(swap.FSTAB) or "",
        "selinux": files.read(selinux.CONFIG) or "",
        "sysctl_files": sysctl_files.observe(),
        "docker": systemd.unit("docker")["active"],
    }


def diff(state: Data) -> list[Change]:
    """Turning forwarding off would cut Docker's containers off, and enforcing SELinux at once could stop them."""
    earlier, changes = state["earlier"], sysctl_files.undo(state.get("sysctl_files", []))
    for name, value in earlier.get("sysctls", {}).items():
        if name in inotify_limits.LEAST or not state["docker"]:
            changes.append(Change(name, f"Set it back to {value}", step=("sysctl", "-w", f"{name}={value}")))
    for name in earlier.get("swap_units", []):
        for verb in ("unmask", "enable"):
            changes.append(Change(name, f"{verb.capitalize()} it", step=("systemctl", verb, "--no-reload", name)))
    enforcing = re.sub(r"(?m)^([ \t]*SELINUX=)permissive", r"\1enforcing", state["selinux"])
    for path, before, after, summary in (
        (
            selinux.CONFIG,
            state["selinux"],
            enforcing if earlier.get("selinux") else state["selinux"],
            "Enforce at boot",
        ),
        (swap.FSTAB, state["fstab"], with_swap(state["fstab"]), "Turn swap on again"),
    ):
        if after != before:
            changes.append(Change(path, summary, text_diff(before, after, 0), step=("write", path, after, before)))
    return changes + [Change(str(files.STATE), "Forget the host's earlier settings")] * bool(earlier)


def apply(changes: list[Change]) -> None:
    for step in filter(None, (change.step for change in changes)):
        if step[0] == "write":
            files.write(*step[1:])
        else:
            attempt(*step)
    if any(change.target == swap.FSTAB for change in changes):
        attempt("swapon", "--all", timeout=300)
    files.save_record(host.RECORD, {})


def _distrust() -> None:
    path, rebuild, _ = host.TRUST[distribution.family()]
    remove_file(path)
    run(*rebuild, timeout=600)


def undo(order: Order) -> list[Removal]:
    has_authorities = os.path.exists(host.TRUST[distribution.family()][0])
    distrust = [Change("trust store", "Take the site's authorities out")] if has_authorities else []
    paths = [host.MODULES_FILE, host.SYSCTL_FILE, inotify_limits.FILE, host.UNMANAGED_FILE, device_links.RULE]
    changes = diff(observe())
    return [Removal(distrust, _distrust), *file_removals(paths), Removal(changes, partial(apply, changes), Stage.HOST)]
