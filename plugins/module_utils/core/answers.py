"""Turns a piece of work on a node into an answer for the controller, whatever stops it."""

from __future__ import annotations

import errno
import json
from typing import Any, Callable, Mapping

from .change import Problem, ProblemDetails, disk_full
from .logins import redact
from .scrub import scrub
from .typed import TypedDict


class Failure(TypedDict):
    """The answer when a problem stops the work."""

    problem: ProblemDetails
    msg: str


def printable(value: Any) -> Any:
    """Replace the bytes that are not UTF-8. Files on a node may hold them, and answers may not."""
    as_bytes = json.dumps(value, ensure_ascii=False).encode(errors="surrogateescape")
    return json.loads(as_bytes.decode(errors="replace"))


def _failure(problem: Problem) -> Failure:
    """Turn a problem into an answer that holds no secret."""
    details: ProblemDetails = {
        "id": problem.details["id"],
        "message": redact(problem.details["message"]),
        "evidence": scrub(redact(problem.details["evidence"])),
        "fix": redact(problem.details["fix"]),
    }
    return {"problem": details, "msg": f"{details['message']} {details['evidence']} {details['fix']}"}


def _as_problem(error: OSError) -> Problem:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return disk_full(str(error))
    return Problem("step-failed", f"{error}.", fix="Correct this on the node, then run the same command again.")


def of(work: Callable[[], Mapping[str, object]]) -> Any:
    """Return what the work gives, or else its `Failure`. An answer with a `msg` counts as failed."""
    try:
        answer = work()
    except Problem as problem:
        answer = _failure(problem)
    except OSError as error:
        answer = _failure(_as_problem(error))
    return printable(answer)
