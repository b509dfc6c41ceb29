"""Reads Leases, among them those that kubelets renew as their heartbeat."""

from __future__ import annotations

import time
from typing import Collection

from ..core.change import Data
from . import cluster, timestamps
from .client import watches
from .kubectl import Kubectl

OF_NODES = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"
#: kubelet renews its Lease every 10 seconds.
_OVERDUE_SECONDS = 12
#: The control plane calls a Node NotReady after 40 or 50 seconds of silence, and looks every 5.
_VERDICT_SECONDS = 60


def age(spec: Data, now: float) -> float:
    return now - timestamps.seconds(spec["renewTime"])


def _renewal(lease: Data) -> str:
    return str(lease.get("spec", {}).get("renewTime") or "")


def heartbeats(kubectl: Kubectl, names: Collection[str]) -> watches.Mirror[str]:
    """Mirror when these Nodes' kubelets last renewed their Leases."""
    return watches.Mirror(kubectl, watches.only(OF_NODES, names), _renewal)


def nodes_that_have_died(kubectl: Kubectl, names: Collection[str]) -> set[str]:
    """Return those of some Ready Nodes that turn out to be down.

    A Node stays Ready for a while after its kubelet has died. So one whose heartbeat is overdue is watched until it
    sends another, or the control plane gives it up.
    """
    last = {name: _renewal(kubectl.get(f"{OF_NODES}/{name}") or {}) for name in names}
    now = time.time()
    overdue = {name for name in names if last[name] and now - timestamps.seconds(last[name]) > _OVERDUE_SECONDS}
    if not overdue:
        return set()
    nodes, renewals = cluster.mirror_nodes(kubectl, names), heartbeats(kubectl, overdue)

    def down() -> set[str]:
        return {name for name, node in nodes.objects.items() if not node["ready"]}.intersection(names)

    def is_decided() -> bool:
        latest = renewals.objects
        return all(latest.get(name) != last[name] for name in overdue - down())

    watches.wait([nodes, renewals], is_decided, _VERDICT_SECONDS)
    return down()
