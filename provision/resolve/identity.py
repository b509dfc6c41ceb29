"""Each node's name, address and runtime."""

import re
from ipaddress import IPv4Interface

import yaml

from provision.catalogue import Release
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.lifecycle import runtime_move
from provision.config import Config
from provision.model.desired import Node
from provision.model.snapshot import Seen
from provision.resolve import census
from provision.resolve.detection import detect


def valid_name(hostname: str) -> str:
    labels = (re.sub(r"[^a-z0-9]+", "-", label).strip("-") for label in hostname.lower().split("."))
    return ".".join(filter(None, labels))[:63].strip("-.") or "node"


def name_of(seen: Seen) -> str:
    return str(seen["membership"]["name"] or seen.target.given_name or valid_name(seen["facts"]["hostname"]))


def _address(seen: Seen, config: Config, registered: str) -> tuple[IPv4Interface, str]:
    """The first of: NODE_IP, the address that names the node, the one it has now, the one towards the master.

    An adopted worker keeps the one it has now, whichever address names it.
    """
    network, entry = seen["network"], seen.target.entry
    links = {own: link["name"] for link in network["links"] for own in map(IPv4Interface, link["addresses"])}
    own = {str(address.ip): address for address in links if not address.is_loopback}
    default_links = [route["link"] for route in network["routes"] if route["to"] == "default"]
    kept = [*seen["kubelet"]["next_flags"].get("node-ip", [])[-1:], registered]
    candidates = [
        config.node_ip,
        *(kept if seen.adopted and seen.target.role == "worker" else []),
        entry.host if entry else config.host_ip,
        *seen["kubelet"]["running_flags"].get("node-ip", []),
        network["source"],
        *(ip for ip, address in own.items() if links[address] in default_links),
        *own,
    ]
    found = next((own[ip] for ip in candidates if ip in own), IPv4Interface("127.0.0.1/8"))
    return found, links.get(found, "lo")


def kubelet_config(kubelet: Data) -> Data:
    """The keys of kubelet's file. A damaged one has none."""
    try:
        config = yaml.safe_load(kubelet["config"] or "")
    except yaml.YAMLError:
        return {}
    return config if isinstance(config, dict) else {}


def kubelet_setting(kubelet: Data, flag: str, key: str) -> str:
    """What kubelet starts with: its flag, else the key in its file."""
    given = kubelet["next_flags"].get(flag)
    return str(given[-1] if given else kubelet_config(kubelet).get(key) or "")


def runtime_endpoint(kubelet: Data) -> str:
    if runtime_move.on_dockershim(kubelet["next_flags"]):
        return "dockershim"
    return kubelet_setting(kubelet, "container-runtime-endpoint", "containerRuntimeEndpoint")


def runtime_of(kubelet: Data) -> str | None:
    """The one that a joined kubelet uses."""
    if not kubelet["next_flags"]:
        return None
    return "docker" if "docker" in runtime_endpoint(kubelet) else "containerd"


def default_runtime(config: Config, release: Release) -> str:
    return config.container_runtime or ("docker" if release.minor == 23 else "containerd")


def _runtime_for_joining(seen: Seen, config: Config, release: Release) -> str:
    """Docker stays the runtime where its containerd lacks CRI v1, and no other can be installed beside it.

    That is so with the Docker 18.09 of openEuler and Kylin. A bundle holds only what `default_runtime` needs.
    """
    docker, containerd = seen["docker"]["version"], seen["containerd"]["version"]
    is_old_docker = bool(docker) and (containerd < [1, 6] if containerd else docker < [19])
    is_open = not (config.container_runtime or config.bundle or seen.joined)
    return "docker" if is_open and is_old_docker else default_runtime(config, release)


def must_move(seen: Seen, release: Release) -> bool:
    return seen.joined and release.minor > 23 and runtime_endpoint(seen["kubelet"]) == "dockershim"


def kubelet_dir(seen: Seen, config: Config) -> str:
    """It holds running pods' volumes, so it stays where it is once the node has joined."""
    if not seen.joined:
        return f"{config.data_dir}/kubelet" if config.data_dir else ""
    return str((seen["kubelet"]["running_flags"] or seen["kubelet"]["next_flags"]).get("root-dir", [""])[-1])


def identify(seen: Seen, release: Release, registered: Data) -> Node:
    name = name_of(seen)
    config = seen.target.config.for_node(name)
    address, link = _address(seen, config, registered.get(name, {}).get("address", ""))
    # A file for the address applies whichever way env.conf lists the node, and one for its name comes last.
    if not (seen.target.entry and seen.target.entry.host == str(address.ip)):
        config = config.for_node(str(address.ip)).for_node(name)
    stays = seen.joined and not must_move(seen, release)
    runtime = (stays and runtime_of(seen["kubelet"])) or _runtime_for_joining(seen, config, release)
    hardware = detect(seen, config)
    mounts = {"runtime": runtime, "kubelet_dir": kubelet_dir(seen, config)} if hardware.vendor else {}
    standing = census.judge(seen, config, runtime, hardware, registered.get(name, {}))
    return Node(seen, config, name, address, link, runtime, hardware.model_copy(update=mounts), standing)
