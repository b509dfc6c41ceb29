"""Reads a user's YAML or JSON within limits. All such files come in through `read`.

Aliases let a few hundred bytes stand for billions of values, so a file is measured before anything is built from it.
"""

import codecs
import contextlib
import io
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from . import bounded_json, user_files, yaml_values
from .bounded_json import MAX_DEPTH
from .user_files import MAX_REPEATED, MAX_TOTAL_SIZE, MAX_TOTAL_VALUES, MEGABYTE, WRONG_FILE, BadFile, Budget
from .yaml_values import finite, integer

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
#: libyaml compares each `%TAG` with all before it, and yields no event until the last.
_MAX_DIRECTIVES = 1000
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_FEWER_ALIASES = "Remove the aliases (*name) that repeat each other."
_PLAIN_ASCII = "Type that line again in plain ASCII: it has full-width punctuation or an unusual space."
_OWN_COMMENT = "Start a comment with #, not with // or /*."
_SEPARATOR = "If another object starts there, put a line with exactly --- before it."
#: What the line of a syntax error may hold, with the fix for it.
_LIKELY_CAUSES = (
    (r"^ *\t", "Indent with spaces: that line has a tab."),
    (r"^\s*(-{2,}|[–—]+)\s*$", _SEPARATOR),
    (r"^(<{7}|={7}|>{7})", "Finish the merge: that line is a conflict marker."),
    (r"^\s*(```|~~~)", "Remove the lines of Markdown's code fence."),
    (r"^\s*(//|/\*)", _OWN_COMMENT),
    (r"\{\{|\{%", "Render the template first, as with `helm template`, or put text with {{ in quotes."),
    ("[：，\u201c\u201d\u2018\u2019\u3000\u00a0]", _PLAIN_ASCII),
)
#: These read as the start of a text, so the error comes only on the next line.
_EARLIER_CAUSES = (("^[^#:]*(：|:[\u3000\u00a0])", _PLAIN_ASCII), (r"^\s*(//|/\*)", _OWN_COMMENT))


@dataclass(frozen=True)
class Rules:
    """What one file of a kind may hold. Its size and its values count with every alias written out."""

    size: int
    values: int
    #: Bytes that are not UTF-8 are refused only outside comments.
    any_comments: bool = False
    dates_as_keys: bool = True


MANIFEST = Rules(16 * MEGABYTE, 300_000)
ADDON_PATCH = Rules(2 * MEGABYTE, 20_000, dates_as_keys=False)
SCHEDULER = Rules(MEGABYTE, 10_000)
SETTINGS = Rules(MEGABYTE, 10_000, any_comments=True)


@dataclass(frozen=True)
class Document:
    line: int
    value: Any


@dataclass(frozen=True)
class File:
    """A file that is well-formed and within its limits."""

    path: object
    text: str
    rules: Rules
    #: What it holds, if it is JSON.
    parsed: Any = None

    def nodes(self) -> Iterator[yaml.Node]:
        """Yield the documents as YAML nodes, which keep their lines and their spelling: `1.10` stays "1.10"."""
        with _syntax_errors(self.path, self.text):
            yield from yaml.compose_all(self.text, LOADER)

    def documents(self) -> list[Document]:
        """Return the documents that are not empty, as JSON would hold them."""
        if self.parsed and not (self.rules.any_comments and "\ufffd" in self.text):
            return [Document(1, self.parsed)]
        builder = yaml_values.Builder(self.path, self.rules.dates_as_keys, self.rules.any_comments)
        documents = (Document(node.start_mark.line + 1, builder.value(node)) for node in self.nodes())
        return [document for document in documents if document.value]


def read(path: Path, rules: Rules, budget: Budget | None = None, content: bytes | None = None) -> File:
    """Read a file, or take its `content` from an archive or a program. Raises BadFile.

    The files of one key share a `budget`.
    """
    budget = budget or Budget()
    content = user_files.first_bytes(path, rules.size + 1) if content is None else content
    if len(content) > rules.size:
        raise BadFile(path, f"is larger than {rules.size // MEGABYTE} MB", f"Split it. {WRONG_FILE}")
    budget.size -= len(content)
    _check_totals(path, budget)
    text = _decode(path, content, rules)
    # JSON is not quite YAML 1.1. The YAML parser takes over where it is faulty, since that one knows lines.
    with contextlib.suppress(ValueError):
        parsed = _parse_json(text, min(rules.values, budget.values))
        budget.values -= bounded_json.count_values(content)
        return File(path, text, rules, parsed)
    with _syntax_errors(path, text):
        _measure(path, text, rules, budget)
    return File(path, text, rules)


def _parse_json(text: str, max_values: int) -> Any:
    """Parse a text as JSON. Raises ValueError for all that would be refused in YAML."""
    numbers = {"parse_int": integer, "parse_float": finite, "parse_constant": finite}
    parsed = bounded_json.loads(text.encode(), max_values, object_pairs_hook=_unique, **numbers)
    # Half a surrogate pair parses, and could not be written out again.
    json.dumps(parsed, ensure_ascii=False).encode()
    return parsed


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, or raise ValueError if it repeats a key."""
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError("a key is repeated")
    return mapping


def _check_totals(path: Path, budget: Budget) -> None:
    if budget.size < 0:
        raise BadFile(path, f"takes the files past {MAX_TOTAL_SIZE // MEGABYTE} MB in all", "Name fewer files.")
    if budget.values < 0:
        raise BadFile(path, f"takes the files past {MAX_TOTAL_VALUES:,} values in all", "Name fewer files.")


def _decode(path: Path, content: bytes, rules: Rules) -> str:
    """Decode a file's bytes, with plain line ends and no byte-order marks."""
    # Windows PowerShell writes UTF-16 for `kubectl get -o yaml > FILE`.
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    try:
        text = content.decode(encoding, "replace" if rules.any_comments else "strict")
    except UnicodeDecodeError as error:
        raise yaml_values.not_utf8(path, content.count(b"\n", 0, error.start) + 1) from None
    # Files that were joined with `cat` keep a byte-order mark each.
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")
    if text.count("\n%TAG") > _MAX_DIRECTIVES:
        raise BadFile(path, f"has more than {_MAX_DIRECTIVES:,} %TAG directives", WRONG_FILE)
    return text


