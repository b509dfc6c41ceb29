"""Lifts the cordon that `labels` has put on a node whose devices were held outside Kubernetes."""

from __future__ import annotations

from ..core.change import Change
from ..core.concern import BaseSettings
from ..core.consent import SHARED_DEVICES
from ..core.typed import NotRequired
from . import labels
from .client import node_edits
from .cluster import RegisteredNode
from .kubectl import Access, Kubectl

_LIFT = {"metadata": {"annotations": {labels.CORDONED: None}}, "spec": {"unschedulable": None}}

State = labels.State


class Settings(BaseSettings, Access):
    #: Who holds each Node's devices now.
    nodes: dict[str, list[str]]
    #: Take no lock on the master, so that runs for different Nodes can share it.
    unlocked: NotRequired[bool]


def observe(want: Settings) -> State:
    return labels.observe_named(want, want["nodes"])


def has_our_cordon(node: RegisteredNode | None) -> bool:
    return node is not None and node["cordoned"] and labels.CORDONED in node["annotations"]


def change(name: str, holders: list[str]) -> Change:
    now = f"Held outside Kubernetes by: {', '.join(holders)}" if holders else "Nothing holds them at the moment"
    return Change(f"node/{name}", "Uncordon it, so that pods get its devices", now, [SHARED_DEVICES])


def diff(state: State, want: Settings) -> list[Change]:
    return [
        change(name, holders) for name, holders in want["nodes"].items() if has_our_cordon(state["nodes"].get(name))
    ]


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    node_edits.patch_all(Kubectl.given(want), [due.target.partition("/")[2] for due in changes], _LIFT)
