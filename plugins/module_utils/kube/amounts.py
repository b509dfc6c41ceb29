"""Reads and writes amounts of CPU, memory and devices, as Kubernetes spells them."""

from __future__ import annotations

import functools
import math
import re
from fractions import Fraction
from typing import Dict, Mapping

CPU, MEMORY = "cpu", "memory"
RESOURCES = (CPU, MEMORY)
#: CPU in thousandths of one, and memory in bytes.
Amounts = Dict[str, int]
MIB = 1 << 20

_QUANTITY = re.compile(r"\+?((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)([KMGTPE]i|[numkMGTPE]|)", re.ASCII)
_UNITS = {
    **{unit: Fraction(1000) ** power for power, unit in enumerate(["n", "u", "m", "", *"kMGTPE"], start=-3)},
    **{f"{prefix}i": Fraction(1024) ** power for power, prefix in enumerate("KMGTPE", start=1)},
}


def parse(resource: str, quantity: object) -> int:
    """Read a quantity such as 500m or 2Gi. One that is absent, or that Kubernetes would refuse, counts as 0."""
    return _parse(resource, str(quantity).strip())


@functools.lru_cache(maxsize=256)
def _parse(resource: str, quantity: str) -> int:
    match = _QUANTITY.fullmatch(quantity)
    if not match:
        return 0
    number, unit = match.groups()
    return math.ceil(Fraction(number) * _UNITS[unit] * (1000 if resource == CPU else 1))


def total(*lists: Mapping[str, object]) -> Amounts:
    """Add up the CPU and the memory of some lists of quantities."""
    return {resource: sum(parse(resource, quantities.get(resource)) for quantities in lists) for resource in RESOURCES}


def spelt(resource: str, amount: int) -> str:
    """Write an amount in the largest unit that leaves it whole. Memory is rounded up to a MiB."""
    if resource == CPU:
        return f"{amount}m" if amount % 1000 else str(amount // 1000)
    mib = -(-amount // MIB)
    return f"{mib}Mi" if mib % 1024 else f"{mib // 1024}Gi"
