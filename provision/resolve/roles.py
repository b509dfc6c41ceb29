"""The settings of the roles that run on one node."""

import hashlib
import re

from provision.catalogue import Release
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.kubeadm import kubeadm
from provision.cluster.plugins.module_utils.linux import network
from provision.config.kubeadm_patches import patch_texts
from provision.model.desired import Node
from provision.resolve import endpoint, identity, shared_store, storage, supply, vendor_roles
from provision.resolve.request import ca_bundle, download_route
from provision.resolve.shared import Shared
from provision.supply import proxies, registries, sources

BGP_PORT = 179


def loops(servers: list[str]) -> bool:
    return any(server.startswith("127.") or server == "::1" for server in servers)


def resolver_file(node: Node) -> str:
    """A pod cannot reach a stub on the node's loopback, so the servers behind it are used."""
    found = node.seen["network"]["resolvers"]
    usable = [path for path in network.RESOLVER_FILES if found.get(path) and not loops(found[path])]
    theirs = identity.kubelet_setting(node.seen["kubelet"], "resolv-conf", "resolvConf") if node.seen.adopted else ""
    kept = "" if loops(found.get(theirs, [])) else theirs
    return node.config.resolv_conf or kept or next(iter(usable), network.RESOLVER_FILES[0])


def _their_pause_image(node: Node) -> str:
    named = re.findall(r"""(?m)^\s*sandbox(?:_image)?\s*=\s*["']([^"']+)""", node.seen["containerd"]["text"] or "")
    return str(named[0]) if named and node.seen.adopted else ""


def _runtime(node: Node, release: Release, pause: str) -> Data:
    config, candidates = node.config, sources.runtime_sources(node.config, node.platform, node.runtime)
    absent = not node.seen[node.runtime]["version"]
    return {
        "packages": node.platform.system.entry["packages"][node.runtime],
        "source": sources.choose_repository(config, candidates if absent else [], None, node.seen),
        "mirrors": list(config.registry_mirrors),
        "insecure": list(config.insecure_registries),
        "data_root": f"{config.data_dir}/{node.runtime}" if config.data_dir else "",
        "accelerator": vendor_roles.default_runtime(node),
        **({"pause_image": _their_pause_image(node) or pause} if node.runtime == "containerd" else {}),
        **({"dockershim": True} if node.runtime == "docker" and release.minor == 23 else {}),
    }


def _shim(node: Node, release: Release, pause: str) -> dict[str, Data]:
    if node.runtime != "docker" or release.minor == 23:
        return {}
    archive = sources.cri_dockerd(node.config, node.platform.machine)
    own = {"archive": archive, "pause_image": pause, "guard_images": shared_store.wants_guard(node)}
    return {"cri_dockerd": {**own, **download_route(node.config)}}


def _membership(node: Node, shared: Shared) -> dict[str, Data]:
    config = node.config
    on_cgroup_v1 = shared.release.needs_cgroup_v2 and not node.seen["facts"]["cgroup_v2"]
    excused = ["SystemVerification"] if on_cgroup_v1 and not node.ignores("SystemVerification") else []
    member: Data = {
        "version": shared.release.version,
        "name": node.name,
        "address": node.ip,
        "runtime": node.runtime,
        "ignore_preflight": [*config.kubeadm_ignore_preflight, *excused],
    }
    address = endpoint.address(node, shared.endpoint, member)
    if node.role != "master":
        return {**address, "join": member}
    member["patches"] = patch_texts(config.kubeadm_patches) if config.kubeadm_patches else {}
    if node.name != shared.founder and not node.seen.joined:
        return {"join": member | {"master": True}}
    founder = {
        "pod_cidr": shared.pod_cidr,
        "service_cidr": shared.service_cidr,
        "image_repository": shared.repository.kubernetes,
        "dns_repository": shared.repository.dns,
        "endpoint": shared.endpoint.address,
        **({"etcd_tag": shared.release.etcd_pin} if shared.release.etcd_pin else {}),
    }
    return {"control_plane": member | founder, **address}


def _software(node: Node, shared: Shared) -> dict[str, Data]:
    """The roles from the drivers to the images, as yet without their route."""
    config, release = node.config, shared.release
    own = shared.repository.images(release)
    images = [image for name, image in own.items() if node.role == "master" or name not in registries.MASTER_ONLY]
    images += [*shared.images["calico"].values(), *vendor_roles.images(node, shared)]
    images += storage.images(shared.storage, shared.images["storage"], node.role == "master")
    builds = vendor_roles.builds(node, shared)
    fetched = supply.image_settings(node, shared, [one for one in images if one not in [b["image"] for b in builds]])
    candidates = sources.package_sources(config, release, node.platform.system.entry["family"])
    source = sources.choose_repository(config, candidates, node.seen["packages"]["source"], node.seen)
    authorities = ca_bundle(config)
    our_images = [*images, *fetched["images"], *fetched["pull_from"].values()]
    return {
        **vendor_roles.before_the_runtime(node, shared),
        "proxy": {
            "daemon": node.runtime,
            "ca_checksum": authorities and hashlib.sha256(authorities.encode()).hexdigest(),
        },
        node.runtime: _runtime(node, release, own["pause"]),
        **_shim(node, release, own["pause"]),
        **endpoint.front(node, shared.endpoint),
        "kubernetes_packages": {"version": release.version, "source": source},
        "kubelet": {
            "address": node.ip,
            "resolv_conf": resolver_file(node),
            "root_dir": identity.kubelet_dir(node.seen, config),
            **shared_store.kubelet_settings(node, release, our_images),
        },
        **vendor_roles.after_the_runtime(node),
        "images": fetched,
        **({"ascend_images": {"runtime": node.runtime, "builds": builds, **download_route(config)}} if builds else {}),
    }


def for_node(node: Node, shared: Shared) -> dict[str, Data]:
    software = _software(node, shared)
    direct = proxies.direct_hosts(node, supply.in_use(node, software))
    proxy = proxies.for_node(node, [*shared.peers.subnets, shared.pod_cidr, shared.service_cidr], direct)
    software["proxy"] |= {"proxy": proxy, "direct": direct if proxy else []}
    for role in set(supply.INSTALLERS) & set(software):
        software[role] |= {"proxy": proxies.for_packages(node, direct), "offline": bool(node.config.bundle)}
    several = node.role == "master" and shared.peers.several_masters
    return {
        "host": {
            "ca_bundle": ca_bundle(node.config),
            "selinux": node.config.selinux,
            "inotify": bool(node.hardware.vendor),
        },
        "firewall": {
            "interface": node.link,
            "peers": shared.peers.subnets + shared.peers.strays,
            "pod_cidr": shared.pod_cidr,
            "public_ports": [kubeadm.API_PORT] if node.role == "master" else [],
            "ports": [kubeadm.KUBELET_PORT, BGP_PORT, *(kubeadm.ETCD_PORTS if several else ())],
            **({"vrrp": True} if software.get("api_front", {}).get("floating") else {}),
        },
        **supply.from_the_bundle(node, software),
        **software,
        **_membership(node, shared),
    }
