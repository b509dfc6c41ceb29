"""Makes the steps that rearrange a running pod network wait for consent."""

from provision.cluster.plugins.module_utils.core.consent import FIREWALL as FIREWALL_CONSENT
from provision.cluster.plugins.module_utils.core.consent import POD_NETWORK
from provision.cluster.plugins.module_utils.kube.labels import RECORD
from provision.cluster.plugins.plugin_utils.addons.calico import REFLECTOR_LABEL
from provision.features.addons import reflectors, typha
from provision.features.addons.calico import CALICO, CALICO_NODE
from provision.features.cluster_roles import LABELS
from provision.features.host.firewall import FIREWALL
from provision.model.desired import Desired
from provision.model.snapshot import Snapshot
from provision.model.steps import Step


def new_reflectors(fleet: Snapshot, desired: Desired) -> set[str]:
    """Name the registered Nodes that are to become route reflectors."""
    wanted = [name for name, node in desired.labels.items() if REFLECTOR_LABEL in (node["labels"] or {})]
    return {name for name in wanted if name in fleet.registered and not reflectors.is_reflector(fleet.registered[name])}


def hold(steps: list[Step], fleet: Snapshot, desired: Desired) -> None:
    settings = CALICO.get(desired)
    if settings is None or CALICO_NODE not in fleet.workloads:
        return
    has_mesh, routes = reflectors.has_mesh(fleet), settings.get("routes", "mesh")
    leaves_the_mesh = has_mesh and (routes == "reflectors" or (routes == "both" and not reflectors.has_peering(fleet)))
    gains_typha = bool(settings.get("typha_replicas")) and typha.DEPLOYMENT not in fleet.workloads
    has_closed_ports = any(step.role == FIREWALL.name and FIREWALL_CONSENT in step.consent for step in steps)
    # In a cluster that never had a mesh, a Node that we have not labelled yet has only just joined.
    in_service = {
        name for name in new_reflectors(fleet, desired) if has_mesh or RECORD in fleet.registered[name]["annotations"]
    }
    for step in steps:
        if step.role == CALICO.name and leaves_the_mesh:
            step.wait_for(POD_NETWORK, "Route reflectors replace the full mesh. Pods' traffic may stop for seconds.")
        if step.role == CALICO.name and gains_typha and has_closed_ports:
            step.wait_for(FIREWALL_CONSENT, f"The nodes must reach Typha on port {typha.PORT}.")
        if step.role == LABELS.name and step.node in in_service:
            step.wait_for(POD_NETWORK, "It becomes a route reflector. Its pods' traffic may stop for seconds.")
