"""A worker's membership of the cluster."""

from __future__ import annotations

from . import kubeadm, membership
from .change import Change, Data

observe = membership.observe


def diff(state: Data, want: Data) -> list[Change]:
    if state["static_pods"] or state["etcd_data"]:
        raise kubeadm.leftover("a control plane", other_role="master")
    if state["unfinished"] == "join":
        return [Change("cluster", "Finish the interrupted kubeadm join")]
    if state["joined"]:
        return []
    if state["authorities"]:
        raise kubeadm.leftover("the certificates of an earlier cluster")
    return [Change("cluster", f"Join as {want['name']} ({want['address']})")]


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    kubeadm.run("join", kubeadm.join_documents(want, resuming=bool(state["unfinished"])))
