"""A worker's membership of the cluster."""

from __future__ import annotations

from . import kubeadm, membership
from .change import Change, Data, Problem
from .system import wait_until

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
    resuming = bool(state["unfinished"])
    kubeadm.begin("join")
    kubeadm.discard_credentials()
    refusals = []

    def joined() -> bool:
        try:
            kubeadm.run("join", kubeadm.join_documents(want, resuming))
        except Problem as problem:
            # The interrupted join's own Node counts as a rival until the cluster notices that its kubelet has stopped.
            if not (resuming and "already exists in the cluster" in problem.details["evidence"]):
                raise
            refusals.append(problem)
            return False
        return True

    if not wait_until(joined, 180, 5):
        raise refusals[-1]
    kubeadm.end()
