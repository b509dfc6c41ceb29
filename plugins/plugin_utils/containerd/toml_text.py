"""Merges our settings into the text of a TOML file, and keeps its comments and its layout."""

import contextlib
import functools
import pickle
from collections.abc import Iterator

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ...module_utils.core import owned
from ...module_utils.core.change import Data
from .containerd_layout import invalid, keys_of, parse


def _differences(before: Data, after: Data, table: list[str]) -> Iterator[tuple[list[str], object]]:
    """Yield each key to set or remove, with its new value, as near to the top of the document as it can be."""
    for key in {**before, **after}:
        old, new = before.get(key, owned.ABSENT), after.get(key, owned.ABSENT)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _differences(old, new, [*table, key])
        elif old != new or type(old) is not type(new):
            yield [*table, key], new


def _set_or_remove(document: owned.Document, key: list[str], value: object) -> None:
    if value is not owned.ABSENT:
        owned.store(document, key, value)
        return
    for part in key[:-1]:
        document = document[part]
    del document[key[-1]]


def _with_key(path: str, text: str, key: list[str], value: object) -> str:
    """Return the text with one key set or removed.

    tomlkit can misplace a key among dotted keys or scattered tables, so the result is read back. If it is wrong, the
    key goes into a table of its own at the end.
    """
    document = parse(path, text)
    expected = document.unwrap()
    _set_or_remove(expected, key, value)
    with contextlib.suppress(TOMLKitError):
        _set_or_remove(document, key, value)
        edited = tomlkit.dumps(document)
        if tomlkit.parse(edited).unwrap() == expected:
            return edited
    if value is not owned.ABSENT:
        addition = tomlkit.document()
        owned.store(addition, key, value)
        with contextlib.suppress(TOMLKitError):
            appended = f"{text}\n{tomlkit.dumps(addition)}"
            if tomlkit.parse(appended).unwrap() == expected:
                return appended
    raise invalid(path, f"its tables are laid out so that {'.'.join(key)} cannot be edited safely")


@functools.lru_cache(maxsize=256)
def _with_keys(path: str, text: str, pickled_keys: bytes) -> str:
    """Edit a text until it has just these keys. It takes milliseconds, and most nodes need the very same edit."""
    differences = _differences(keys_of(path, text), pickle.loads(pickled_keys), [])
    # Removals come last: a table with no heading of its own would vanish along with its last key.
    for key, value in sorted(differences, key=lambda pair: pair[1] is owned.ABSENT):
        text = _with_key(path, text, key, value)
    return text


def merge(
    path: str, text: str | None, settings: list[owned.Setting], record: list[owned.Entry]
) -> tuple[str, list[owned.Edit], list[owned.Entry]]:
    """Return the new text, the edits that lead to it, and the new record."""
    keys = keys_of(path, text)
    edits, new_record = owned.merge(keys, settings, record)
    return _with_keys(path, text or "", pickle.dumps(keys)), edits, new_record
