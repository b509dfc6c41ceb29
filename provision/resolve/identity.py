"""Settles each node's name, address and runtime."""

import re
from collections.abc import Mapping
from ipaddress import IPv4Interface

from provision.catalogue import Release
from provision.cluster.plugins.module_utils.kube.cluster import RegisteredNode
from provision.config import Config
from provision.model.desired import Node
from provision.model.kubelet_facts import kubelet_dir, runtime_endpoint, runtime_of
from provision.model.snapshot import Runtime, Seen
from provision.resolve import census
from provision.resolve.detection import detect


def valid_name(hostname: str) -> str:
    """Turn a hostname into a name that Kubernetes takes for a Node."""
    labels = (re.sub(r"[^a-z0-9]+", "-", label).strip("-") for label in hostname.lower().split("."))
    return ".".join(filter(None, labels))[:63].strip("-.") or "node"


def name_of(seen: Seen) -> str:
    """Return the name that the node has joined under, else the one that env.conf gives it, else its hostname."""
    return seen.parts["membership"]["name"] or seen.target.given_name or valid_name(seen.parts["facts"]["hostname"])


def _address(seen: Seen, config: Config, registered_address: str) -> tuple[IPv4Interface, str]:
    """Return the node's address in the cluster, and its link.

    It is the first of: NODE_IP, the address that names the node, the one it has now, the one towards the master.
    An adopted worker keeps the one it has now, whichever address names it.
    """
    network, kubelet, entry = seen.parts["network"], seen.parts["kubelet"], seen.target.entry
    links = {IPv4Interface(address): link["name"] for link in network["links"] for address in link["addresses"]}
    by_ip = {str(address.ip): address for address in links if not address.is_loopback}
    default_links = [route["link"] for route in network["routes"] if route["to"] == "default"]
    present = [*kubelet["next_flags"].get("node-ip", [])[-1:], registered_address]
    candidates = [
        config.node_ip,
        *(present if seen.adopted and seen.target.role == "worker" else []),
        entry.host if entry else config.host_ip,
        *kubelet["running_flags"].get("node-ip", []),
        network["source"],
        *(ip for ip, address in by_ip.items() if links[address] in default_links),
        *by_ip,
    ]
    chosen = next((by_ip[ip] for ip in candidates if ip in by_ip), IPv4Interface("127.0.0.1/8"))
    return chosen, links.get(chosen, "lo")


def default_runtime(config: Config, release: Release) -> Runtime:
    return config.container_runtime or ("docker" if release.minor == 23 else "containerd")


def _runtime_for_joining(seen: Seen, config: Config, release: Release) -> Runtime:
    """Keep Docker where its containerd lacks CRI v1, and no other can be installed beside it.

    That is so with the Docker 18.09 of openEuler and Kylin. A bundle holds only what `default_runtime` needs.
    """
    docker, containerd = seen.parts["docker"]["version"], seen.parts["containerd"]["version"]
    is_old_docker = bool(docker) and (containerd < [1, 6] if containerd else docker < [19])
    is_our_choice = not (config.container_runtime or config.bundle or seen.joined)
    return "docker" if is_our_choice and is_old_docker else default_runtime(config, release)


def must_move(seen: Seen, release: Release) -> bool:
    """Whether the node's kubelet uses dockershim, which this release no longer has."""
    return seen.joined and release.minor > 23 and runtime_endpoint(seen.parts["kubelet"]) == "dockershim"


def _runtime(seen: Seen, config: Config, release: Release) -> Runtime:
    keeps_its_runtime = seen.joined and not must_move(seen, release)
    in_use = runtime_of(seen.parts["kubelet"]) if keeps_its_runtime else None
    return in_use or _runtime_for_joining(seen, config, release)


def identify(seen: Seen, release: Release, registered_nodes: Mapping[str, RegisteredNode]) -> Node:
    """Make the node, as yet without its roles' settings."""
    name = name_of(seen)
    config, registered = seen.target.config.for_node(name), registered_nodes.get(name)
    address, link = _address(seen, config, registered["address"] if registered else "")
    # A file for the address applies whichever way env.conf lists the node, and one for its name comes last.
    if not (seen.target.entry and seen.target.entry.host == str(address.ip)):
        config = config.for_node(str(address.ip)).for_node(name)
    runtime, hardware = _runtime(seen, config, release), detect(seen, config)
    standing = census.judge(seen, config, runtime, hardware, registered)
    if hardware.vendor:
        hardware = hardware.model_copy(update={"runtime": runtime, "kubelet_dir": kubelet_dir(seen, config)})
    return Node(seen, config, name, address, link, runtime, hardware, standing)
