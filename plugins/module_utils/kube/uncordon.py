"""Lifts the cordon that our own drain has put on a Node."""

from __future__ import annotations

from ..core.change import Change
from ..core.concern import BaseSettings
from . import drain, labels, marks
from .client import node_edits
from .cluster import RegisteredNode
from .kubectl import Access, Kubectl

State = labels.State


class Settings(BaseSettings, Access):
    nodes: list[str]


def observe(want: Settings) -> State:
    return labels.observe_named(want, want["nodes"])


def change(name: str) -> Change:
    """Describe the uncordoning of a Node."""
    return Change(f"node/{name}", "Uncordon it once it is healthy")


def is_due(node: RegisteredNode) -> bool:
    return drain.DRAINED in node["annotations"] and not marks.awaits_proof(node)


def diff(state: State, want: Settings) -> list[Change]:
    drained = {name for name, node in state["nodes"].items() if is_due(node)}
    return [change(name) for name in want["nodes"] if name in drained]


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    node_edits.patch_all(Kubectl.given(want), [due.target.partition("/")[2] for due in changes], drain.LIFT)
