"""Declares what every concern reports: a change that is due, and a problem that stops it."""

from __future__ import annotations

import base64
import difflib
import functools
import json
import zlib
from dataclasses import dataclass, field
from typing import Any, Dict

from .typed import TypedDict

#: JSON, YAML or TOML whose shape is someone else's, such as an API object or daemon.json.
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
    """One difference between a node's state and its settings, and how to remove it."""

    #: What is changed: a path, a unit, a package or an object.
    target: str
    summary: str
    diff: str = ""
    #: The kinds of consent that it waits for.
    consent: list[str] = field(default_factory=list)
    #: The id of the fault that it repairs, if any.
    fault: str = ""
    #: Tells the concern's own `apply` what to do. It never leaves the node.
    step: Any = None
    #: It stops the node's pods, so the node is drained first.
    stops_pods: bool = False

    def public(self) -> PublishedChange:
        """Return the fields that leave the node."""
        return {"target": self.target, "summary": self.summary, "diff": self.diff, "consent": self.consent}


class Problem(Exception):
    """A refusal or a failed step. It holds all that the driver needs to show a finding."""

    def __init__(self, id: str, message: str, evidence: str = "", fix: str = "") -> None:
        super().__init__(message)
        self.details: ProblemDetails = {"id": id, "message": message, "evidence": evidence, "fix": fix}


class Held(Exception):
    """Stops a step that finds, only as it is about to act, that a change needs consent."""

    def __init__(self, change: Change) -> None:
        super().__init__(change.summary)
        self.change = change


def locked(holder: str) -> Problem:
    """Return the problem of a node that another run is changing."""
    fix = "Wait until it ends, then run the same command again."
    return Problem("node-locked", f"Another run is changing this node: {holder or 'it has only just begun'}.", fix=fix)


def disk_full(evidence: str) -> Problem:
    """Return the problem of a write that failed for lack of space."""
    fix = "Find it with `df -h` and `df -i` there, free some space, then run the same command again."
    return Problem("disk-full", "A disk is full. The file that was being replaced is as it was.", evidence, fix)


@functools.lru_cache(maxsize=256)
def text_diff(before: str | None, after: str | None, context: int = 2) -> str:
    """Return a unified diff of two texts, without its headers and line numbers."""
    lines = difflib.unified_diff((before or "").splitlines(), (after or "").splitlines(), lineterm="", n=context)
    without_file_names = list(lines)[2:]
    return "\n".join(line for line in without_file_names if not line.startswith("@@"))


def pack(value: object) -> str:
    """Encode a value as one opaque string.

    Ansible masks every string of a `no_log` argument wherever it occurs in a result. One long string matches nothing
    else.
    """
    return base64.b64encode(zlib.compress(json.dumps(value).encode())).decode()


def unpack(text: str) -> Any:
    """Return the value that `pack` encoded."""
    return json.loads(zlib.decompress(base64.b64decode(text)))


def some(names: list[str], limit: int = 20) -> str:
    """Join names for a message. Those beyond `limit` are only counted."""
    shown = ", ".join(names[:limit])
    return f"{shown} and {len(names) - limit} more" if len(names) > limit else shown
