"""Folds what many nodes say alike into one entry, which is true of each of them.

Texts fold when they differ only in the node's own name and address, which become `<node>` and `<address>`. Among many
nodes, so do texts that differ only in a value that hardly two nodes share: `<85 to 91>` for a figure, and
`<such as 3f2a>` for anything else. A node whose words differ, or whose figure lies far from the rest, stays apart.
"""

import contextlib
import datetime
import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, NamedTuple, TypeVar

from provision.model.outcome import Row
from provision.output.ranges import FEW, compact

T = TypeVar("T")

#: With up to this many different values in one place of a text, each is an entry of its own.
MOST_VALUES = 5
#: What up to this many nodes share is taken for each node's own.
MOST_SHARING = 2
#: A heading names up to this many nodes that are missing from all.
MOST_EXCEPTIONS = 3
_WORD = re.compile(r"\w(?:[\w.:/+-]*\w)?")
_LIST = re.compile(r"(?<![\w.-])[\w.-]+(?:, [\w.-]*\w)+")
_FIGURE = re.compile(r"([0-9]+(?:\.[0-9]+)?)(?:[kKMGT]i?B?|m?s|m|h)?")


class Leeway(Enum):
    """How far the texts of one entry may differ, beyond the node's name and address."""

    #: Not at all.
    NONE = auto()
    #: In values that are each node's own, such as a disk's UUID. A value that several share may be a setting.
    OWN_VALUES = auto()
    #: Also in measured figures, and in the wording of a detail that is different on nearly every node.
    MEASURED = auto()


@dataclass(frozen=True)
class Entry(Generic[T]):
    """What one node or several have to say."""

    #: What it was made from. For a folded entry, that of its first node.
    source: T
    #: Entries of different kinds never fold.
    kind: Hashable
    nodes: Sequence[str]
    texts: tuple[str, ...]
    #: Texts that only bear the others out, such as a finding's evidence.
    details: tuple[str, ...] = ()


class _Parsed(NamedTuple):
    """A text, cut at each word that has a digit."""

    wording: tuple[str, ...]
    values: tuple[str, ...]


@dataclass(frozen=True)
class _Member(Generic[T]):
    position: int
    entry: Entry[T]
    #: Its texts and then its details, with the node's name and address taken out.
    general: tuple[str, ...]


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


@functools.cache
def _parse(text: str) -> _Parsed:
    wording, values, end = [], [], 0
    for word in _WORD.finditer(text):
        if any(map(str.isdigit, word[0])):
            value = figure[1] if (figure := _FIGURE.fullmatch(word[0])) else word[0]
            wording.append(text[end : word.start()])
            values.append(value)
            end = word.start() + len(value)
    return _Parsed((*wording, text[end:]), tuple(values))


def _wording(texts: Iterable[str]) -> Hashable:
    return tuple(_parse(text).wording for text in texts)


def _sizes(values: Iterable[str]) -> dict[str, float]:
    """Return the size of each value if all are figures or dates, and otherwise nothing."""
    with contextlib.suppress(ValueError):
        return {
            value: float(value) if _FIGURE.fullmatch(value) else datetime.date.fromisoformat(value).toordinal()
            for value in values
        }
    return {}


