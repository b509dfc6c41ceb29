"""Reads kubelet's thresholds for evicting pods, and tells whether a disk is past them."""

from __future__ import annotations

import functools
import re
from typing import Iterator, Mapping

from ..core import yaml_text
from ..core.typed import TypedDict
from ..host import facts
from . import kubelet_start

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


class Kubelet(TypedDict):
    """Names the part of the kubelet concern's state that is read here."""

    start: kubelet_start.State


def parse(flag: str) -> dict[str, str]:
    """Read the flag's value as a threshold for each signal."""
    return dict(re.findall(r"([\w.]+)\s*<\s*([^,\s]+)", flag))


def in_force(flags: list[str], config: str | None) -> dict[str, str]:
    """Return the thresholds of a kubelet with these values of the flag, which add up, and this configuration file."""
    return parse(",".join(flags)) if flags else dict(_in_the_file(config))


@functools.lru_cache(maxsize=256)
def _in_the_file(config: str | None) -> dict[str, str]:
    """The driver asks this of every node, and nearly all have the same file."""
    document = yaml_text.mapping(config)
    named = document.get("evictionHard")
    if not isinstance(named, dict):
        return DEFAULTS
    keeps_defaults = str(document.get("mergeDefaultEvictionSettings")).lower() == "true"
    return {**DEFAULTS, **named} if keeps_defaults else named


def operators_flags(state: Kubelet) -> list[str]:
    """Return the values of the flag that kubelet gets from others than us."""
    return [flag["value"] for flag in state["start"]["flags"] if flag["name"] == FLAG]


def _threshold(thresholds: dict[str, str], signal: str) -> str:
    return str(thresholds.get(signal, 0))


def _amount(quantity: str, whole: int) -> float:
    """Turn a threshold into bytes or inodes, of a disk that has `whole` of them.

    kubelet takes 0% and 100% for "off". A form that is not known here counts as the whole disk.
    """
    match = _QUANTITY.fullmatch(quantity)
    if not match:
        return whole
    number, percent, prefix, binary = match.groups()
    if percent:
        return float(number) % 100 * whole / 100
    power = "KMGTPE".index(prefix.upper()) + 1 if prefix else 0
    base = 1024 if binary else 1000
    return float(number) * float(base**power)


def _space_reserves(thresholds: dict[str, str], size: int) -> list[float]:
    """Return the bytes that each of kubelet's two filesystems must keep free, on a disk of this size."""
    return [_amount(_threshold(thresholds, signal), size) for signal in ("nodefs.available", "imagefs.available")]


def is_crossed(thresholds: dict[str, str], size: int, free: int, written: int) -> bool:
    """Tell whether writing so many bytes takes a disk past a threshold for its space."""
    return any(free - written < reserve <= free for reserve in _space_reserves(thresholds, size))


def watches_disk(thresholds: dict[str, str]) -> bool:
    """Tell whether kubelet evicts pods for disk space at all."""
    return any(_space_reserves(thresholds, 100))


def breaches(thresholds: dict[str, str], folders: dict[str, str], disks: Mapping[str, facts.Disk]) -> Iterator[str]:
    """Yield a line for each threshold that is passed, or may be.

    `folders` names a key of `disks` for nodefs, and one for imagefs.
    """
    for filesystem, folder in folders.items():
        disk = disks.get(folder)
        if not disk:
            yield f"{folder}: its free space is not known"
            continue
        space = _threshold(thresholds, f"{filesystem}.available")
        if disk["free"] < _amount(space, disk["size"]):
            yield f"{folder}: {disk['free'] >> 20} of {disk['size'] >> 20} MiB free, and the threshold is {space}"
        inodes = _threshold(thresholds, f"{filesystem}.inodesFree")
        if disk["inodes"] and disk["free_inodes"] < _amount(inodes, disk["inodes"]):
            yield f"{folder}: {disk['free_inodes']} of {disk['inodes']} inodes free, and the threshold is {inodes}"
