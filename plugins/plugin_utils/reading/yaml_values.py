"""Turns YAML nodes into what JSON can hold, as kubectl does, and refuses with its line what would be misread."""

import contextlib
import json
import math
from dataclasses import dataclass
from typing import Any

import yaml

from .user_files import BadFile

_TAG = "tag:yaml.org,2002:"
#: To kubectl a date and a lone `=` are text.
_TEXT = {f"{_TAG}{name}" for name in ("str", "timestamp", "value", "merge")}
_CONSTRUCTOR = yaml.constructor.SafeConstructor()
_LONGEST_NUMBER = 100
_QUOTE_IT = "Put it in quotes."


def finite(number: str | float) -> float:
    """Convert a number, or raise ValueError for infinity and NaN."""
    if not math.isfinite(float(number)):
        raise ValueError("JSON has no such number")
    return float(number)


def integer(number: str | int) -> int:
    """Convert a number, or raise ValueError for one of more than 64 bits."""
    if len(str(number)) > _LONGEST_NUMBER or int(number).bit_length() > 64:
        raise ValueError("Kubernetes has no such number")
    return int(number)


def not_utf8(path: object, line: int) -> BadFile:
    fix = "Save it as UTF-8. For GBK, `iconv -f GB18030 -t UTF-8 FILE > NEW` converts it."
    return BadFile(path, "holds text that is not UTF-8, such as a comment in GBK", fix, line)


@dataclass(frozen=True)
class Builder:
    """Builds the values of a file that has been measured. Each alias gives a copy of its own."""

    path: object
    dates_as_keys: bool
    #: U+FFFD stands where the file has bytes that are not UTF-8.
    replaced_bytes: bool

    def value(self, node: yaml.Node) -> Any:
        if node.tag == f"{_TAG}map" and isinstance(node, yaml.MappingNode):
            return self._mapping(node)
        if node.tag == f"{_TAG}seq" and isinstance(node, yaml.SequenceNode):
            return [self.value(entry) for entry in node.value]
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node)
        raise self._unknown_tag(node)

    def _refusal(self, node: yaml.Node, problem: str, fix: str) -> BadFile:
        return BadFile(self.path, problem, fix, node.start_mark.line + 1)

    def _unknown_tag(self, node: yaml.Node) -> BadFile:
        problem = "has a YAML tag such as !vault or !!binary, which provision does not read"
        return self._refusal(node, problem, "Write the plain value, in quotes if it starts with !.")

    def _scalar(self, node: yaml.ScalarNode) -> Any:
        if self.replaced_bytes and "\ufffd" in node.value:
            raise not_utf8(self.path, node.start_mark.line + 1)
        if node.tag in _TEXT:
            return node.value
        kind = node.tag.removeprefix(_TAG)
        if kind not in ("null", "bool", "int", "float"):
            raise self._unknown_tag(node)
        # Only YAML 1.1 takes 12:30 for a number, in base 60.
        if ":" in node.value:
            return node.value
        if len(node.value) <= _LONGEST_NUMBER:
            with contextlib.suppress(ValueError, LookupError):
                value = _CONSTRUCTOR.yaml_constructors[node.tag](_CONSTRUCTOR, node)
                if kind == "int":
                    return integer(value)
                return finite(value) if kind == "float" else value
        raise self._refusal(node, "has a number that is too large or malformed", _QUOTE_IT)

    def _key(self, node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode):
            fix = "Render the template first, as with `helm template`, or put text with {{ in quotes."
            raise self._refusal(node, "has {{ ... }}, a list or a mapping where a key belongs", fix)
        if node.tag == f"{_TAG}timestamp" and not self.dates_as_keys:
            raise self._refusal(node, "has a date as a key", _QUOTE_IT)
        if node.value.startswith(("\u00a0", "\u3000")):
            raise self._refusal(node, "is indented with a full-width or non-breaking space", "Use plain spaces.")
        key = self._scalar(node)
        return key if isinstance(key, str) else json.dumps(key)

    def _merged(self, node: yaml.Node) -> dict[str, Any]:
        """Return the keys that `<<` brings in. Of several mappings, the first wins."""
        sources = [self.value(source) for source in (node.value if isinstance(node, yaml.SequenceNode) else [node])]
        if not all(isinstance(source, dict) for source in sources):
            raise self._refusal(node, "merges something that is not a mapping", "After <<, name a mapping's anchor.")
        return {key: value for source in reversed(sources) for key, value in source.items()}

    def _mapping(self, node: yaml.MappingNode) -> dict[str, Any]:
        """Build a mapping. A key may be repeated with the same value, as Helm's charts often do with a label."""
        merged: dict[str, Any] = {}
        written: dict[str, Any] = {}
        first_repeat = None
        for key_node, value_node in node.value:
            if key_node.tag == f"{_TAG}merge":
                merged |= self._merged(value_node)
                continue
            key, value = self._key(key_node), self.value(value_node)
            if key in written:
                first_repeat = first_repeat or key_node
                if written[key] != value or (key == "metadata" and "kind" in written):
                    # Of two objects that run together, the second starts at the first key that comes again.
                    raise self._repeated(first_repeat if "kind" in written and "metadata" in written else key_node)
            written[key] = value
        return merged | written

    def _repeated(self, key: yaml.Node) -> BadFile:
        fix = "If another object starts there, put a line with --- before it. Otherwise keep one of the two."
        return self._refusal(key, f"has the key {key.value[:60]!r} twice", fix)
