"""Lifts the cordon of our own drain."""

from __future__ import annotations

from ..core.change import Change, Data
from . import drain, labels
from .kubectl import Kubectl

observe = labels.observe


def change(name: str) -> Change:
    return Change(f"node/{name}", "Uncordon it once it is healthy")


def diff(state: Data, want: Data) -> list[Change]:
    ours = [name for name, node in state["nodes"].items() if drain.DRAINED in node["annotations"]]
    return [change(name) for name in want["nodes"] if name in ours]


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    kubectl = Kubectl.given(want)
    for one in changes:
        drain.patch(kubectl, one.target, drain.LIFT)
