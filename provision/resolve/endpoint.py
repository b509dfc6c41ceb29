"""Settles where members find the API server, and what stands in front of the masters for that."""

import dataclasses

from provision.cluster.plugins.module_utils.kube.kubeconfigs import ADMIN, BALANCER_ADDRESS
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from provision.cluster.plugins.module_utils.kubeadm import kubeadm, load_balancer
from provision.config import Config
from provision.model.cluster_settings import Endpoint
from provision.model.desired import Node
from provision.model.snapshot import Snapshot


def host_of(address: str) -> str:
    return address.rpartition(":")[0]


def present(fleet: Snapshot) -> str:
    """Return the endpoint that the cluster has now, as host:port. Empty with no cluster."""
    if fleet.assumed:
        return fleet.assumed.endpoint
    if fleet.master is None:
        return ""
    state = fleet.master.parts["api_address"]
    return state["published"].get("kubeadm-config", state["servers"].get(ADMIN, ""))


def master_addresses(fleet: Snapshot, nodes: list[Node]) -> set[str]:
    """Return every master's address. One that does not answer is known by its Node."""
    seen = {node.name for node in nodes}
    silent = [node for name, node in fleet.registered.items() if name not in seen and CONTROL_PLANE in node["labels"]]
    addresses = [node["address"] for node in silent] + [node.ip for node in nodes if node.is_master]
    return set(filter(None, addresses))


def _floating_addresses(fleet: Snapshot) -> set[str]:
    """Return those that the masters' keepalived holds now."""
    return set(filter(None, (load_balancer.floating_address(master.parts["api_front"]) for master in fleet.masters)))


def _balanced_masters(fleet: Snapshot) -> set[str]:
    """Return the masters that any node's HAProxy leads to now."""
    return {address for node in fleet.nodes for address in load_balancer.balanced_masters(node.parts["api_front"])}


def _wanted(config: Config, fleet: Snapshot, nodes: list[Node]) -> Endpoint:
    master = next((node for node in nodes if node.seen is fleet.master), None)
    if master is None:
        return Endpoint()
    now, masters = present(fleet), master_addresses(fleet, nodes)

    floats_now = host_of(now) in _floating_addresses(fleet)
    floating = config.api_vip or (host_of(now) if floats_now and not config.api_endpoint else "")
    if asked := config.api_endpoint or floating:
        return Endpoint(asked if ":" in asked else f"{asked}:{kubeadm.API_PORT}", master.name, floating=floating)

    runs_our_haproxy = any(node.parts["api_front"]["haproxy"]["service"] for node in fleet.nodes)
    is_our_balancer = now == BALANCER_ADDRESS and (runs_our_haproxy or not master.seen.adopted)
    if now and host_of(now) not in masters and not is_our_balancer:
        # It is someone else's load balancer.
        return Endpoint(now)

    if now == BALANCER_ADDRESS or len(config.masters) > 1:
        if fleet.unseen and "nodes" not in fleet.api:
            # Without the API, a master that is off cannot be told from one that was removed.
            masters |= _balanced_masters(fleet)
        return Endpoint(BALANCER_ADDRESS, master.name, tuple(sorted(masters)))
    return Endpoint(now or f"{master.ip}:{kubeadm.API_PORT}", "" if master.seen.adopted else master.name)


def choose(config: Config, fleet: Snapshot, nodes: list[Node]) -> Endpoint:
    """Settle it. An earlier load balancer stays until every node has left it, so a failed move cuts no one off."""
    wanted = _wanted(config, fleet, nodes)
    in_use = {server for node in fleet.nodes for server in node.parts["api_address"]["servers"].values()}
    still_floating = _floating_addresses(fleet) & {host_of(server) for server in in_use}
    still_balanced = _balanced_masters(fleet) if BALANCER_ADDRESS in in_use else set()
    return dataclasses.replace(
        wanted,
        masters=wanted.masters or tuple(sorted(still_balanced)),
        floating=wanted.floating or max(still_floating, default=""),
    )
