"""Takes back the warnings about what a run has since put right.

The snapshot is older than the run's last changes, so some of its findings no longer hold. Observing once more would
tell which, but would cost every run a further round to every node.
"""

import dataclasses

from provision.cluster.plugins.module_utils.core.consent import REMOVE_SETTINGS
from provision.engine.remembering import DIFFERS, unreached
from provision.engine.run import Run
from provision.findings import Finding
from provision.model.steps import Step
from provision.planning.repairs import repairs

_NOT_READY = "node-not-ready"
#: These tell what a run works around, which is as true after it as before.
_LASTING = ("hostname-uppercase", "coredns-loop", "no-proxy-incomplete")


def _always_stays(finding: Finding) -> bool:
    return finding.severity == "error" or finding.id in _LASTING


def _gist(finding: Finding) -> tuple[str, str | None, str]:
    """Return what tells a finding from others, whatever its severity has become."""
    return finding.id, finding.node, finding.message


def _finished(run: Run) -> set[str | None]:
    """Return the nodes whose steps were all carried out, and None when that goes for the whole run."""
    outcome = run.outcome
    unfinished = {step.node for step in outcome.pending} | unreached(run)
    changed = {step.node for step in outcome.steps_in("done")}
    finished: set[str | None] = {name for name in changed if name and name not in unfinished}
    if changed and None not in unfinished and not outcome.pending and not outcome.errors:
        finished.add(None)
    return finished


def _still_to_do(run: Run) -> list[Step]:
    """Return the planned steps that are pending, or that a failure has cut short."""
    outcome = run.outcome
    pending = {(step.node, step.role) for step in outcome.pending}
    failed = {error.node for error in outcome.errors}
    made = {(step.node, step.role, change.target) for step in outcome.steps_in("done") for change in step.changes}

    def was_cut_short(step: Step) -> bool:
        return step.node in failed and any((step.node, step.role, change.target) not in made for change in step.changes)

    return [step for step in run.planned if (step.node, step.role) in pending or was_cut_short(step)]


def _renew_repairs(run: Run) -> None:
    """Keep the plan's "To do" warnings only for the steps that are still to do."""
    outcome = run.outcome
    announced = set(map(_gist, repairs(run.planned)))
    outcome.observed[:] = [
        finding for finding in outcome.observed if _always_stays(finding) or _gist(finding) not in announced
    ]
    kept = set(map(_gist, outcome.observed))
    with outcome.collecting_in(outcome.observed):
        run.session.report(finding for finding in repairs(_still_to_do(run)) if _gist(finding) not in kept)


def drop_what_is_repaired(run: Run) -> None:
    """Take back the snapshot's warnings that this run has made untrue. Errors always stay."""
    outcome, finished = run.outcome, _finished(run)
    # A step that is held on its way ends the play before the wait for the nodes.
    is_ready = set() if run.late_errors or outcome.steps_in("held") else set(run.awaited)
    losses_were_meant = REMOVE_SETTINGS in run.consent and not outcome.pending

    def settled(finding: Finding) -> Finding | None:
        if _always_stays(finding):
            return finding
        if finding.repair != "manual" and finding.node in finished:
            return None
        if finding.id == _NOT_READY and finding.node in is_ready:
            return None
        if finding.id == DIFFERS and losses_were_meant:
            # It still says what differed, but asks for nothing.
            return dataclasses.replace(finding, severity="info", fix="")
        return finding

    _renew_repairs(run)
    outcome.observed[:] = filter(None, map(settled, outcome.observed))
