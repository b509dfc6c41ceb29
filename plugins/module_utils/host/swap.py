"""Swap: off now, and off after a reboot."""

from __future__ import annotations

import glob
import os
import re

from ..core import files
from ..core.change import Change, Data, Problem, text_diff
from ..core.system import attempt
from ..linux.systemd import UNIT_FOLDERS
from . import swap_contents

FSTAB = "/etc/fstab"
FAULT = "swap-enabled"
# Services that switch swap on by themselves.
_SERVICES = ("dphys-swapfile.service", "zramswap.service", "zram-config.service")
_ZRAM_GENERATOR = "/usr/lib/systemd/system-generators/zram-generator"
_ZRAM_SETTINGS = ("/etc/systemd/zram-generator.conf", "/usr/lib/systemd/zram-generator.conf")


def _boot_units() -> list[str]:
    """Units that bring swap back without fstab: written by hand, or generated for zram or a GPT partition."""
    folders = [*UNIT_FOLDERS, *glob.glob("/run/systemd/generator*")]
    links = [
        path for folder in folders for name in ("*.swap", *_SERVICES) for path in glob.glob(f"{folder}/*.*/{name}")
    ]
    names = {os.path.basename(path) for path in links if "fstab-generator" not in (files.read(path) or "")}
    # The generator makes these at the next boot, if it was set up during this one.
    if os.path.exists(_ZRAM_GENERATOR):
        settings = "\n".join(files.peek(path) or "" for path in _ZRAM_SETTINGS)
        for device, section in re.findall(r"(?m)^\[(zram\d+)\]((?:\n(?!\[).*)*)", settings):
            if not re.search(r"(?m)^\s*mount-point\s*=", section):
                names.add(f"dev-{device}.swap")
    return sorted(name for name in names if os.path.realpath(f"/etc/systemd/system/{name}") != os.devnull)


def observe() -> Data:
    return {**swap_contents.observe(), "fstab": files.read(FSTAB), "units": _boot_units()}


def without_swap(fstab: str) -> str:
    def switched_off(line: str) -> str:
        fields = line.split()
        options = fields[3].split(",") if len(fields) > 3 else []
        if fields[2:3] != ["swap"] or fields[0].startswith("#") or "noauto" in options:
            return line
        if fields[0].startswith("/") and not fields[0].startswith("/dev/"):
            return f"#provision# {line}"
        # When fstab names no swap, systemd switches on any swap partition of a GPT boot disk.
        return f"#provision# {line}\n{fields[0]} none swap noauto,x-provision 0 0"

    return "\n".join(map(switched_off, fstab.split("\n")))


def diff(state: Data) -> list[Change]:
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
    fstab = state["fstab"]
    if fstab and without_swap(fstab) != fstab:
        # No context: the lines around may hold a file share's password.
        shown, step = text_diff(fstab, without_swap(fstab), context=0), ("write", FSTAB, without_swap(fstab), fstab)
        changes.append(Change(FSTAB, "Keep swap off at boot", shown, fault=FAULT, step=step))
    for name in state["units"]:
        changes.append(Change(name, "Keep swap off at boot", fault=FAULT, step=("silence", name)))
    return changes


def silence(name: str) -> None:
    """A unit file in /etc cannot be masked and a generated one cannot be disabled; the next look shows if it worked."""
    for verb in ("disable", "mask"):
        attempt("systemctl", verb, "--no-reload", name)
