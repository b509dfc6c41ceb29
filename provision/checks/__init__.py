"""Predicts, from the snapshot and the wanted state, what would go wrong.

This folder has the checks of the machines and of the cluster as a whole. A feature or a vendor declares its own.
Faults that a role repairs, such as swap, are in neither place: the plan takes them from the role's own comparison.
"""

import functools
import importlib
import pkgutil

from provision import features
from provision.model.checks import Check, checks_in


@functools.cache
def _general_checks() -> list[Check]:
    modules = [importlib.import_module(module.name) for module in pkgutil.walk_packages(__path__, f"{__name__}.")]
    return [check for module in modules for check in checks_in(module)]


def all_checks() -> list[Check]:
    """Return every declared check. `planning.precheck.run_checks` runs them."""
    of_vendors = [check for vendor in features.VENDORS for check in vendor.checks]
    return [*_general_checks(), *of_vendors, *(check for feature in features.roles() for check in feature.checks)]
