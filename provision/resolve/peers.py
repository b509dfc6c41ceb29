"""Finds where the cluster's members are, for the firewall and NO_PROXY. An older env.conf may list only some."""

import re
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network

from provision.cluster.plugins.module_utils.kubeadm import kubeadm
from provision.cluster.plugins.module_utils.linux import systemd
from provision.cluster.plugins.module_utils.net import web
from provision.config import Config
from provision.model.cluster_settings import Peers
from provision.model.desired import Node
from provision.model.snapshot import Snapshot
from provision.resolve import endpoint


def _earlier_subnets(node: Node, pod_cidr: str) -> set[IPv4Network]:
    """Return those that the last run wrote: ahead of the pod range in NO_PROXY, and as peers in the firewall."""
    environment = systemd.parse_environment(node.parts["proxy"][node.runtime]["environment"] or "")
    ahead, has_pod_range, _ = environment.get("NO_PROXY", "").partition(f",{pod_cidr}")
    excluded = re.findall(r"[\d.]+/\d+", ahead) if has_pod_range else []
    rules = "\n".join(node.parts["firewall"]["record"])
    allowed = re.findall(r'(?:allow from |source address=")([\d./]+)(?: to any port|")', rules)
    return {IPv4Network(text, strict=False) for text in excluded + allowed}


def _may_have_unknown_members(fleet: Snapshot) -> bool:
    """A worker on its own sees only its own Node."""
    return bool(fleet.unseen) or "error" in fleet.api or (fleet.master is None and bool(fleet.api))


def _has_several_masters(config: Config, fleet: Snapshot, nodes: list[Node]) -> bool:
    """With the API server down, etcd's ports in a master's firewall also show that there are others."""
    etcd_members = max((len(master.parts["etcd"]) for master in fleet.masters), default=0)
    if max(len(config.masters), len(endpoint.master_addresses(fleet, nodes)), etcd_members) > 1:
        return True
    rules = " ".join(rule for master in fleet.masters for rule in master.parts["firewall"]["record"])
    return "error" in fleet.api and str(kubeadm.ETCD_PORTS[0]) in rules


def _as_texts(networks: Iterable[IPv4Network]) -> list[str]:
    return [str(network) for network in sorted(networks)]


def of_the_cluster(config: Config, fleet: Snapshot, nodes: list[Node], pod_cidr: str) -> Peers:
    """Gather the subnets. One that an earlier run wrote stays while a Node is in it, or while that cannot be told."""
    registered = [node["address"] for node in fleet.registered.values()]
    addresses = {IPv4Address(address) for address in registered if address and ":" not in address}
    of_seen_nodes = {node.address.network for node in nodes}
    unplaced = {address for address in addresses if not any(address in subnet for subnet in of_seen_nodes)}
    earlier = {subnet for node in nodes for subnet in _earlier_subnets(node, pod_cidr)} - of_seen_nodes
    if not _may_have_unknown_members(fleet):
        earlier = {subnet for subnet in earlier if any(address in subnet for address in unplaced)}

    # Single addresses go only into the firewall, so that a new member restarts no runtime.
    singles = {subnet for subnet in earlier if subnet.prefixlen == 32}
    subnets = of_seen_nodes | (earlier - singles)
    # For a worker on its own, HOST_IP may be all that is known of the master.
    if config.local and config.host_ip and not any(web.within(config.host_ip, str(subnet)) for subnet in subnets):
        subnets.add(IPv4Network(config.host_ip))
    singles |= {IPv4Network(address) for address in unplaced}
    strays = [single for single in singles if not any(single.subnet_of(subnet) for subnet in subnets)]
    return Peers(_as_texts(subnets), _as_texts(strays), _has_several_masters(config, fleet, nodes))
