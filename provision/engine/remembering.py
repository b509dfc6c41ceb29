"""Compares env.conf with the settings that the cluster remembers, and has it remember this run's."""

import datetime

from provision.cluster.plugins.module_utils.core.change import Problem, pack
from provision.engine.session import Session
from provision.findings import Finding
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.model.steps import Step, refusal
from provision.planning import applied, gates, plan
from provision.planning.applied import Applied
from provision.resolve import labels
from provision.transport.locks import invoker

DIFFERS = "config-differs"
_MOST_SHOWN = 20


def _finding(last: Applied, found: list[applied.Difference]) -> Finding:
    message = f"The settings differ from those that {last.by} applied from {last.file} at {last.at}."
    lines = [str(one) for one in sorted(found, key=lambda one: not one.dropped)]
    more = [f"and {len(lines) - _MOST_SHOWN} more"] if len(lines) > _MOST_SHOWN else []
    evidence = "\n".join(lines[:_MOST_SHOWN] + more)
    if not any(one.dropped and not one.shapes_nothing for one in found):
        return Finding(DIFFERS, "info", None, message, evidence)
    fix = "If this copy is older or lacks host_vars, use the right one. Else give what the held changes ask for."
    return Finding(DIFFERS, "warning", None, message, evidence, fix)


def _keepers(desired: Desired) -> list[Node]:
    """The nodes that keep a copy of the record. A worker in local mode has settings of its own, and keeps those."""
    return desired.masters or [node for node in [desired.gateway] if node]


def _last(fleet: Snapshot, desired: Desired) -> Applied | None:
    """The cluster's record, or the newest copy where the API does not give it."""
    if "applied" in fleet.api:
        return Applied.read(fleet.api["applied"])
    copies = [Applied.read(node.parts.get("applied")) for node in _keepers(desired) if node.seen.joined]
    return max(filter(None, copies), key=lambda copy: copy.at, default=None)


def hold_what_was_dropped(session: Session, fleet: Snapshot, desired: Desired, steps: list[Step]) -> None:
    """Report how the settings differ from the last ones, and make the steps that follow from a loss wait."""
    plan.hold_for_reservations(steps, labels.released_reservations(fleet, desired.hardware), desired)
    try:
        last = _last(fleet, desired)
    except Problem as problem:
        return session.outcome.findings.append(refusal(problem, None))
    if last:
        found = applied.differences(last, applied.current(session.config, desired.nodes))
        applied.hold_for_dropped_keys(steps, found)
        session.outcome.extra["applied"] = applied.document(last, found)
        session.report([_finding(last, found)] if found else [])
    return None


def remember(session: Session, fleet: Snapshot, desired: Desired, unreached: set[str | None]) -> None:
    """Store the settings where they are new. `unreached` is as `applied.after_a_run` takes it."""
    last, outcome = _last(fleet, desired) or Applied(), session.outcome
    record = applied.after_a_run(last, applied.current(session.config, desired.nodes), outcome.steps, unreached)
    if not fleet.unseen:
        # A node that has left the cluster takes its settings along.
        members = {*fleet.api.get("nodes", {}), *(node.name for node in desired.nodes)}
        record.nodes = {name: own for name, own in record.nodes.items() if name in members}
    is_new = record != last
    if is_new:
        record.by, record.file = invoker(), str(session.config.path)
        record.at = f"{datetime.datetime.now(datetime.timezone.utc):%Y-%m-%d %H:%M:%S} UTC"
    sound, data = gates.members(outcome.steps, desired) - {one.node for one in outcome.errors}, record.data()
    hosts = {
        node.name: (node.seen.target, {"provision_applied": {"data": pack(data), "in_cluster": node is desired.master}})
        for node in _keepers(desired)
        if node.name in sound and (is_new or node.parts.get("applied") != data)
    }
    if hosts:
        session.play("applied", hosts, {}, lambda event: None)
