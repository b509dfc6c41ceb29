"""Merges our settings into a document that other people also edit.

A setting names a `path` of keys and one of:

- `value`: the key holds this value;
- `item`: the list holds this item, and with `displaces` no other item that starts with that text. With
  `ahead_of` it comes before every item that this pattern matches;
- `without`: the list does not hold this item.

Each setting that we had to make is recorded with what was there before, so it can be taken off again, with consent.
A setting that was already true is left unrecorded: it stays the operator's.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any, Iterator, MutableMapping, Sequence

from .change import Change, Data
from .consent import OPERATOR_SETTING, REMOVE_SETTINGS
from .logins import redact
from .typed import NotRequired, TypedDict

Document = MutableMapping[str, Any]
ABSENT: Any = object()


class Statement(TypedDict):
    """What is true of one key. It has one of `value`, `item` and `without`."""

    #: The keys that lead to it, from the top of the document.
    path: list[str]
    #: The key holds this value.
    value: NotRequired[Any]
    #: The key's list holds this item.
    item: NotRequired[Any]
    #: The key's list does not hold this item.
    without: NotRequired[Any]


class Setting(Statement):
    """A statement that we want to be true."""

    #: With `item`: the list holds no other item that starts with this text.
    displaces: NotRequired[str]
    #: With `item`: ours comes before every item that this pattern matches.
    ahead_of: NotRequired[str]
    #: These go to the `Edit` that makes it true.
    fault: NotRequired[str]
    why: NotRequired[str]


class Entry(Statement):
    """A statement that we had to make true. The record of a document is a list of these."""

    #: How many keys of `path` existed before our edit.
    depth: int
    #: The value that ours replaced, or the items that ours pushed out.
    earlier: NotRequired[Any]


class WrongType(ValueError):
    """The document holds another kind of value where one of our settings belongs."""


@dataclass
class Edit:
    path: list[str]
    before: Any
    after: Any
    #: It overrides something that we never owned.
    foreign: bool = False
    fault: str = ""
    #: Ends the summary, where the key alone does not explain the edit.
    why: str = ""
    #: It takes off a setting of ours, which workloads may have come to rely on.
    takes_away: bool = False

    def change(self, target: str, packaged: bool = False) -> Change:
        """`packaged` says that the file is as its package shipped it, so no value in it is the operator's."""
        key = ".".join(f'"{part}"' if "." in part and len(self.path) > 1 else part for part in self.path)
        sides = (("-", self.before), ("+", self.after))
        lines = [f"{sign}{key}: {json.dumps(value, default=str)}" for sign, value in sides if value is not ABSENT]
        consent = [OPERATOR_SETTING] if self.foreign and not packaged else []
        verb = "Remove" if self.after is ABSENT else "Replace your value of" if consent else "Set"
        summary = f"{verb} {key}, {self.why}" if self.why else f"{verb} {key}"
        consent += [REMOVE_SETTINGS] if self.takes_away else []
        return Change(target, summary, redact("\n".join(lines)), consent, self.fault)


def _identity(setting: Statement) -> str:
    return json.dumps([setting["path"], setting.get("item"), setting.get("without")])


def lookup(document: Any, path: list[str], default: Any = ABSENT) -> Any:
    """A plain copy of the value at `path`."""
    for depth, key in enumerate(path):
        if not isinstance(document, MutableMapping):
            raise WrongType(f"{'.'.join(path[:depth]) or 'the top level'} must be a table of keys")
        if document.get(key) is None:
            return default
        document = document[key]
    return json.loads(json.dumps(document.unwrap() if hasattr(document, "unwrap") else document, default=str))


def _items(document: Document, path: list[str]) -> list[Any]:
    found = lookup(document, path, [])
    if not isinstance(found, list):
        raise WrongType(f"{'.'.join(path)} must be a list")
    return found


def _table(document: Document, path: list[str]) -> Document:
    for key in path:
        if document.get(key) is None:
            document[key] = {}
        document = document[key]
    return document


def _existing_depth(document: Document, path: list[str]) -> int:
    return sum(lookup(document, path[:depth]) is not ABSENT for depth in range(1, len(path) + 1))


def store(document: Document, path: list[str], value: Any) -> None:
    """Lists are edited in place, which keeps the comments inside them."""
    table, current = _table(document, path[:-1]), lookup(document, path)
    if not (isinstance(current, list) and isinstance(value, list)):
        table[path[-1]] = value
        return
    for index in reversed(range(len(current))):
        if current[index] not in value:
            del table[path[-1]][index]
    for index, item in enumerate(value):
        if item not in current:
            table[path[-1]].insert(index, item)
    if lookup(document, path) != value:
        table[path[-1]] = value


