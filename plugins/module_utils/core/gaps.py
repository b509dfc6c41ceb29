"""Notes what an observer could not find out, so that the driver can tell "unknown" from "absent".

Only the snapshot takes notes, and goes on. A step that is about to change something stops at the first path that it
cannot read.
"""

from __future__ import annotations

from contextvars import ContextVar, copy_context
from typing import Callable, TypeVar

from .change import ProblemDetails

T = TypeVar("T")
_NOTES: ContextVar[list[Note] | None] = ContextVar("notes", default=None)
_BLIND: ContextVar[bool] = ContextVar("blind", default=False)


class Note(ProblemDetails):
    """Something that an observer could not find out."""

    #: No change follows from what is unknown, so a warning is enough.
    harmless: bool


def noting(notes: list[Note], observe: Callable[[], T]) -> T:
    """Run an observer, and add the gaps that it meets to `notes`."""
    context = copy_context()
    context.run(_NOTES.set, notes)
    return context.run(observe)


def note(gap: Note) -> bool:
    """Note a gap, and return whether anyone is taking notes."""
    notes = _NOTES.get()
    if notes is not None and gap not in notes:
        notes.append(gap)
    return notes is not None


def blank(observe: Callable[[], T]) -> T:
    """Run an observer as if the node had no files and no programs.

    The result has the right shape to take the place of a part of the snapshot that failed.
    """
    context = copy_context()
    context.run(_BLIND.set, True)
    return context.run(observe)


def blind() -> bool:
    """Tell whether `blank` is running the observer, in which case nothing may be read, run or called."""
    return _BLIND.get()
