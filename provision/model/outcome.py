"""What a command ends with: the contract's JSON document and its exit status."""

import dataclasses
import time
from dataclasses import dataclass, field

from provision.cluster.plugins.module_utils.core.change import Data
from provision.findings import Finding
from provision.model.steps import Step

SCHEMA = 1
DONE, FAILED, BAD_USAGE, PENDING = 0, 1, 2, 3


@dataclass
class Row:
    name: str
    address: str
    role: str
    calls: int = 0
    unreachable: bool = False
    #: What it is doing at the moment.
    task: str = ""
    #: Further fields, from `status`.
    details: Data = field(default_factory=dict)


@dataclass
class Outcome:
    command: str
    rows: list[Row] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    next: list[str] = field(default_factory=list)
    #: Further fields of the document, such as the join line.
    extra: Data = field(default_factory=dict)
    bad_usage: bool = False
    #: The pending steps that --limit kept out.
    left_out: list[Step] = field(default_factory=list)
    #: What `plan` saw of the cluster's health, by the name of a gauge and then by node.
    gauges: dict[str, dict[str, int]] = field(default_factory=dict)
    #: The seconds of each phase, and when it last ended. A phase is a role, or a module that no role holds.
    phases: dict[str, tuple[float, float]] = field(default_factory=dict)
    started: float = field(default_factory=time.monotonic)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def status(self) -> int:
        if self.errors:
            return BAD_USAGE if self.bad_usage else FAILED
        return PENDING if any(step.state != "done" for step in self.steps) else DONE

    def note_time(self, phase: str, since: float) -> None:
        """Nodes go at their own pace, so a phase lasts as long as any node is in it."""
        seconds, end = self.phases.get(phase, (0.0, 0.0))
        now = time.monotonic()
        self.phases[phase] = seconds + now - max(since, end), now

    def results(self) -> list[tuple[Row, str]]:
        # One of `doctor`'s findings may be about several nodes.
        failed = {name for one in self.errors for name in getattr(one, "nodes", None) or [one.node]}
        changed = {step.node for step in self.steps if step.state == "done"}
        # A command that reports on health cannot vouch for any node of a cluster that is at fault itself.
        otherwise = "unknown" if None in failed and self.command in ("status", "doctor") else "ok"

        def result(row: Row) -> str:
            if row.unreachable:
                return "unreachable"
            return "failed" if row.name in failed else "changed" if row.name in changed else otherwise

        return [(row, result(row)) for row in self.rows]

    def document(self) -> Data:
        return {
            "schema": SCHEMA,
            "command": self.command,
            "ok": self.status == DONE,
            "seconds": round(time.monotonic() - self.started, 1),
            "nodes": [
                {"name": row.name, "address": row.address, "role": row.role, "outcome": result, "calls": row.calls}
                | row.details
                for row, result in self.results()
            ],
            "findings": [dataclasses.asdict(finding) for finding in self.findings],
            "changes": [
                {"node": step.node, "role": step.role, **change.public(), "state": step.state}
                for step in self.steps
                for change in step.changes
            ],
            "next": self.next,
            "phases": {phase: round(seconds, 1) for phase, (seconds, _) in self.phases.items()},
            **self.extra,
        }