def _classes(values: Sequence[str], leeway: Leeway) -> list[Hashable]:
    """Sort the values that nodes have in one place of a text into classes. Those of one class fold."""
    counts = Counter(values)
    most_sharing = len(values) // 2 if leeway is Leeway.MEASURED else MOST_SHARING
    varying = {value for value, count in counts.items() if count <= most_sharing}
    if len(varying) <= MOST_VALUES:
        return list(values)
    classes: dict[str, Hashable] = dict.fromkeys(varying, 0)
    if sizes := _sizes(varying):
        # Tukey's fences for values that are far out.
        ordered = sorted(sizes[value] for value in values if value in sizes)
        low, high = ordered[len(ordered) // 4], ordered[len(ordered) * 3 // 4]
        reach = 3 * (high - low)
        classes = {value: (size > high + reach) - (size < low - reach) for value, size in sizes.items()}
    return [classes.get(value, value) for value in values]


def _nodes(members: Iterable[_Member[T]]) -> list[str]:
    return list(dict.fromkeys(name for member in members for name in member.entry.nodes))


def _identical(members: list[_Member[T]]) -> list[list[_Member[T]]]:
    return grouped(members, lambda member: member.general)


def _by_values(members: list[_Member[T]], count: int, leeway: Leeway) -> Iterator[list[_Member[T]]]:
    """Divide members whose first `count` texts have the same wording."""
    values = ([value for text in member.general[:count] for value in _parse(text).values] for member in members)
    classes = [_classes(column, leeway) for column in zip(*values, strict=True)]
    for indexes in grouped(range(len(members)), lambda index: tuple(column[index] for column in classes)):
        group = [members[index] for index in indexes]
        yield from [group] if len(_nodes(group)) > FEW else _identical(group)


def _divide(members: list[_Member[T]], leeway: Leeway) -> Iterator[list[_Member[T]]]:
    """Divide members of one kind into those that fold."""
    identical = _identical(members)
    if leeway is Leeway.NONE or len(identical) <= MOST_VALUES:
        yield from identical
        return
    count = len(members[0].entry.texts)
    for family in grouped(members, lambda member: _wording(member.general[:count])):
        by_details = grouped(family, lambda member: _wording(member.general[count:]))
        singular = [member for group in by_details if len(group) <= MOST_SHARING for member in group]
        if leeway is Leeway.MEASURED and len(singular) > FEW:
            yield from _by_values(singular, count, leeway)
            by_details = [group for group in by_details if len(group) > MOST_SHARING]
        for group in by_details:
            yield from _by_values(group, len(group[0].general), leeway)


def _spread(values: Sequence[str]) -> str:
    """Say what nodes have in one place of a text."""
    if len(set(values)) == 1:
        return values[0]
    if sizes := _sizes(values):
        return f"<{min(sizes, key=sizes.__getitem__)} to {max(sizes, key=sizes.__getitem__)}>"
    return f"<such as {values[0]}>"


class Folder:
    """Folds the entries of one report, and names their nodes. With `in_full` it leaves nothing out."""

    def __init__(self, rows: Sequence[Row], in_full: bool = False) -> None:
        self.in_full = in_full
        #: Whether the report lacks something that it would have in full.
        self.has_left_out = False
        self._addresses = {row.name: row.address for row in rows}
        self._workers = dict.fromkeys(row.name for row in rows if row.role == "worker")

    def general(self, text: str, nodes: Sequence[str]) -> str:
        """Return one node's text with its name and address taken out."""
        if len(nodes) != 1:
            return text
        own = {self._addresses.get(nodes[0], ""): "<address>", nodes[0]: "<node>"}
        for word in sorted(own, key=len, reverse=True):
            if word and word in text:
                text = re.sub(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", own[word], text)
        return text

    def fold(self, entries: Iterable[Entry[T]], leeway: Leeway) -> list[Entry[T]]:
        """Fold entries, and keep the order of their first nodes. The cluster's never fold with a node's."""
        members = list(self._members(list(entries)))
        kinds = grouped(members, lambda member: (member.entry.kind, bool(member.entry.nodes)))
        groups = [group for kind in kinds for group in _divide(kind, Leeway.NONE if self.in_full else leeway)]
        return [self._entry_for(group) for group in sorted(groups, key=lambda group: group[0].position)]

    def _members(self, entries: list[Entry[T]]) -> Iterator[_Member[T]]:
        # A text that others have too, as with the master's address in it, is not about the node that it names.
        owners = defaultdict(set)
        for entry in entries:
            for text in entry.texts + entry.details:
                owners[text].add(tuple(entry.nodes))
        for position, entry in enumerate(entries):
            texts = entry.texts + entry.details
            general = (text if len(owners[text]) > 1 else self.general(text, entry.nodes) for text in texts)
            yield _Member(position, entry, tuple(general))

    def _entry_for(self, group: list[_Member[T]]) -> Entry[T]:
        first = group[0].entry
        own = zip(*(member.entry.texts + member.entry.details for member in group), strict=True)
        general = zip(*(member.general for member in group), strict=True)
        texts = tuple(self._text_for(*both, group) for both in zip(own, general, strict=True))
        return Entry(first.source, first.kind, _nodes(group), texts[: len(first.texts)], texts[len(first.texts) :])

    def _text_for(self, own: Sequence[str], general: Sequence[str], group: list[_Member[T]]) -> str:
        """Return one text that stands for that of each member."""
        for texts in (own, general):
            if len(set(texts)) == 1:
                return texts[0]
        self.has_left_out = True
        wordings, values = zip(*map(_parse, general), strict=True)
        if len(set(wordings)) > 1:
            text, member = next(pair for pair in zip(own, group, strict=True) if pair[0])
            return f"On {member.entry.nodes[0]}, for example: {text}"
        spreads = map(_spread, zip(*values, strict=True))
        return "".join(itertools.chain(*zip(wordings[0], [*spreads, ""], strict=True)))

    def names(self, nodes: Sequence[str], room: int | None = 160) -> str:
        """Name some nodes, with their count if they are many. Names beyond `room` characters are left out."""
        if len(nodes) <= FEW:
            return ", ".join(nodes)
        listed = ", ".join(compact(nodes))
        if room and len(listed) > room and not self.in_full:
            self.has_left_out = True
            listed = f"{listed[:room].rpartition(',')[0]},…".lstrip(",")
        return f"{listed} ({self._count(nodes)})"

    def with_ranges(self, text: str) -> str:
        """Write each long list of nodes in a text as ranges."""

        def shorter(found: re.Match[str]) -> str:
            names = found[0].split(", ")
            return self.names(names) if len(set(names)) > FEW and self._addresses.keys() >= set(names) else found[0]

        return _LIST.sub(shorter, text)

    def _count(self, nodes: Sequence[str]) -> str:
        """Count many nodes. Where they are nearly all, the missing ones are the news."""
        named = set(nodes)
        for noun, everyone in (("workers", self._workers), ("nodes", self._addresses)):
            if len(everyone) - len(named) <= MOST_EXCEPTIONS and named <= everyone.keys():
                missing = ", ".join(name for name in everyone if name not in named)
                return f"{len(named)} {noun}, all but {missing}" if missing else f"all {len(named)} {noun}"
        return f"{len(named)} nodes"

    def odd_last(self, items: Iterable[T], nodes_of: Callable[[T], Sequence[str]]) -> list[T]:
        """Move what is about a few workers of a large fleet to the end, where the reader's eye is."""

        def is_odd(item: T) -> bool:
            nodes = nodes_of(item)
            return len(self._workers) > FEW >= len(nodes) and any(name in self._workers for name in nodes)

        return sorted(items, key=is_odd)
