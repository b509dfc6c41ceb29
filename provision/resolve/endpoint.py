"""Where members find the API, and what stands in front of the masters for that."""

import dataclasses

from provision.cluster.plugins.module_utils.kube.kubeconfigs import ADMIN, BALANCER
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from provision.cluster.plugins.module_utils.kubeadm import kubeadm, load_balancer
from provision.config import Config
from provision.model.cluster_settings import Endpoint
from provision.model.desired import Node
from provision.model.snapshot import Snapshot


def host_of(address: str) -> str:
    return address.rpartition(":")[0]


def present(fleet: Snapshot) -> str:
    if fleet.assumed:
        return fleet.assumed.endpoint
    state = fleet.master.parts["api_address"] if fleet.master else {"published": {}, "servers": {}}
    return str(state["published"].get("kubeadm-config", state["servers"].get(ADMIN, "")))


def master_addresses(fleet: Snapshot, nodes: list[Node]) -> set[str]:
    """One that does not answer is known by its Node."""
    seen = {node.name for node in nodes}
    others = [one for name, one in fleet.api.get("nodes", {}).items() if name not in seen]
    found = {one["address"] for one in others if CONTROL_PLANE in one["labels"]}
    return (found | {node.ip for node in nodes if node.is_master}) - {""}


def _wanted(config: Config, fleet: Snapshot, nodes: list[Node]) -> Endpoint:
    master = next((node for node in nodes if node.seen is fleet.master), None)
    if master is None:
        return Endpoint()
    now, masters = present(fleet), master_addresses(fleet, nodes)
    in_use = {load_balancer.floating_address(one.parts["api_front"]) for one in fleet.masters} & {host_of(now)}
    floating = config.api_vip or ("" if config.api_endpoint else next(iter(in_use), ""))
    if asked := config.api_endpoint or floating:
        return Endpoint(asked if ":" in asked else f"{asked}:{kubeadm.API_PORT}", master.name, floating=floating)
    ours = any(one.parts["api_front"]["haproxy"]["service"] for one in fleet.nodes) or not master.seen.adopted
    if now and host_of(now) not in masters and not (now == BALANCER and ours):
        return Endpoint(now)
    if now == BALANCER or len(config.masters) > 1:
        if "nodes" not in fleet.api:
            # Without the API, a master that is off cannot be told from one that was removed.
            masters |= {
                one for node in nodes for one in load_balancer.balanced(node.parts["api_front"]) if fleet.unseen
            }
        return Endpoint(BALANCER, master.name, tuple(sorted(masters)))
    return Endpoint(now or f"{master.ip}:{kubeadm.API_PORT}", "" if master.seen.adopted else master.name)


def choose(config: Config, fleet: Snapshot, nodes: list[Node]) -> Endpoint:
    """What stood in front before a move stays until every node has left it, so a move that fails cuts no one off."""
    wanted = _wanted(config, fleet, nodes)
    in_use = {server for one in fleet.nodes for server in one.parts["api_address"]["servers"].values()}
    earlier = {load_balancer.floating_address(one.parts["api_front"]) for one in fleet.masters} & set(
        map(host_of, in_use)
    )
    balanced = {address for one in fleet.nodes for address in load_balancer.balanced(one.parts["api_front"])}
    return dataclasses.replace(
        wanted,
        masters=wanted.masters or (tuple(sorted(balanced)) if BALANCER in in_use else ()),
        floating=wanted.floating or max(earlier, default=""),
    )
