"""Takes off a node what we put on it. Packages, images, drivers and the data of volumes stay.

Each concern says what that means for itself, through its `undo`.
"""

from __future__ import annotations

from typing import List

from ..core.change import Change
from ..core.undo import Order, Removal
from ..linux import proxy, systemd
from .concerns import CONCERNS

State = List[Removal]
Settings = Order


def observe(order: Order) -> State:
    """Return the removals that are due, in the order in which to carry them out."""
    removals = [removal for concern in CONCERNS if concern.undo for removal in concern.undo(order)]
    return sorted((removal for removal in removals if removal.changes), key=lambda removal: removal.stage)


def diff(removals: State, order: Order) -> list[Change]:
    changes = [change for removal in removals for change in removal.changes]
    for change in changes:
        change.consent = [order["kind"]]
    return changes


def apply(removals: State, order: Order, changes: list[Change]) -> None:
    for removal in removals:
        removal.carry_out()
    for name in (*proxy.DAEMONS, "kubelet"):
        systemd.reread(name)
