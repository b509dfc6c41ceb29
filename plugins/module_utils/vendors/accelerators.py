"""Lists the vendors of accelerators. No shared node code names one anywhere else."""

from __future__ import annotations

from .ascend import declaration as ascend
from .nvidia import declaration as nvidia

VENDORS = [ascend.VENDOR, nvidia.VENDOR]


class Parts(ascend.Parts, nvidia.Parts):
    """The vendors' parts of a snapshot."""


class PackageOrders(nvidia.PackageOrders):
    """What the vendors add to an install that is to be rehearsed, each under its name."""


class PackageSelections(nvidia.PackageSelections):
    """What the vendors add to a rehearsal's result, each under its name."""
