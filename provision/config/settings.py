"""Checks one setting against its key's definition, whichever file it came from."""

import difflib
import os.path
import re
from dataclasses import dataclass, field
from pathlib import Path

from provision.config.mistakes import Invalid, Mistakes, Origin, mistyped, shorten
from provision.config.model import KEYS, Key
from provision.config.proxies import Placeholder

MAX_ENTRY_LENGTH = 4096
MAX_UNKNOWN_KEYS = 100

# Other programs' variables, which only resemble ours.
_NOT_TYPOS = ("ALL_PROXY", "FTP_PROXY", "SFTP_PROXY", "SOCKS_PROXY")


@dataclass(frozen=True)
class Setting:
    """One key and its value, as text."""

    #: As the file spells it.
    name: str
    text: str
    origin: Origin
    #: What stands between a key and its value in that file, for the example in a fix.
    separator: str = "="


@dataclass(frozen=True)
class Converter:
    """Turns settings into values, and reports those that are wrong."""

    #: The folder of env.conf, where relative paths start.
    folder: Path
    home: str | None
    mistakes: Mistakes
    #: Each key that has named a path on this machine, with that path.
    named_paths: list[tuple[str, Path]] = field(default_factory=list)

    def convert(self, setting: Setting) -> object:
        """Return a setting's value. None means that it is empty, ignored, or wrong and reported."""
        key = KEYS[setting.name.upper()]
        text = setting.text.strip(" \t\n")
        if key.collect is None:
            return self._entry(setting, key, text) if text else None
        try:
            if len(text.replace(",", " ").split()) > key.most_entries:
                raise Invalid(f"has more than {key.most_entries:,} entries", "Shorten the list.")
            entries = key.entry.findall(text)
            parsed = [self._entry(setting, key, entry, index) for index, entry in enumerate(entries, start=1)]
            valid = [entry for entry in parsed if entry is not None]
            return key.collect(valid) if valid else None
        except Invalid as invalid:
            self.mistakes.error(setting.origin, f"{setting.name} {invalid.problem}", invalid.fix)
            return None

    def unknown(self, name: str, origin: Origin) -> str | None:
        """Report a name that is not a key. Return the key that it is a near miss of, if any."""
        name = shorten(name)
        near = [] if name.upper() in _NOT_TYPOS else difflib.get_close_matches(name.upper(), KEYS, n=1, cutoff=0.8)
        if near:
            self.mistakes.error(origin, f"{name} is not a key; did you mean {near[0]}?", f"Rename it to {near[0]}.")
            return near[0]
        fix = "Remove it, or look the key up in docs/env-conf.md."
        self.mistakes.warn("config-unknown-key", origin, f"{name} is not a key and has no effect", fix)
        return None

    def _entry(self, setting: Setting, key: Key, text: str, index: int = 0) -> object:
        """Parse a value, or the entry of a list with this number. Report a wrong one, and return None for it."""
        try:
            _check_text(key, text, is_in_list=bool(index))
            if not key.local_file or "://" in text:
                return key.parse(text)
            path = self._locate(text)
            self.named_paths.append((setting.name.upper(), path))
            return key.parse(str(path))
        except Placeholder as ignored:
            message = f"{setting.name} {ignored.problem}"
            self.mistakes.warn("config-placeholder-proxy", setting.origin, message, ignored.fix)
        except Invalid as invalid:
            cause = mistyped(text) or invalid
            message = f"{_subject(setting, key, text, index)} {cause.problem}"
            fix = cause.fix or f"Write it like {setting.name}{setting.separator}'{key.example}'."
            self.mistakes.error(setting.origin, message, fix)
        return None

    def _locate(self, text: str) -> Path:
        """Make a path absolute, and expand a `~` at its start."""
        if self.home and text.partition("/")[0] == "~":
            text = self.home + text[1:]
        return self.folder / os.path.expanduser(text)


def _check_text(key: Key, text: str, is_in_list: bool) -> None:
    """Refuse text that no key takes."""
    if len(text) > MAX_ENTRY_LENGTH:
        raise Invalid(f"is longer than {MAX_ENTRY_LENGTH:,} characters")
    if re.search("[\ufffd\ud800-\udfff]", text):
        raise Invalid("holds bytes that are not UTF-8", "Type it again in ASCII, or save the file as UTF-8.")
    if re.search(r"[\x00-\x1f\x7f]", text):
        raise Invalid("holds a line break or a control character", "Keep it on one line, and check its quotes.")
    if is_in_list and text.startswith("#") and not (key.secret or key.local_file):
        raise Invalid("is a comment with no clear end", "Give it a line of its own, inside the list's quotes.")


def _subject(setting: Setting, key: Key, text: str, index: int) -> str:
    """Name the value that is wrong.

    It is quoted too, unless a password could be in it, as after a slip with quotes or `$VAR`.
    """
    subject = f"{setting.name} entry {index}" if index else setting.name
    if key.secret or ":" in setting.text.rpartition("@")[0]:
        return subject
    return f'{subject} "{shorten(text)}"'
