"""What every concern speaks in: a change that is due, and a problem that stops it."""

from __future__ import annotations

import base64
import difflib
import json
import zlib
from dataclasses import dataclass, field
from typing import Any, Dict

from .typed import TypedDict

Data = Dict[str, Any]


class PublishedChange(TypedDict):
    """A change as it appears in a module's result and in the JSON report."""

    target: str
    summary: str
    diff: str
    consent: list[str]


class ProblemDetails(TypedDict):
    """A problem as it appears in a module's result."""

    #: The id of the finding that it becomes.
    id: str
    message: str
    evidence: str
    fix: str


@dataclass
class Change:
    target: str
    summary: str
    diff: str = ""
    #: The kinds of consent that it waits for.
    consent: list[str] = field(default_factory=list)
    #: The id of the fault that it repairs, if any.
    fault: str = ""
    #: Tells the concern's own `apply` what to do. It never leaves the node.
    step: Any = None
    #: The node is drained first.
    stops_pods: bool = False

    def public(self) -> PublishedChange:
        return {"target": self.target, "summary": self.summary, "diff": self.diff, "consent": self.consent}


class Problem(Exception):
    """A refusal or a failed step, with all that a finding needs."""

    def __init__(self, id: str, message: str, evidence: str = "", fix: str = "") -> None:
        super().__init__(message)
        self.details: ProblemDetails = {"id": id, "message": message, "evidence": evidence, "fix": fix}


class Held(Exception):
    """A change that shows its need of consent only as it is about to be made."""

    def __init__(self, change: Change) -> None:
        super().__init__(change.summary)
        self.change = change


def locked(holder: str) -> Problem:
    fix = "Wait until it ends, then run the same command again."
    return Problem("node-locked", f"Another run is changing this node: {holder or 'it has only just begun'}.", fix=fix)


def disk_full(evidence: str) -> Problem:
    fix = "Find it with `df -h` and `df -i` there, free some space, then run the same command again."
    return Problem("disk-full", "A disk is full. The file that was being replaced is as it was.", evidence, fix)


def text_diff(before: str | None, after: str | None, context: int = 2) -> str:
    lines = difflib.unified_diff((before or "").splitlines(), (after or "").splitlines(), lineterm="", n=context)
    return "\n".join(line for line in list(lines)[2:] if not line.startswith("@@"))


def pack(value: object) -> str:
    """One opaque string, so that hiding a large argument from logs cannot mask anything else in a result."""
    return base64.b64encode(zlib.compress(json.dumps(value).encode())).decode()


def unpack(text: str) -> Any:
    return json.loads(zlib.decompress(base64.b64decode(text)))


def some(names: list[str], limit: int = 20) -> str:
    """A list for people to read, cut short when it is long."""
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")
