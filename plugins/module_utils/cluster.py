"""The cluster as this node's credentials show it, cut down to what the driver reads."""

from __future__ import annotations

import os
from functools import partial

from . import membership, plugin_restart
from .change import Data, Problem
from .kubectl import ADMIN, KUBELET, Kubectl
from .objects import MANAGER
from .system import side_by_side

KUBEADM_CONFIG = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config"


def _counts(resource: str, quantity: str) -> bool:
    """Whether it is a number of devices."""
    return "/" in resource and quantity.isdigit()


def node(item: Data) -> Data:
    metadata, status = item["metadata"], item.get("status", {})
    ready: Data = next((condition for condition in status.get("conditions", []) if condition["type"] == "Ready"), {})
    addresses = [entry["address"] for entry in status.get("addresses", []) if entry["type"] == "InternalIP"]
    return {
        "labels": metadata.get("labels", {}),
        "annotations": metadata.get("annotations", {}),
        "taints": [taint["key"] for taint in item.get("spec", {}).get("taints", []) if taint["effect"] == "NoSchedule"],
        "cordoned": item.get("spec", {}).get("unschedulable", False),
        "ready": ready.get("status") == "True",
        "why": ready.get("message", ""),
        "address": addresses[0] if addresses else "",
        "info": status.get("nodeInfo", {}),
        "offers": {name: int(count) for name, count in status.get("allocatable", {}).items() if _counts(name, count)},
    }


def nodes(kubectl: Kubectl) -> dict[str, Data]:
    """All of them; a kubelet may read only its own."""
    if kubectl.kubeconfig == KUBELET:
        items = list(filter(None, [kubectl.get(f"/api/v1/nodes/{membership.node_name()}")]))
    else:
        items = kubectl.items("/api/v1/nodes")
    return {item["metadata"]["name"]: node(item) for item in items}


def workloads(kubectl: Kubectl, kind: str) -> dict[str, Data]:
    found = {}
    for item in kubectl.items(f"/apis/apps/v1/{kind}"):
        metadata, status = item["metadata"], item["status"]
        found[f"{metadata['namespace']}/{metadata['name']}"] = {
            "ours": any(entry["manager"] == MANAGER for entry in metadata.get("managedFields", [])),
            "image": item["spec"]["template"]["spec"]["containers"][0]["image"],
            "wanted": status.get("desiredNumberScheduled", item["spec"].get("replicas", 0)),
            "ready": status.get("numberReady", status.get("readyReplicas", 0)),
        }
    return found


def observe(from_worker: bool) -> Data | None:
    """None on a node with no credentials, and on a worker unless `from_worker` asks for its narrow view."""
    admin, kubectl = os.path.exists(ADMIN), Kubectl()
    if not admin and not (from_worker and os.path.exists(KUBELET)):
        return None
    jobs: Data = {"nodes": partial(nodes, kubectl)}
    if admin:
        jobs.update({kind: partial(workloads, kubectl, kind) for kind in ("daemonsets", "deployments")})
        jobs["plugin_pods"] = partial(plugin_restart.pods, kubectl)
        jobs["pools"] = lambda: [
            pool["spec"]["cidr"] for pool in kubectl.items("/apis/crd.projectcalico.org/v1/ippools")
        ]
    else:
        jobs["kubeadm"] = lambda: (kubectl.get(KUBEADM_CONFIG) or {}).get("data", {}).get("ClusterConfiguration", "")
    try:
        return side_by_side(jobs)
    except Problem as problem:
        return {"error": problem.details["evidence"]}
