"""Makes the steps that rearrange a running pod network wait for consent, and keeps its last route reflector."""

from collections.abc import Collection, Iterator

from provision.checks.network import REFLECTORS_DOWN
from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.core.consent import FIREWALL as FIREWALL_CONSENT
from provision.cluster.plugins.module_utils.core.consent import POD_NETWORK
from provision.cluster.plugins.module_utils.kube.labels import RECORD
from provision.cluster.plugins.plugin_utils.addons.calico import REFLECTOR_LABEL
from provision.features.addons import reflectors, typha
from provision.features.addons.calico import CALICO, CALICO_NODE
from provision.features.cluster_roles import LABELS, REBOOT
from provision.features.host.firewall import FIREWALL
from provision.findings import Finding
from provision.model.desired import Desired
from provision.model.snapshot import Snapshot
from provision.model.steps import Step

_NEEDS_TYPHAS_PORT = (
    f"Calico gets Typha. If a firewall outside the nodes, such as a security group, closes TCP {typha.PORT}, "
    "pods lose their routes."
)


def new_reflectors(fleet: Snapshot, desired: Desired) -> set[str]:
    """Name the registered Nodes that are to become route reflectors."""
    wanted = [name for name, node in desired.labels.items() if REFLECTOR_LABEL in (node["labels"] or {})]
    return {name for name in wanted if name in fleet.registered and not reflectors.is_reflector(fleet.registered[name])}


def _are_the_last(fleet: Snapshot, names: Collection[str | None]) -> bool:
    """Whether other nodes would be left with no reflector, and so with no routes to each other's pods."""
    serving, others = reflectors.serving(fleet), reflectors.in_service(fleet).difference(names)
    return reflectors.are_vital(fleet) and bool(serving) and serving.isdisjoint(others) and len(others) > 1


def last_reflectors(fleet: Snapshot, names: Collection[str]) -> Iterator[Finding]:
    """Refuse to take some nodes out of service, if the pod network cannot do without them."""
    if _are_the_last(fleet, names):
        message = "No route reflector would be left, and pods would lose their routes to other nodes."
        fix = "Run `provision apply --allow pod-network` first, which keeps two in service, and leave one of them."
        yield Finding(REFLECTORS_DOWN, "error", None, message, some(sorted(reflectors.serving(fleet))), fix)


def hold(steps: list[Step], fleet: Snapshot, desired: Desired) -> None:
    settings = CALICO.get(desired)
    if settings is None or CALICO_NODE not in fleet.workloads:
        return
    serving = reflectors.serving(fleet)
    has_mesh, routes = reflectors.has_mesh(fleet), settings.get("routes", "mesh")
    leaves_the_mesh = has_mesh and (routes == "reflectors" or (routes == "both" and not reflectors.has_peering(fleet)))
    gains_typha = bool(settings.get("typha_replicas")) and typha.DEPLOYMENT not in fleet.workloads
    is_asked_for = desired.config.calico_typha == "yes" or bool(desired.config.calico_manifest)
    has_closed_ports = any(step.role == FIREWALL.name and FIREWALL_CONSENT in step.consent for step in steps)
    # In a cluster that never had a mesh, a Node that we have not labelled yet has only just joined.
    in_service = {
        name for name in new_reflectors(fleet, desired) if has_mesh or RECORD in fleet.registered[name]["annotations"]
    }
    # With no reflector at all no route spreads, so there is no traffic to interrupt.
    if not has_mesh and not any(map(reflectors.is_reflector, fleet.registered.values())):
        in_service = set()
    for step in steps:
        if step.role == REBOOT.name and step.node in serving and _are_the_last(fleet, [step.node]):
            step.wait_for(POD_NETWORK, "It is the last route reflector. Pods lose their routes until it is back.")
        if step.role == CALICO.name and leaves_the_mesh:
            step.wait_for(POD_NETWORK, "Route reflectors replace the full mesh. Pods' traffic may stop for seconds.")
        if step.role == CALICO.name and gains_typha and has_closed_ports:
            step.wait_for(FIREWALL_CONSENT, f"The nodes must reach Typha on port {typha.PORT}.")
        if step.role == CALICO.name and gains_typha and not is_asked_for:
            step.wait_for(POD_NETWORK, _NEEDS_TYPHAS_PORT)
        if step.role == LABELS.name and step.node in in_service:
            step.wait_for(POD_NETWORK, "It becomes a route reflector. Its pods' traffic may stop for seconds.")
