"""Finds the fields of an object that another manager has taken from us, and leaves them out of what we apply.

Whoever changes a field becomes its manager in `metadata.managedFields`, and we stop being one. Leaving out a field
that we do not manage keeps its value. To tell whether the user has since changed that same field in the file, each
of a user's objects carries a stamp: short digests of the file's fields as they were last applied.
"""

from __future__ import annotations

import copy
import hashlib
import json
from collections import deque
from typing import Any, Iterator, NamedTuple, Tuple

from ...core.change import Data
from .. import kinds
from ..kubectl import MANAGER

STAMP = "provision.cluster/applied"
#: A larger object has digests for its outer fields only.
_MOST_DIGESTS = 1000
#: The server names a port by its protocol too, which a file may leave out.
_DEFAULT_KEYS = {"protocol": "TCP"}

#: Steps as managedFields spells them: `f:image` for a field, and `k:{"name":"web"}` for an entry of a list.
Path = Tuple[str, ...]
_REPLICAS = ("f:spec", "f:replicas")


class Taken(NamedTuple):
    path: Path
    manager: str

    def __str__(self) -> str:
        steps = [f".{step[2:]}" if step[0] == "f" else f"[{_entry_name(step)}]" for step in self.path]
        return f"{''.join(steps)[1:]}, which {self.manager} has set"


def _entry_name(step: str) -> str:
    return "/".join(map(str, json.loads(step[2:]).values()))


def _child(node: Any, step: str) -> Any:
    """Follow one step of a path. None: there is no such field or entry."""
    if step.startswith("f:") and isinstance(node, dict):
        return node.get(step[2:])
    if step.startswith("k:") and isinstance(node, list):
        keys = json.loads(step[2:]).items()
        entries = [entry for entry in node if isinstance(entry, dict)]
        matching = (
            entry
            for entry in entries
            if all(entry.get(key, _DEFAULT_KEYS.get(key, value)) == value for key, value in keys)
        )
        return next(matching, None)
    return None


def value_at(node: Any, path: Path) -> Any:
    """Return the value at a path. None: there is no such field."""
    for step in path:
        node = _child(node, step)
    return node


def _shared_paths(node: Any, managed: Data, path: Path = ()) -> Iterator[Path]:
    """Yield the fields that are both in an object and in a manager's set, less those that name an entry of a list."""
    naming = json.loads(path[-1][2:]) if path and path[-1].startswith("k:") else {}
    for step, inner in managed.items():
        child = _child(node, step)
        if child is None or step[2:] in naming:
            continue
        if inner:
            yield from _shared_paths(child, inner, (*path, step))
        elif step.startswith("f:"):
            yield (*path, step)


def _is_in(managed: Any, path: Path) -> bool:
    """Tell whether a manager's set of fields has this one."""
    for step in path:
        if step not in managed:
            return False
        managed = managed[step]
    return True


def managers(live: Data) -> set[str]:
    return {entry["manager"] for entry in live["metadata"].get("managedFields") or []}


def managers_of(live: Data, path: Path) -> set[str]:
    entries = live["metadata"].get("managedFields") or []
    return {entry["manager"] for entry in entries if _is_in(entry.get("fieldsV1") or {}, path)}


def taken(item: Data, live: Data) -> list[Taken]:
    """Return the fields of `item` that others manage and we do not."""
    entries = [(entry["manager"], entry.get("fieldsV1") or {}) for entry in live["metadata"].get("managedFields") or []]
    manager_of = {path: who for who, managed in entries if who != MANAGER for path in _shared_paths(item, managed)}
    if entries and value_at(item, _REPLICAS) and value_at(live, _REPLICAS) == 0:
        # A Scale leaves out a count of zero, so the server takes the field from us and gives it to no one.
        manager_of.setdefault(_REPLICAS, "someone else")
    return [Taken(path, who) for path, who in manager_of.items() if MANAGER not in managers_of(live, path)]


