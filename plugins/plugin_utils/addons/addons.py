"""Turns an add-on's settings into its API objects, for the driver and the roles alike.

An add-on is a module of this folder, named as the add-on is but with "_" for "-". It has a class `Settings`, and a
function `build(want, logins)` that returns its objects. No list of add-ons needs an edit for a new one.
"""

import importlib
from pathlib import Path
from types import ModuleType

from ...module_utils.core.change import Data, Problem
from . import patches
from .settings import AddonSettings, Logins
from .upstream import files

__all__ = ["files", "modules", "objects"]


def modules() -> dict[str, ModuleType]:
    """Find every add-on's module, by the add-on's name."""
    stems = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
    by_name = {stem.replace("_", "-"): importlib.import_module(f"{__package__}.{stem}") for stem in stems}
    return {name: module for name, module in by_name.items() if hasattr(module, "build")}


def objects(want: AddonSettings, logins: Logins) -> list[Data]:
    """Build an add-on's objects, then apply the site's patches to them. An add-on with no objects is removed."""
    known = modules()
    if want["name"] not in known:
        fix = f"Set its `name` to one of: {', '.join(known)}."
        raise Problem("addon-unknown", f"There is no add-on named {want['name']}.", fix=fix)
    return patches.as_patched(known[want["name"]].build(want, logins), want)
