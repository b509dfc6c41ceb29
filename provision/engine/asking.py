"""Asks for consent on a terminal, before anything changes."""

import dataclasses

from rich.prompt import Confirm

from provision import features
from provision.checks.accelerators import MISSING
from provision.cluster.plugins.module_utils.core.consent import FEWER_DEVICES
from provision.engine.session import Session
from provision.features.cluster_roles import DRAIN
from provision.model import consent
from provision.model.steps import Step
from provision.output import report
from provision.output.folding import Folder


def _confirmed(session: Session, question: str) -> bool:
    try:
        return Confirm.ask(question, default=False, console=session.console)
    except EOFError:
        return False


def show_for_consent(session: Session, heading: str, steps: list[Step]) -> None:
    """Print the steps that a question is about, leaving out nothing."""
    report.steps(session.console, Folder(session.outcome.rows, in_full=True), heading, steps)


def _needing(steps: list[Step], kind: str) -> list[Step]:
    """Return the steps that need a kind of consent, cut down to the changes that need it."""
    return [
        Step(step.node, step.role, [change for change in step.changes if kind in change.consent])
        for step in steps
        if kind in step.consent
    ]


def ask_consent(session: Session, steps: list[Step]) -> list[str]:
    """Return the kinds that are given. One question covers all that interrupt, and each that loses has its own."""
    given = consent.given(session.options)
    if not session.may_ask:
        return given
    due = [step for step in steps if step.due]
    lacking = {kind for step in due for kind in step.consent if kind not in given}
    if interrupting := lacking.intersection(consent.INTERRUPTING):
        shown = [step for step in due if step.consent & interrupting or step.role == DRAIN.name]
        show_for_consent(session, "These changes interrupt work", shown)
        if _confirmed(session, "Go ahead with them?"):
            given += sorted(interrupting)
        else:
            # A step that is held anyway is not worth a further question.
            due = [step for step in due if step.consent.isdisjoint(interrupting)]
    for kind, question in features.losing_consents().items():
        if kind in lacking and (shown := _needing(due, kind)):
            show_for_consent(session, "This does not come back by itself", shown)
            if _confirmed(session, question):
                given.append(kind)
    return given


def accept_missing_devices(session: Session) -> bool:
    """Ask whether lost devices are gone for good. They are an error, so no step of theirs is due before the answer."""
    missing = [finding for finding in session.outcome.errors if finding.id == MISSING]
    if not (missing and session.may_ask):
        return False
    report.findings(session.console, Folder(session.outcome.rows, in_full=True), missing)
    if is_accepted := _confirmed(session, consent.LOSING[FEWER_DEVICES]):
        keep_consent(session, [FEWER_DEVICES])
    return is_accepted


def keep_consent(session: Session, kinds: list[str]) -> None:
    """Make these kinds count as given for the rest of the command, so that it does not ask for them again."""
    allowed = list(dict.fromkeys([*session.options.allow, *kinds]))
    session.options = dataclasses.replace(session.options, allow=allowed)
