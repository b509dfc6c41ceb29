"""Keeps each Node's labels, annotations and taints, and the cordon on a node whose devices are held.

Each Node carries the record of which labels and taints are ours, in an annotation.
"""

from __future__ import annotations

import json
from typing import Collection, Iterable, cast

from ..core import owned
from ..core.change import Change, Data, Problem, some
from ..core.concern import BaseSettings
from ..core.consent import FEWER_DEVICES, OPERATOR_SETTING, REMOVE_SETTINGS, TAINT_EVICTION
from ..core.typed import NotRequired, TypedDict
from . import cluster
from .client import node_edits
from .cluster import RegisteredNode
from .kubectl import Access, Kubectl

RECORD = "provision.cluster/owned"
#: On a Node that we cordoned. It names who held the devices.
CORDONED = "provision.cluster/cordoned-for"
FORMAT = 1
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
MASTER_TAINTS = (CONTROL_PLANE, "node-role.kubernetes.io/master")


class HeldDevices(TypedDict):
    """A node's accelerators, some of which are in use outside Kubernetes."""

    #: The label that brings the device plugin to the node.
    label: str
    #: The resource as which the plugin offers them.
    resource: NotRequired[str]
    holders: list[str]


class WantedNode(TypedDict):
    #: None leaves the labels as they are.
    labels: dict[str, str] | None
    #: The taints that a master must have. An empty list lets pods onto it, and None leaves it as it is.
    taints: NotRequired[list[str] | None]
    #: The user's taints, each as `key[=value]:Effect`. Leaving this out leaves them as they are.
    own_taints: NotRequired[list[str]]
    #: It joins in this run, so a taint evicts nothing from it.
    is_new: NotRequired[bool]
    #: A value of None removes the annotation.
    annotations: NotRequired[dict[str, str | None]]
    shared: NotRequired[HeldDevices]
    #: The devices that the node once had and no longer shows.
    missing: NotRequired[list[str]]
    #: The labels of ours that may be taken off without consent.
    provisional: NotRequired[list[str]]


class Settings(BaseSettings, Access):
    nodes: dict[str, WantedNode]
    #: Take no lock on the master, so that runs for different Nodes can share it.
    unlocked: NotRequired[bool]


class State(TypedDict):
    nodes: dict[str, RegisteredNode]


class _Record(TypedDict):
    format: int
    labels: list[owned.Entry]
    taints: NotRequired[list[owned.Entry]]
    #: We took the master's taint off, so putting it back overrides no one.
    untainted: NotRequired[bool]


def observe_named(want: Access, names: Collection[str]) -> State:
    kubectl = Kubectl.given(want)
    return {"nodes": cluster.nodes(kubectl, names) if kubectl.await_api() else {}}


def observe(want: Settings) -> State:
    return observe_named(want, want["nodes"])


def _record(node: RegisteredNode) -> _Record:
    """Read our record on a Node. A damaged one counts as empty."""
    empty: _Record = {"format": FORMAT, "labels": []}
    try:
        return cast(_Record, {**empty, **json.loads(node["annotations"].get(RECORD, "{}"))})
    except (ValueError, TypeError):
        return empty


def _label_edits(labels: dict[str, str], wanted: WantedNode, record: _Record) -> list[owned.Edit]:
    """Bring `labels` and `record` to the wanted state, and return the edits that this took."""
    if wanted["labels"] is None:
        return []
    settings: list[owned.Setting] = [{"path": [key], "value": value} for key, value in wanted["labels"].items()]
    edits, record["labels"] = owned.merge(labels, settings, record["labels"])
    for edit in edits:
        if edit.path[0] in wanted.get("provisional", []):
            edit.takes_away = False
    return edits


def _taint_changes(name: str, node: RegisteredNode, wanted: WantedNode, record: _Record) -> list[Change]:
    """Return the change to a master's taint, and note it in `record`. Its step is the taints of a `node_edits.Edit`."""
    taints = wanted.get("taints")
    if taints is None:
        return []
    present = [key for key in MASTER_TAINTS if key in node["taints"]]
    if present and not taints:
        record["untainted"] = True
        shown = "\n".join(f"-{key}" for key in present)
        step = [f"{key}:NoSchedule-" for key in present]
        return [Change(f"node/{name}", "Let pods run on this master", shown, step=step)]
    if taints and not present:
        untainted_by_us = record.pop("untainted", False)
        # A Node that registered again has lost both the label and the taint.
        untainted_by_operator = not untainted_by_us and CONTROL_PLANE in node["labels"]
        consent = [OPERATOR_SETTING] if untainted_by_operator else []
        shown = "\n".join(f"+{key}" for key in taints)
        step = [f"{key}:NoSchedule" for key in taints]
        return [Change(f"node/{name}", "Keep new pods off this master", shown, consent, step=step)]
    return []


def by_identity(taints: Iterable[str]) -> dict[str, str]:
    """Return taints by `key:Effect`, of which a Node can have only one. A later one replaces an earlier."""
    return {f"{text.partition(':')[0].partition('=')[0]}:{text.partition(':')[2]}": text for text in taints}


