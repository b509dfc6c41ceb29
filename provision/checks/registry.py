"""How a check is declared. A check does no I/O, and the decorator gives its findings their id."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.inspection.look import lost_parts
from provision.findings import Finding, Repair, Severity
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot

Check = Callable[[Snapshot, Desired], Iterator[Finding]]
NodeCheck = Callable[[Node, Desired], Iterator[Finding]]
CHECKS: list[Check] = []


def check(id: str) -> Callable[[Check], Check]:
    def register(function: Check) -> Check:
        @functools.wraps(function)
        def identified(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
            return (dataclasses.replace(finding, id=finding.id or id) for finding in function(fleet, desired))

        CHECKS.append(identified)
        return identified

    return register


class _Unknown(KeyError):
    """A check asked for a part that the look could not get."""


class _KnownParts(Data):
    def __missing__(self, part: str) -> Data:
        raise _Unknown(part)


def _without_blanks(node: Node) -> Node:
    lost = lost_parts(node.seen.parts)
    if not lost:
        return node
    known = _KnownParts({name: part for name, part in node.seen.parts.items() if name not in lost})
    return dataclasses.replace(node, seen=dataclasses.replace(node.seen, parts=known))


def node_check(id: str) -> Callable[[NodeCheck], Check]:
    """A check that looks at one node at a time. It ends where it asks for a part that the look could not get."""

    def register(function: NodeCheck) -> Check:
        def on_each(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
            for node in desired.nodes:
                with contextlib.suppress(_Unknown):
                    for finding in function(_without_blanks(node), desired):
                        yield dataclasses.replace(finding, node=node.name)

        return check(id)(on_each)

    return register


def found(
    severity: Severity, message: str, fix: str, evidence: str = "", node: str | None = None, repair: Repair = "manual"
) -> Finding:
    return Finding("", severity, node, message, evidence, fix, repair)


def blocking(node: Node, preflight_check: str = "") -> Severity:
    """An error before a node joins. After that it must not stand in the way of repairs."""
    return "warning" if node.seen.joined or (preflight_check and node.ignores(preflight_check)) else "error"
