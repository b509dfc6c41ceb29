"""Reads the site's own edits to add-ons from the files in ADDON_PATCHES, and applies them."""

from pathlib import Path

from ...module_utils.core.change import Data
from ..reading import user_files, user_yaml
from . import manifests
from .merging import BadPatch, merged
from .settings import AddonSettings

_SUFFIXES = (".yml", ".yaml")


def load(folder: str) -> list[Data]:
    """Read and check the patches in a folder. An empty name gives none."""
    budget = user_files.Budget()
    with manifests.refusing():
        paths = user_files.entries(Path(folder), budget) if folder else []
        files = [user_yaml.read(path, user_yaml.ADDON_PATCH, budget) for path in paths if path.suffix in _SUFFIXES]
        return [_checked(file, document) for file in files for document in file.documents()]


def _checked(file: user_yaml.File, document: user_yaml.Document) -> Data:
    """Return a patch after merging it into nothing, so that its faults show while its file is known."""
    patch = manifests.named_object(file, document, ("kind",))
    try:
        if "$patch" in patch or "$patch" in patch["metadata"]:
            raise BadPatch("has a $patch for a whole object or its metadata")
        merged({}, patch, (patch["kind"],))
    except BadPatch as fault:
        fix = "docs/accelerators.md says how patches merge."
        raise user_files.BadFile(file.path, str(fault), fix, document.line) from None
    return patch


def matches(patch: Data, item: Data) -> bool:
    """Tell whether a patch is for this object. One that names no namespace is for any."""
    same_kind = patch["kind"] == item["kind"]
    same_name = patch["metadata"]["name"] == item["metadata"]["name"]
    return same_kind and same_name and patch["metadata"].get("namespace") in (None, item["metadata"].get("namespace"))


def apply(objects: list[Data], patches: list[Data]) -> list[Data]:
    """Return the objects with each patch merged into those that it is for. The originals stay as they are."""
    try:
        for patch in patches:
            objects = [merged(item, patch, (item["kind"],)) if matches(patch, item) else item for item in objects]
    except BadPatch as fault:
        raise manifests.invalid(f"The patch of {patch['metadata']['name']} in ADDON_PATCHES", f"it {fault}") from None
    return objects


def as_patched(objects: list[Data], want: AddonSettings) -> list[Data]:
    """Return an add-on's objects as the site's patches leave them."""
    return apply(objects, load(want.get("patches") or ""))
