"""Predicts, from the snapshot and the wanted state, what would go wrong.

Every module of this folder declares checks. Faults that a role repairs, such as swap, are not here: `plan.py` takes
them from the role's own comparison.
"""

import importlib
import pkgutil

from provision.checks.registry import CHECKS
from provision.desired import Desired
from provision.findings import Finding
from provision.snapshot import Snapshot

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


def run_checks(fleet: Snapshot, desired: Desired) -> list[Finding]:
    return [finding for check in CHECKS for finding in check(fleet, desired)]
