"""Merges our settings into a document that other people also edit.

Each setting that we had to make true is recorded with what was there before, so it can be taken off again, with
consent. A setting that was already true is left unrecorded: it stays the operator's.
"""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any, Iterable, Iterator, MutableMapping, Sequence

from .change import Change
from .consent import OPERATOR_SETTING, REMOVE_SETTINGS
from .logins import redact
from .typed import NotRequired, TypedDict

Document = MutableMapping[str, Any]
#: Stands for the value of a key that is not there.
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
    """A change of one key's value. `before` or `after` may be ABSENT."""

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
        """Describe the edit as a change of the file `target`.

        `packaged` says that the file is as its package shipped it, so no value in it is the operator's.
        """
        key = ".".join(f'"{part}"' if "." in part and len(self.path) > 1 else part for part in self.path)
        sides = (("-", self.before), ("+", self.after))
        lines = [f"{sign}{key}: {json.dumps(value, default=str)}" for sign, value in sides if value is not ABSENT]
        overrides_operator = self.foreign and not packaged
        if self.after is ABSENT:
            summary = f"Remove {key}"
        elif overrides_operator:
            summary = f"Replace your value of {key}"
        else:
            summary = f"Set {key}"
        if self.why:
            summary += f", {self.why}"
        consent = [OPERATOR_SETTING] if overrides_operator else []
        if self.takes_away:
            consent.append(REMOVE_SETTINGS)
        return Change(target, summary, redact("\n".join(lines)), consent, self.fault)


def _identity(setting: Statement) -> str:
    """Return what makes two statements the same one. A key's `value` may change, so it is left out."""
    return json.dumps([setting["path"], setting.get("item"), setting.get("without")])


def lookup(document: Any, path: list[str], default: Any = ABSENT) -> Any:
    """Return a copy of the value at `path`, made of plain JSON types. A null counts as absent."""
    for depth, key in enumerate(path):
        if not isinstance(document, (dict, MutableMapping)):
            raise WrongType(f"{'.'.join(path[:depth]) or 'the top level'} must be a table of keys")
        if document.get(key) is None:
            return default
        document = document[key]
    if type(document) in (str, bool, int):
        return document
    # tomlkit wraps its values, to keep their comments.
    value = document.unwrap() if hasattr(document, "unwrap") else document
    return json.loads(json.dumps(value, default=str))


def _items(document: Document, path: list[str]) -> list[Any]:
    items = lookup(document, path, [])
    if not isinstance(items, list):
        raise WrongType(f"{'.'.join(path)} must be a list")
    return items


def _table(document: Document, path: list[str]) -> Document:
    """Return the table at `path`, creating those that are missing."""
    for key in path:
        if document.get(key) is None:
            document[key] = {}
        document = document[key]
    return document


def _existing_depth(document: Document, path: list[str]) -> int:
    """Count how many keys of `path` the document has."""
    return sum(lookup(document, path[:depth]) is not ABSENT for depth in range(1, len(path) + 1))


def store(document: Document, path: list[str], value: Any) -> None:
    """Set the value at `path`. A list is edited in place, which keeps the comments inside it."""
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


def _same(first: Any, second: Any) -> bool:
    """Compare two values, telling 1 from true."""
    return bool(first == second) and type(first) is type(second)


def _in_order(items: list[Any], setting: Setting) -> list[Any]:
    """Return the list with our item moved ahead of those that must follow it."""
    our_item, pattern = setting["item"], setting.get("ahead_of")
    if not pattern or re.fullmatch(pattern, our_item):
        return items
    place = items.index(our_item)
    first = next((index for index in range(place) if re.fullmatch(pattern, str(items[index]))), place)
    return [*items[:first], our_item, *items[first:place], *items[place + 1 :]]


def _wanted_value(document: Document, setting: Setting) -> tuple[Any, Any]:
    """Return the value that makes the setting true, and what that value pushes out."""
    current = lookup(document, setting["path"])
    if "value" in setting:
        return setting["value"], current
    items = _items(document, setting["path"])
    if "without" in setting:
        if setting["without"] not in items:
            return current, ABSENT
        return [item for item in items if item != setting["without"]], [setting["without"]]
    prefix, our_item = setting.get("displaces"), setting["item"]
    displaced = [item for item in items if prefix and item != our_item and str(item).startswith(prefix)]
    kept = [item for item in items if item not in displaced]
    if our_item in kept:
        # It was there before us, so it belongs to what is put back.
        return _in_order(kept, setting), [*displaced, our_item] if displaced else ABSENT
    return _in_order([*kept, our_item], setting), displaced or ABSENT


