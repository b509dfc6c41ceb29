"""Will the pod network and its DNS work?"""

import re
from collections.abc import Iterator
from ipaddress import IPv4Interface, IPv4Network

from provision import catalogue
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.config import interface_patterns
from provision.features.addons.calico import CALICO_FILE, cni_configs, foreign_network
from provision.features.kubernetes.kubelet import has_loopback
from provision.findings import Finding
from provision.model.checks import blocking, check, finding, node_check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.resolve import ranges

WRONG_INTERFACE = "calico-wrong-interface"


@check("cidr-overlap")
def overlaps(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    wanted = {"POD_CIDR": IPv4Network(desired.pod_cidr), "SERVICE_CIDR": IPv4Network(desired.service_cidr)}
    if wanted["POD_CIDR"].overlaps(wanted["SERVICE_CIDR"]):
        yield finding("error", "The pod and service ranges overlap.", "Change POD_CIDR or SERVICE_CIDR.")
    for node in desired.nodes:
        for key, network in wanted.items():
            clashes = [f"{used} ({why})" for used, why in ranges.in_use(node) if used.overlaps(network)]
            if clashes:
                fix = f"Set {key} in {desired.config.where(key)} to a free range, or remove it."
                yield finding(
                    blocking(node),
                    f"{key} {network} overlaps addresses that {node.name} uses.",
                    "The cluster's ranges are fixed, so renumber that network." if fleet.running else fix,
                    ", ".join(dict.fromkeys(clashes)),
                    # Before the cluster exists the range can still change, so nothing may be built on it.
                    node.name if fleet.running else None,
                )
    for pool in fleet.api.get("pools", []):
        if ":" not in pool and not IPv4Network(pool).subnet_of(wanted["POD_CIDR"]):
            message = f"Calico's pool {pool} is outside the cluster's pod range {desired.pod_cidr}."
            yield finding(
                "warning", message, "Move the pods to a pool inside that range, as Calico's manual describes."
            )


def selected_by_calico(node: Node, pattern: str) -> tuple[str, str] | None:
    """Calico goes through the links backwards, and takes the first global address of one that matches."""
    patterns = interface_patterns(pattern)
    for link in reversed(node.parts["network"]["links"]):
        for address in map(IPv4Interface, link["addresses"]):
            if any(one.search(link["name"]) for one in patterns) and not (address.is_loopback or address.is_link_local):
                return link["name"], str(address.ip)
    return None


@node_check(WRONG_INTERFACE)
def interfaces(node: Node, desired: Desired) -> Iterator[Finding]:
    pattern = desired.config.ip_autodetection_iface
    selected = selected_by_calico(node, pattern) if pattern else (node.link, node.ip)
    if selected is None or selected[1] != node.ip:
        choice = f"selects {selected[0]} ({selected[1]})" if selected else "selects no interface with an address"
        where = desired.config.where("IP_AUTODETECTION_IFACE")
        fix = f'remove IP_AUTODETECTION_IFACE from {where}, or set it to "^{re.escape(node.link)}$".'
        message = f'"{pattern}" {choice}, but this node\'s address {node.ip} is on {node.link}.'
        # Someone else's Calico may be meant to use another network, and the key does not reach it.
        yield finding("warning" if node.seen.adopted and "calico" not in desired.addons else "error", message, fix)


def _link_mtu(node: Node) -> int:
    return next((int(link["mtu"]) for link in node.parts["network"]["links"] if link["name"] == node.link), 1500)


def _detected_mtu(node: Node, version: str) -> int:
    """The host's MTU as that release of Calico finds it."""
    calico = catalogue.table("calico")
    since = max((first for first in calico["mtu_rules"] if version_of(first) <= version_of(version)), key=version_of)
    rule = calico["mtu_rules"][since]
    links = [link for link in node.parts["network"]["links"] if link["up"] or not rule["only_up"]]
    counted = [link["mtu"] for link in links if re.match(rule["links"], link["name"])]
    return int(min(counted, default=calico["mtu_fallback"]))


@check("calico-mtu-too-large")
def mtus(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    if not desired.nodes or foreign_network(fleet):
        return
    calico = catalogue.table("calico")
    paths = {node.name: min(_link_mtu(node), node.parts["network"]["path_mtu"] or 1 << 16) for node in desired.nodes}
    narrowest = min(paths, key=lambda name: paths[name])
    limit = paths[narrowest] - calico["tunnel_overhead"]

    detected = max(_detected_mtu(node, desired.release.calico) for node in desired.nodes)
    largest = desired.config.calico_mtu or detected - calico["tunnel_overhead"]
    if largest > limit:
        yield finding(
            "warning" if fleet.running else "error",
            f"Pods would get an MTU of {largest}, but only {limit} fits between the nodes: large packets vanish.",
            f"Set CALICO_MTU={limit} in env.conf. Pods that exist already must be created again.",
            f"the path from {narrowest} carries {paths[narrowest]} bytes",
        )


@check("cni-leftover")
def cni_leftovers(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    # A worker on its own cannot see which pod network the cluster has, once it is part of it.
    nodes = [node for node in desired.nodes if fleet.master or not node.seen.joined]
    for node in [] if foreign_network(fleet) else nodes:
        configs = cni_configs(node.seen)
        links = [link["name"] for link in node.parts["network"]["links"] if link["name"] in ("cni0", "flannel.1")]
        others = [name for name in configs if name != CALICO_FILE and (name < CALICO_FILE or "flannel" in name)]
        if others or links:
            steps = [f"mv /etc/cni/net.d/{name} /root/" for name in others] + [
                f"ip link delete {name}" for name in links
            ]
            yield finding(
                blocking(node),
                "An earlier pod network has left files or links that would get in Calico's way.",
                f"If nothing uses them: {'; '.join(steps)}",
                ", ".join(others + links),
                node.name,
            )


@node_check("bridged-guests-at-risk")
def bridged_guests(node: Node, desired: Desired) -> Iterator[Finding]:
    guests = [link["name"] for link in node.parts["network"]["links"] if link["name"].startswith(("vnet", "tap"))]
    if guests and "br_netfilter" not in node.parts["host"]["modules"]:
        yield finding(
            "warning",
            "Kubernetes sends bridged traffic through iptables, which can cut off this host's virtual machines.",
            "Allow it first: `iptables -I FORWARD -m physdev --physdev-is-bridged -j ACCEPT`.",
            ", ".join(guests),
        )


@node_check("coredns-loop")
def resolvers(node: Node, desired: Desired) -> Iterator[Finding]:
    found_files, path = node.parts["network"]["resolvers"], node.settings["kubelet"]["resolv_conf"]
    fix = "Put the site's real name servers in a file on the node, and name it in RESOLV_CONF."
    if node.seen.adopted and not node.config.resolv_conf and path not in found_files:
        # kubelet's own choice, which we have not read.
        return
    if has_loopback(found_files.get(path, [])):
        message = f"{path} names a server on loopback, so CoreDNS would forward to itself and crash."
        yield finding(blocking(node), message, fix, ", ".join(found_files[path]))
    elif not found_files.get(path):
        yield finding(blocking(node), f"{path} names no name server, and CoreDNS does not start without one.", fix)
    elif has_loopback(found_files.get("/etc/resolv.conf", [])) and not node.seen.joined:
        message = f"/etc/resolv.conf names a server on loopback, so pods get the servers in {path}."
        yield finding("warning", message, "Nothing.", repair="auto")
