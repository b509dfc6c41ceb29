"""Reads and writes the YAML of kubeadm's files on a node, whose Python has no library for it.

Kubeconfigs and static pods can hold secrets, so they are not sent to the controller to be parsed. Every scalar but
null is read as text.
"""

from __future__ import annotations

import functools
import json
import re
from typing import Any, Iterator

from .change import Data

_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'"""
_GAP = re.compile(r"(?:\s+|#[^\n]*)*")
_DOCUMENT_START = re.compile(r"(?:%.*\n)*---(?=\s)")
_DOCUMENT_END = re.compile(r"(?m)^(?:---|\.\.\.)(?=\s)|\Z")
_PROPERTY = re.compile(r"[&!][^\s,\]}]*")
_ALIAS = re.compile(r"\*([^\s,\]}]+)")
_ITEM = re.compile(r"-(?=\s)")
_KEY = re.compile(rf"""({_QUOTED}|[^\s"'\[{{#|>&*!](?:(?! #).)*?)[ \t]*:(?=\s)""")
_QUOTED_SCALAR = re.compile(_QUOTED, re.S)
_FLOW_SCALAR = re.compile(r"""(?!["'])(?:(?!\s#|:[\s,\]}])[^,\[\]{}])+""")
_BLOCK_SCALAR = re.compile(r"([|>])([1-9+-]*).*\n")
_FIELD = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z]+", re.I)
_ESCAPE = re.compile(r"\\(x..|u.{4}|U.{8}|\n[ \t]*|.)|[ \t]*(\n\s*)")
_ESCAPED = dict(zip("0abtnvfreN_LP", "\0\a\b\t\n\v\f\r\x1b\x85\xa0\u2028\u2029"))


class Plain(str):
    """A scalar that had no quotes. It is written back without them, so a number stays a number."""


def _folded(gap: str) -> str:
    """Return what a run of line breaks stands for inside a scalar: one is a space, and each further one a break."""
    return "\n" * (gap.count("\n") - 1) or " "


def _fold(text: str) -> str:
    return re.sub(r"[ \t]*\n\s*", lambda gap: _folded(gap.group()), text)


def _unescaped(escape: re.Match[str]) -> str:
    """Return what an escape or a line break stands for inside double quotes."""
    code, gap = escape.groups()
    if gap:
        return _folded(gap)
    if code.startswith("\n"):
        return ""
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)


def _scalar(text: str) -> str | None:
    """Return the value of a scalar as it is written, with or without quotes."""
    if text.startswith('"'):
        return _ESCAPE.sub(_unescaped, text[1:-1])
    if text.startswith("'"):
        return _fold(text[1:-1]).replace("''", "'")
    return None if text.strip() in ("null", "Null", "NULL", "~") else Plain(_fold(text.strip()))


