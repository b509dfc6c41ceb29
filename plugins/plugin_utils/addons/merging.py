"""Merges a patch into an object, as Kubernetes' strategic merge patch does."""

from typing import Any

from ...module_utils.core.change import Data

_DIRECTIVE = "$patch"
#: kubectl's other directives. Taken for fields, they would reach the API, which ignores or refuses them.
_UNREAD_DIRECTIVES = ("$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/")
#: The `patchMergeKey` of each list in k8s.io/api, by the end of the list's path. A path starts with the object's kind.
_MERGE_KEYS: dict[tuple[str, ...], str] = {
    **{
        (containers, field): key
        for containers in ("containers", "initContainers", "ephemeralContainers")
        for field, key in (
            ("env", "name"),
            ("ports", "containerPort"),
            ("volumeMounts", "mountPath"),
            ("volumeDevices", "devicePath"),
        )
    },
    **{
        ("template", "spec", field): "name"
        for field in ("containers", "initContainers", "volumes", "imagePullSecrets", "schedulingGates")
    },
    ("spec", "hostAliases"): "ip",
    ("spec", "topologySpreadConstraints"): "topologyKey",
    ("Service", "spec", "ports"): "port",
    ("metadata", "ownerReferences"): "uid",
    ("MutatingWebhookConfiguration", "webhooks"): "name",
    ("ValidatingWebhookConfiguration", "webhooks"): "name",
}
#: In these lists the API refuses two entries of one name, so a known name means that entry.
_UNIQUE_NAMES = ("ports", "volumeDevices")


class BadPatch(Exception):
    """Why a patch cannot be merged, worded to follow "it"."""


def merged(original: Any, patch: Any, path: tuple[str, ...] = ()) -> Any:
    """Return a value with a patch merged into it.

    Mappings merge, and null removes a key. Lists merge by their key. Any other value is replaced.
    """
    if isinstance(patch, dict):
        return _merged_mapping(original if isinstance(original, dict) else {}, patch, path)
    if isinstance(patch, list) and patch:
        return _merged_list(original if isinstance(original, list) else [], patch, path)
    return patch


def _merged_mapping(original: Data, patch: Data, path: tuple[str, ...]) -> Data | None:
    """Merge two mappings. None: the patch deletes this one."""
    directive = patch.get(_DIRECTIVE, "merge")
    if directive not in ("merge", "replace", "delete"):
        raise BadPatch(f"has a $patch in {'.'.join(path)} that is neither delete nor replace")
    if unread := [key for key in patch if key.startswith(_UNREAD_DIRECTIVES)]:
        raise BadPatch(f"has {unread[0]} in {'.'.join(path)}, and $patch is the only directive that provision reads")
    if directive == "delete":
        return None
    base = {} if directive == "replace" else original
    changed = {key: merged(base.get(key), value, (*path, key)) for key, value in patch.items() if key != _DIRECTIVE}
    return {key: value for key, value in (base | changed).items() if key not in changed or value is not None}


def _all_named(entries: list[Any]) -> bool:
    return all(isinstance(entry, dict) and "name" in entry for entry in entries)


def _merged_list(original: list[Any], patch: list[Any], path: tuple[str, ...]) -> list[Any]:
    """Merge two lists by their merge key, or else by `name`. A list with neither is replaced whole."""
    if {_DIRECTIVE: "replace"} in patch:
        original, patch = [], [entry for entry in patch if entry != {_DIRECTIVE: "replace"}]
    if path[-2:] == ("metadata", "finalizers"):
        return original + [entry for entry in patch if entry not in original]
    key = _MERGE_KEYS.get(path[-2:]) or _MERGE_KEYS.get(path[-3:])
    if not key and not _all_named(original + patch):
        if any(isinstance(entry, dict) and _DIRECTIVE in entry for entry in patch):
            raise BadPatch(f"has a $patch in {'.'.join(path)}, a list that can only be replaced whole")
        return patch
    result = list(original)
    for entry in patch:
        if not (isinstance(entry, dict) and (key in entry or "name" in entry)):
            raise BadPatch(f"has an entry of {'.'.join(path)} with no {key}")
        places = _places(result, entry, key or "name", path)
        for place in places:
            result[place] = merged(result[place], entry, path)
        if not places:
            result.append(merged({}, entry, path))
        result = [old for old in result if old is not None]
    return result


def _places(entries: list[Any], entry: Data, key: str, path: tuple[str, ...]) -> list[int]:
    """Find the indexes of the entries that a patch's entry edits. Without the list's key, it goes by its name."""

    def having(field: str) -> list[int]:
        if field not in entry:
            return []
        return [place for place, old in enumerate(entries) if isinstance(old, dict) and old.get(field) == entry[field]]

    if key not in entry:
        return having("name")
    if path and path[-1] in _UNIQUE_NAMES and (named := having("name")):
        return named
    places = having(key)
    if key in ("port", "containerPort"):
        # One number may be open for both TCP and UDP.
        same = [place for place in places if entries[place].get("protocol", "TCP") == entry.get("protocol", "TCP")]
        return same if same or "protocol" in entry else places
    if path[-1:] == ("subjects",):
        fields = [field for field in ("kind", "namespace") if field in entry]
        return [place for place in places if all(entries[place].get(field) == entry[field] for field in fields)]
    return places
