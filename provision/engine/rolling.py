"""Takes the nodes through their interruptions a batch at a time: drain, change, wait, uncordon."""

from collections.abc import Callable
from fnmatch import fnmatch

from provision.cluster.plugins.module_utils.core.change import Data, some
from provision.engine.playing import on_the_api, play
from provision.engine.session import Session
from provision.engine.survey import Survey
from provision.findings import Finding
from provision.model.desired import Node
from provision.model.steps import Step
from provision.planning import rollout
from provision.transport.inventory import READY_SECONDS
from provision.transport.runner import Event

#: What a command has to do on drained nodes, ahead of their roles.
Work = Callable[[list[Node]], None]


def _health(found: Survey, names: list[str], kind: str) -> Data:
    """Only the add-ons that worked before. This run may be about to repair the others."""
    working = [name for name, one in found.fleet.api.get(kind, {}).items() if one["ready"]]
    patterns = found.vital or found.desired.workloads
    own = [name for name in working if any(fnmatch(name, pattern) for pattern in patterns)]
    return {"nodes": names, "workloads": own, "seconds": READY_SECONDS}


def _reboot(session: Session, batch: list[Node], steps: list[Step]) -> None:
    by_node = {step.node: step for step in steps}
    nodes = [node for node in batch if node.name in by_node]

    def listen(event: Event) -> None:
        if event.module == "reboot" and event.status == "ok":
            by_node[event.host].state = "done"

    if nodes:
        session.play("reboot", {node.name: (node.seen.target, {}) for node in nodes}, {}, listen)
        session.lock_again([node.seen.target for node in nodes])


def _take_turn(session: Session, found: Survey, batch: list[Node], consent: list[str], first: Work | None) -> bool:
    outcome, desired, names = session.outcome, found.desired, [node.name for node in batch]
    errors = len(outcome.errors)

    def due(role: str) -> list[Step]:
        return [step for step in outcome.steps if step.due and step.role == role and step.node in names]

    def went_well() -> bool:
        held = any(step.state == "held" and step not in waiting for step in outcome.steps)
        return len(outcome.errors) == errors and not held

    waiting = [step for step in outcome.steps if step.state == "held"]
    if drains := [str(step.node) for step in due("drain")]:
        on_the_api(session, desired, {"drain": rollout.drain_settings(desired, drains)}, consent)
    if first and went_well():
        first(batch)
    own = [step for step in outcome.steps if step.due and any(rollout.in_its_turn(step, node) for node in batch)]
    if own and went_well():
        play(session, desired, "nodes", own, [], consent)
    if went_well():
        _reboot(session, batch, due("reboot"))
    if (awaited := rollout.awaited(found.fleet, batch)) and went_well():
        # A worker on its own may not read the heartbeats.
        restarted = {"restarted": awaited} if desired.master else {}
        on_the_api(session, desired, {"health": _health(found, awaited, "daemonsets") | restarted}, consent)
    if (cordoned := [str(step.node) for step in due("uncordon")]) and went_well():
        settings = {"uncordon": {"nodes": cordoned}, "health": _health(found, awaited, "deployments")}
        on_the_api(session, desired, settings, consent)
    return went_well()


def roll_out(session: Session, found: Survey, consent: list[str], first: Work | None = None) -> bool:
    """False: it stopped at a failure, and the nodes that had not had their turn are left as they were."""
    outcome = session.outcome
    batches = rollout.batches(found.desired, outcome.steps, session.options.batch)
    for index, batch in enumerate(batches):
        if _take_turn(session, found, batch, consent, first):
            continue
        stopped = [node.name for later in batches[index:] for node in later]
        for step in outcome.steps:
            step.blocked |= step.state != "done" and step.node in stopped
        if spared := stopped[len(batch) :]:
            message = f"The rollout stopped at {some(stopped[: len(batch)])}, and has not touched {some(spared)}."
            fix = "Run the same command again once that is in order. It also lifts any cordon of ours."
            outcome.findings.append(Finding("rollout-stopped", "warning", None, message, fix=fix))
        return False
    return True