@contextlib.contextmanager
def _syntax_errors(path: object, text: str) -> Iterator[None]:
    """Turn PyYAML's errors into BadFile. Their own text quotes the line, which may hold a password."""
    try:
        yield
    except yaml.reader.ReaderError:
        control = _CONTROL_CHARACTER.search(text)
        line = text.count("\n", 0, control.start() if control else 0) + 1
        fix = "Remove that character, or save the file as plain UTF-8 text."
        raise BadFile(path, "holds a control character, or is binary", fix, line) from None
    except yaml.MarkedYAMLError as error:
        line = _line_of(error, text)
        if (error.context or "").startswith("found duplicate anchor"):
            raise BadFile(path, "defines one anchor twice", "Give each anchor a name of its own.", line) from None
        if "<document start>" in str(error.problem):
            fix = _SEPARATOR
        else:
            line, fix = _likely_cause(text, line)
        raise BadFile(path, f"is not valid YAML ({error.problem})", fix, line) from None


def _line(text: str, number: int) -> str:
    """Return one line, counted from 1. A list of them all could take twenty times the file's size."""
    return next(itertools.islice(io.StringIO(text), number - 1, None), "").rstrip("\n") if number else ""


def _line_of(error: yaml.MarkedYAMLError, text: str) -> int:
    """Return the line of a syntax error. An unclosed quote or bracket shows further down, but lies where it opens."""
    last, context = text.rstrip().count("\n") + 1, error.context or ""
    noticed = error.problem_mark.line if error.problem_mark else 0
    opening = error.context_mark.line if error.context_mark else noticed
    if re.search("flow (mapping|sequence)", context):
        # A bracket that ends its line, as in JSON, is meant to stay open over the next ones.
        is_unclosed = noticed >= last or not _line(text, opening + 1).endswith(("{", "["))
    else:
        is_unclosed = "quoted scalar" in context or "simple key" in context
    return min((opening if is_unclosed else noticed) + 1, last)


def _likely_cause(text: str, line: int) -> tuple[int, str]:
    """Return the line to correct for a syntax error, and how."""
    for number, causes in ((line - 1, _EARLIER_CAUSES), (line, _LIKELY_CAUSES)):
        for pattern, fix in causes:
            if re.search(pattern, _line(text, number)[:1000]):
                return number, fix
    return line, "Check its indentation, close every quote, and quote values that hold punctuation."


def _measure(path: Path, text: str, rules: Rules, budget: Budget) -> None:
    """Count the values, characters and levels that the text expands to. Stop at the first limit that is passed."""
    values = characters = deepest = 0
    most_values = min(rules.values, budget.values)
    # The open collections, each with its anchor and the three counts at its start.
    opened: list[tuple[str | None, int, int, int]] = []
    # The values, characters and levels that each anchor stands for.
    anchors: dict[str | None, tuple[int, int, int]] = {}

    def refusal(problem: str, fix: str) -> BadFile:
        return BadFile(path, problem, fix, event.start_mark.line + 1)

    event: Any
    for event in yaml.parse(text, LOADER):
        if isinstance(event, yaml.ScalarEvent):
            values += 1
            characters += len(event.value)
            if event.anchor:
                anchors[event.anchor] = 1, len(event.value), 0
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters, deepest))
            values, deepest = values + 1, len(opened)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before, deepest_before = opened.pop()
            anchors[anchor] = values - values_before, characters - characters_before, deepest - len(opened)
            deepest = max(deepest, deepest_before)
        elif isinstance(event, yaml.AliasEvent):
            if any(event.anchor == anchor for anchor, *_counts in opened):
                raise refusal("has an alias inside its own anchor", "Write the value out in its place.")
            if event.anchor not in anchors:
                raise refusal("has an alias that no anchor defines", "Put a value that starts with * in quotes.")
            more_values, more_characters, levels = anchors[event.anchor]
            values, characters = values + more_values, characters + more_characters
            deepest = max(deepest, len(opened) + levels)
            budget.repeated -= more_values
            budget.size -= more_characters
            if characters > rules.size:
                raise refusal(f"expands to more than {rules.size // MEGABYTE} MB", _FEWER_ALIASES)
            if values > rules.values:
                raise refusal(f"expands to more than {rules.values:,} values", _FEWER_ALIASES)
            if budget.repeated < 0:
                raise refusal(f"has aliases that repeat more than {MAX_REPEATED:,} values", _FEWER_ALIASES)
        else:
            anchors.clear()
        if deepest > MAX_DEPTH:
            raise refusal(f"is too deeply nested, past {MAX_DEPTH} levels", WRONG_FILE)
        if values > most_values:
            break
    if values > rules.values:
        raise refusal(f"holds more than {rules.values:,} values", f"Split it. {WRONG_FILE}")
    budget.values -= values
    _check_totals(path, budget)
