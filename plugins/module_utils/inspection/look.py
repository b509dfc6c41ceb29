"""Runs the observers of a snapshot, so that one that fails or hangs costs only its own part."""

from __future__ import annotations

import traceback
from functools import partial
from typing import Any, Callable, Dict, NamedTuple

from ..core import gaps
from ..core.change import Problem, ProblemDetails
from ..core.logins import redact
from ..core.scrub import scrub
from ..core.system import run_parallel
from ..core.typed import NotRequired, TypedDict
from ..vendors import accelerators

#: By the name of the part that each returns.
Observers = Dict[str, Callable[[], object]]
#: Without these a node has no name, system or address, so nothing else about it can be judged.
_IDENTITY = ("facts", "network")
_BLANK_SECONDS = 2


class Gap(gaps.Note):
    """Something that a look could not find out."""

    observer: str
    #: The observer failed or hung, so its whole part is a blank.
    lost: bool


class HasGaps(TypedDict):
    gaps: NotRequired[list[Gap]]


class _Outcome(NamedTuple):
    part: object = None
    failure: ProblemDetails | None = None


def parts_of(observer: str) -> tuple[str, ...]:
    """Return the names of the parts that an observer gives. A vendor's gives several."""
    return next((vendor.parts for vendor in accelerators.VENDORS if vendor.name == observer), (observer,))


def lost_parts(snapshot: HasGaps) -> set[str]:
    """Return the parts of a snapshot that hold a blank in place of an observation."""
    return {part for gap in snapshot.get("gaps", []) if gap["lost"] for part in parts_of(gap["observer"])}


def _describe_error(observer: str, error: Exception) -> ProblemDetails:
    if isinstance(error, Problem):
        return error.details
    place = traceback.extract_tb(error.__traceback__)[-1]
    evidence = f"{type(error).__name__}: {error} (in {place.name})"
    fix = "Correct what the evidence names. If it names nothing on the node, report it."
    return Problem("probe-failed", f"Looking at {observer} failed.", evidence, fix).details


def _describe_hang(observer: str, seconds: float | None) -> ProblemDetails:
    fix = "Look for a hung mount or daemon on this node."
    return Problem("node-hung", f"Looking at {observer} did not end in {seconds} seconds.", fix=fix).details


def _attempt(observer: str, observe: Callable[[], object], notes: list[gaps.Note]) -> _Outcome:
    try:
        return _Outcome(part=gaps.noting(notes, observe))
    except Exception as error:
        return _Outcome(failure=_describe_error(observer, error))


class Look:
    """One look at a node, which collects the `gaps` of all its observers."""

    def __init__(self) -> None:
        self.gaps: list[Gap] = []

    def _add_gap(self, observer: str, problem: ProblemDetails, harmless: bool, lost: bool) -> None:
        self.gaps.append(
            {
                "id": problem["id"],
                "message": redact(problem["message"]),
                "evidence": scrub(problem["evidence"]),
                "fix": problem["fix"],
                "harmless": harmless,
                "observer": observer,
                "lost": lost,
            }
        )

    def _failure_of(self, observer: str) -> Gap:
        return next(gap for gap in self.gaps if gap["observer"] == observer and gap["lost"])

    def at(self, observers: Observers, seconds: float | None = None) -> dict[str, Any]:
        """Run observers in parallel, and return the parts of those that ended well."""
        notes: dict[str, list[gaps.Note]] = {name: [] for name in observers}
        jobs = {name: partial(_attempt, name, observe, notes[name]) for name, observe in observers.items()}
        outcomes = run_parallel(jobs, seconds)
        parts = {}
        for name in observers:
            # A copy, since an observer that is late may still add to its notes.
            for note in list(notes[name]):
                self._add_gap(name, note, note["harmless"], lost=False)
            outcome = outcomes[name] if name in outcomes else _Outcome(failure=_describe_hang(name, seconds))
            if outcome.failure:
                self._add_gap(name, outcome.failure, harmless=False, lost=True)
            else:
                parts[name] = outcome.part
        return parts

    def excuse(self, observer: str) -> str:
        """Take an observer's failure out of the gaps, and return its words."""
        failure = self._failure_of(observer)
        self.gaps.remove(failure)
        return " ".join(filter(None, [failure["message"], failure["evidence"]]))

    def blanks(self, failed: Observers) -> dict[str, Any]:
        """Return parts of the right shape for observers that failed. One that can have none raises its failure."""
        jobs: Observers = {name: partial(gaps.blank, failed[name]) for name in failed if name not in _IDENTITY}
        parts = Look().at(jobs, _BLANK_SECONDS)
        for name in failed:
            if name not in parts:
                failure = self._failure_of(name)
                raise Problem(failure["id"], failure["message"], failure["evidence"], failure["fix"])
        return parts
