"""Decides whether Calico's nodes learn their routes from each other or from a few route reflectors, and from which.

A node leaves the mesh the moment that it becomes a reflector. So a running cluster moves in three stages, each once
the API server shows the one before: the BGPPeer is made, the reflectors are marked, and the mesh is switched off.
"""

from collections.abc import Mapping

from provision.cluster.plugins.module_utils.kube.cluster import RegisteredNode
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE, WantedNode
from provision.cluster.plugins.plugin_utils.addons.calico import BGP_PEER, REFLECTOR_LABEL, Routes
from provision.config import Config
from provision.model.census import DEVICES
from provision.model.snapshot import Snapshot

#: Calico's full mesh suits about so many nodes.
ABOVE_NODES = 100
#: Routes go two minutes after the last reflector does, so one master is not enough.
_FEWEST, _FEWEST_SERVING = 3, 2
#: It makes a Node a reflector. Each node peers with all of them, so they share one id.
_CLUSTER_ID = {"projectcalico.org/RouteReflectorClusterID": "244.0.0.1"}
_CALICO_NODE = "kube-system/calico-node"
_AS_NUMBER = "projectcalico.org/ASNumber"


def is_reflector(node: RegisteredNode) -> bool:
    return REFLECTOR_LABEL in node["labels"] and _CLUSTER_ID.keys() <= node["annotations"].keys()


def in_service(fleet: Snapshot) -> set[str]:
    """Name the Nodes that are Ready, less those in maintenance, which may be switched off at any moment."""
    return {name for name, node in fleet.registered.items() if node["ready"]} - fleet.in_maintenance


def serving(fleet: Snapshot) -> set[str]:
    return {name for name in in_service(fleet) if is_reflector(fleet.registered[name])}


def runs_everywhere(fleet: Snapshot) -> bool:
    """Whether calico-node is ready on as many Nodes as are Ready. A Node stays Ready when its BIRD has stopped."""
    return fleet.workloads[_CALICO_NODE]["ready"] >= sum(node["ready"] for node in fleet.registered.values())


def are_redundant(fleet: Snapshot) -> bool:
    return len(serving(fleet)) >= min(_FEWEST_SERVING, len(fleet.registered))


def has_mesh(fleet: Snapshot) -> bool:
    """Whether Calico runs, and with its full mesh."""
    return _CALICO_NODE in fleet.workloads and fleet.api.get("bgp_mesh", True)


def has_peering(fleet: Snapshot) -> bool:
    return BGP_PEER in fleet.api.get("bgp_peers", [])


def are_vital(fleet: Snapshot) -> bool:
    """Whether routes spread through our reflectors alone."""
    return has_peering(fleet) and not has_mesh(fleet)


def _has_begun(fleet: Snapshot) -> bool:
    return has_peering(fleet) or any(REFLECTOR_LABEL in node["labels"] for node in fleet.registered.values())


def is_called_for(config: Config, fleet: Snapshot) -> bool:
    is_large = fleet.node_count(config) > ABOVE_NODES
    return {"yes": True, "no": False, "auto": is_large}[config.calico_reflectors]


def sites_settings(fleet: Snapshot) -> list[str]:
    """Name what shows, before the move, that someone else has arranged the cluster's BGP.

    Calico takes a BGPConfiguration for invalid if it has the mesh's password and no mesh. And a reflector serves only
    the nodes of its own AS.
    """
    peers = [f"BGPPeer {name}" for name in fleet.api.get("bgp_peers", [])]
    settings = ["BGPConfiguration default"] if "bgp_mesh" in fleet.api else []
    own_numbers = [name for name, node in fleet.registered.items() if _AS_NUMBER in node["annotations"]]
    return [*peers, *settings, *(f"the AS number of {name}" for name in own_numbers)]


def _is_called_off(config: Config, fleet: Snapshot) -> bool:
    return config.calico_reflectors == "no" and has_mesh(fleet)


def routes(config: Config, fleet: Snapshot) -> Routes:
    """Say how routes are to spread after the add-on's next step. A cluster never goes back to the mesh."""
    if not _has_begun(fleet) and ("error" in fleet.api or not is_called_for(config, fleet) or sites_settings(fleet)):
        return "mesh"
    if not has_mesh(fleet):
        return "reflectors"
    can_do_without_mesh = has_peering(fleet) and are_redundant(fleet) and runs_everywhere(fleet)
    return "reflectors" if can_do_without_mesh and not _is_called_off(config, fleet) else "both"


def _chosen(wanted: Mapping[str, WantedNode], fleet: Snapshot) -> list[str]:
    """Name the reflectors: those that are, every master, and workers to make three, of which two are in service."""
    registered = fleet.registered
    present = [name for name, node in registered.items() if REFLECTOR_LABEL in node["labels"]]
    masters = [name for name, node in wanted.items() if CONTROL_PLANE in (node["labels"] or {})]
    settled = dict.fromkeys(present + masters)

    def drawbacks(name: str) -> tuple[bool, ...]:
        node = registered.get(name)
        is_out_of_service = node is not None and (node["cordoned"] or not node["ready"])
        # Servers with accelerators are rebooted more often, and their jobs would feel the change.
        return is_out_of_service, node is None, DEVICES in wanted[name].get("annotations", {})

    workers = sorted((name for name in wanted if name not in settled), key=drawbacks)
    chosen, fit = [*settled, *workers[: max(_FEWEST - len(settled), 0)]], in_service(fleet)
    # One that has yet to join is about to be in service.
    short = _FEWEST_SERVING - sum(name in fit or name not in registered for name in chosen)
    return chosen + [name for name in workers if name in fit and name not in chosen][: max(short, 0)]


def mark(wanted: Mapping[str, WantedNode], config: Config, fleet: Snapshot) -> None:
    """Give the reflectors their label and annotation. While the mesh runs, none is added until it has its peering."""
    if fleet.master is None or routes(config, fleet) == "mesh":
        return
    may_add = (has_peering(fleet) or not has_mesh(fleet)) and not _is_called_off(config, fleet)
    for name in _chosen(wanted, fleet):
        is_marked = name in fleet.registered and REFLECTOR_LABEL in fleet.registered[name]["labels"]
        if name in wanted and (may_add or is_marked):
            node = wanted[name]
            node["labels"] = {**(node["labels"] or {}), REFLECTOR_LABEL: "true"}
            node["annotations"] = {**node.get("annotations", {}), **_CLUSTER_ID}
