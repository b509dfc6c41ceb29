"""Reads the cluster from the API with this node's credentials, and keeps only what the driver needs."""

from __future__ import annotations

import json
import os
from functools import partial
from typing import Callable, Collection

from ..core.change import Data, Problem
from ..core.system import run_parallel
from ..core.typed import NotRequired, TypedDict
from . import amounts, applied, membership, plugin_restart
from .client import watches
from .client.node_edits import NODES
from .kinds import identity
from .kubeconfigs import ADMIN, KUBELET
from .kubectl import MANAGER, Kubectl

KUBEADM_CONFIG = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config"
VOLUMES = "/api/v1/persistentvolumes"
DEFAULT_CLASS = ("storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class")
METRICS_API = "metrics.k8s.io/v1beta1"
#: So many Nodes are read one by one, in place of a list of thousands.
_FEW_NODES = 50
#: The add-ons whose presence only their ledgers show.
_LEDGERS = ("storage", "extra-schedulers", "extra-manifests", "metrics-server")


class RegisteredNode(TypedDict):
    """A Node object."""

    labels: dict[str, str]
    annotations: dict[str, str]
    #: The keys of its NoSchedule taints.
    taints: list[str]
    #: All of its taints, as `key[=value]:Effect`.
    all_taints: NotRequired[list[str]]
    cordoned: bool
    ready: bool
    #: The message of its Ready condition.
    why: str
    #: Its first InternalIP.
    address: str
    #: Its `status.nodeInfo`, such as `kubeletVersion` and `architecture`.
    info: Data
    #: How many devices it can give to pods, by resource name.
    offers: dict[str, int]


class Versions(TypedDict):
    """What kubelet reports of its node's software."""

    system: str
    kernel: str
    kubelet: str
    runtime: str


class Workload(TypedDict):
    """A DaemonSet or a Deployment."""

    #: It belongs to one of our add-ons.
    ours: bool
    #: The image of its first container.
    image: str
    #: How many pods it should have, and how many are ready.
    wanted: int
    ready: int


class StorageClass(TypedDict):
    provisioner: str
    default: bool
    #: It belongs to our storage add-on.
    ours: bool


class State(TypedDict):
    """What the API says. It is empty when there is no cluster, and has only `error` when the API does not answer.

    A worker sees only its own Node, and `kubeadm`. A master sees everything else.
    """

    error: NotRequired[str]
    nodes: NotRequired[dict[str, RegisteredNode]]
    #: The text of kubeadm's ClusterConfiguration.
    kubeadm: NotRequired[str]
    #: By "namespace/name".
    daemonsets: NotRequired[dict[str, Workload]]
    deployments: NotRequired[dict[str, Workload]]
    plugin_pods: NotRequired[list[plugin_restart.PluginPod]]
    #: The ranges of Calico's address pools.
    pools: NotRequired[list[str]]
    #: The names of Calico's BGPPeers, and whether its BGPConfiguration, if it has one, leaves the full mesh on.
    bgp_peers: NotRequired[list[str]]
    bgp_mesh: NotRequired[bool]
    #: The settings that were last applied. None: the cluster has no record of them.
    applied: NotRequired[dict[str, str] | None]
    #: The identities of the objects that each of the site's add-ons has installed.
    ledgers: NotRequired[dict[str, list[str]]]
    storage_classes: NotRequired[dict[str, StorageClass]]
    #: PersistentVolumes by the provisioner or driver that they need. They are read only if we have installed one.
    volumes: NotRequired[dict[str, list[str]]]
    api_versions: NotRequired[list[str]]


def _spelled(taint: Data) -> str:
    return f"{taint['key']}={taint.get('value', '')}".rstrip("=") + f":{taint['effect']}"


def node(item: Data) -> RegisteredNode:
    """Summarise a Node object."""
    metadata, spec, status = item["metadata"], item.get("spec", {}), item.get("status", {})
    ready: Data = next((condition for condition in status.get("conditions", []) if condition["type"] == "Ready"), {})
    addresses = [entry["address"] for entry in status.get("addresses", []) if entry["type"] == "InternalIP"]
    allocatable = status.get("allocatable", {})
    return {
        "labels": metadata.get("labels", {}),
        "annotations": metadata.get("annotations", {}),
        "taints": [taint["key"] for taint in spec.get("taints", []) if taint["effect"] == "NoSchedule"],
        "all_taints": [_spelled(taint) for taint in spec.get("taints", [])],
        "cordoned": spec.get("unschedulable", False),
        "ready": ready.get("status") == "True",
        "why": ready.get("message", ""),
        "address": addresses[0] if addresses else "",
        "info": status.get("nodeInfo", {}),
        "offers": {name: amounts.parse(name, count) for name, count in allocatable.items() if "/" in name},
    }


