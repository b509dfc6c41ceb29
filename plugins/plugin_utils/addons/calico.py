"""Builds the add-on `calico`, the pod network, by editing Calico's manifest."""

from typing import Literal

from ...module_utils.core.change import Data
from ...module_utils.core.typed import NotRequired
from ...module_utils.kube.addons.prerequisites import NEEDS
from ...module_utils.kube.kinds import identity
from ...module_utils.kube.labels import CONTROL_PLANE
from . import manifests, upstream
from .settings import Logins, UpstreamSettings

#: From whom a node learns the others' routes: from each of them, from the route reflectors, or from both.
Routes = Literal["mesh", "both", "reflectors"]
REFLECTOR_LABEL = "provision.cluster/route-reflector"
BGP_PEER = "provision-route-reflectors"
_TYPHA = "calico-typha"
#: Upstream's five minutes would outlast a drain, and keep the port from a lone Typha's successor.
_TYPHA_SHUTDOWN_SECONDS = 30


class Settings(UpstreamSettings):
    pod_cidr: str
    #: How each node finds its own address, as Calico's IP_AUTODETECTION_METHOD.
    autodetection: str
    #: With 0, Calico works it out.
    mtu: int
    #: Needs a manifest that has Typha. With 0, the manifest's Typha is left as it is.
    typha_replicas: NotRequired[int]
    routes: NotRequired[Routes]


def _typhas_affinity(replicas: int) -> Data:
    """Prefer the masters, which are there first and are rebooted least. A lone Typha must be on one."""
    on_a_master = {"matchExpressions": [{"key": CONTROL_PLANE, "operator": "Exists"}]}
    if replicas == 1:
        return {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [on_a_master]}}
    return {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": on_a_master}]}


def _edit_for_typha(objects: list[Data], replicas: int) -> None:
    typha = manifests.find(objects, "Deployment", _TYPHA)["spec"]
    typha["replicas"] = max(replicas, typha.get("replicas", 1))
    # 3.24 has neither this nor the toleration. Its new pod would wait for the old one's port, or for a Ready node.
    typha["strategy"] = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "100%", "maxUnavailable": 1}}
    pod = typha["template"]["spec"]
    # The first that matches counts. With upstream's alone, a copy would stay on a dead node for good.
    leaves_a_dead_node = {"key": "node.kubernetes.io/unreachable", "effect": "NoExecute", "tolerationSeconds": 300}
    pod["tolerations"] = [{**leaves_a_dead_node, "operator": "Exists"}, {"operator": "Exists"}]
    pod.setdefault("affinity", {}).setdefault("nodeAffinity", _typhas_affinity(typha["replicas"]))
    pod["terminationGracePeriodSeconds"] = _TYPHA_SHUTDOWN_SECONDS
    manifests.set_variable(pod["containers"][0], "TYPHA_SHUTDOWNTIMEOUTSECS", str(_TYPHA_SHUTDOWN_SECONDS))
    for budget in (item for item in objects if item["kind"] == "PodDisruptionBudget"):
        if budget["metadata"]["name"] == _TYPHA and budget["spec"].get("maxUnavailable") == 1:
            # With upstream's 1, a Typha on a node that is off would stop every master's drain.
            budget["spec"]["maxUnavailable"] = "50%"

    daemonset = manifests.find(objects, "DaemonSet", "calico-node")
    # Felix and confd do not start without a Typha.
    daemonset["metadata"].setdefault("annotations", {})[NEEDS] = _TYPHA
    if rollout := daemonset["spec"].get("updateStrategy", {}).get("rollingUpdate"):
        # One node at a time would take hours.
        rollout["maxUnavailable"] = "10%"


def _bgp_objects(routes: Routes) -> list[Data]:
    """Peer every node with the Nodes that have the reflectors' label, and then switch the mesh off."""

    def item(kind: str, name: str, **spec: object) -> Data:
        return {"apiVersion": "crd.projectcalico.org/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}

    peering = item("BGPPeer", BGP_PEER, nodeSelector="all()", peerSelector=f"has({REFLECTOR_LABEL})")
    no_mesh = item("BGPConfiguration", "default", nodeToNodeMeshEnabled=False)
    return {"mesh": [], "both": [peering], "reflectors": [peering, no_mesh]}[routes]


def edit(objects: list[Data], want: Settings) -> None:
    template = manifests.find(objects, "DaemonSet", "calico-node")["spec"]["template"]
    container = template["spec"]["containers"][0]
    manifests.set_variable(container, "CALICO_IPV4POOL_CIDR", want["pod_cidr"])
    manifests.set_variable(container, "IP_AUTODETECTION_METHOD", want["autodetection"])
    if want["mtu"]:
        manifests.find(objects, "ConfigMap", "calico-config")["data"]["veth_mtu"] = str(want["mtu"])
        # The pods read that ConfigMap only as they start.
        template["metadata"].setdefault("annotations", {})["provision.cluster/mtu"] = str(want["mtu"])
    if replicas := want.get("typha_replicas"):
        _edit_for_typha(objects, replicas)
    for ours in _bgp_objects(want.get("routes") or "mesh"):
        # Sent twice, an object would lose what only its first copy says.
        if theirs := next((item for item in objects if identity(item) == identity(ours)), None):
            theirs.setdefault("spec", {}).update(ours["spec"])
        else:
            objects.append(ours)


def build(want: Settings, logins: Logins) -> list[Data]:
    return upstream.edited(want, logins, edit)
