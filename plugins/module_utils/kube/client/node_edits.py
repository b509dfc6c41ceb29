"""Changes Nodes, each with one patch. So a Node gets all of an edit or none of it."""

from __future__ import annotations

import json
from typing import Mapping, NamedTuple, Sequence

from ...core.change import Data
from ..kubectl import Kubectl, ignoring
from .connections import Request

NODES = "/api/v1/nodes"
#: kubectl's own name, by either route. Under ours, a Node in EXTRA_MANIFESTS would pass for one that we have applied.
_MANAGER = "kubectl-patch"
_MERGE = "application/merge-patch+json"
#: How often a change of taints is tried again on a Node that others keep writing to.
_MOST_CONFLICTS = 10
#: How many Nodes one kubectl process patches.
_PER_PROCESS = 200


class Edit(NamedTuple):
    #: A JSON merge patch.
    patch: Data
    #: The taints to set, as `key[=value]:Effect`, and those to take off, as `key:Effect-`.
    taints: Sequence[str] = ()


def tainted(present: list[Data], steps: Sequence[str]) -> list[Data]:
    """Return a Node's taints after these steps. It can have only one of each key and effect."""
    taints = {(taint["key"], taint["effect"]): taint for taint in present}
    for step in steps:
        pair, effect = step.rstrip("-").split(":")
        key, _equals, value = pair.partition("=")
        if step.endswith("-"):
            taints.pop((key, effect), None)
        else:
            taints[key, effect] = {"key": key, "effect": effect, **({"value": value} if value else {})}
    return list(taints.values())


def _patch(kubectl: Kubectl, names: list[str], patch: str) -> None:
    if kubectl.is_direct:
        for name in names:
            kubectl.send(Request("PATCH", f"{NODES}/{name}?fieldManager={_MANAGER}", patch, _MERGE))
        return
    for start in range(0, len(names), _PER_PROCESS):
        targets = [f"node/{name}" for name in names[start : start + _PER_PROCESS]]
        kubectl.run("patch", *targets, "--type=merge", "--patch", patch)


def _patch_with_taints(kubectl: Kubectl, name: str, edit: Edit) -> None:
    """A patch replaces all of a Node's taints. So it names the version that it was made from, and fits no other."""

    def attempt() -> None:
        live = json.loads(kubectl.send(Request("GET", f"{NODES}/{name}")))
        taints = tainted(live.get("spec", {}).get("taints") or [], edit.taints)
        metadata = {**edit.patch.get("metadata", {}), "resourceVersion": live["metadata"]["resourceVersion"]}
        spec = {**edit.patch.get("spec", {}), "taints": taints or None}
        _patch(kubectl, [name], json.dumps({"metadata": metadata, "spec": spec}))

    for _conflict in range(_MOST_CONFLICTS):
        with ignoring("Conflict"):
            return attempt()
    return attempt()


def apply(kubectl: Kubectl, edits: Mapping[str, Edit]) -> None:
    """Make each Node's edit, over one connection. Where kubectl must do it, Nodes with one patch share a process."""
    by_patch: dict[str, list[str]] = {}
    for name, edit in edits.items():
        if edit.taints:
            _patch_with_taints(kubectl, name, edit)
        else:
            by_patch.setdefault(json.dumps(edit.patch), []).append(name)
    for patch, names in by_patch.items():
        _patch(kubectl, names, patch)


def patch_all(kubectl: Kubectl, names: Sequence[str], patch: Data) -> None:
    """Merge one patch into each of some Nodes."""
    apply(kubectl, dict.fromkeys(names, Edit(patch)))
