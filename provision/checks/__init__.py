"""Predicts, from the snapshot and the wanted state, what would go wrong.

Every module of this folder declares checks. Faults that a role repairs, such as swap, are not here: `plan.py` takes
them from the role's own comparison.
"""

import importlib
import pkgutil

from provision.checks.registry import CHECKS
from provision.findings import Finding
from provision.model.desired import Desired
from provision.model.snapshot import Snapshot

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_module.name)


def run_checks(fleet: Snapshot, desired: Desired) -> list[Finding]:
    return [finding for check in CHECKS for finding in check(fleet, desired)]
