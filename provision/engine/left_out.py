"""Names the changes that --limit keeps out of a run, so that a limited run is not taken for a whole one."""

import dataclasses
from collections import defaultdict

from provision.cluster.plugins.module_utils.core.change import some
from provision.engine.comparing import addon_steps
from provision.engine.run import Run
from provision.engine.scope import addons_within, nodes_within
from provision.findings import Finding
from provision.model.steps import Step
from provision.planning import plan


def _of_the_addons(run: Run) -> list[Step]:
    """Compare the add-ons that are left out. What goes wrong is only a warning, since this run does not touch them."""
    if "nodes" not in run.fleet.api:
        return []
    included = addons_within(run, run.options.limit)
    findings: list[Finding] = []
    with run.outcome.collecting_in(findings):
        steps = addon_steps(run, [name for name in addons_within(run, []) if name not in included])
    run.outcome.add(*(dataclasses.replace(finding, severity="warning") for finding in findings))
    return steps


def name_what_is_left_out(run: Run) -> None:
    others = nodes_within(run, []) - run.scope
    steps = _of_the_addons(run)
    steps += [step for node in run.desired.nodes if node.name in others for step in plan.for_node(node)[0]]
    steps += plan.for_labels(run.fleet, run.desired, others)
    run.outcome.left_out = steps
    roles_by_node: dict[str, list[str]] = defaultdict(list)
    for step in steps:
        roles_by_node[step.node or "the cluster"].append(step.role)
    if steps:
        evidence = some([f"{name} ({some(roles, 4)})" for name, roles in roles_by_node.items()], 8)
        message, fix = "Changes are pending outside --limit.", "`provision plan` without --limit shows them."
        run.session.report([Finding("limit-leaves-changes", "warning", None, message, evidence, fix)])
