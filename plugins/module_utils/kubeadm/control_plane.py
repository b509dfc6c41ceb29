"""The control plane: founded once, and never reset."""

from __future__ import annotations

from ..core.change import Change, Data, Problem
from ..kube import membership
from . import api_protections, audit, encryption, kubeadm

State = Data
Settings = kubeadm.Founder


observe = membership.observe


def diff(state: Data, want: Data) -> list[Change]:
    if state["unfinished"] == "init":
        return [Change("control plane", "Finish the interrupted kubeadm init")]
    if state["unfinished"] == "restore":
        raise Problem("restore-unfinished", "A restore was cut short.", fix="Run `provision restore FILE` again.")
    pods = state["static_pods"]
    if state["joined"] and state["admin"] and state["signing_key"]:
        if len(set(state["authorities"].values())) > 1:
            raise kubeadm.leftover("credentials of more than one cluster")
        missing = [name for name in membership.COMPONENTS if name not in pods]
        external_etcd = "127.0.0.1" not in pods.get("kube-apiserver", {}).get("flags", {}).get(
            "etcd-servers", "127.0.0.1"
        )
        if missing and not (missing == ["etcd"] and external_etcd):
            raise Problem(
                "control-plane-incomplete",
                f"{membership.MANIFESTS} lacks {', '.join(missing)}.",
                fix="Put the files back, or write them anew with `kubeadm init phase control-plane` or `phase etcd`.",
            )
        return []
    if state["joined"] and not pods:
        raise kubeadm.leftover("a worker's credentials", other_role="worker")
    if state["joined"] or state["admin"] or pods or state["etcd_data"]:
        raise kubeadm.leftover(membership.remains(state))
    shown = "\n".join(f"+{key}: {want[key]}" for key in ("name", "address", "pod_cidr", "service_cidr"))
    return [Change("control plane", f"Found a Kubernetes {want['version']} cluster", shown)]


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    want = kubeadm.overlooking_the_harmless(want, joining=False)
    with kubeadm.patches_folder(want) as folder:
        documents = kubeadm.init_documents(want, resuming=bool(state["unfinished"]), patches=folder)
        kubeadm.begin("init")
        # Until a control plane has run on them, nothing knows the credentials. After that only kubelet's can go.
        in_use = state["static_pods"] or state["etcd_data"]
        kubeadm.discard_credentials(kubeadm.KUBELETS_OWN if in_use else ("/",))
        kubeadm.run("init phase certs all", documents)
        kubeadm.run("init phase kubeconfig all", documents)
        if api_protections.ENCRYPTION in api_protections.of_new_cluster(want):
            encryption.prepare_new_cluster()
        if api_protections.AUDIT in api_protections.of_new_cluster(want):
            audit.write_policy()
        kubeadm.keep_credentials()
        kubeadm.run("init", documents, "--skip-token-print")
        kubeadm.end()