def _own_taint_change(name: str, edit: owned.Edit, is_new: bool) -> Change:
    consent = edit.change(name).consent
    if edit.after is owned.ABSENT:
        return Change(f"node/{name}", f"Remove the taint {edit.before}", consent=consent, step=[f"{edit.path[0]}-"])
    if edit.after.endswith(":NoExecute") and not is_new:
        consent.append(TAINT_EVICTION)
    shown = "" if edit.before is owned.ABSENT else f"-{edit.before}"
    return Change(f"node/{name}", f"Taint it with {edit.after}", shown, consent, step=[edit.after])


def _own_taint_changes(name: str, node: RegisteredNode, wanted: WantedNode, record: _Record) -> list[Change]:
    """Return the changes to the user's taints, and note them in `record`."""
    if "own_taints" not in wanted:
        return []
    own = by_identity(wanted["own_taints"])
    settings: list[owned.Setting] = [{"path": [identity], "value": taint} for identity, taint in own.items()]
    edits, entries = owned.merge(by_identity(node.get("all_taints", [])), settings, record.pop("taints", []))
    if entries:
        record["taints"] = entries
    return [_own_taint_change(name, edit, wanted.get("is_new", False)) for edit in edits]


def needs_cordon(node: RegisteredNode | None, wanted: WantedNode) -> bool:
    """Tell whether a Node must be cordoned because its devices are held.

    It gets the cordon in the same patch as the label that brings the plugin, so no held device is ever offered.
    """
    held = wanted.get("shared")
    if not held:
        return False
    if node is None:
        return True
    # The label may be older than we are. Our annotations show that we have brought the plugin ourselves.
    marks = wanted.get("annotations", {})
    has_our_mark = not marks or any(key in node["annotations"] for key in marks)
    has_our_plugin = held["label"] in node["labels"] and has_our_mark
    offers_devices = node.get("offers", {}).get(held.get("resource", ""))
    return not (node["cordoned"] or has_our_plugin or offers_devices)


def _cordon_changes(
    name: str, node: RegisteredNode | None, wanted: WantedNode
) -> tuple[list[Change], dict[str, str | None]]:
    """Return the change to our cordon, and the annotation that records it."""
    if needs_cordon(node, wanted):
        holders = some(wanted["shared"]["holders"])
        return [Change(f"node/{name}", f"Cordon it: its devices are held by {holders}")], {CORDONED: holders}
    if node and CORDONED in node["annotations"] and not node["cordoned"]:
        return [Change(f"node/{name}", "Forget our cordon, which someone has lifted")], {CORDONED: None}
    return [], {}


def _annotation_change(name: str, key: str, value: str | None) -> Change:
    if value is None:
        return Change(f"node/{name}", f"Forget {key}", consent=[REMOVE_SETTINGS])
    return Change(f"node/{name}", f"Record {key}", f"+{value}")


def _compare(name: str, node: RegisteredNode | None, wanted: WantedNode) -> tuple[list[Change], Data]:
    """Return one Node's changes, and the merge patch that makes all of them but the taints'."""
    target = f"node/{name}"
    cordon_changes, cordon_annotation = _cordon_changes(name, node, wanted)
    if node is None:
        shown = "\n".join(f"+{key}: {json.dumps(value)}" for key, value in (wanted["labels"] or {}).items())
        shown += "".join(f"\n+taint {taint}" for taint in wanted.get("own_taints", []))
        return [Change(target, "Label the Node once it has registered", shown), *cordon_changes], {}

    labels, record = dict(node["labels"]), _record(node)
    edits = _label_edits(labels, wanted, record)
    changes = [edit.change(target) for edit in edits] + _taint_changes(name, node, wanted, record)
    changes += _own_taint_changes(name, node, wanted, record)
    record_annotation = {RECORD: json.dumps(record, sort_keys=True)} if changes else {}

    wanted_annotations = wanted.get("annotations", {})
    annotations = {key: value for key, value in wanted_annotations.items() if node["annotations"].get(key) != value}
    changes += [_annotation_change(name, key, value) for key, value in annotations.items()]
    changes += cordon_changes
    if changes and wanted.get("missing"):
        changes.append(Change(target, f"Accept the loss of {some(wanted['missing'])}", consent=[FEWER_DEVICES]))

    patch: Data = {
        "metadata": {
            "labels": {edit.path[0]: labels.get(edit.path[0]) for edit in edits},
            "annotations": {**annotations, **cordon_annotation, **record_annotation},
        }
    }
    if cordon_annotation.get(CORDONED):
        patch["spec"] = {"unschedulable": True}
    return changes, patch


def diff(state: State, want: Settings) -> list[Change]:
    nodes = state["nodes"]
    return [change for name, wanted in want["nodes"].items() for change in _compare(name, nodes.get(name), wanted)[0]]


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    """Give each Node one patch, so that a label or a taint of ours is never there without the record of it."""
    edits, unregistered = {}, []
    for name, wanted in want["nodes"].items():
        if name not in state["nodes"]:
            unregistered.append(name)
            continue
        due, patch = _compare(name, state["nodes"][name], wanted)
        if due:
            edits[name] = node_edits.Edit(patch, [taint for change in due for taint in change.step or []])
    node_edits.apply(Kubectl.given(want), edits)
    if unregistered:
        fix = "See `journalctl -u kubelet` there, then run the same command again."
        raise Problem("node-not-registered", f"The cluster has no Node named {some(unregistered)}.", fix=fix)
