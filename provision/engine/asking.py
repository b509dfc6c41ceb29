"""Asks for consent on a terminal, before anything changes."""

import dataclasses
from collections.abc import Collection

from rich.prompt import Confirm

from provision import features
from provision.checks.accelerators import MISSING
from provision.cluster.plugins.module_utils.core.consent import FEWER_DEVICES
from provision.engine.session import Session
from provision.model import consent
from provision.model.steps import Step
from provision.output import report


def confirmed(session: Session, question: str) -> bool:
    try:
        return Confirm.ask(question, default=False, console=session.console)
    except EOFError:
        return False


def _needing(steps: list[Step], kinds: Collection[str]) -> list[Step]:
    """The steps, cut down to their changes that wait for one of these kinds."""
    cut = [Step(step.node, step.role, [one for one in step.changes if set(one.consent) & set(kinds)]) for step in steps]
    return [step for step in cut if step.changes]


def ask_consent(session: Session, steps: list[Step]) -> list[str]:
    """Return the kinds that are given. One question covers all that interrupt, and each that loses has its own."""
    given, due = consent.given(session.options), [step for step in steps if step.due]
    if not session.may_ask:
        return given
    lacking = {kind for step in due for kind in step.consent} - set(given)
    if interrupting := lacking & set(consent.INTERRUPTING):
        shown = [step for step in due if step.consent & interrupting or step.role == "drain"]
        report.steps(session.console, "These changes interrupt work", shown, diffs=True)
        if confirmed(session, "Go ahead with them?"):
            given += sorted(interrupting)
    for kind, question in features.losing_consents().items():
        refused = (lacking & set(consent.INTERRUPTING)) - set(given)
        # A step that is held anyway is not worth a question.
        if kind in lacking and (shown := _needing([step for step in due if not step.consent & refused], [kind])):
            report.steps(session.console, "This does not come back by itself", shown, diffs=True)
            given += [kind] if confirmed(session, question) else []
    return given


def accept_missing_devices(session: Session) -> bool:
    """Ask whether lost devices are gone for good. They are an error, so no step of theirs is due before the answer."""
    missing = [finding for finding in session.outcome.errors if finding.id == MISSING]
    if not (missing and session.may_ask):
        return False
    report.findings(session.console, missing)
    if is_accepted := confirmed(session, consent.LOSING[FEWER_DEVICES]):
        keep_consent(session, [FEWER_DEVICES])
    return is_accepted


def keep_consent(session: Session, kinds: list[str]) -> None:
    """Make these kinds count as given for the rest of the command, so that it does not ask for them again."""
    session.options = dataclasses.replace(session.options, allow=list(dict.fromkeys([*session.options.allow, *kinds])))
