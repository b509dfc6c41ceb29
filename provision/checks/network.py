"""Checks that the pod network and its DNS will work."""

import re
from collections.abc import Iterator
from ipaddress import IPv4Interface, IPv4Network

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.config import interface_patterns
from provision.features.addons import reflectors, typha
from provision.features.addons.calico import CALICO, CALICO_FILE, cni_configs, foreign_network
from provision.features.kubernetes.kubelet import KUBELET, has_loopback
from provision.findings import Finding
from provision.model.addon import workloads_matching
from provision.model.checks import blocking, check, finding, node_check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.resolve import ranges

REFLECTORS_DOWN = "calico-reflectors-down"
WRONG_INTERFACE = "calico-wrong-interface"
_USUAL_MTU = 1500
_FLANNELS_LINKS = ("cni0", "flannel.1")


@check("cidr-overlap")
def overlapping_ranges(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    networks = {"POD_CIDR": IPv4Network(desired.pod_cidr), "SERVICE_CIDR": IPv4Network(desired.service_cidr)}
    if networks["POD_CIDR"].overlaps(networks["SERVICE_CIDR"]):
        yield finding("error", "The pod and service ranges overlap.", "Change POD_CIDR or SERVICE_CIDR.")
    for node in desired.nodes:
        for key, network in networks.items():
            clashes = [f"{used} ({use})" for used, use in ranges.in_use(node) if used.overlaps(network)]
            if not clashes:
                continue
            message = f"{key} {network} overlaps addresses that {node.name} uses."
            evidence = ", ".join(dict.fromkeys(clashes))
            if fleet.running:
                fix = "The cluster's ranges are fixed, so renumber that network."
                yield finding(blocking(node), message, fix, evidence, node.name)
            else:
                # The range can still change, so no node may be built on it.
                fix = f"Set {key} in {desired.config.where(key)} to a free range, or remove it."
                yield finding(blocking(node), message, fix, evidence)


@check("cidr-overlap")
def pools_outside_the_range(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    for pool in fleet.api.get("pools", []):
        is_ipv4 = ":" not in pool
        if is_ipv4 and not IPv4Network(pool).subnet_of(IPv4Network(desired.pod_cidr)):
            message = f"Calico's pool {pool} is outside the cluster's pod range {desired.pod_cidr}."
            fix = "Move the pods to a pool inside that range, as Calico's manual describes."
            yield finding("warning", message, fix)


def _selected_by_calico(node: Node, setting: str) -> tuple[str, str] | None:
    """Return the link and the address that IP_AUTODETECTION_IFACE selects.

    Calico goes through the links backwards, and takes the first global address of one that matches.
    """
    patterns = interface_patterns(setting)
    for link in reversed(node.parts["network"]["links"]):
        if not any(pattern.search(link["name"]) for pattern in patterns):
            continue
        for address in map(IPv4Interface, link["addresses"]):
            if not address.is_loopback and not address.is_link_local:
                return link["name"], str(address.ip)
    return None


@node_check(WRONG_INTERFACE)
def wrong_interface(node: Node, desired: Desired) -> Iterator[Finding]:
    setting = desired.config.ip_autodetection_iface
    if not setting:
        return
    link, address = _selected_by_calico(node, setting) or ("", "")
    if address == node.ip:
        return
    choice = f"{link} ({address})" if link else "no interface with an address"
    message = f'"{setting}" selects {choice}, but this node\'s address {node.ip} is on {node.link}.'
    where = desired.config.where("IP_AUTODETECTION_IFACE")
    fix = f'remove IP_AUTODETECTION_IFACE from {where}, or set it to "^{re.escape(node.link)}$".'
    # Someone else's Calico may be meant to use another network, and the key does not reach it.
    is_foreign = node.seen.adopted and CALICO.get(desired) is None
    yield finding("warning" if is_foreign else "error", message, fix)


def _path_mtu(node: Node) -> int:
    """Return the size of the largest packet that gets from this node to the others."""
    network = node.parts["network"]
    link_mtu = next((link["mtu"] for link in network["links"] if link["name"] == node.link), _USUAL_MTU)
    return min(link_mtu, network["path_mtu"] or link_mtu)


def _detected_mtu(node: Node, version: str) -> int:
    """Return the host's MTU as a release of Calico detects it."""
    calico = catalogue.table("calico")
    earlier_rules = [since for since in calico["mtu_rules"] if version_of(since) <= version_of(version)]
    rule = calico["mtu_rules"][max(earlier_rules, key=version_of)]
    links = [link for link in node.parts["network"]["links"] if link["up"] or not rule["only_up"]]
    counted = [link["mtu"] for link in links if re.match(rule["links"], link["name"])]
    return min(counted, default=calico["mtu_fallback"])


@check("calico-mtu-too-large")
def large_mtu(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    if not desired.nodes or foreign_network(fleet):
        return
    overhead = catalogue.table("calico")["tunnel_overhead"]
    narrowest = min(desired.nodes, key=_path_mtu)
    fitting = _path_mtu(narrowest) - overhead
    detected = max(_detected_mtu(node, desired.release.calico) for node in desired.nodes)
    largest = desired.config.calico_mtu or detected - overhead
    if largest > fitting:
        yield finding(
            "warning" if fleet.running else "error",
            f"Pods would get an MTU of {largest}, but only {fitting} fits between the nodes: large packets vanish.",
            f"Set CALICO_MTU={fitting} in env.conf. Pods that exist already must be created again.",
            f"the path from {narrowest.name} carries {_path_mtu(narrowest)} bytes",
        )


@check("calico-not-scaled")
def without_typha(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    settings, config = CALICO.get(desired), desired.config
    if not settings or settings.get("typha_replicas") or "error" in fleet.api or not typha.is_called_for(config, fleet):
        return
    if obstacle := typha.obstacle(config, fleet, desired.release, desired.nodes):
        message = f"Calico goes without Typha, since {obstacle.cause}. Each node watches the API server itself."
        evidence = obstacle.evidence or f"{fleet.node_count(config)} nodes"
        yield finding("warning", message, f"{obstacle.remedy}. Or set CALICO_TYPHA=no.", evidence)


@check("calico-not-scaled")
def without_reflectors(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    settings = CALICO.get(desired)
    if not (settings and reflectors.has_mesh(fleet) and reflectors.is_called_for(desired.config, fleet)):
        return
    if settings.get("routes") == "mesh":
        message = "Calico keeps its full mesh, since someone else has set up its BGP."
        fix = "Switch the mesh off once peers of your own carry all routes, or set CALICO_REFLECTORS=no."
        yield finding("warning", message, fix, some(reflectors.sites_settings(fleet)))
    elif reflectors.has_peering(fleet) and not reflectors.runs_everywhere(fleet):
        message = "Calico keeps its full mesh until calico-node is ready on every node that is Ready."
        yield finding("warning", message, "See `provision doctor`, then run `provision apply`.")


@check(REFLECTORS_DOWN)
def few_reflectors(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    serving = reflectors.serving(fleet)
    out = [name for name, node in fleet.registered.items() if reflectors.is_reflector(node) and name not in serving]
    if reflectors.are_vital(fleet) and not reflectors.are_redundant(fleet):
        message = "Fewer than two route reflectors are in service. With none, pods lose their routes to other nodes."
        fix = "Bring them back, or run `provision apply --allow pod-network`, which chooses more."
        yield finding("warning", message, fix, f"not in service: {some(out)}" if out else "")


@check("port-in-use")
def typhas_ports(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """Test them on members too, until Typha runs. Only a master is sure to get a copy."""
    settings = CALICO.get(desired)
    replicas = settings.get("typha_replicas", 0) if settings else 0
    may_be_typhas = typha.DEPLOYMENT in fleet.workloads or "error" in fleet.api
    for node in desired.nodes:
        if typha.may_run_on(node, replicas) and not (may_be_typhas and node.seen.joined):
            for port in typha.ports_in_use(node):
                message = f"Port {port}, which Calico's Typha needs, is in use."
                fix = f"Find the program with `ss -ltnp sport = :{port}`, and stop or move it."
                yield finding("error" if node.is_master else "warning", message, fix, node=node.name)


def _is_in_calicos_way(cni_file: str) -> bool:
    """Whether a file of CNI settings is flannel's, or comes before Calico's. The runtime takes the first by name."""
    return cni_file < CALICO_FILE or "flannel" in cni_file


@check("cni-leftover")
def cni_leftovers(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    if foreign_network(fleet):
        return
    has_multus = bool(workloads_matching(fleet, ["*/*multus*"]))
    for node in desired.nodes:
        # A worker on its own cannot see which pod network the cluster has, once it is part of it.
        if node.seen.joined and not fleet.master:
            continue
        files = [name for name in cni_configs(node.seen) if _is_in_calicos_way(name)]
        if has_multus and node.seen.joined:
            # Multus comes first on purpose, and hands each pod's main interface on to Calico.
            files = [name for name in files if "multus" not in name]
        links = [link["name"] for link in node.parts["network"]["links"] if link["name"] in _FLANNELS_LINKS]
        if files or links:
            commands = [f"mv /etc/cni/net.d/{name} /root/" for name in files]
            commands += [f"ip link delete {name}" for name in links]
            message = "An earlier pod network has left files or links that would get in Calico's way."
            fix = f"If nothing uses them: {'; '.join(commands)}"
            yield finding(blocking(node), message, fix, ", ".join(files + links), node.name)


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
def name_servers(node: Node, desired: Desired) -> Iterator[Finding]:
    servers_by_file, path = node.parts["network"]["resolvers"], KUBELET.of(node)["resolv_conf"]
    if node.seen.adopted and not node.config.resolv_conf and path not in servers_by_file:
        # It is kubelet's own choice, which we have not read.
        return
    servers = servers_by_file.get(path, [])
    fix = "Put the site's real name servers in a file on the node, and name it in RESOLV_CONF."
    if has_loopback(servers):
        message = f"{path} names a server on loopback, so CoreDNS would forward to itself and crash."
        yield finding(blocking(node), message, fix, ", ".join(servers))
    elif not servers:
        yield finding(blocking(node), f"{path} names no name server, and CoreDNS does not start without one.", fix)
    elif has_loopback(servers_by_file.get("/etc/resolv.conf", [])) and not node.seen.joined:
        message = f"/etc/resolv.conf names a server on loopback, so pods get the servers in {path}."
        yield finding("warning", message, "Nothing.", repair="auto")
