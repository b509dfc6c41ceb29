"""The site's own edits to add-ons, from the files in ADDON_PATCHES."""

from pathlib import Path

from ...module_utils.core.change import Data
from ..reading import user_files, user_yaml
from . import manifests
from .merging import BadPatch, merged

_SUFFIXES = (".yml", ".yaml")


def load(folder: str) -> list[Data]:
    budget = user_files.Budget()
    with manifests.refusing():
        paths = user_files.entries(Path(folder), budget) if folder else []
        files = [user_yaml.read(path, user_yaml.ADDON_PATCH, budget) for path in paths if path.suffix in _SUFFIXES]
        return [_checked(file, document) for file in files for document in file.documents()]


def _checked(file: user_yaml.File, document: user_yaml.Document) -> Data:
    """Merge the patch into nothing, so that its faults show while its file is known."""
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
    ours, theirs = item["metadata"], patch["metadata"]
    same = (patch["kind"], theirs["name"]) == (item["kind"], ours["name"])
    return same and theirs.get("namespace") in (None, ours.get("namespace"))


def apply(objects: list[Data], patches: list[Data]) -> list[Data]:
    try:
        for patch in patches:
            objects = [merged(item, patch, (item["kind"],)) if matches(patch, item) else item for item in objects]
    except BadPatch as fault:
        raise manifests.invalid(f"The patch of {patch['metadata']['name']} in ADDON_PATCHES", f"it {fault}") from None
    return objects
