"""Where members find the API, and what stands in front of the masters for that."""

import dataclasses
from dataclasses import dataclass

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.kube.kubeconfigs import ADMIN, BALANCER
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from provision.cluster.plugins.module_utils.kubeadm import kubeadm, load_balancer
from provision.config import Config
from provision.model.desired import Node
from provision.model.snapshot import Snapshot


@dataclass(frozen=True)
class Endpoint:
    address: str = ""
    #: The master that tells the cluster of it. Empty where the endpoint is someone else's choice, and is left alone.
    publisher: str = ""
    #: What each node's HAProxy leads to.
    masters: tuple[str, ...] = ()
    floating: str = ""


def host_of(address: str) -> str:
    return address.rpartition(":")[0]


def present(fleet: Snapshot) -> str:
    if fleet.assumed:
        return fleet.assumed.endpoint
    state = fleet.master["api_address"] if fleet.master else {"published": {}, "servers": {}}
    return str(state["published"].get("kubeadm-config", state["servers"].get(ADMIN, "")))


def master_addresses(fleet: Snapshot, nodes: list[Node]) -> set[str]:
    """One that does not answer is known by its Node."""
    seen = {node.name for node in nodes}
    others = [one for name, one in fleet.api.get("nodes", {}).items() if name not in seen]
    found = {one["address"] for one in others if CONTROL_PLANE in one["labels"]}
    return (found | {node.ip for node in nodes if node.role == "master"}) - {""}


def _wanted(config: Config, fleet: Snapshot, nodes: list[Node]) -> Endpoint:
    master = next((node for node in nodes if node.seen is fleet.master), None)
    if master is None:
        return Endpoint()
    now, masters = present(fleet), master_addresses(fleet, nodes)
    in_use = {load_balancer.floating_address(one["api_front"]) for one in fleet.masters} & {host_of(now)}
    floating = config.api_vip or ("" if config.api_endpoint else next(iter(in_use), ""))
    if asked := config.api_endpoint or floating:
        return Endpoint(asked if ":" in asked else f"{asked}:{kubeadm.API_PORT}", master.name, floating=floating)
    ours = any(one["api_front"]["haproxy"]["service"] for one in fleet.nodes) or not master.seen.adopted
    if now and host_of(now) not in masters and not (now == BALANCER and ours):
        return Endpoint(now)
    if now == BALANCER or len(config.masters) > 1:
        if "nodes" not in fleet.api:
            # Without the API, a master that is off cannot be told from one that was removed.
            masters |= {one for node in nodes for one in load_balancer.balanced(node.seen["api_front"]) if fleet.unseen}
        return Endpoint(BALANCER, master.name, tuple(sorted(masters)))
    return Endpoint(now or f"{master.ip}:{kubeadm.API_PORT}", "" if master.seen.adopted else master.name)


def choose(config: Config, fleet: Snapshot, nodes: list[Node]) -> Endpoint:
    """What stood in front before a move stays until every node has left it, so a move that fails cuts no one off."""
    wanted = _wanted(config, fleet, nodes)
    in_use = {server for one in fleet.nodes for server in one["api_address"]["servers"].values()}
    earlier = {load_balancer.floating_address(one["api_front"]) for one in fleet.masters} & set(map(host_of, in_use))
    balanced = {address for one in fleet.nodes for address in load_balancer.balanced(one["api_front"])}
    return dataclasses.replace(
        wanted,
        masters=wanted.masters or (tuple(sorted(balanced)) if BALANCER in in_use else ()),
        floating=wanted.floating or max(earlier, default=""),
    )


def front(node: Node, endpoint: Endpoint) -> dict[str, Data]:
    """The role is also there to take off what is no longer wanted."""
    settings: Data = {"masters": list(endpoint.masters)}
    if endpoint.floating and node.role == "master":
        own = {"address": node.ip, "interface": node.link, "python": node.config.node_python}
        settings |= {"floating": endpoint.floating, **own}
    is_there = any(one["service"] for one in node.seen["api_front"].values())
    return {"api_front": settings} if load_balancer.wanted(settings) or (is_there and endpoint.publisher) else {}


def address(node: Node, endpoint: Endpoint, member: Data) -> dict[str, Data]:
    own = {key: member[key] for key in ("version", "name", "address", "runtime")}
    settings = own | {"endpoint": endpoint.address, "publishes": node.name == endpoint.publisher}
    return {"api_address": settings} if endpoint.publisher and node.seen.joined else {}
