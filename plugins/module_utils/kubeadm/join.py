"""A node's membership of a cluster that exists, as a worker or as a further master."""

from __future__ import annotations

import re

from ..core import files
from ..core.change import Change, Data, Problem, unpack
from ..core.system import wait_until
from ..core.typed import NotRequired
from ..kube import membership
from . import audit, control_plane, kubeadm
from .kubelet_watch import KubeletFailing

State = Data


class Settings(kubeadm.Member):
    master: NotRequired[bool]
    join_line: NotRequired[str]
    authorities: NotRequired[str]


observe = membership.observe


def diff(state: Data, want: Data) -> list[Change]:
    master = want.get("master")
    if master and state["joined"]:
        return control_plane.diff(state, want)
    if (state["static_pods"] or state["etcd_data"]) and not (master and state["unfinished"] == "join"):
        raise kubeadm.leftover(membership.remains(state)) if master else kubeadm.leftover("a control plane", "master")
    if state["unfinished"] == "join":
        return [Change("cluster", "Finish the interrupted kubeadm join")]
    if state["joined"]:
        return []
    if state["authorities"]:
        raise kubeadm.leftover("the certificates of an earlier cluster")
    return [Change("cluster", f"Join as {'the master ' if master else ''}{want['name']} ({want['address']})")]


def _join(documents: list[Data], patient: bool) -> None:
    """An earlier Node of this machine counts as a rival until the cluster notices that its kubelet has stopped."""
    refusals = []

    def joined() -> bool:
        try:
            kubeadm.run("join", documents)
        except Problem as problem:
            if not (patient and "already exists in the cluster" in problem.details["evidence"]):
                raise
            refusals.append(problem)
            return False
        return True

    if not wait_until(joined, 180, 5):
        raise refusals[-1]


def _attempt(state: Data, want: Data) -> None:
    resuming = bool(state["unfinished"])
    want = kubeadm.overlooking_the_harmless(want, joining=True)
    kubeadm.begin("join")
    kubeadm.discard_credentials(kubeadm.KUBELETS_OWN if state["static_pods"] else ("/",))
    if want.get("master"):
        for name, text in unpack(want["authorities"]).items():
            path = f"{kubeadm.PKI}/{name}"
            if files.read(path) != text:
                files.write(path, text, files.read(path), 0o600)
        audit.write_policy()
        kubeadm.keep_credentials()
    with kubeadm.patches_folder(want) as folder:
        _join(kubeadm.join_documents(want, resuming, folder), resuming or bool(want.get("master")))
    # Once its cause is gone, a failing kubelet recovers by itself and takes pods. A rerun must not join it anew.
    kubeadm.end()
    kubeadm.await_kubelet(want["name"])


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    try:
        _attempt(state, want)
    except Problem as problem:
        # While etcd takes in a member, the API can answer later than kubeadm waits.
        was_late = re.search("Client.Timeout|deadline exceeded", problem.details["evidence"])
        if isinstance(problem.__cause__, KubeletFailing) or not (want.get("master") and was_late):
            raise
        _attempt(observe(), want)
