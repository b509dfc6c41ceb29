"""Founds the control plane on the first master. It does that once, and never resets one."""

from __future__ import annotations

from ..core.change import Change, Problem
from ..kube import membership
from . import api_protections, audit, encryption, kubeadm, kubeadm_documents

State = membership.State
Settings = kubeadm_documents.Founder
observe = membership.observe


def _uses_external_etcd(state: State) -> bool:
    server = state["static_pods"].get("kube-apiserver")
    return server is not None and "127.0.0.1" not in server["flags"].get("etcd-servers", "127.0.0.1")


def require_master(state: State) -> None:
    """Refuse a member of a cluster, unless it is a master with a whole control plane."""
    if not (state["admin"] and state["signing_key"]):
        if not state["static_pods"]:
            raise kubeadm.leftover("a worker's credentials", other_role="worker")
        raise kubeadm.leftover(membership.remains(state))
    if len(set(state["authorities"].values())) > 1:
        raise kubeadm.leftover("credentials of more than one cluster")
    missing = [name for name in membership.COMPONENTS if name not in state["static_pods"]]
    if missing and not (missing == ["etcd"] and _uses_external_etcd(state)):
        fix = "Put the files back, or write them anew with `kubeadm init phase control-plane` or `phase etcd`."
        raise Problem("control-plane-incomplete", f"{membership.MANIFESTS} lacks {', '.join(missing)}.", fix=fix)


def diff(state: State, want: Settings) -> list[Change]:
    if state["unfinished"] == "init":
        return [Change("control plane", "Finish the interrupted kubeadm init")]
    if state["unfinished"] == "restore":
        raise Problem("restore-unfinished", "A restore was cut short.", fix="Run `provision restore FILE` again.")
    if state["joined"]:
        require_master(state)
        return []
    if state["admin"] or state["static_pods"] or state["etcd_data"]:
        raise kubeadm.leftover(membership.remains(state))
    shown = [
        f"+name: {want['name']}",
        f"+address: {want['address']}",
        f"+pod_cidr: {want['pod_cidr']}",
        f"+service_cidr: {want['service_cidr']}",
    ]
    return [Change("control plane", f"Found a Kubernetes {want['version']} cluster", "\n".join(shown))]


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    want = kubeadm.overlooking_the_harmless(want, joining=False)
    protections = api_protections.of_new_cluster(want.get("protections"))
    with kubeadm_documents.patches_folder(want) as folder:
        documents = kubeadm_documents.for_init(want, resuming=bool(state["unfinished"]), patches=folder)
        kubeadm.begin("init")
        # Until a control plane has run on them, nothing knows the credentials. After that only kubelet's can go.
        has_run = state["static_pods"] or state["etcd_data"]
        kubeadm.discard_credentials(kubeadm.KUBELETS_OWN if has_run else kubeadm.ANYWHERE)
        kubeadm.run("init phase certs all", documents)
        kubeadm.run("init phase kubeconfig all", documents)
        if api_protections.ENCRYPTION in protections:
            encryption.prepare_new_cluster()
        if api_protections.AUDIT in protections:
            audit.write_policy(want["texts"])
        kubeadm.keep_credentials()
        kubeadm.run("init", documents, "--skip-token-print")
        kubeadm.end()
