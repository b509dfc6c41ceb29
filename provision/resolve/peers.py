"""Who the cluster's members are, for the firewall and NO_PROXY. An older env.conf may list only some of them."""

import re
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
    """Those that the last run wrote: ahead of the pod range in NO_PROXY, and as peers in the firewall."""
    ours = systemd.parse_environment(node.parts["proxy"][node.runtime]["environment"] or "")
    ahead, found, _ = ours.get("NO_PROXY", "").partition(f",{pod_cidr}")
    rules = "\n".join(node.parts["firewall"]["record"])
    peers = re.findall(r'(?:allow from |source address=")([\d./]+)(?: to any port|")', rules)
    excluded = re.findall(r"[\d.]+/\d+", ahead) if found else []
    return {IPv4Network(one, strict=False) for one in excluded + peers}


def _is_unsure(fleet: Snapshot) -> bool:
    """Whether there may be members that this look knows nothing of. A worker on its own sees only its own Node."""
    return bool(fleet.unseen) or "error" in fleet.api or (fleet.master is None and bool(fleet.api))


def _several_masters(config: Config, fleet: Snapshot, nodes: list[Node]) -> bool:
    seats = max((len(one.parts["etcd"]) for one in fleet.masters), default=0)
    rules = " ".join(rule for one in fleet.masters for rule in one.parts["firewall"]["record"])
    had_etcd_ports = str(kubeadm.ETCD_PORTS[0]) in rules
    known = max(len(config.masters), len(endpoint.master_addresses(fleet, nodes)), seats)
    return known > 1 or (had_etcd_ports and "error" in fleet.api)


def of_the_cluster(config: Config, fleet: Snapshot, nodes: list[Node], pod_cidr: str) -> Peers:
    """A subnet stays while a Node is in it, or while that cannot be told."""
    registered = [node["address"] for node in fleet.api.get("nodes", {}).values()]
    addresses = {IPv4Address(address) for address in registered if address and ":" not in address}
    subnets = {node.address.network for node in nodes}
    unplaced = {address for address in addresses if not any(address in subnet for subnet in subnets)}
    for earlier in set().union(*(_earlier_subnets(node, pod_cidr) for node in nodes)):
        if _is_unsure(fleet) or any(address in earlier for address in unplaced):
            subnets.add(earlier)
    # Single addresses go only into the firewall, so that a new member restarts no runtime.
    singles = {subnet for subnet in subnets if subnet.prefixlen == 32} - {node.address.network for node in nodes}
    subnets -= singles
    # For a worker on its own, HOST_IP may be all that is known of the master.
    if config.local and config.host_ip and not any(web.within(config.host_ip, str(subnet)) for subnet in subnets):
        subnets.add(IPv4Network(config.host_ip))
    singles |= {IPv4Network(address) for address in unplaced}
    strays = [one for one in singles if not any(one.subnet_of(subnet) for subnet in subnets)]
    return Peers(
        list(map(str, sorted(subnets))), list(map(str, sorted(strays))), _several_masters(config, fleet, nodes)
    )
