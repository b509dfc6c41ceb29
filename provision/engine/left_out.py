"""Names the changes that --limit keeps out of a run, so that a limited run is not taken for a whole one."""

import dataclasses

from provision.cluster.plugins.module_utils.core.change import some
from provision.engine.comparing import addon_steps
from provision.engine.scope import addon_roles, within
from provision.engine.session import Session
from provision.findings import Finding
from provision.model.desired import Desired
from provision.model.snapshot import Snapshot
from provision.model.steps import Step
from provision.planning import plan


def _of_the_addons(session: Session, fleet: Snapshot, desired: Desired) -> list[Step]:
    """What goes wrong in comparing them is only a warning, since this run does not touch them."""
    findings, included = session.outcome.findings, addon_roles(session, desired, session.options.limit)
    earlier, roles = len(findings), [role for role in addon_roles(session, desired, []) if role not in included]
    steps = addon_steps(session, fleet, desired, roles, compare=True) if "nodes" in fleet.api else []
    findings[earlier:] = [dataclasses.replace(one, severity="warning") for one in findings[earlier:]]
    return steps


def name_what_is_left_out(session: Session, fleet: Snapshot, desired: Desired, scope: set[str]) -> None:
    others = within(session.options.command, desired, []) - scope
    steps = _of_the_addons(session, fleet, desired)
    steps += [step for node in desired.nodes if node.name in others for step in plan.for_node(node)[0]]
    steps += plan.for_labels(fleet, desired, others)
    session.outcome.left_out = steps
    roles: dict[str, list[str]] = {}
    for step in steps:
        roles.setdefault(step.node or "the cluster", []).append(step.role)
    if roles:
        evidence = some([f"{name} ({some(own, 4)})" for name, own in roles.items()], 8)
        message, fix = "Changes are pending outside --limit.", "`provision plan` without --limit shows them."
        session.report([Finding("limit-leaves-changes", "warning", None, message, evidence, fix)])
