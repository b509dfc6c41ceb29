"""Edits the catalogue's YAML as text, so that its comments and layout stay."""

import re
from pathlib import Path
from typing import Any

import yaml

from provision.cluster.plugins.plugin_utils.reading.user_yaml import LOADER

#: The name of a table, and then the keys that lead to one of its entries.
Place = tuple[str, ...]


class Tables:
    """The texts of the catalogue's files. Edits stay in memory until `save`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.texts = {path.stem: path.read_text(encoding="utf-8") for path in folder.glob("*.yml")}
        self._saved = dict(self.texts)

    def get(self, place: Place) -> Any:
        """Parse a file as it now stands, and return the entry at a place. The caller says which type that has."""
        value = yaml.load(self.texts[place[0]], LOADER)
        for key in place[1:]:
            value = value[key]
        return value

    def _span(self, place: Place) -> tuple[int, int, int]:
        """Return where an entry's key starts, where its value starts, and where that ends."""
        text = self.texts[place[0]]
        value: Any = yaml.compose(text)
        key = value
        for name in place[1:]:
            key, value = next(pair for pair in value.value if pair[0].value == name)
        return key.start_mark.index, value.start_mark.index, len(text[: value.end_mark.index].rstrip())

    def _splice(self, table: str, start: int, end: int, new: str) -> None:
        self.texts[table] = self.texts[table][:start] + new + self.texts[table][end:]

    def set_text(self, place: Place, value: str) -> None:
        """Replace a string. It is quoted if it was, or if YAML would take it for something else."""
        _, start, end = self._span(place)
        quoted = self.texts[place[0]][start] == '"' or yaml.safe_load(value) != value
        self._splice(place[0], start, end, f'"{value}"' if quoted else value)

    def set_entry(self, place: Place, text: str) -> None:
        """Replace a key and its value."""
        start, _, end = self._span(place)
        self._splice(place[0], start, end, text)

    def replace_version(self, place: Place, old: str, new: str) -> None:
        """Replace a version wherever an entry names it, its key included."""
        start, _, end = self._span(place)
        entry = self.texts[place[0]][start:end]
        self._splice(place[0], start, end, re.sub(rf"(?<![\d.]){re.escape(old)}(?!\.?\d)", new, entry))

    def save(self) -> None:
        """Write the files that have changed."""
        for name, text in self.texts.items():
            if text != self._saved[name]:
                (self._folder / f"{name}.yml").write_text(text, encoding="utf-8")
