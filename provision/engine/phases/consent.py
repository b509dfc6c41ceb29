"""The phases that settle which of the planned steps may go ahead."""

from collections.abc import Sequence
from dataclasses import dataclass

from provision.engine.advice import advise_on_holds
from provision.engine.asking import accept_missing_devices, ask_consent
from provision.engine.phase import Phase, Stop, run_phases
from provision.engine.phases.assess import R
from provision.engine.run import Run


@dataclass(frozen=True)
class AskConsent(Phase[R]):
    """Ask for the consent that the steps need, and hold those that do not get it. The rest goes on."""

    title = "Check consent"
    #: The phases that made the plan. They run again if the user accepts that devices are gone.
    assessment: Sequence[Phase[R]]

    def run(self, run: R) -> None:
        if accept_missing_devices(run.session):
            run_phases(self.assessment, run)
        # A step that an error blocks is not worth a question.
        run.block_failed()
        run.consent = ask_consent(run.session, run.outcome.steps)
        run.close_gates()


class AskConsentForAll(Phase[Run]):
    """Ask for consent, and hold every step unless all get it. Half of such a command is worse than none of it."""

    title = "Check consent"

    def run(self, run: Run) -> None:
        steps = run.outcome.steps
        run.consent = ask_consent(run.session, steps)
        if all(step.consent.issubset(run.consent) for step in steps):
            return
        for step in steps:
            step.state = "held"
        advise_on_holds(run.outcome)
        raise Stop
