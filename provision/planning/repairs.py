"""Turns planned steps into warnings: the faults that they repair, and the harm that they would do."""

from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.core.consent import GPU_ACCESS, RUNTIME_RESTART
from provision.cluster.plugins.module_utils.vendors import reloads
from provision.findings import Finding
from provision.model.consent import option_for
from provision.model.steps import Step


def _gpus_at_risk(steps: list[Step]) -> Iterator[Finding]:
    for node in dict.fromkeys(step.node for step in steps if GPU_ACCESS in step.consent):
        changes = [change for step in steps if step.node == node for change in step.changes]
        held = [change for change in changes if GPU_ACCESS in change.consent]
        message = f"Running containers would lose their GPUs. To do: {some([change.summary for change in held], 4)}."
        evidence = "\n".join(dict.fromkeys(change.diff.splitlines()[-1] for change in held))
        fix = (
            f"Stop them first. Or give --allow {GPU_ACCESS} when that suits their owners, and restart them afterwards."
        )
        yield Finding(reloads.FAULT, "warning", node, message, evidence, fix, "consent")


def _faults(step: Step) -> Iterator[Finding]:
    fix = "`provision apply` repairs this" + (", with your consent." if step.consent else ".")
    for fault in dict.fromkeys(change.fault for change in step.changes if change.fault):
        due = "; ".join(change.summary for change in step.changes if change.fault == fault)
        yield Finding(fault, "warning", step.node, f"To do: {due}.", "", fix, "consent" if step.consent else "auto")


def _interruptions(step: Step) -> Iterator[Finding]:
    for change in step.changes:
        if RUNTIME_RESTART in change.consent:
            message = f"Running containers would stop. To do: {change.summary}."
            fix = f"When that suits their owners, give {option_for(step.consent)}."
            yield Finding("existing-runtime-disrupted", "warning", step.node, message, change.diff, fix, "consent")


def repairs(steps: list[Step]) -> Iterator[Finding]:
    yield from _gpus_at_risk(steps)
    for step in steps:
        yield from _faults(step)
        yield from _interruptions(step)
