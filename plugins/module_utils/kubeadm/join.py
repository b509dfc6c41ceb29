"""Joins a node to a cluster that exists, as a worker or as a further master."""

from __future__ import annotations

import re

from ..core import files
from ..core.change import Change, Data, Problem, unpack
from ..core.system import wait_until
from ..kube import membership
from . import audit, control_plane, kubeadm, kubeadm_documents
from .kubelet_watch import KubeletFailing

State = membership.State
Settings = kubeadm_documents.Joiner
observe = membership.observe


def diff(state: State, want: Settings) -> list[Change]:
    is_master = want.get("master")
    is_resuming = state["unfinished"] == "join"
    if is_master and state["joined"]:
        control_plane.require_master(state)
        return []
    if state["static_pods"] or state["etcd_data"]:
        if not is_master:
            raise kubeadm.leftover("a control plane", other_role="master")
        if not is_resuming:
            raise kubeadm.leftover(membership.remains(state))
    if is_resuming:
        return [Change("cluster", "Finish the interrupted kubeadm join")]
    if state["joined"]:
        return []
    if state["authorities"]:
        raise kubeadm.leftover("the certificates of an earlier cluster")
    name = f"the master {want['name']}" if is_master else want["name"]
    return [Change("cluster", f"Join as {name} ({want['address']})")]


def _run_join(documents: list[Data], outwaits_earlier_node: bool) -> None:
    """Run `kubeadm join`, and if asked, again for as long as an earlier Node of this machine stands in the way.

    That Node counts as a rival until the cluster notices that its kubelet has stopped.
    """
    refusals = []

    def has_joined() -> bool:
        try:
            kubeadm.run("join", documents)
        except Problem as problem:
            if not (outwaits_earlier_node and "already exists in the cluster" in problem.details["evidence"]):
                raise
            refusals.append(problem)
            return False
        return True

    if not wait_until(has_joined, 180, 5):
        raise refusals[-1]


def _prepare_master(want: Settings) -> None:
    """Write the files that a further master needs before its API server can start."""
    for name, text in unpack(want["authorities"]).items():
        path = f"{kubeadm.PKI}/{name}"
        observed = files.read(path)
        if observed != text:
            files.write(path, text, observed, 0o600)
    audit.write_policy(want["texts"])
    kubeadm.keep_credentials()


def _join(state: State, want: Settings) -> None:
    is_resuming, is_master = bool(state["unfinished"]), bool(want.get("master"))
    want = kubeadm.overlooking_the_harmless(want, joining=True)
    kubeadm.begin("join")
    kubeadm.discard_credentials(kubeadm.KUBELETS_OWN if state["static_pods"] else kubeadm.ANYWHERE)
    if is_master:
        _prepare_master(want)
    with kubeadm_documents.patches_folder(want) as folder:
        documents = kubeadm_documents.for_join(want, is_resuming, folder)
        _run_join(documents, outwaits_earlier_node=is_resuming or is_master)
    # Once its cause is gone, a failing kubelet recovers by itself and takes pods. A rerun must not join it anew.
    kubeadm.end()
    kubeadm.await_kubelet(want["name"])


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    if not want["join_line"]:
        message = "This node is prepared, but the first master has not founded the cluster, so there is none to join."
        fix = "Run the same job again, once the run or the slice that has the first master has ended well."
        raise Problem("join-token-failed", message, fix=fix)
    try:
        _join(state, want)
    except Problem as problem:
        # While etcd takes in a member, the API can answer later than kubeadm waits. A master then tries once more.
        was_late = re.search("Client.Timeout|deadline exceeded", problem.details["evidence"])
        if isinstance(problem.__cause__, KubeletFailing) or not (want.get("master") and was_late):
            raise
        _join(observe(), want)