def _earlier_value(document: Document, entry: Entry) -> Any:
    """Return the value without our setting. If someone has changed it since, theirs stays."""
    current = lookup(document, entry["path"])
    if "value" in entry:
        return entry.get("earlier", ABSENT) if _same(current, entry["value"]) else current
    if not isinstance(current, list) or ("item" in entry and entry["item"] not in current):
        return current
    kept = [item for item in current if item != entry.get("item")]
    kept += [item for item in entry.get("earlier", []) if item not in kept]
    list_was_there = entry["depth"] == len(entry["path"])
    return kept if kept or list_was_there else ABSENT


def _delete(document: Document, path: list[str]) -> None:
    del _table(document, path[:-1])[path[-1]]


def _take_off(document: Document, entry: Entry) -> Iterator[Edit]:
    """Undo one recorded setting, and delete the tables that we made for it if they are now empty."""
    path = entry["path"]
    before, after = lookup(document, path), _earlier_value(document, entry)
    if _same(before, after):
        return
    if after is not ABSENT:
        store(document, path, after)
    else:
        _delete(document, path)
        for depth in range(len(path) - 1, entry["depth"], -1):
            if lookup(document, path[:depth]) == {}:
                _delete(document, path[:depth])
    yield Edit(path, before, after, takes_away=True)


def _shared_depth(path: list[str], entry: Entry) -> int:
    """Count how many keys of `path` existed before us, as far as an earlier entry of ours knows."""
    depth = entry["depth"]
    is_below_a_key_of_ours = depth < len(entry["path"]) and entry["path"][: depth + 1] == path[: depth + 1]
    return depth if is_below_a_key_of_ours else len(path)


def _statement(setting: Setting) -> Statement:
    """Return the part of a setting that is recorded."""
    statement: Statement = {"path": setting["path"]}
    if "value" in setting:
        statement["value"] = setting["value"]
    if "item" in setting:
        statement["item"] = setting["item"]
    if "without" in setting:
        statement["without"] = setting["without"]
    return statement


def _new_entry(document: Document, setting: Setting, displaced: Any, record: Iterable[Entry]) -> Entry:
    """Return the entry for a setting that is about to be made true for the first time."""
    path = setting["path"]
    depths = [_existing_depth(document, path), *(_shared_depth(path, entry) for entry in record)]
    entry: Entry = {**_statement(setting), "depth": min(depths), "earlier": displaced}
    if displaced is ABSENT:
        del entry["earlier"]
    return entry


def merge(document: Document, settings: Sequence[Setting], record: list[Entry]) -> tuple[list[Edit], list[Entry]]:
    """Make `settings` true in `document`, and take off the recorded ones that are no longer among them.

    The document is edited in place. Return the edits, and the record that replaces `record`.
    """
    wanted = {_identity(setting): setting for setting in settings}
    entries = {_identity(entry): entry for entry in record}
    edits: list[Edit] = []
    unwanted = [identity for identity in entries if identity not in wanted]
    for identity in reversed(unwanted):
        edits += _take_off(document, entries.pop(identity))
    for identity, setting in wanted.items():
        path = setting["path"]
        before = lookup(document, path)
        after, displaced = _wanted_value(document, setting)
        is_recorded = identity in entries
        if is_recorded:
            entries[identity] = {**entries[identity], **_statement(setting)}
        if _same(before, after):
            continue
        only_moved = "item" in setting and displaced is ABSENT and setting["item"] in _items(document, path)
        if not is_recorded and not only_moved:
            entries[identity] = _new_entry(document, setting, displaced, entries.values())
        store(document, path, after)
        foreign = not is_recorded and displaced is not ABSENT
        edits.append(Edit(path, before, after, foreign, setting.get("fault", ""), setting.get("why", "")))
    return edits, list(entries.values())


def union(old: list[Entry], new: list[Entry]) -> list[Entry]:
    """Return the record to keep while a file is being replaced, which is right whichever version survives."""
    return list({_identity(entry): entry for entry in old + new}.values())
