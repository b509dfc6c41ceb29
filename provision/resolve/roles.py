"""The settings of the roles that run on one node."""

import hashlib

from provision import catalogue
from provision.catalogue import Release
from provision.cluster.plugins.module_utils import kubeadm, kubelet, network
from provision.cluster.plugins.module_utils.change import Data
from provision.config.values import patch_texts
from provision.desired import Node
from provision.resolve import identity, proxies, sources, vendor_roles
from provision.resolve.request import ca_bundle, download_route
from provision.resolve.shared import Shared

BGP_PORT = 179


def loops(servers: list[str]) -> bool:
    return any(server.startswith("127.") or server == "::1" for server in servers)


def resolver_file(node: Node) -> str:
    """A pod cannot reach a stub on the node's loopback, so the servers behind it are used."""
    found = node.seen["network"]["resolvers"]
    usable = [path for path in network.RESOLVER_FILES if found.get(path) and not loops(found[path])]
    return node.config.resolv_conf or next(iter(usable), network.RESOLVER_FILES[0])


def hides_its_images(node: Node) -> bool:
    """A runtime that is installed but stopped lists no images, whatever it holds."""
    state = node.seen[node.runtime]
    return bool(state["version"]) and not state["service"]["active"]


def shares_its_store(node: Node, images: list[str]) -> bool:
    """containerd keeps kubelet's images apart; Docker does not. After a join, pods bring images of their own."""
    if node.runtime != "docker":
        return False
    if set(kubelet.KEEP_IMAGES) <= set(node.seen["kubelet"]["next_flags"]):
        return True
    if any(not container["pod"] for container in node.seen["docker"]["containers"]):
        return True
    return not node.seen.joined and (hides_its_images(node) or bool(set(node.seen["images"]["docker"]) - set(images)))


def _package_source(node: Node, release: Release) -> Data | None:
    candidates, current = sources.package_sources(node.config, release), node.seen["packages"]["source"] or ""
    if not candidates:
        return None
    return sources.choose(
        candidates, lambda source: source["url"] in current, lambda source: [source["url"]], [node.seen]
    )


def for_node(node: Node, shared: Shared) -> dict[str, Data]:
    config, release, master = node.config, shared.release, node.role == "master"
    own = shared.repository.images(release)
    images = [image for name, image in own.items() if master or name not in sources.MASTER_ONLY]
    images += [*shared.images["calico"].values(), *vendor_roles.images(node, shared)]
    builds = vendor_roles.builds(node, shared)
    built = {"ascend_images": {"runtime": node.runtime, "builds": builds, **download_route(config)}} if builds else {}
    proxy = proxies.for_node(node, [*shared.subnets, shared.pod_cidr, shared.service_cidr])
    system, authorities = catalogue.system(node.seen["facts"]["os"]), ca_bundle(config)
    runtime = {
        "packages": system.packages[node.runtime] if system else [],
        "mirrors": list(config.registry_mirrors),
        "insecure": list(config.insecure_registries),
        "data_root": f"{config.data_dir}/{node.runtime}" if config.data_dir else "",
        "proxy": proxy,
        "accelerator": vendor_roles.default_runtime(node),
    }
    member = {
        "version": release.version,
        "name": node.name,
        "address": node.ip,
        "runtime": node.runtime,
        "ignore_preflight": list(config.kubeadm_ignore_preflight),
    }
    founder = {
        "pod_cidr": shared.pod_cidr,
        "service_cidr": shared.service_cidr,
        "image_repository": shared.repository.kubernetes,
        "dns_repository": shared.repository.dns,
        "patches": patch_texts(config.kubeadm_patches) if config.kubeadm_patches else {},
    }
    return {
        "host": {"ca_bundle": authorities},
        "firewall": {
            "interface": node.link,
            "peers": shared.subnets,
            "pod_cidr": shared.pod_cidr,
            "public_ports": [kubeadm.API_PORT] if master else [],
            "ports": [kubeadm.KUBELET_PORT, BGP_PORT],
        },
        **vendor_roles.before_the_runtime(node, shared, proxy),
        "proxy": {
            "daemon": node.runtime,
            "proxy": proxy,
            "ca_checksum": authorities and hashlib.sha256(authorities.encode()).hexdigest(),
        },
        node.runtime: runtime if node.runtime == "docker" else runtime | {"pause_image": own["pause"]},
        "kubernetes_packages": {"version": release.version, "source": _package_source(node, release), "proxy": proxy},
        "kubelet": {
            "address": node.ip,
            "resolv_conf": resolver_file(node),
            "root_dir": identity.kubelet_dir(node.seen, config),
            "keep_images": shares_its_store(node, images),
        },
        "images": {
            "runtime": node.runtime,
            "images": [one for one in images if one not in [b["image"] for b in builds]],
        },
        **built,
        "control_plane" if master else "join": member | founder if master else member,
    }