def versions(registered: RegisteredNode) -> Versions:
    info = registered["info"]
    return {
        "system": info.get("osImage", ""),
        "kernel": info.get("kernelVersion", ""),
        "kubelet": info.get("kubeletVersion", "").lstrip("v"),
        "runtime": info.get("containerRuntimeVersion", "").replace("://", " "),
    }


def _named_node(item: Data) -> tuple[str, RegisteredNode]:
    return item["metadata"]["name"], node(item)


def _readable(kubectl: Kubectl, names: Collection[str] | None) -> Collection[str] | None:
    """With kubelet's credentials, only its own Node can be read."""
    return [membership.node_name()] if kubectl.kubeconfig == KUBELET else names


def nodes(kubectl: Kubectl, names: Collection[str] | None = None) -> dict[str, RegisteredNode]:
    """Read the Nodes, by name. If `names` says which matter, others may be left out."""
    names = _readable(kubectl, names)
    if names is None or len(names) > (_FEW_NODES if kubectl.is_direct else 1):
        return dict(kubectl.summaries(NODES, _named_node))
    return dict(map(_named_node, filter(None, (kubectl.get(f"{NODES}/{name}") for name in names))))


def mirror_nodes(kubectl: Kubectl, names: Collection[str] | None = None) -> watches.Mirror[RegisteredNode]:
    """Mirror the Nodes for a wait. If `names` says which matter, others may be left out."""
    return watches.Mirror(kubectl, watches.only(NODES, _readable(kubectl, names) or []), node)


def pods_path(name: str) -> str:
    """Return the path of the list of one Node's pods."""
    return f"/api/v1/pods?fieldSelector=spec.nodeName={name}"


def system_settings(kubectl: Kubectl, name: str) -> dict[str, str] | None:
    """Read the data of one ConfigMap in kube-system, which may also hold one for each Node. None: there is none."""
    return (kubectl.get(f"/api/v1/namespaces/kube-system/configmaps/{name}") or {}).get("data")


def _was_applied_by_us(item: Data) -> bool:
    return any(entry["manager"] == MANAGER for entry in item["metadata"].get("managedFields", []))


def _workload(item: Data) -> Workload:
    spec, status = item["spec"], item["status"]
    return {
        "ours": _was_applied_by_us(item),
        "image": spec["template"]["spec"]["containers"][0]["image"],
        "wanted": status.get("desiredNumberScheduled", spec.get("replicas", 0)),
        "ready": status.get("numberReady", status.get("readyReplicas", 0)),
    }


def _workloads(kubectl: Kubectl, resource: str) -> dict[str, Workload]:
    def named(item: Data) -> tuple[str, Workload]:
        return "{namespace}/{name}".format_map(item["metadata"]), _workload(item)

    return dict(kubectl.summaries(f"/apis/apps/v1/{resource}", named))


def is_default(storage_class: Data) -> bool:
    """Tell whether a StorageClass object is marked as the cluster's default."""
    return any(storage_class["metadata"].get("annotations", {}).get(key) == "true" for key in DEFAULT_CLASS)


def volume_name(item: Data) -> str:
    """Name a PersistentVolume for people, with its claim if it has one."""
    name, claim = str(item["metadata"]["name"]), item["spec"].get("claimRef")
    return f"{name} ({claim.get('namespace')}/{claim.get('name')})" if claim else name


def _driver_and_name(volume: Data) -> tuple[str, str]:
    provisioner = volume["metadata"].get("annotations", {}).get("pv.kubernetes.io/provisioned-by", "")
    return volume["spec"].get("csi", {}).get("driver", provisioner), volume_name(volume)


def _volumes(kubectl: Kubectl) -> dict[str, list[str]]:
    by_driver: dict[str, list[str]] = {}
    for driver, name in kubectl.summaries(VOLUMES, _driver_and_name):
        by_driver.setdefault(driver, []).append(name)
    return by_driver


