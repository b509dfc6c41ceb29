"""Labels, annotations, the master's taint and the first cordon. Each Node carries the record of which are ours."""

from __future__ import annotations

import json

from ..core import owned
from ..core.change import Change, Data, Problem, some
from ..core.consent import FEWER_DEVICES, OPERATOR_SETTING, REMOVE_SETTINGS
from . import cluster
from .kubectl import Kubectl

RECORD = "provision.cluster/owned"
#: On a Node that we cordoned. It names who held the devices.
CORDONED = "provision.cluster/cordoned-for"
FORMAT = 1
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
MASTER_TAINTS = (CONTROL_PLANE, "node-role.kubernetes.io/master")


def observe(want: Data) -> Data:
    kubectl = Kubectl.given(want)
    return {"nodes": cluster.nodes(kubectl) if kubectl.await_api() else {}}


def _record(node: Data) -> Data:
    try:
        return {"format": FORMAT, "labels": [], **json.loads(node["annotations"].get(RECORD, "{}"))}
    except (ValueError, TypeError):
        return {"format": FORMAT, "labels": []}


def _taints(name: str, node: Data, wanted: Data, record: Data) -> list[Change]:
    """`wanted["taints"]` lists those that a master must have; an empty list lets pods onto it."""
    if wanted.get("taints") is None:
        return []
    present = [key for key in MASTER_TAINTS if key in node["taints"]]
    if not wanted["taints"] and present:
        record["untainted"] = True
        shown, step = "\n".join(f"-{key}" for key in present), [f"{key}:NoSchedule-" for key in present]
        return [Change(f"node/{name}", "Let pods run on this master", shown, step=step)]
    if wanted["taints"] and not present:
        # A Node that registered again has lost both the label and the taint.
        by_operator = not record.pop("untainted", False) and CONTROL_PLANE in node["labels"]
        shown, step = (
            "\n".join(f"+{key}" for key in wanted["taints"]),
            [f"{key}:NoSchedule" for key in wanted["taints"]],
        )
        consent = [OPERATOR_SETTING] if by_operator else []
        return [Change(f"node/{name}", "Keep new pods off this master", shown, consent, step=step)]
    return []


def cordons(node: Data | None, wanted: Data) -> bool:
    """Held devices get their cordon in the same patch as the label that brings the plugin, so none is ever offered."""
    shared = wanted.get("shared")
    if not shared or node is None:
        return bool(shared)
    # The label may be older than we are. Our annotations show that we have brought the plugin ourselves.
    marks = set(wanted.get("annotations", {}))
    brought = shared["label"] in node["labels"] and (not marks or not marks.isdisjoint(node["annotations"]))
    return not (node["cordoned"] or brought or node.get("offers", {}).get(shared.get("resource")))


def _cordon(name: str, node: Data | None, wanted: Data) -> tuple[list[Change], Data]:
    if cordons(node, wanted):
        holders = some(wanted["shared"]["holders"])
        return [Change(f"node/{name}", f"Cordon it: its devices are held by {holders}")], {CORDONED: holders}
    if node and CORDONED in node["annotations"] and not node["cordoned"]:
        return [Change(f"node/{name}", "Forget our cordon, which someone has lifted")], {CORDONED: None}
    return [], {}


def _note(name: str, key: str, value: str | None) -> Change:
    if value is None:
        return Change(f"node/{name}", f"Forget {key}", consent=[REMOVE_SETTINGS])
    return Change(f"node/{name}", f"Record {key}", f"+{value}")


def _compare(name: str, node: Data | None, wanted: Data) -> tuple[list[Change], Data]:
    """One Node's changes, and the patch that goes with them."""
    cordon, note = _cordon(name, node, wanted)
    if node is None:
        shown = "\n".join(f"+{key}: {json.dumps(value)}" for key, value in (wanted["labels"] or {}).items())
        return [Change(f"node/{name}", "Label the Node once it has registered", shown), *cordon], {}
    labels, record = dict(node["labels"]), _record(node)
    edits: list[owned.Edit] = []
    if wanted["labels"] is not None:
        settings = [{"path": [key], "value": value} for key, value in wanted["labels"].items()]
        edits, record["labels"] = owned.merge(labels, settings, record["labels"])
    for edit in edits:
        edit.takes_away &= edit.path[0] not in wanted.get("provisional", [])
    changes = [edit.change(f"node/{name}") for edit in edits] + _taints(name, node, wanted, record)
    notes = {
        key: value for key, value in wanted.get("annotations", {}).items() if node["annotations"].get(key) != value
    }
    metadata = {
        "labels": {edit.path[0]: labels.get(edit.path[0]) for edit in edits},
        "annotations": {**notes, **note, **({RECORD: json.dumps(record, sort_keys=True)} if changes else {})},
    }
    changes += [_note(name, key, value) for key, value in notes.items()] + cordon
    if changes and wanted.get("missing"):
        changes.append(Change(f"node/{name}", f"Accept the loss of {some(wanted['missing'])}", consent=[FEWER_DEVICES]))
    return changes, {"metadata": metadata, **({"spec": {"unschedulable": True}} if note.get(CORDONED) else {})}


def diff(state: Data, want: Data) -> list[Change]:
    nodes = state["nodes"]
    return [change for name, wanted in want["nodes"].items() for change in _compare(name, nodes.get(name), wanted)[0]]


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    kubectl = Kubectl.given(want)
    missing = [name for name in want["nodes"] if name not in state["nodes"]]
    for name in [name for name in want["nodes"] if name not in missing]:
        due, patch = _compare(name, state["nodes"][name], want["nodes"][name])
        if due:
            kubectl.run("patch", "node", name, "--type=merge", "--patch", json.dumps(patch))
        for taints in filter(None, (change.step for change in due)):
            kubectl.run("taint", "node", name, *taints)
    if missing:
        fix = "See `journalctl -u kubelet` there, then run the same command again."
        raise Problem("node-not-registered", f"The cluster has no Node named {', '.join(missing)}.", fix=fix)
