"""Mistakes that only show between keys."""

import os
from ipaddress import IPv4Network
from pathlib import Path

from provision.config import pod_range
from provision.config.mistakes import Mistakes
from provision.config.model import Config
from provision.config.nodes import MAX_NODES, TOO_MANY, TOO_MANY_FIX, NodeEntry


def check(config: Config, mistakes: Mistakes) -> None:
    _nodes(config, mistakes)
    _duplicate_nodes(config, mistakes)
    _duplicate_node_ips(config, mistakes)
    _networks(config, mistakes)
    _pod_range(config, mistakes)
    _ascend(config, mistakes)
    _storage(config, mistakes)


def _storage(config: Config, mistakes: Mistakes) -> None:
    lacking = [field.upper() for field in ("nfs_server", "nfs_share") if not getattr(config, field)]
    if config.storage == "nfs" and lacking:
        fix = "Name the server in NFS_SERVER, and its exported folder in NFS_SHARE."
        mistakes.error(config.origins["storage"], f"STORAGE=nfs needs {' and '.join(lacking)}", fix)


def _nodes(config: Config, mistakes: Mistakes) -> None:
    if config.api_vip in {config.host_ip, *(entry.host for entry in config.masters + config.workers)} - {None}:
        mistakes.error(config.origins["api_vip"], "API_VIP is a node's own address", "Choose one that nothing uses.")
    if len(config.masters) + len(config.workers) > MAX_NODES:
        mistakes.error(config.origins["workers"], f"MASTERS and WORKERS list {TOO_MANY}", TOO_MANY_FIX)


def _duplicate_nodes(config: Config, mistakes: Mistakes) -> None:
    destinations: dict[tuple[str, int], str] = {}
    names: set[str] = set()
    for field, entries in (("masters", config.masters), ("workers", config.workers)):
        for entry in entries:
            origin = config.origins[field]
            destination = (entry.host.lower(), _port(config, entry))
            if destinations.get(destination) == field:
                mistakes.error(origin, f"{field.upper()} lists {entry.host} twice", "Remove one; check the ranges too.")
            elif destination in destinations:
                fix = "Remove it from WORKERS. To run pods on the master, set SCHEDULE_ON_MASTER=yes."
                mistakes.error(origin, f"{entry.host} is in both MASTERS and WORKERS", fix)
            elif entry.name in names:
                mistakes.error(origin, f"two nodes are named {entry.name}", "Give each node a name of its own.")
            destinations.setdefault(destination, field)
            if entry.name:
                names.add(entry.name)


def _port(config: Config, entry: NodeEntry) -> int:
    return entry.port or config.for_entry(entry).ssh_port or 22


def _duplicate_node_ips(config: Config, mistakes: Mistakes) -> None:
    owners: dict[str, str] = {}
    for name, layer in config.host_vars.items():
        address = layer.values.get("node_ip")
        if address and owners.setdefault(address, name) != name:
            message = f"NODE_IP {address} is also that of {owners[address]}"
            mistakes.error(layer.origins["node_ip"], message, "Give each node its own address.")


def _ascend(config: Config, mistakes: Mistakes) -> None:
    if config.volcano == "no" and "ascend-operator" in config.ascend_components:
        fix = "Take it out of ASCEND_COMPONENTS, or remove VOLCANO=no."
        mistakes.error(config.origins["ascend_components"], "ascend-operator does not start without Volcano", fix)
    for own in (config, *map(config.for_node, config.host_vars)):
        if own.ascend_firmware and not own.ascend_driver:
            message = "ASCEND_FIRMWARE is installed only along with a driver"
            mistakes.error(own.origins["ascend_firmware"], message, "Set ASCEND_DRIVER in the same file, or remove it.")
            break
    owners: dict[str, str] = {}
    for name, layer in config.host_vars.items():
        addresses, gateways = (layer.values.get(field, ()) for field in ("npu_addresses", "npu_gateways"))
        if gateways and (not addresses or len(gateways) not in (1, len(addresses))):
            message = f"NPU_GATEWAYS has {len(gateways)} entries for {len(addresses)} NPU_ADDRESSES"
            mistakes.error(layer.origins["npu_gateways"], message, "Give one gateway for all, or one for each.")
        for address in (entry.partition("/")[0] for entry in addresses):
            if owners.setdefault(address, name) != name:
                message = f"NPU_ADDRESSES has {address}, which is also {owners[address]}'s"
                mistakes.error(layer.origins["npu_addresses"], message, "Give each port its own address.")
                break


def _networks(config: Config, mistakes: Mistakes) -> None:
    pods, services = config.pod_cidr, config.service_cidr
    if pods and services and IPv4Network(pods).overlaps(IPv4Network(services)):
        message = f"SERVICE_CIDR {services} overlaps POD_CIDR {pods}"
        mistakes.error(config.origins["service_cidr"], message, "Choose separate ranges, or leave one of them unset.")


def _has_met_a_cluster(config_file: Path) -> bool:
    """Whether a run from this env file's folder has kept a cluster's kubeconfig. It creates nothing."""
    return any(os.path.exists(config_file.parent / ".provision" / name) for name in ("kubeconfig", "clusters"))


def _pod_range(config: Config, mistakes: Mistakes) -> None:
    """A cluster that runs may share its range out differently, so `checks/pod_range.py` judges that one."""
    count = len(config.masters) + len(config.workers)
    network = IPv4Network(config.pod_cidr) if config.pod_cidr else None
    if network and count > pod_range.room(network) and not _has_met_a_cluster(config.path):
        fix = f"Write a /{pod_range.prefix_for(count)} or a larger range. If the cluster runs already, remove the line."
        mistakes.error(config.origins["pod_cidr"], pod_range.shortage(network, count), fix)
