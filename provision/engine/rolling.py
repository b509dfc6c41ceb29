"""Takes the nodes through their interruptions a batch at a time: drain, change, wait, uncordon."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatch

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.kube import health
from provision.cluster.plugins.module_utils.kube.cluster import Workload
from provision.engine.playing import drain, on_the_api, play, wait_for
from provision.engine.run import Run
from provision.features.cluster_roles import DRAIN, HEALTH, REBOOT, UNCORDON
from provision.findings import Finding
from provision.model.desired import Node
from provision.planning import rollout
from provision.transport.events import Event
from provision.transport.inventory import READY_SECONDS

#: What a command has to do on drained nodes, ahead of their roles.
Work = Callable[[list[Node]], None]


@dataclass
class _Turn:
    """One batch's interruption."""

    run: Run
    batch: list[Node]
    own_work: Work | None
    #: Patterns of the workloads that must run again before the next batch.
    vital: list[str]

    def take(self) -> bool:
        """Go through the parts in order. Return False as soon as one fails or is held."""
        outcome = self.run.outcome
        errors, held = len(outcome.errors), self._held()
        for part in (self._drain, self._change, self._run_roles, self._reboot, self._wait, self._uncordon):
            part()
            if len(outcome.errors) > errors or self._held() - held:
                return False
        return True

    def _held(self) -> set[tuple[str | None, str]]:
        return {(step.node, step.role) for step in self.run.outcome.steps_in("held")}

    def _due_for(self, role: str) -> list[str]:
        return [str(step.node) for step in self.run.due([role], [node.name for node in self.batch])]

    def _health(self, workloads: Mapping[str, Workload]) -> health.Settings:
        """Return what to wait for: only workloads that ran before, since this run may be about to repair the others."""
        working = [name for name, workload in workloads.items() if workload["ready"]]
        vital = [name for name in working if any(fnmatch(name, pattern) for pattern in self.vital)]
        return {"nodes": rollout.awaited(self.run.fleet, self.batch), "workloads": vital, "seconds": READY_SECONDS}

    def _drain(self) -> None:
        if names := self._due_for(DRAIN.name):
            drain(self.run, names)

    def _change(self) -> None:
        if self.own_work:
            self.own_work(self.batch)

    def _run_roles(self) -> None:
        nodes: dict[str | None, Node] = {node.name: node for node in self.batch}
        due = [step for step in self.run.outcome.steps if step.due and step.node in nodes]
        play(self.run, "nodes", [step for step in due if rollout.in_its_turn(step, nodes[step.node])])

    def _reboot(self) -> None:
        reboot(self.run, self.batch)

    def _wait(self) -> None:
        wanted = self._health(self.run.fleet.api.get("daemonsets", {}))
        # A worker on its own may not read the heartbeats.
        if self.run.desired.master:
            wanted["restarted"] = wanted["nodes"]
        if wanted["nodes"]:
            wait_for(self.run, wanted)

    def _uncordon(self) -> None:
        if names := self._due_for(UNCORDON.name):
            wanted = self._health(self.run.fleet.api.get("deployments", {}))
            on_the_api(self.run, {UNCORDON.name: {"nodes": names}, HEALTH.name: wanted}, names)


def reboot(run: Run, nodes: list[Node]) -> None:
    """Reboot those of some nodes that have such a step due, and wait until they are back."""
    steps = {step.node: step for step in run.due([REBOOT.name])}
    targets = {node.name: node.seen.target for node in nodes if node.name in steps}

    def listen(event: Event) -> None:
        if event.module == "reboot" and event.status == "ok":
            steps[event.host].state = "done"

    if targets:
        run.session.play("reboot", {name: (target, {}) for name, target in targets.items()}, {}, listen)
        run.session.lock_again(list(targets.values()))


def batches(run: Run) -> list[list[Node]]:
    return rollout.batches(run.desired, run.outcome.steps, run.options.batch)


def give_up(run: Run, failed: list[str], spared: list[str]) -> None:
    stopped = {*failed, *spared}
    for step in run.outcome.pending:
        if step.node in stopped:
            step.blocked = True
    if spared:
        message = f"The rollout stopped at {some(failed)}, and has not touched {some(spared)}."
        fix = "Run the same command again once that is in order. It also lifts any cordon of ours."
        run.outcome.add(Finding("rollout-stopped", "warning", None, message, fix=fix))


def roll_out(run: Run, own_work: Work | None = None, vital: list[str] | None = None) -> bool:
    """Give each batch its turn. Return False when one failed, in which case the later ones are left as they were.

    Between batches it waits for the `vital` workloads, which by default are all of ours.
    """
    waiting = batches(run)
    while waiting:
        batch = waiting.pop(0)
        if not _Turn(run, batch, own_work, vital or run.desired.workloads).take():
            give_up(run, [node.name for node in batch], [node.name for later in waiting for node in later])
            return False
    return True
