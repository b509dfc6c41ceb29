"""What a command ends with: its findings and steps, from which the report, the JSON and the exit status follow."""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

from provision.findings import Finding
from provision.model.document import ChangeEntry, Document, Extras, FindingEntry, NodeEntry, NodeOutcome, NodeStatus
from provision.model.maintenance import IN_MAINTENANCE
from provision.model.steps import State, Step
from provision.model.traits import Traits

SCHEMA = 1
DONE, FAILED, BAD_USAGE, PENDING = 0, 1, 2, 3


def nodes_of(finding: Finding) -> Sequence[str]:
    """Return the nodes that a finding is about: none for the cluster's, and maybe several for one of `doctor`'s."""
    return getattr(finding, "nodes", None) or ([finding.node] if finding.node else [])


@dataclass
class Row:
    """One node's line in the report."""

    name: str
    address: str
    role: str
    calls: int = 0
    unreachable: bool = False
    #: What it is doing at the moment.
    task: str = ""
    details: NodeStatus = field(default_factory=NodeStatus)


@dataclass
class Outcome:
    command: str
    rows: list[Row] = field(default_factory=list)
    #: The findings that stay true for the whole command, such as a mistake in env.conf or a step that failed.
    findings: list[Finding] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    #: The last lines of the report, which say what to do next.
    next: list[str] = field(default_factory=list)
    extra: Extras = field(default_factory=Extras)
    #: The findings about the latest snapshot of the nodes. They go when a new snapshot replaces it.
    observed: list[Finding] = field(default_factory=list)
    traits: Traits = field(default_factory=Traits)
    bad_usage: bool = False
    #: The pending steps that --limit kept out.
    left_out: list[Step] = field(default_factory=list)
    #: What `plan` saw of the cluster's health, by the name of a gauge and then by node.
    gauges: dict[str, dict[str, int]] = field(default_factory=dict)
    #: The seconds spent in each role, or in each module that no role holds.
    seconds_by_role: dict[str, float] = field(default_factory=dict)
    #: The reason of each node in maintenance, by any of its names. Nothing that is wrong with such a node is reported.
    excused: Mapping[str, str] = field(default_factory=dict)
    #: The URLs of env.conf that hold a login, for a file that must not.
    secret_urls: list[str] = field(default_factory=list, repr=False)
    started: float = field(default_factory=time.monotonic)
    _role_ended: dict[str, float] = field(default_factory=dict, init=False, repr=False)
    _collector: list[Finding] | None = field(default=None, init=False, repr=False)

    def add(self, *findings: Finding) -> None:
        """Add findings. They are lasting ones, unless `collecting_in` has named another place."""
        place = self.findings if self._collector is None else self._collector
        place.extend(filter(self._counts, findings))

    def _counts(self, finding: Finding) -> bool:
        return finding.node not in self.excused or finding.id == IN_MAINTENANCE

    def excuse(self, reasons: Mapping[str, str]) -> None:
        """Say which nodes are in maintenance, and take back what was found wrong with them."""
        self.excused = reasons
        self.revise(lambda findings: list(filter(self._counts, findings)))

    @contextlib.contextmanager
    def collecting_in(self, place: list[Finding]) -> Iterator[None]:
        """Put the findings that are added meanwhile in `place`."""
        earlier, self._collector = self._collector, place
        try:
            yield
        finally:
            self._collector = earlier

    def revise(self, revised: Callable[[list[Finding]], list[Finding]]) -> None:
        """Pass the observed findings and the lasting ones through a function, and keep each in its place."""
        for place in (self.observed, self.findings):
            place[:] = revised(place)

    @property
    def all_findings(self) -> list[Finding]:
        return [*self.observed, *self.findings]

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.all_findings if finding.severity == "error"]

    @property
    def failed(self) -> set[str | None]:
        """The nodes that have an error, and None if the cluster has one."""
        return {error.node for error in self.errors}

    def has_cluster_error(self) -> bool:
        return None in self.failed

    def has_error_on(self, *names: str) -> bool:
        return not self.failed.isdisjoint(names)

    def steps_in(self, state: State) -> list[Step]:
        return [step for step in self.steps if step.state == state]

    @property
    def pending(self) -> list[Step]:
        """The steps that are not done."""
        return [step for step in self.steps if step.state != "done"]

    @property
    def status(self) -> int:
        if self.errors:
            return BAD_USAGE if self.bad_usage else FAILED
        return PENDING if self.pending else DONE

    def note_time(self, role: str, since: float) -> None:
        """Count the time that one node has just spent in a role.

        Nodes go at their own pace, so time in which several of them were in it counts once.
        """
        now, uncounted_since = time.monotonic(), max(since, self._role_ended.get(role, 0.0))
        self.seconds_by_role[role] = self.seconds_by_role.get(role, 0.0) + now - uncounted_since
        self._role_ended[role] = now

    def results(self) -> list[tuple[Row, NodeOutcome]]:
        """Return each node with the worst that happened to it."""
        failed = {name for error in self.errors for name in nodes_of(error)}
        changed = {step.node for step in self.steps_in("done")}
        cannot_vouch = self.traits.judges_health and not all(map(nodes_of, self.errors))

        def result(row: Row) -> NodeOutcome:
            if row.name in self.excused:
                return "skipped"
            if row.unreachable:
                return "unreachable"
            if row.name in failed:
                return "failed"
            if row.name in changed:
                return "changed"
            return "unknown" if cannot_vouch else "ok"

        return [(row, result(row)) for row in self.rows]

    def document(self) -> Document:
        nodes: list[NodeEntry] = [
            {
                "name": row.name,
                "address": row.address,
                "role": row.role,
                "outcome": result,
                "calls": row.calls,
                **row.details,
            }
            for row, result in self.results()
        ]
        changes: list[ChangeEntry] = [
            {"node": step.node, "role": step.role, **change.public(), "state": step.state}
            for step in self.steps
            for change in step.changes
        ]
        return {
            "schema": SCHEMA,
            "command": self.command,
            "ok": self.status == DONE,
            "seconds": round(time.monotonic() - self.started, 1),
            "nodes": nodes,
            "findings": [cast(FindingEntry, dataclasses.asdict(finding)) for finding in self.all_findings],
            "changes": changes,
            "next": self.next,
            "phases": {role: round(seconds, 1) for role, seconds in self.seconds_by_role.items()},
            **self.extra,
        }