class _Reader:
    """A recursive-descent parser. `at` is its position in the text."""

    def __init__(self, text: str) -> None:
        self.text = text.lstrip("\ufeff").replace("\r\n", "\n") + "\n"
        self.at = 0
        self.anchors: Data = {}

    def take(self, pattern: re.Pattern[str] | str) -> re.Match[str] | None:
        """Move past a pattern, if it matches here."""
        match = (re.compile(pattern) if isinstance(pattern, str) else pattern).match(self.text, self.at)
        if match:
            self.at = match.end()
        return match

    def need(self, pattern: re.Pattern[str] | str) -> re.Match[str]:
        """Move past a pattern that must match here."""
        match = self.take(pattern)
        if not match:
            line = self.text.count("\n", 0, self.at) + 1
            raise ValueError(f"line {line} is not valid YAML")
        return match

    def column(self) -> int:
        """Move to the next token, and return how far it is indented, or -1 at the document's end."""
        self.take(_GAP)
        if _DOCUMENT_END.match(self.text, self.at):
            return -1
        line_start = self.text.rfind("\n", 0, self.at) + 1
        return self.at - line_start

    def block(self, parent: int, under_key: bool = False) -> Any:
        """Read the value that is indented more than `parent`. A list may also stand level with its key."""
        column = self.column()
        may_start_a_list = column >= parent if under_key else column > parent
        if may_start_a_list and _ITEM.match(self.text, self.at):
            return self.sequence(column)
        if column <= parent:
            return None
        named = self.take(_PROPERTY)
        if named:
            value = self.anchors[named.group()] = self.block(parent, under_key)
            return value
        starts_its_line = not self.text[self.at - column : self.at].strip(" -")
        if starts_its_line and _KEY.match(self.text, self.at):
            return self.mapping(column)
        if self.text[self.at] in "|>":
            return self.block_scalar(parent)
        if self.text[self.at] in "[{\"'*":
            return self.flow()
        words = r"(?:(?![ \t]#|:\s).)+"
        return _scalar(self.need(rf"{words}(?:\s*\n {{{max(parent, 0) + 1},}}(?![\s#]){words})*").group())

    def sequence(self, column: int) -> list[Any]:
        items = []
        while self.column() == column and self.take(_ITEM):
            items.append(self.block(column))
        return items

    def mapping(self, column: int) -> Data:
        pairs: Data = {}
        while self.column() == column:
            key = _scalar(self.need(_KEY).group(1)) or ""
            pairs[key] = self.block(column, under_key=True)
        merged = pairs.pop("<<", None) or []
        for other in merged if isinstance(merged, list) else [merged]:
            pairs = {**dict(other), **pairs}
        return pairs

    def block_scalar(self, parent: int) -> str:
        style, options = self.need(_BLOCK_SCALAR).groups()
        lines = self.need(rf"(?: {{{parent + 1},}}.*\n| *\n)*").group().split("\n")[:-1]
        indents = [parent + int(digit) for digit in options.strip("+-")]
        indents += [len(line) - len(line.lstrip(" ")) for line in lines if line.strip()]
        text = "".join(f"{line[indents[0] :]}\n" for line in lines) if indents else ""
        body = text.rstrip("\n")
        if "+" in options:
            ending = text[len(body) :]
        elif "-" in options or not body:
            ending = ""
        else:
            ending = "\n"
        return (_fold(body) if style == ">" else body) + ending

    def flow(self) -> Any:
        """Read a value in brackets or quotes, or an alias."""
        self.column()
        named = self.take(_PROPERTY)
        if named:
            value = self.anchors[named.group()] = self.flow()
            return value
        alias = self.take(_ALIAS)
        if alias:
            return self.anchors.get(f"&{alias.group(1)}")
        if self.take(r"\["):
            return [self.flow() for _entry in self.entries(r"\]")]
        if self.take(r"\{"):
            return dict(self.pair() for _entry in self.entries(r"\}"))
        return _scalar((self.take(_QUOTED_SCALAR) or self.need(_FLOW_SCALAR)).group())

    def entries(self, closing: str) -> Iterator[None]:
        """Stop at each entry of a list or a mapping in brackets."""
        self.column()
        while not self.take(closing):
            yield
            self.column()
            self.need(f",|(?={closing})")
            self.column()

    def pair(self) -> tuple[str, Any]:
        key = str(self.flow())
        self.column()
        has_no_value = self.take(r":?\s*(?=[,}])")
        if has_no_value:
            return key, None
        self.need(":")
        return key, self.flow()


@functools.lru_cache(maxsize=64)
def _parsed(text: str) -> Any:
    """Parse a text once. A look reads the same few files again and again."""
    reader = _Reader(text)
    reader.column()
    reader.take(_DOCUMENT_START)
    document = reader.block(-1)
    reader.column()
    reader.need(_DOCUMENT_END)
    return document


def _copy(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copy(inner) for key, inner in value.items()}
    return [_copy(inner) for inner in value] if isinstance(value, list) else value


def load(text: str) -> Any:
    """Parse the first document. A ValueError names the line that is wrong, and quotes nothing."""
    return _copy(_parsed(text))


def mapping(text: str | None) -> Data:
    """Parse a file that holds a mapping. One that is absent, damaged or of another shape gives an empty one."""
    try:
        document = load(text or "")
    except (ValueError, TypeError, RecursionError):
        return {}
    return document if isinstance(document, dict) else {}


def find(document: Any, key: str) -> list[Any]:
    """Return every value that a key has, at any depth, in the order of the text."""
    values = []
    if isinstance(document, list):
        for item in document:
            values += find(item, key)
    elif isinstance(document, dict):
        for name, value in document.items():
            values += [value] if name == key else find(value, key)
    return values


def _written(scalar: Any) -> str:
    return scalar if isinstance(scalar, Plain) and "\n" not in scalar else json.dumps(scalar, ensure_ascii=False)


def dump(document: Any) -> str:
    """Write a document as YAML, in kubeadm's own layout."""
    if isinstance(document, list) and document:
        return "".join("- " + _indented(dump(item))[2:] for item in document)
    if not (isinstance(document, dict) and document):
        return f"{_written(document)}\n"
    text = ""
    for key, value in document.items():
        nested = value and isinstance(value, (dict, list))
        text += _written(Plain(key) if _FIELD.fullmatch(key) else key) + (":\n" if nested else ": ")
        text += _indented(dump(value)) if nested and isinstance(value, dict) else dump(value)
    return text


def _indented(text: str) -> str:
    return re.sub(r"(?m)^(?=.)", "  ", text)
