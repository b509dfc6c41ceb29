"""Lifts the cordon that `labels` has put on a node whose devices were held outside Kubernetes."""

from __future__ import annotations

from ..core.change import Change
from ..core.concern import BaseSettings
from ..core.consent import SHARED_DEVICES
from . import labels
from .kubectl import Access, Kubectl

_LIFT = {"metadata": {"annotations": {labels.CORDONED: None}}, "spec": {"unschedulable": None}}

State = labels.State
observe = labels.observe


class Settings(BaseSettings, Access):
    #: Who holds each Node's devices now.
    nodes: dict[str, list[str]]


def diff(state: State, want: Settings) -> list[Change]:
    changes = []
    for name, holders in want["nodes"].items():
        node = state["nodes"].get(name)
        if node and node["cordoned"] and labels.CORDONED in node["annotations"]:
            now = f"Held outside Kubernetes by: {', '.join(holders)}" if holders else "Nothing holds them at the moment"
            changes.append(Change(f"node/{name}", "Uncordon it, so that pods get its devices", now, [SHARED_DEVICES]))
    return changes


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    kubectl = Kubectl.given(want)
    for change in changes:
        kubectl.patch(change.target, _LIFT)
