"""Runs the observers of a snapshot, so that one that fails or hangs costs only its own part."""

from __future__ import annotations

import traceback
from functools import partial
from typing import Any, Callable, Dict

from ..core import gaps
from ..core.change import Data, Problem
from ..core.logins import redact
from ..core.scrub import scrub
from ..core.system import run_parallel

Observers = Dict[str, Callable[[], Any]]
#: Without these a node has no name, system or address, so nothing else about it can be judged.
_IDENTITY = ("facts", "network")
#: The parts that one observer gives together.
_JOINT = {"ascend": ("ascend_driver", "ascend_runtime", "npu_network"), "nvidia": ("nvidia_driver", "nvidia_toolkit")}
_BLANK_SECONDS = 2


def parts_of(observer: str) -> tuple[str, ...]:
    return _JOINT.get(observer, (observer,))


def lost_parts(snapshot: Data) -> set[str]:
    """The parts of a snapshot that hold a blank in place of an observation."""
    return {part for gap in snapshot.get("gaps", []) if gap["lost"] for part in parts_of(gap["observer"])}


def _described(name: str, error: Exception) -> Data:
    if isinstance(error, Problem):
        return error.details
    place = traceback.extract_tb(error.__traceback__)[-1]
    evidence = f"{type(error).__name__}: {error} (in {place.name})"
    fix = "Correct what the evidence names. If it names nothing on the node, report it."
    return Problem("probe-failed", f"Looking at {name} failed.", evidence, fix).details


def _hung(name: str, seconds: float | None) -> Data:
    fix = "Look for a hung mount or daemon on this node."
    return Problem("node-hung", f"Looking at {name} did not end in {seconds} seconds.", fix=fix).details


def _attempted(name: str, observe: Callable[[], Any], notes: list[Data]) -> Data:
    try:
        return {"part": gaps.noting(notes, observe)}
    except Exception as error:
        return {"failure": _described(name, error)}


class Look:
    """One look at a node. Each of its `gaps` is a problem with its `observer`, and says if the whole part is `lost`."""

    def __init__(self) -> None:
        self.gaps: list[Data] = []

    def _add(self, observer: str, problem: Data, lost: bool) -> None:
        shown = {"message": redact(problem["message"]), "evidence": scrub(problem["evidence"])}
        self.gaps.append({"harmless": False, **problem, **shown, "observer": observer, "lost": lost})

    def _failure(self, observer: str) -> Data:
        return next(gap for gap in self.gaps if gap["observer"] == observer and gap["lost"])

    def at(self, observers: Observers, seconds: float | None = None) -> Data:
        """Run observers side by side, and return the parts of those that ended well."""
        notes: dict[str, list[Data]] = {name: [] for name in observers}
        jobs = {name: partial(_attempted, name, observers[name], notes[name]) for name in observers}
        ended, parts = run_parallel(jobs, seconds), {}
        for name in observers:
            for problem in list(notes[name]):
                self._add(name, problem, lost=False)
            result = ended.get(name) or {"failure": _hung(name, seconds)}
            if "failure" in result:
                self._add(name, result["failure"], lost=True)
            else:
                parts[name] = result["part"]
        return parts

    def excuse(self, observer: str) -> str:
        """Take an observer's failure off the node's account, and return its words."""
        failure = self._failure(observer)
        self.gaps.remove(failure)
        return " ".join(filter(None, [failure["message"], failure["evidence"]]))

    def blanks(self, failed: Observers) -> Data:
        """Parts of the right shape for observers that failed. One that can have none ends the look with its failure."""
        jobs = {name: partial(gaps.blank, failed[name]) for name in failed if name not in _IDENTITY}
        parts = Look().at(dict(jobs), _BLANK_SECONDS)
        for name in failed:
            if name not in parts:
                failure = self._failure(name)
                raise Problem(failure["id"], failure["message"], failure["evidence"], failure["fix"])
        return parts
