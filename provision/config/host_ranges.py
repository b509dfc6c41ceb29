"""Expands the ranges in a host's name or address, as Slurm, Ansible and bash write them."""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from provision.config.mistakes import Invalid

#: An entry of a list. A comma inside a range, as in `gpu[1-4,7]`, does not end it.
ENTRY = re.compile(r"(?:\[[\w,:.-]+\]|\{[\w,:.-]+\}|[^, \t\n\[{]+|[\[{])+")

_RANGE = re.compile(r"(\[[^][{}]*\]|\{[^][{}]*\})")
_BETWEEN_ENDS = r"(?:-|:|\.\.)"
_NUMBERS = re.compile(rf"([0-9]{{1,9}})(?:{_BETWEEN_ENDS}([0-9]{{1,9}})(?:(?::|\.\.)([1-9][0-9]{{0,8}}))?)?")
_LETTERS = re.compile(rf"([a-z])(?:{_BETWEEN_ENDS}([a-z]))?|([A-Z])(?:{_BETWEEN_ENDS}([A-Z]))?")
_IPV6 = re.compile(r"\[[^]]*(::|(:[0-9A-Fa-f]*){3})")
_FORMS = "Write it like gpu[01-16], gpu[01:16], gpu{01..16} or gpu[01-04,07], with no spaces."


@dataclass(frozen=True)
class _Run:
    """Consecutive numbers or letters, and the format that spells one."""

    values: range
    spelling: str


def _run(text: str) -> _Run:
    """Parse one comma-separated part of a range, such as `01-16`, `1:9:2` or `a-c`."""
    if match := _NUMBERS.fullmatch(text):
        first, last = match[1], match[2] or match[1]
        is_padded = any(len(end) > 1 and end.startswith("0") for end in (first, last))
        width = max(len(first), len(last)) if is_padded else 1
        run = _Run(range(int(first), int(last) + 1, int(match[3] or 1)), f"0{width}d")
    elif match := _LETTERS.fullmatch(text):
        ends = [letter for letter in match.groups() if letter]
        run = _Run(range(ord(ends[0]), ord(ends[-1]) + 1), "c")
    else:
        raise Invalid("has a range that is not of numbers or of letters", _FORMS)
    if not run.values:
        raise Invalid("has a range that runs backwards", "Write the lower end first.")
    return run


class Pattern:
    """Text with any number of ranges in it. Its texts can be counted without being made."""

    def __init__(self, text: str) -> None:
        if _IPV6.search(text):
            raise Invalid("is an IPv6 address, which is not supported", "Write an IPv4 address or a name.")
        parts = _RANGE.split(text)
        self._around = parts[::2]
        if re.search(r"[][{}]", "".join(self._around)):
            raise Invalid("has a bracket with no partner", _FORMS)
        self._ranges = [[_run(piece) for piece in part[1:-1].split(",")] for part in parts[1::2]]
        self.has_range = bool(self._ranges)
        self.count = math.prod(sum(len(run.values) for run in runs) for runs in self._ranges)

    def first(self) -> str:
        """Return the first text, without making the others."""
        return self._filled([format(runs[0].values[0], runs[0].spelling) for runs in self._ranges])

    def texts(self) -> Iterator[str]:
        """Yield the text for every combination of the ranges' values."""
        spelled = ([format(value, run.spelling) for run in runs for value in run.values] for runs in self._ranges)
        return (self._filled(list(choice)) for choice in itertools.product(*spelled))

    def _filled(self, choice: list[str]) -> str:
        """Put one value in the place of each range."""
        return "".join(text + value for text, value in zip(self._around, [*choice, ""], strict=True))
