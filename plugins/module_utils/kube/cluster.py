"""The cluster as this node's credentials show it, cut down to what the driver reads."""

from __future__ import annotations

import json
import os
from functools import partial

from ..core.change import Data, Problem
from ..core.system import run_parallel
from . import applied, membership, plugin_restart
from .kinds import identity
from .kubeconfigs import ADMIN, KUBELET
from .kubectl import MANAGER, Kubectl

KUBEADM_CONFIG = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config"
DEFAULT_CLASS = ("storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class")
#: The add-ons that show only by their ledgers.
_LEDGERS = ("storage", "extra-schedulers", "extra-manifests")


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


def _ours(item: Data) -> bool:
    return any(entry["manager"] == MANAGER for entry in item["metadata"].get("managedFields", []))


def workloads(kubectl: Kubectl, kind: str) -> dict[str, Data]:
    found = {}
    for item in kubectl.items(f"/apis/apps/v1/{kind}"):
        metadata, status = item["metadata"], item["status"]
        found[f"{metadata['namespace']}/{metadata['name']}"] = {
            "ours": _ours(item),
            "image": item["spec"]["template"]["spec"]["containers"][0]["image"],
            "wanted": status.get("desiredNumberScheduled", item["spec"].get("replicas", 0)),
            "ready": status.get("numberReady", status.get("readyReplicas", 0)),
        }
    return found


def is_default(storage_class: Data) -> bool:
    return any(storage_class["metadata"].get("annotations", {}).get(key) == "true" for key in DEFAULT_CLASS)


def volume_name(item: Data) -> str:
    """A PersistentVolume's name, with its claim's if it has one."""
    claim = item["spec"].get("claimRef")
    return str(item["metadata"]["name"]) + (f" ({claim.get('namespace')}/{claim.get('name')})" if claim else "")


def _volumes(kubectl: Kubectl) -> dict[str, list[str]]:
    """By the provisioner or driver that they need."""
    found: dict[str, list[str]] = {}
    for item in kubectl.items("/api/v1/persistentvolumes"):
        maker = item["metadata"].get("annotations", {}).get("pv.kubernetes.io/provisioned-by", "")
        found.setdefault(item["spec"].get("csi", {}).get("driver", maker), []).append(volume_name(item))
    return found


def site_addons(kubectl: Kubectl) -> Data:
    """The settings last applied, what the site's add-ons have installed, and what those must fit in with."""
    maps = {one["metadata"]["name"]: one for one in kubectl.items("/api/v1/namespaces/kube-system/configmaps")}
    listed = {name: maps.get(f"provision-{name}", {}).get("data", {}).get("objects", "[]") for name in _LEDGERS}
    ledgers = {name: list(map(identity, json.loads(text))) for name, text in listed.items()}
    classes = {
        item["metadata"]["name"]: {
            "provisioner": item["provisioner"],
            "default": is_default(item),
            "ours": f"StorageClass {item['metadata']['name']}" in ledgers["storage"]
            or (_ours(item) and f"StorageClass {item['metadata']['name']}" not in ledgers["extra-manifests"]),
        }
        for item in kubectl.items("/apis/storage.k8s.io/v1/storageclasses")
    }
    groups = (kubectl.get("/apis") or {}).get("groups", [])
    return {
        "applied": maps.get(applied.NAME, {}).get("data"),
        "ledgers": ledgers,
        "storage_classes": classes,
        "volumes": _volumes(kubectl) if ledgers["storage"] else {},
        "api_versions": ["v1", *(version["groupVersion"] for group in groups for version in group["versions"])],
    }


def _with_owners(found: Data) -> Data:
    """We apply a user's own manifests, but a device plugin or a provisioner among them is not our add-on."""
    found.update(found.pop("site_addons", {}))
    for kind, _, name in (one.partition(" ") for one in found.get("ledgers", {}).get("extra-manifests", [])):
        if kind in ("DaemonSet", "Deployment") and name in found[f"{kind.lower()}s"]:
            found[f"{kind.lower()}s"][name]["ours"] = False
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
        jobs["site_addons"] = partial(site_addons, kubectl)
        jobs["pools"] = lambda: [
            pool["spec"]["cidr"] for pool in kubectl.items("/apis/crd.projectcalico.org/v1/ippools")
        ]
    else:
        jobs["kubeadm"] = lambda: (kubectl.get(KUBEADM_CONFIG) or {}).get("data", {}).get("ClusterConfiguration", "")
    try:
        return _with_owners(run_parallel(jobs))
    except Problem as problem:
        return {"error": problem.details["evidence"]}
