"""The state that the phases of a command share."""

import contextlib
from collections.abc import Collection
from dataclasses import dataclass, field

from provision.cluster.plugins.module_utils.kube.marks import Mark
from provision.config import Config
from provision.engine.session import Session
from provision.findings import Finding
from provision.model.desired import Desired, Node
from provision.model.options import Options
from provision.model.outcome import Outcome
from provision.model.snapshot import Snapshot
from provision.model.steps import Step
from provision.output.progress import Progress
from provision.planning import gates


@dataclass
class LocalRun:
    """The run of a command that needs no Ansible."""

    options: Options
    config: Config
    outcome: Outcome
    progress: Progress
    #: What to close or delete when the command ends.
    cleanup: contextlib.ExitStack


@dataclass
class Run:
    """The run of a command on nodes.

    Each field is filled in by the phase named above it. A command that needs more has a subclass.
    """

    session: Session

    # Observe
    fleet: Snapshot = field(init=False)
    desired: Desired = field(init=False)
    #: The Nodes that this command may change.
    scope: set[str] = field(default_factory=set)

    # Plan
    #: The add-ons that this command may change.
    addons: list[str] = field(default_factory=list)
    #: The nodes' steps as they were planned. In the outcome, a step is replaced by what its role reports.
    planned: list[Step] = field(default_factory=list)
    #: The marks for faulty devices that are to change, by Node.
    marks: dict[str, Mark] = field(default_factory=dict)

    # AskConsent
    consent: list[str] = field(default_factory=list)

    # ConvergeCluster
    #: The nodes that were waited for until they were Ready.
    awaited: list[str] = field(default_factory=list)
    #: The errors of that phase, which may be any node's fault although the master reports them.
    late_errors: list[Finding] = field(default_factory=list)

    @property
    def outcome(self) -> Outcome:
        return self.session.outcome

    @property
    def options(self) -> Options:
        return self.session.options

    @property
    def progress(self) -> Progress:
        return self.session.progress

    @property
    def nodes_in_scope(self) -> list[Node]:
        return [node for node in self.desired.nodes if node.name in self.scope]

    @property
    def api_is_down(self) -> bool:
        return "error" in self.fleet.api

    def due(self, roles: Collection[str], nodes: Collection[str | None] | None = None) -> list[Step]:
        """Return the steps of some roles that may go ahead, on all nodes or on those named."""
        steps = [step for step in self.outcome.steps if step.due and step.role in roles]
        named = set(nodes or ())
        return [step for step in steps if nodes is None or step.node in named]

    def block_failed(self) -> None:
        """Block the steps that an error stands in the way of."""
        gates.block(self.outcome.steps, self.outcome.errors, self.fleet, self.desired)

    def close_gates(self) -> None:
        """Hold the steps that lack consent, and block those that an error stands in the way of."""
        gates.close(self.outcome.steps, self.outcome.errors, self.consent, self.fleet, self.desired)
