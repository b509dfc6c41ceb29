"""Closes Nodes to new pods, and opens them again, for a reason of ours such as a faulty device or maintenance.

Each reason has a taint and an annotation of its own. So lifting one leaves the others, and anyone else's cordon.
"""

from __future__ import annotations

from ..core.change import Change, Data
from ..core.concern import BaseSettings
from ..core.typed import NotRequired, TypedDict
from . import drain, labels
from .client import node_edits
from .cluster import RegisteredNode
from .kubectl import Access, Kubectl

#: Each is the key of both the taint and the annotation.
DEVICE_FAULT = "provision.cluster/device-fault"
MAINTENANCE = "provision.cluster/maintenance"
DRIVER_UPGRADE = "provision.cluster/driver-upgrade"
ALL = (DEVICE_FAULT, MAINTENANCE, DRIVER_UPGRADE)
#: A Node with one of these keeps the cordon of its drain until its devices have passed a test.
UNTIL_PROVED = (MAINTENANCE, DRIVER_UPGRADE)

State = labels.State


class Mark(TypedDict):
    key: str
    #: What the change is called.
    summary: str
    #: The annotation's text. None removes it.
    note: str | None
    #: Whether the Node has the taint. A worker may not change its own taints, and leaves this out.
    closed: NotRequired[bool]
    #: Whether it has our cordon. Someone else's stays.
    cordoned: NotRequired[bool]


class Settings(BaseSettings, Access):
    nodes: dict[str, Mark]


def observe(want: Settings) -> State:
    return labels.observe_named(want, want["nodes"])


def awaits_proof(node: RegisteredNode) -> bool:
    return any(key in node["annotations"] for key in UNTIL_PROVED)


def _edit(node: RegisteredNode, mark: Mark) -> node_edits.Edit | None:
    """Return what differs, if anything. As one patch, it never leaves a taint without the note that explains it."""
    key, closed, cordoned = mark["key"], mark.get("closed"), mark.get("cordoned")
    annotations = {key: mark["note"]} if node["annotations"].get(key) != mark["note"] else {}
    taints = [f"{key}:NoSchedule{'' if closed else '-'}"] if closed not in (None, key in node["taints"]) else []
    cordon: Data = {}
    if cordoned and not node["cordoned"]:
        cordon = drain.CORDON
    elif cordoned is False and drain.DRAINED in node["annotations"]:
        cordon = drain.LIFT
    annotations.update(cordon.get("metadata", {}).get("annotations", {}))
    patch = {**cordon, "metadata": {"annotations": annotations}}
    return node_edits.Edit(patch, taints) if annotations or taints else None


def change(name: str, mark: Mark) -> Change:
    return Change(f"node/{name}", mark["summary"], step=name)


def diff(state: State, want: Settings) -> list[Change]:
    nodes = state["nodes"]
    return [change(name, mark) for name, mark in want["nodes"].items() if name in nodes and _edit(nodes[name], mark)]


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    edits = {due.step: _edit(state["nodes"][due.step], want["nodes"][due.step]) for due in changes}
    node_edits.apply(Kubectl.given(want), {name: edit for name, edit in edits.items() if edit})
