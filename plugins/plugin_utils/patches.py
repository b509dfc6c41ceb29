"""The site's own edits to add-ons, from the files in ADDON_PATCHES."""

import json
from pathlib import Path
from typing import Any

from ..module_utils.change import Data
from . import manifests


def load(folder: str) -> list[Data]:
    paths = sorted(path for path in Path(folder).iterdir() if path.suffix in (".yml", ".yaml")) if folder else []
    found = [patch for path in paths if not path.name.startswith(".") for patch in manifests.load(path, ("kind",))]
    # YAML reads an unquoted date as a date, and the API wants text.
    return list(json.loads(json.dumps(found, default=str)))


def _named(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(entry, dict) and "name" in entry for entry in value)


def merged(original: Any, patch: Any) -> Any:
    """Mappings merge, and null removes a key. Lists of named entries merge by name; any other value is replaced."""
    if isinstance(patch, dict):
        base = original if isinstance(original, dict) else {}
        changed = {key: merged(base.get(key), value) for key, value in patch.items()}
        return {key: value for key, value in (base | changed).items() if key not in patch or value is not None}
    if not (patch and _named(patch) and _named(original or [])):
        return patch
    result = list(original or [])
    for entry in patch:
        if not any(old["name"] == entry["name"] for old in result):
            result.append({"name": entry["name"]})
        result = [merged(old, entry) if old["name"] == entry["name"] else old for old in result]
    return [entry for entry in result if entry.get("$patch") != "delete"]


def matches(patch: Data, item: Data) -> bool:
    ours, theirs = item["metadata"], patch["metadata"]
    same = (patch["kind"], theirs["name"]) == (item["kind"], ours["name"])
    return same and theirs.get("namespace") in (None, ours.get("namespace"))


def apply(objects: list[Data], patches: list[Data]) -> list[Data]:
    for patch in patches:
        objects = [merged(item, patch) if matches(patch, item) else item for item in objects]
    return objects
