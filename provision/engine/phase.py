"""A phase is one titled part of a command. A command is a list of phases, which share one run."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, Generic, Protocol, TypeVar

from provision.model.outcome import Outcome
from provision.output.progress import Progress


class AnyRun(Protocol):
    """The state that a command's phases share. For a command on nodes, that is a `Run`."""

    @property
    def outcome(self) -> Outcome: ...

    @property
    def progress(self) -> Progress: ...


R = TypeVar("R", bound=AnyRun, contravariant=True)


class Stop(Exception):
    """Ends the command before its remaining phases. The outcome already says why."""


class Phase(ABC, Generic[R]):
    #: What the user sees as it begins.
    title: ClassVar[str]
    #: Its findings are about the latest snapshot, and go when the nodes are observed again.
    assesses: ClassVar[bool] = False

    def is_needed(self, run: R) -> bool:
        """Whether it has anything to do. If not, it is neither run nor shown."""
        return True

    @abstractmethod
    def run(self, run: R) -> None: ...


def run_phases(phases: Iterable[Phase[R]], run: R) -> None:
    """Run the phases that are needed, in order, each under its title."""
    outcome = run.outcome
    for phase in phases:
        if phase.is_needed(run):
            run.progress.phase(phase.title)
            with outcome.collecting_in(outcome.observed if phase.assesses else outcome.findings):
                phase.run(run)
