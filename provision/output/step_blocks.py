"""Arranges the steps of many nodes in blocks: some nodes, one role, and the changes that each of them has."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from provision.features.cluster_roles import DRAIN
from provision.model.steps import Step
from provision.output.folding import MOST_SHARING, Entry, Folder, Leeway, grouped
from provision.output.ranges import FEW


class Block(NamedTuple):
    #: Empty for the cluster.
    nodes: Sequence[str]
    #: The first node's. Its role and the consent that it needs are those of all.
    step: Step
    #: The title and the diff of each change.
    changes: list[tuple[str, str]]


def nodes_in(step: Step) -> list[str]:
    return [step.node] if step.node else []


def needs(step: Step) -> tuple[str, ...]:
    """Return the kinds of consent that a step still needs."""
    return () if step.state == "done" else tuple(sorted(step.consent))


def is_for_consent(step: Step) -> bool:
    """Whether the user decides on a step, so that none of it may be left out. A drain goes with what it is for."""
    return bool(needs(step)) or (step.role == DRAIN.name and step.state != "done")


def _whole(steps: list[Step], folder: Folder) -> Iterator[Block]:
    """Fold the steps of a few nodes. Each stays in one piece."""
    entries = []
    for step in steps:
        texts = tuple(text for change in step.changes for text in (f"{change.target}: {change.summary}", change.diff))
        entries.append(Entry(step, tuple(tuple(change.consent) for change in step.changes), nodes_in(step), texts))
    for entry in folder.fold(entries, Leeway.NONE):
        yield Block(entry.nodes, entry.source, list(zip(entry.texts[::2], entry.texts[1::2], strict=True)))


def _with_own_diffs_listed(entries: list[Entry[Step]], folder: Folder) -> Iterator[Entry[Step]]:
    """Where a change has another diff on each node, as a drain has, give its title once and every diff below it."""
    for alike in grouped(entries, lambda entry: (entry.kind, folder.general(entry.texts[0], entry.nodes))):
        own = [entry for entry in alike if len(entry.nodes) <= MOST_SHARING and entry.texts[1]]
        if len(own) <= FEW:
            yield from alike
            continue
        yield from (entry for entry in alike if len(entry.nodes) > MOST_SHARING or not entry.texts[1])
        lines = [f"{', '.join(entry.nodes)}  {line}" for entry in own for line in entry.texts[1].splitlines()]
        first, nodes = own[0], list(dict.fromkeys(name for entry in own for name in entry.nodes))
        yield Entry(first.source, first.kind, nodes, (folder.general(first.texts[0], first.nodes), "\n".join(lines)))


def _change_by_change(steps: list[Step], folder: Folder) -> Iterator[Block]:
    """Fold the steps of many nodes. What a node has beyond the others is then a short block of its own."""
    entries = (
        Entry(
            step,
            (folder.general(change.target, nodes_in(step)), *change.consent),
            nodes_in(step),
            (f"{change.target}: {change.summary}", change.diff),
        )
        for step in steps
        for change in step.changes
    )
    folded = folder.fold(entries, Leeway.NONE if is_for_consent(steps[0]) else Leeway.OWN_VALUES)
    for alike in grouped(_with_own_diffs_listed(folded, folder), lambda entry: frozenset(entry.nodes)):
        yield Block(alike[0].nodes, alike[0].source, [(entry.texts[0], entry.texts[1]) for entry in alike])


def blocks(steps: Sequence[Step], folder: Folder) -> list[Block]:
    """Return the blocks in the order of their first steps, but with the odd nodes of a large fleet last."""
    found: list[Block] = []
    for alike in grouped(steps, lambda step: (step.role, needs(step), is_for_consent(step))):
        is_large = len({step.node for step in alike}) > FEW
        found += _change_by_change(alike, folder) if is_large else _whole(alike, folder)
    positions = {id(step): position for position, step in enumerate(steps)}
    found.sort(key=lambda block: positions[id(block.step)])
    return folder.odd_last(found, lambda block: block.nodes)
