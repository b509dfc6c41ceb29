"""Gives a host back the swap, the sysctls and the SELinux setting that it had before the `host` role."""

from __future__ import annotations

import os
import re
from functools import partial

from ..core import files
from ..core.change import Change, text_diff
from ..core.system import attempt, run
from ..core.typed import NotRequired, TypedDict
from ..core.undo import Order, Removal, Stage, file_removals, remove_file
from ..linux import distribution, systemd
from . import device_links, host, raised_limits, selinux, swap, sysctl_files


class State(TypedDict):
    earlier: host.Earlier
    fstab: str
    #: The text of SELinux's settings file.
    selinux: str
    sysctl_files: NotRequired[list[sysctl_files.File]]
    #: Docker runs.
    docker: bool


def with_swap(fstab: str) -> str:
    """Return fstab as it was before `swap.without_swap`."""
    without_our_lines = re.sub(r"\n\S+ none swap noauto,x-provision 0 0", "", fstab)
    return re.sub(r"(?m)^#provision# ", "", without_our_lines)


def observe() -> State:
    return {
        "earlier": host.load_earlier(),
        "fstab": files.read(swap.FSTAB) or "",
        "selinux": files.read(selinux.CONFIG) or "",
        "sysctl_files": sysctl_files.observe(),
        "docker": systemd.unit("docker")["active"],
    }


def _rewrite(path: str, before: str, after: str, summary: str) -> list[Change]:
    if after == before:
        return []
    return [Change(path, summary, text_diff(before, after, 0), step=("write", path, after, before))]


def diff(state: State) -> list[Change]:
    earlier = state["earlier"]
    changes = sysctl_files.undo(state.get("sysctl_files", []))
    for name, value in earlier.get("sysctls", {}).items():
        # Turning forwarding off would cut Docker's containers off.
        if name not in host.SYSCTLS or not state["docker"]:
            changes.append(Change(name, f"Set it back to {value}", step=("sysctl", "-w", f"{name}={value}")))
    for name in earlier.get("swap_units", []):
        for verb in ("unmask", "enable"):
            changes.append(Change(name, f"{verb.capitalize()} it", step=("systemctl", verb, "--no-reload", name)))
    if earlier.get("selinux"):
        # Only from the next boot, since enforcing it at once could stop containers.
        enforcing = re.sub(r"(?m)^([ \t]*SELINUX=)permissive", r"\1enforcing", state["selinux"])
        changes += _rewrite(selinux.CONFIG, state["selinux"], enforcing, "Enforce at boot")
    changes += _rewrite(swap.FSTAB, state["fstab"], with_swap(state["fstab"]), "Turn swap on again")
    if earlier:
        changes.append(Change(str(files.STATE), "Forget the host's earlier settings"))
    return changes


def apply(changes: list[Change]) -> None:
    for step in [change.step for change in changes if change.step]:
        if step[0] == "write":
            files.write(*step[1:])
        else:
            attempt(*step)
    if any(change.target == swap.FSTAB for change in changes):
        attempt("swapon", "--all", timeout=300)
    files.save_record(host.RECORD, {})


def _distrust(trust: host.Trust) -> None:
    remove_file(trust.our_file)
    run(*trust.rebuild, timeout=600)


def undo(order: Order) -> list[Removal]:
    trust = host.TRUST[distribution.family()]
    distrust = [Change("trust store", "Take the site's authorities out")] if os.path.exists(trust.our_file) else []
    our_files = [host.MODULES_FILE, host.SYSCTL_FILE, host.UNMANAGED_FILE, device_links.RULE]
    our_files += [raised_limits.INOTIFY.file, raised_limits.NEIGHBOURS.file]
    changes = diff(observe())
    return [
        Removal(distrust, partial(_distrust, trust)),
        *file_removals(our_files),
        Removal(changes, partial(apply, changes), Stage.HOST),
    ]