def _same(one: Any, other: Any) -> bool:
    return bool(one == other) and type(one) is type(other)


def _in_order(items: list[Any], setting: Setting) -> list[Any]:
    """The list with our item moved ahead of those that must follow it."""
    ours, pattern = setting["item"], setting.get("ahead_of")
    place = items.index(ours)
    if not pattern or re.fullmatch(pattern, ours):
        return items
    first = next((index for index in range(place) if re.fullmatch(pattern, str(items[index]))), place)
    return [*items[:first], ours, *items[first:place], *items[place + 1 :]]


def _wanted_value(document: Document, setting: Setting) -> tuple[Any, Any]:
    """The value that makes the setting true, and what that value pushes out."""
    current = lookup(document, setting["path"])
    if "value" in setting:
        return setting["value"], current
    items = _items(document, setting["path"])
    if "without" in setting:
        if setting["without"] not in items:
            return current, ABSENT
        return [item for item in items if item != setting["without"]], [setting["without"]]
    prefix, ours = setting.get("displaces"), setting["item"]
    displaced = [item for item in items if prefix and item != ours and str(item).startswith(prefix)]
    kept = [item for item in items if item not in displaced]
    if ours in kept:
        # It was there before us, so it belongs to what is put back.
        return _in_order(kept, setting), [*displaced, ours] if displaced else ABSENT
    return _in_order([*kept, ours], setting), displaced or ABSENT


def _earlier_value(document: Document, entry: Entry) -> Any:
    """The value without our setting. If someone has changed it since, theirs stays."""
    current = lookup(document, entry["path"])
    if "value" in entry:
        return entry.get("earlier", ABSENT) if _same(current, entry["value"]) else current
    if not isinstance(current, list) or ("item" in entry and entry["item"] not in current):
        return current
    kept = [item for item in current if item != entry.get("item")]
    kept += [item for item in entry.get("earlier", []) if item not in kept]
    return kept if kept or entry["depth"] == len(entry["path"]) else ABSENT


def _take_off(document: Document, entry: Entry) -> Iterator[Edit]:
    path = entry["path"]
    before, after = lookup(document, path), _earlier_value(document, entry)
    if _same(before, after):
        return
    if after is not ABSENT:
        store(document, path, after)
    else:
        del _table(document, path[:-1])[path[-1]]
        for depth in range(len(path) - 1, entry["depth"], -1):
            if lookup(document, path[:depth]) == {}:
                del _table(document, path[: depth - 1])[path[depth - 1]]
    yield Edit(path, before, after, takes_away=True)


def _shared_depth(path: list[str], entry: Entry) -> int:
    """How much of `path` was there before us, as far as an earlier entry of ours knows."""
    depth: int = entry["depth"]
    return depth if depth < len(entry["path"]) and entry["path"][: depth + 1] == path[: depth + 1] else len(path)


def merge(document: Document, settings: Sequence[Setting], record: list[Entry]) -> tuple[list[Edit], list[Entry]]:
    """Edit `document` in place. Return the edits, and the record that replaces `record`."""
    wanted = {_identity(setting): setting for setting in settings}
    ours = {_identity(entry): entry for entry in record}
    edits: list[Edit] = []
    for identity in reversed([identity for identity in ours if identity not in wanted]):
        edits += _take_off(document, ours.pop(identity))
    for identity, setting in wanted.items():
        path = setting["path"]
        before = lookup(document, path)
        after, displaced = _wanted_value(document, setting)
        stated: Data = {key: setting[key] for key in ("path", "value", "item", "without") if key in setting}
        if identity in ours:
            ours[identity] = {**ours[identity], **stated}
        if _same(before, after):
            continue
        foreign = identity not in ours and displaced is not ABSENT
        only_moved = "item" in setting and displaced is ABSENT and setting["item"] in _items(document, path)
        if identity not in ours and not only_moved:
            depths = [_existing_depth(document, path), *(_shared_depth(path, entry) for entry in ours.values())]
            ours[identity] = {**stated, "depth": min(depths), **({"earlier": displaced} if foreign else {})}
        store(document, path, after)
        edits.append(Edit(path, before, after, foreign, setting.get("fault", ""), setting.get("why", "")))
    return edits, list(ours.values())


def union(old: list[Entry], new: list[Entry]) -> list[Entry]:
    """The record to keep while a file is being replaced: it is right whichever version survives."""
    return list({_identity(entry): entry for entry in old + new}.values())
