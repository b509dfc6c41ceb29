"""Settles every `auto`: from env.conf, the snapshot and the catalogue to the wanted state. No I/O on nodes."""

import dataclasses
import re
from ipaddress import IPv4Network

from provision import catalogue
from provision.catalogue import Release
from provision.cluster.plugins.module_utils import images as image_names
from provision.cluster.plugins.module_utils import systemd, web
from provision.cluster.plugins.module_utils.change import Data
from provision.config import Config
from provision.desired import Desired, Node
from provision.resolve import identity, labels, proxies, ranges, roles, sources
from provision.resolve.request import ca_bundle
from provision.snapshot import Running, Snapshot

CALICO_NODE = "kube-system/calico-node"


def release_for(config: Config, running: Running | None) -> Release:
    """A cluster that exists keeps its version; a check reports an env.conf that says otherwise."""
    versions = (running and running.version, config.k8s_version, catalogue.table("kubernetes")["default"])
    return next(filter(None, (catalogue.release(version) for version in versions if version)))


def foreign_network(fleet: Snapshot) -> str | None:
    """The DaemonSet of a pod network that someone else installed."""
    rivals = tuple(catalogue.table("calico")["rivals"])
    daemonsets = fleet.api.get("daemonsets", {})
    return next(
        (name for name, found in daemonsets.items() if name.split("/")[1].startswith(rivals) and not found["ours"]),
        None,
    )


def _earlier_subnets(node: Node, pod_cidr: str) -> list[str]:
    """Those that the last run wrote: ahead of the pod range in NO_PROXY, and as peers in the firewall."""
    ours = systemd.parse_environment(node.seen["proxy"][node.runtime]["environment"] or "")
    ahead, found, _ = ours.get("NO_PROXY", "").partition(f",{pod_cidr}")
    rules = "\n".join(node.seen["firewall"]["record"])
    peers = re.findall(r'(?:allow from |source address=")([\d./]+)(?: to any port|")', rules)
    return [entry for entry in ahead.split(",") if found and "/" in entry] + peers


def _subnets(config: Config, nodes: list[Node], fleet: Snapshot, pod_cidr: str) -> list[str]:
    """Those of all nodes. While one does not answer none is dropped, since it may be that node's."""
    found = {node.address.network for node in nodes}
    for node in nodes if fleet.unseen else []:
        found |= {IPv4Network(entry, strict=False) for entry in _earlier_subnets(node, pod_cidr)}
    # For a worker on its own, HOST_IP may be all that is known of the master.
    if config.local and config.host_ip and not any(web.within(config.host_ip, str(network)) for network in found):
        found.add(IPv4Network(config.host_ip))
    return [str(network) for network in sorted(found)]


def _on_a_node(nodes: list[Node], image: str) -> bool:
    return any(image in node.seen["images"][node.runtime] for node in nodes)


def _repository(config: Config, fleet: Snapshot, nodes: list[Node], release: Release) -> sources.Repository:
    if running := fleet.running:
        return sources.Repository.at(running.image_repository)
    return sources.choose(
        sources.repositories(config),
        lambda repository: _on_a_node(nodes, repository.images(release)["kube-proxy"]),
        lambda repository: repository.images(release).values(),
        fleet.nodes,
    )


def _calico(config: Config, fleet: Snapshot, nodes: list[Node], release: Release, pod_cidr: str) -> Data:
    deployed = image_names.full_name(fleet.api.get("daemonsets", {}).get(CALICO_NODE, {}).get("image", ""))
    candidates = sorted(sources.calico_images(config, release), key=lambda images: images["node"] != deployed)
    images = sources.choose(
        candidates,
        lambda images: images["node"] == deployed or _on_a_node(nodes, images["node"]),
        dict.values,
        fleet.nodes,
    )
    pattern = config.ip_autodetection_iface
    return {
        "name": "calico",
        "manifest": sources.calico_manifest(config, release),
        "images": images,
        "pod_cidr": pod_cidr,
        "autodetection": f"interface={pattern}" if pattern else "kubernetes-internal-ip",
        "mtu": config.calico_mtu or 0,
        "cache": str(config.path.parent / ".provision/downloads"),
        "proxy": proxies.configured(config)[0],
        "ca_bundle": ca_bundle(config),
    }


def resolve(config: Config, fleet: Snapshot) -> Desired:
    running = fleet.running
    release = release_for(config, running)
    nodes = [identity.identify(seen, release) for seen in fleet.nodes]
    pod_cidr, service_cidr = ranges.choose(
        nodes,
        (running and running.pod_cidr) or config.pod_cidr,
        (running and running.service_cidr) or config.service_cidr,
    )
    calico = None if foreign_network(fleet) else _calico(config, fleet, nodes, release, pod_cidr)
    shared = roles.Shared(
        release=release,
        pod_cidr=pod_cidr,
        service_cidr=service_cidr,
        subnets=_subnets(config, nodes, fleet, pod_cidr),
        repository=_repository(config, fleet, nodes, release),
        addon_images=list(calico["images"].values()) if calico else [],
    )
    nodes = [
        dataclasses.replace(node, roles=roles.for_node(node, shared), logins=proxies.configured(node.config)[1])
        for node in nodes
    ]
    return Desired(
        config=config,
        release=release,
        pod_cidr=pod_cidr,
        service_cidr=service_cidr,
        nodes=nodes,
        addons={"calico": calico} if calico and fleet.master else {},
        labels=labels.for_cluster(config, fleet, nodes, release),
        workloads=["kube-system/kube-proxy", "kube-system/coredns", *([CALICO_NODE] if calico else [])],
    )
