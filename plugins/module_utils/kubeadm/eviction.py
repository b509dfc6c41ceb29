"""kubelet's thresholds for evicting pods, and whether a disk is past them."""

from __future__ import annotations

import re
from typing import Iterator

from ..core import yaml_text
from ..core.change import Data

FLAG = "eviction-hard"
#: kubelet's own. Naming any one threshold turns the others off.
DEFAULTS = {
    "memory.available": "100Mi",
    "nodefs.available": "10%",
    "nodefs.inodesFree": "5%",
    "imagefs.available": "15%",
    "imagefs.inodesFree": "5%",
}
_QUANTITY = re.compile(r"(\d+(?:\.\d+)?)(?:(%)|([kKMGTPE])(i?))?")


def parse(flag: str) -> dict[str, str]:
    return dict(re.findall(r"([\w.]+)\s*<\s*([^,\s]+)", flag))


def in_force(flags: list[str], config: str | None) -> dict[str, str]:
    """The thresholds of a kubelet with these values of the flag, which add up, and this configuration file."""
    if flags:
        return parse(",".join(flags))
    document = yaml_text.mapping(config)
    named = document.get("evictionHard")
    if not isinstance(named, dict):
        return dict(DEFAULTS)
    return {**(DEFAULTS if str(document.get("mergeDefaultEvictionSettings")).lower() == "true" else {}), **named}


def operators_flags(state: Data) -> list[str]:
    """The values that kubelet gets from others than us. `state` is the kubelet concern's."""
    return [flag["value"] for flag in state["start"]["flags"] if flag["name"] == FLAG]


def _amount(quantity: str, whole: int) -> float:
    """kubelet takes 0% and 100% for "off". A form that is not known here counts as the whole disk."""
    found = _QUANTITY.fullmatch(quantity)
    if not found:
        return whole
    number, percent, prefix, binary = found.groups()
    if percent:
        return float(number) % 100 * whole / 100
    power = "KMGTPE".index(prefix.upper()) + 1 if prefix else 0
    return float(number) * float((1024 if binary else 1000) ** power)


def is_crossed(thresholds: dict[str, str], size: int, free: int, written: int) -> bool:
    """Whether writing so many bytes takes a disk past a threshold for its space."""
    amounts = [_amount(str(thresholds.get(f"{name}.available", 0)), size) for name in ("nodefs", "imagefs")]
    return any(free - written < amount <= free for amount in amounts)


def watches_disk(thresholds: dict[str, str]) -> bool:
    return any(_amount(str(thresholds.get(signal, 0)), 100) for signal in ("nodefs.available", "imagefs.available"))


def breaches(thresholds: dict[str, str], folders: dict[str, str], disks: Data) -> Iterator[str]:
    """A line for each threshold that is passed, or may be. `folders` names a key of `disks` for nodefs and imagefs."""
    for filesystem, folder in folders.items():
        disk = disks.get(folder)
        if not disk:
            yield f"{folder}: its free space is not known"
            continue
        space, inodes = (str(thresholds.get(f"{filesystem}.{name}", 0)) for name in ("available", "inodesFree"))
        if disk["free"] < _amount(space, disk["size"]):
            yield f"{folder}: {disk['free'] >> 20} of {disk['size'] >> 20} MiB free, and the threshold is {space}"
        if disk["inodes"] and disk["free_inodes"] < _amount(inodes, disk["inodes"]):
            yield f"{folder}: {disk['free_inodes']} of {disk['inodes']} inodes free, and the threshold is {inodes}"
