"""Predicts, from the snapshot and the wanted state, what would go wrong.

Faults that a role repairs, such as swap, are not here: `plan.py` takes them from the role's own comparison.
"""

from provision.checks import accelerators, addons, bundle, cluster, host, masters, network, runtime, sources, storage
from provision.checks.registry import CHECKS
from provision.desired import Desired
from provision.findings import Finding
from provision.snapshot import Snapshot

__all__ = [
    "accelerators",
    "addons",
    "bundle",
    "cluster",
    "host",
    "masters",
    "network",
    "run_checks",
    "runtime",
    "sources",
    "storage",
]


def run_checks(fleet: Snapshot, desired: Desired) -> list[Finding]:
    return [finding for check in CHECKS for finding in check(fleet, desired)]