def _storage_class(item: Data, ledgers: dict[str, list[str]]) -> StorageClass:
    name = f"StorageClass {item['metadata']['name']}"
    is_users = name in ledgers["extra-manifests"]
    return {
        "provisioner": item["provisioner"],
        "default": is_default(item),
        "ours": name in ledgers["storage"] or (_was_applied_by_us(item) and not is_users),
    }


def site_addons(kubectl: Kubectl) -> State:
    """Read the settings last applied, what the site's add-ons have installed, and what those must fit in with."""
    ledgers = {}
    for name in _LEDGERS:
        references = json.loads((system_settings(kubectl, f"provision-{name}") or {}).get("objects", "[]"))
        ledgers[name] = [identity(reference) for reference in references]
    classes = kubectl.items("/apis/storage.k8s.io/v1/storageclasses")
    groups = (kubectl.get("/apis") or {}).get("groups", [])
    return {
        "applied": system_settings(kubectl, applied.NAME),
        "ledgers": ledgers,
        "storage_classes": {item["metadata"]["name"]: _storage_class(item, ledgers) for item in classes},
        "volumes": _volumes(kubectl) if ledgers["storage"] else {},
        "api_versions": ["v1", *(version["groupVersion"] for group in groups for version in group["versions"])],
    }


def _pools(kubectl: Kubectl) -> list[str]:
    return [pool["spec"]["cidr"] for pool in kubectl.items("/apis/crd.projectcalico.org/v1/ippools")]


def _bgp(kubectl: Kubectl) -> State:
    peers = kubectl.items("/apis/crd.projectcalico.org/v1/bgppeers")
    settings = kubectl.get("/apis/crd.projectcalico.org/v1/bgpconfigurations/default") or {}
    state: State = {"bgp_peers": [peer["metadata"]["name"] for peer in peers]}
    if settings:
        state["bgp_mesh"] = settings.get("spec", {}).get("nodeToNodeMeshEnabled", True)
    return state


def _kubeadm_config(kubectl: Kubectl) -> str:
    config_map = kubectl.get(KUBEADM_CONFIG) or {}
    return str(config_map.get("data", {}).get("ClusterConfiguration", ""))


def _readers(kubectl: Kubectl, is_admin: bool) -> dict[str, Callable[[], State]]:
    """List the reads that these credentials allow. Each gives some keys of the state."""
    if not is_admin:
        return {
            "nodes": lambda: {"nodes": nodes(kubectl)},
            "kubeadm": lambda: {"kubeadm": _kubeadm_config(kubectl)},
        }
    return {
        "nodes": lambda: {"nodes": nodes(kubectl)},
        "daemonsets": lambda: {"daemonsets": _workloads(kubectl, "daemonsets")},
        "deployments": lambda: {"deployments": _workloads(kubectl, "deployments")},
        "plugin_pods": lambda: {"plugin_pods": plugin_restart.pods(kubectl)},
        "site_addons": partial(site_addons, kubectl),
        "pools": lambda: {"pools": _pools(kubectl)},
        "bgp": partial(_bgp, kubectl),
    }


def _disown_users_workloads(state: State) -> None:
    """Mark the workloads of EXTRA_MANIFESTS as not ours.

    We apply them, but a device plugin or a provisioner among them is not our add-on.
    """
    by_kind = {"DaemonSet": state.get("daemonsets", {}), "Deployment": state.get("deployments", {})}
    for entry in state.get("ledgers", {}).get("extra-manifests", []):
        kind, name = entry.split(" ", 1)
        if name in by_kind.get(kind, {}):
            by_kind[kind][name]["ours"] = False


def observe(from_worker: bool) -> State | None:
    """Read the cluster. A node with no credentials gives None, and so does a worker unless `from_worker` is set."""
    is_admin = os.path.exists(ADMIN)
    if not is_admin and not (from_worker and os.path.exists(KUBELET)):
        return None
    state: State = {}
    try:
        for part in run_parallel(_readers(Kubectl(), is_admin)).values():
            state.update(part)
    except Problem as problem:
        return {"error": problem.details["evidence"]}
    _disown_users_workloads(state)
    return state