def _place_of_entry(entry: Any) -> str:
    """Name an entry of a list in a way that does not depend on its position."""
    keys = ("name", "mountPath", "port", "containerPort")
    return json.dumps([entry.get(key) for key in keys]) if isinstance(entry, dict) else ""


def _digest(place: Path, value: Any) -> str:
    return hashlib.sha256(json.dumps([place, value], sort_keys=True).encode()).hexdigest()[:8]


def stamped(item: Data) -> Data:
    """Return an object with its stamp: a digest of each of its fields, the outer ones first."""
    digests: list[str] = []
    waiting: deque[tuple[Path, Any]] = deque([((), item)])
    while waiting and len(digests) < _MOST_DIGESTS:
        place, node = waiting.popleft()
        digests.append(_digest(place, node))
        if isinstance(node, dict):
            waiting.extend(((*place, key), node[key]) for key in sorted(node))
        elif isinstance(node, list):
            waiting.extend(((*place, _place_of_entry(entry)), entry) for entry in node if isinstance(entry, dict))
    annotations = {**kinds.annotations_of(item), STAMP: "".join(digests)}
    return {**item, "metadata": {**item["metadata"], "annotations": annotations}}


def stamp_of(live: Data) -> str:
    """Return an object's stamp, if we wrote it. `kubectl rollout undo` brings back an old one, which does not count."""
    stamp = kinds.annotations_of(live).get(STAMP, "")
    alone = {"metadata": {"annotations": {STAMP: stamp}}}
    return "" if taken(alone, live) else stamp


def _is_as_stamped(item: Data, path: Path, stamp: str) -> bool:
    """Tell whether the field, or something that holds it, is in the file as it was when last applied."""
    digests = {stamp[start : start + 8] for start in range(0, len(stamp), 8)}
    place: Path = ()
    node, current = item, [_digest(place, item)]
    for step in path:
        node = _child(node, step)
        place += (step[2:] if step.startswith("f:") else _place_of_entry(node),)
        current.append(_digest(place, node))
    return not digests.isdisjoint(current)


def left_by_user(item: Data, live: Data, is_ours: bool) -> list[Taken]:
    """Return the taken fields that the file has not changed. With no stamp: all if the object is ours, else none."""
    stamp = stamp_of(live)
    return [field for field in taken(item, live) if (_is_as_stamped(item, field.path, stamp) if stamp else is_ours)]


def left_by_addon(item: Data, live: Data) -> list[Taken]:
    """Return the taken fields that stay in an add-on's object: it may be scaled, but not to nothing."""
    return [field for field in taken(item, live) if field.path == _REPLICAS and value_at(live, _REPLICAS)]


def _drop(item: Data, path: Path) -> None:
    """Take a field out, with the mappings that this leaves empty."""
    parent = value_at(item, path[:-1])
    if isinstance(parent, dict) and path[-1].startswith("f:"):
        parent.pop(path[-1][2:], None)
        if not parent and len(path) > 1:
            _drop(item, path[:-1])


def _of_the_former_type(item: Data, live: Data, path: Path) -> Iterator[Path]:
    """Yield the fields that went when someone changed a `type`, and that the server would now refuse."""
    if path == ("f:spec", "f:type") and kinds.of(item) == "Service" and value_at(live, path) == "ClusterIP":
        yield from (("f:spec", f"f:{key}") for key in ("externalTrafficPolicy", "loadBalancerSourceRanges"))
        for port in item["spec"].get("ports") or []:
            keys = {key: port[key] for key in ("port", "protocol") if key in port}
            yield ("f:spec", "f:ports", f"k:{json.dumps({**_DEFAULT_KEYS, **keys})}", "f:nodePort")
    elif path[-1] == "f:type" and value_at(live, (*path[:-1], "f:rollingUpdate")) is None:
        yield (*path[:-1], "f:rollingUpdate")


def without(item: Data, live: Data, fields: list[Taken]) -> Data:
    """Return a copy of `item` that says nothing about these fields."""
    rest = copy.deepcopy(item) if fields else item
    for field in fields:
        for path in (field.path, *_of_the_former_type(item, live, field.path)):
            _drop(rest, path)
    return rest
