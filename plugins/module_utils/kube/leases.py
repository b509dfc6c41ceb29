"""Reads Leases, among them those that kubelets renew as their heartbeat."""

from __future__ import annotations

import time
from typing import Collection

from ..core.change import Data
from ..core.system import wait_until
from . import cluster, timestamps
from .kubectl import Kubectl

OF_NODES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
#: kubelet renews its Lease every 10 seconds.
_OVERDUE_SECONDS = 12
#: The control plane calls a Node NotReady after 40 or 50 seconds of silence, and looks every 5.
_VERDICT_SECONDS = 60


def age(spec: Data, now: float) -> float:
    return now - timestamps.seconds(spec["renewTime"])


def _heartbeat(kubectl: Kubectl, name: str) -> Data:
    return dict((kubectl.get(f"{OF_NODES}/{name}") or {}).get("spec", {}))


def _is_overdue(heartbeat: Data) -> bool:
    return "renewTime" in heartbeat and age(heartbeat, time.time()) > _OVERDUE_SECONDS


def nodes_that_are_down(kubectl: Kubectl, names: Collection[str]) -> set[str]:
    """Return those of some Nodes that are not Ready.

    A Node stays Ready for a while after its kubelet has died. So one whose heartbeat is overdue is watched until it
    sends another, or the control plane gives it up.
    """
    heartbeats = {name: _heartbeat(kubectl, name) for name in names}
    overdue = {name for name in names if _is_overdue(heartbeats[name])}
    down: set[str] = set()

    def is_decided() -> bool:
        nonlocal down
        down = {name for name, node in cluster.nodes(kubectl).items() if name in names and not node["ready"]}
        return all(_heartbeat(kubectl, name) != heartbeats[name] for name in overdue - down)

    wait_until(is_decided, _VERDICT_SECONDS, 2)
    return down
