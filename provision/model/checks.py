"""How a check is written. A check does no I/O, and its decorator gives its findings their id."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import cast

from provision.cluster.plugins.module_utils.inspection.look import lost_parts
from provision.cluster.plugins.module_utils.inspection.snapshot import Parts
from provision.findings import Finding, Repair, Severity
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot

ClusterTest = Callable[[Snapshot, Desired], Iterator[Finding]]
NodeTest = Callable[[Node, Desired], Iterator[Finding]]


@dataclass(frozen=True)
class Check:
    #: The id of its findings, unless one has its own.
    id: str
    test: ClusterTest
    #: The name of the module that it is written in.
    module: str

    def __call__(self, fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
        for finding in self.test(fleet, desired):
            yield dataclasses.replace(finding, id=finding.id or self.id)


def check(id: str) -> Callable[[ClusterTest], Check]:
    """Declare a check of the cluster as a whole."""
    return lambda test: Check(id, test, test.__module__)


def node_check(id: str) -> Callable[[NodeTest], Check]:
    """Declare a check of one node at a time. It ends where it asks for a part that the look could not get."""

    def declare(test: NodeTest) -> Check:
        def on_each_node(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
            for node in desired.nodes:
                with contextlib.suppress(_UnknownPart):
                    for finding in test(_without_blanks(node), desired):
                        yield dataclasses.replace(finding, node=node.name)

        return Check(id, on_each_node, test.__module__)

    return declare


def checks_in(module: ModuleType) -> tuple[Check, ...]:
    """Return every check that is written in a module, so that none can be forgotten."""
    checks = (value for value in vars(module).values() if isinstance(value, Check))
    return tuple(check for check in checks if check.module == module.__name__)


class _UnknownPart(KeyError):
    """A check asked for a part that the look could not get."""


class _KnownParts(dict[str, object]):
    def __missing__(self, part: str) -> object:
        raise _UnknownPart(part)


def _without_blanks(node: Node) -> Node:
    lost = lost_parts(node.parts)
    if not lost:
        return node
    known = _KnownParts({name: part for name, part in node.parts.items() if name not in lost})
    return dataclasses.replace(node, seen=dataclasses.replace(node.seen, parts=cast(Parts, known)))


def finding(
    severity: Severity, message: str, fix: str, evidence: str = "", node: str | None = None, repair: Repair = "manual"
) -> Finding:
    """Make a finding that takes its id from its check."""
    return Finding("", severity, node, message, evidence, fix, repair)


def blocking(node: Node, preflight_check: str = "") -> Severity:
    """Return "error" before a node joins, and "warning" after: then a fault must not stand in the way of repairs.

    It is also a warning where env.conf tells kubeadm to ignore the matching preflight check.
    """
    is_excused = bool(preflight_check) and node.ignores(preflight_check)
    return "warning" if node.seen.joined or is_excused else "error"
