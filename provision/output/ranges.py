"""Writes many nodes' names in few characters, in the ranges that WORKERS and --limit take."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable

#: Up to this many nodes are named one by one, and nothing of theirs is summed up.
FEW = 8
#: env.conf's ranges take numbers of up to nine digits.
_NUMBER = re.compile(r"((?<![0-9])[0-9]{1,9}(?![0-9]))")


def _follows(number: str, run: list[str]) -> bool:
    """Whether a number carries a run on. In a run that is padded with zeros, all have the same width."""
    is_padded = any(len(text) > 1 and text.startswith("0") for text in (run[0], number))
    return int(number) == int(run[-1]) + 1 and (not is_padded or len(number) == len(run[0]))


def _range(numbers: list[str]) -> str:
    """Write some numbers as one range, such as `[01-16,20]`."""
    runs: list[list[str]] = []
    for number in sorted(numbers, key=lambda number: (len(number), number)):
        if runs and _follows(number, runs[-1]):
            runs[-1].append(number)
        else:
            runs.append([number])
    spans = ",".join(run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
    return f"[{spans}]" if len(numbers) > 1 else spans


def _merged(names: list[list[str]], place: int) -> list[list[str]]:
    """Merge the names that differ only in the number at this place."""
    numbers: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for parts in names:
        numbers[(*parts[:place], *parts[place + 1 :])].append(parts[place])
    return [[*rest[:place], _range(found), *rest[place:]] for rest, found in numbers.items()]


def _patterns(names: list[list[str]]) -> list[str]:
    """Merge names that differ only in numbers. Which number is best merged first depends on how the site counts."""
    places = range(1, len(names[0]), 2)
    attempts = []
    for order in (reversed(places), places):
        merged = names
        for place in order:
            merged = _merged(merged, place)
        attempts.append(["".join(parts) for parts in merged])
    return min(attempts, key=lambda patterns: sum(map(len, patterns)))


def compact(names: Iterable[str]) -> list[str]:
    """Return patterns that stand for exactly these names, such as `gpu-[001-400]`. A few names stay as they are."""
    distinct = dict.fromkeys(names)
    if len(distinct) <= FEW:
        return list(distinct)
    families: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    for name in distinct:
        parts = _NUMBER.split(name)
        families[tuple(parts[::2])].append(parts)
    return list(itertools.chain.from_iterable(map(_patterns, families.values())))
