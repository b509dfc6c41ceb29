"""Turns swap off, and keeps it off after a reboot."""

from __future__ import annotations

import glob
import os
import re

from ..core import files
from ..core.change import Change, Problem, text_diff
from ..core.system import attempt
from ..linux.systemd import UNIT_FOLDERS
from . import swap_contents

FSTAB = "/etc/fstab"
FAULT = "swap-enabled"
# Services that switch swap on by themselves.
_SERVICES = ("dphys-swapfile.service", "zramswap.service", "zram-config.service")
_ZRAM_GENERATOR = "/usr/lib/systemd/system-generators/zram-generator"
_ZRAM_SETTINGS = ("/etc/systemd/zram-generator.conf", "/usr/lib/systemd/zram-generator.conf")


class State(swap_contents.State):
    fstab: str | None
    #: The units that would turn swap on at boot without fstab.
    units: list[str]


def _coming_zram_units() -> list[str]:
    """List the units that zram's generator makes at the next boot. It may have been set up during this one."""
    if not os.path.exists(_ZRAM_GENERATOR):
        return []
    settings = "\n".join(files.peek(path) or "" for path in _ZRAM_SETTINGS)
    sections = re.findall(r"(?m)^\[(zram\d+)\]((?:\n(?!\[).*)*)", settings)
    return [f"dev-{device}.swap" for device, section in sections if not re.search(r"(?m)^\s*mount-point\s*=", section)]


def _is_masked(unit: str) -> bool:
    return os.path.realpath(f"/etc/systemd/system/{unit}") == os.devnull


def _boot_units() -> list[str]:
    """List the units that bring swap back without fstab: written by hand, or generated for zram or a GPT partition."""
    folders = [*UNIT_FOLDERS, *glob.glob("/run/systemd/generator*")]
    patterns = [f"{folder}/*.*/{name}" for folder in folders for name in ("*.swap", *_SERVICES)]
    links = [path for pattern in patterns for path in glob.glob(pattern)]
    units = {os.path.basename(path) for path in links if "fstab-generator" not in (files.read(path) or "")}
    units.update(_coming_zram_units())
    return sorted(unit for unit in units if not _is_masked(unit))


def observe() -> State:
    return {**swap_contents.observe(), "fstab": files.read(FSTAB), "units": _boot_units()}


def _switched_off(line: str) -> str:
    """Comment out a line of fstab, if it turns swap on."""
    fields = line.split()
    options = fields[3].split(",") if len(fields) > 3 else []
    if fields[2:3] != ["swap"] or fields[0].startswith("#") or "noauto" in options:
        return line
    is_file = fields[0].startswith("/") and not fields[0].startswith("/dev/")
    if is_file:
        return f"#provision# {line}"
    # When fstab names no swap, systemd switches on any swap partition of a GPT boot disk.
    return f"#provision# {line}\n{fields[0]} none swap noauto,x-provision 0 0"


def without_swap(fstab: str) -> str:
    """Return fstab with its swap switched off."""
    return "\n".join(map(_switched_off, fstab.split("\n")))


def diff(state: State) -> list[Change]:
    changes = []
    if state["active"]:
        shortage = swap_contents.shortage(state)
        if shortage:
            raise Problem(
                FAULT,
                "Swap stays on, since memory cannot take the pages that it holds. kubelet cannot start with it.",
                shortage,
                "Stop some of the node's work or give it more memory, then run the same command again.",
            )
        summary = f"Turn swap off ({', '.join(state['active'])})"
        changes.append(Change("swap", summary, fault=FAULT, step=("run", "swapoff", "--all")))
    before = state["fstab"]
    after = before and without_swap(before)
    if after != before:
        # No context: the lines around may hold a file share's password.
        shown = text_diff(before, after, context=0)
        changes.append(Change(FSTAB, "Keep swap off at boot", shown, fault=FAULT, step=("write", FSTAB, after, before)))
    for name in state["units"]:
        changes.append(Change(name, "Keep swap off at boot", fault=FAULT, step=("silence", name)))
    return changes


def silence(name: str) -> None:
    """Keep a unit from starting at boot.

    A unit file in /etc cannot be masked, and a generated one cannot be disabled. The next look shows if either worked.
    """
    for verb in ("disable", "mask"):
        attempt("systemctl", verb, "--no-reload", name)
