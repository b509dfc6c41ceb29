"""Lifts the cordon that `labels` put on a node whose devices were held outside Kubernetes."""

from __future__ import annotations

import json

from ..core.change import Change, Data
from ..core.consent import SHARED_DEVICES
from . import labels
from .kubectl import Kubectl

observe = labels.observe


def diff(state: Data, want: Data) -> list[Change]:
    changes = []
    for name, holders in want["nodes"].items():
        node = state["nodes"].get(name)
        if node and node["cordoned"] and labels.CORDONED in node["annotations"]:
            now = f"Held outside Kubernetes by: {', '.join(holders)}" if holders else "Nothing holds them at the moment"
            changes.append(Change(f"node/{name}", "Uncordon it, so that pods get its devices", now, [SHARED_DEVICES]))
    return changes


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    kubectl = Kubectl.given(want)
    patch = {"metadata": {"annotations": {labels.CORDONED: None}}, "spec": {"unschedulable": None}}
    for change in changes:
        kubectl.run("patch", change.target, "--type=merge", "--patch", json.dumps(patch))
