"""Settles every `auto`: from env.conf, the snapshot and the catalogue to the wanted state. No I/O on nodes."""

import dataclasses

from provision import catalogue
from provision.catalogue import Release
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.inspection.look import lost_parts, parts_of
from provision.cluster.plugins.module_utils.runtime import images as image_names
from provision.cluster.plugins.plugin_utils.addons.storage import HELPER
from provision.config import Config
from provision.model.desired import Desired, Node
from provision.model.hardware import Hardware, Standing
from provision.model.snapshot import Seen, Snapshot
from provision.resolve import (
    addons,
    api_server,
    detection,
    endpoint,
    identity,
    labels,
    peers,
    ranges,
    releases,
    roles,
    site_addons,
    stack,
    storage,
    upkeep,
    vendor_sources,
)
from provision.resolve.shared import Shared
from provision.supply import proxies, registries, sources

CALICO_NODE = "kube-system/calico-node"
CALICO_FILE = "10-calico.conflist"


def cni_configs(seen: Seen) -> list[str]:
    return [name for name in seen["facts"]["cni_files"] if name.endswith((".conf", ".conflist", ".json"))]


def foreign_network(fleet: Snapshot) -> str | None:
    """What shows a pod network that someone else installed: its DaemonSet, else its file on an adopted master."""
    rivals = tuple(catalogue.table("calico")["rivals"])
    daemonsets = fleet.api.get("daemonsets", {})
    for name, found in daemonsets.items():
        if name.split("/")[1].startswith(rivals) and not found["ours"]:
            return str(name)
    first = fleet.master or next(iter(fleet.nodes), None)
    if not (first and first.adopted) or CALICO_NODE in daemonsets:
        return None
    # With the API server down, or on a worker, a Calico cannot be told from ours.
    return next((name for name in cni_configs(first) if name != CALICO_FILE or not daemonsets), None)


def _pool(fleet: Snapshot) -> str | None:
    """Calico's, for a cluster that was founded with no pod range."""
    return next((pool for pool in fleet.api.get("pools", []) if ":" not in pool), None)


def _on_a_node(nodes: list[Node], image: str) -> bool:
    return any(image in node.seen["images"][node.runtime] for node in nodes)


def _repository(config: Config, fleet: Snapshot, nodes: list[Node], release: Release) -> registries.Repository:
    if running := fleet.running:
        return registries.Repository.at(running.image_repository)
    return sources.choose(
        registries.repositories(config),
        lambda repository: _on_a_node(nodes, repository.images(release)["kube-proxy"]),
        lambda repository: repository.images(release).values(),
        fleet.nodes,
    )


def _deployed(fleet: Snapshot) -> set[str]:
    workloads = [*fleet.api.get("daemonsets", {}).values(), *fleet.api.get("deployments", {}).values()]
    return {image_names.full_name(workload["image"]) for workload in workloads}


def _images(candidates: list[dict[str, str]], fleet: Snapshot, nodes: list[Node]) -> dict[str, str]:
    """Those that run, else those on a node, else the first that the nodes can pull."""
    deployed = _deployed(fleet)
    return sources.choose(
        sorted(candidates, key=lambda images: deployed.isdisjoint(images.values())),
        lambda images: any(image in deployed or _on_a_node(nodes, image) for image in images.values()),
        dict.values,
        fleet.nodes,
    )


def _calico(config: Config, shared: Shared) -> Data:
    pattern = config.ip_autodetection_iface
    return addons.common(config, "calico") | {
        "manifest": sources.calico_manifest(config, shared.release),
        "images": shared.images["calico"],
        "pod_cidr": shared.pod_cidr,
        "autodetection": f"interface={pattern}" if pattern else "kubernetes-internal-ip",
        "mtu": config.calico_mtu or 0,
    }


def _devices(hardware: dict[str, Hardware], settings: dict[str, Data]) -> dict[str, str]:
    return {
        name: one.resource
        for name, one in hardware.items()
        if one.usable and one.healthy > len(one.reserved) and stack.PLUGINS[one.vendor] in settings
    }


def _is_in_doubt(node: Node) -> bool:
    """The cluster's add-ons go by such a node's Node, as they do for one that does not answer."""
    shaping = {"kubelet", "membership", *parts_of(node.hardware.vendor)}
    return (
        detection.in_doubt(node.seen, node.config, node.hardware)
        or node.standing != Standing()
        or not shaping.isdisjoint(lost_parts(node.seen.parts))
    )


def resolve(config: Config, fleet: Snapshot) -> Desired:
    running = fleet.running
    release = releases.choose(config, fleet)
    nodes = [identity.identify(seen, release, fleet.api.get("nodes", {})) for seen in fleet.nodes]
    pod_cidr, service_cidr = ranges.choose(
        nodes,
        (running and running.pod_cidr) or config.pod_cidr or _pool(fleet),
        (running and running.service_cidr) or config.service_cidr,
        len(config.masters) + len(config.workers),
    )
    hardware = labels.hardware_by_name(config, fleet, nodes)
    doubtful = [node.name for node in nodes if _is_in_doubt(node)]
    certain = {name: one for name, one in hardware.items() if name not in doubtful}
    chosen = stack.choose(config, fleet, nodes, certain, release.minor)
    network = not foreign_network(fleet)
    offers = {"calico": registries.calico(config, release) if network else registries.Offer({}, [{}])}
    in_use = _deployed(fleet).union(*(node.seen["images"][node.runtime] for node in nodes))
    offers |= vendor_sources.offers(config, chosen, in_use)
    volumes = storage.choose(config, fleet)
    offers["storage"] = storage.offer(config, volumes.kind)
    images = {role: _images(offer.candidates, fleet, nodes) for role, offer in offers.items()}
    repository = _repository(config, fleet, nodes, release)
    offers["kubernetes"], names = (
        registries.kubernetes(config, release),
        images | {"kubernetes": repository.images(release)},
    )
    pause = names["kubernetes"]["pause"]
    busybox = vendor_sources.verify_image(config, [pause, *images["calico"].values()])
    originals = {names[part][name]: image for part, offer in offers.items() for name, image in offer.originals.items()}
    originals.setdefault(busybox, vendor_sources.verify_offer(config).originals["busybox"])
    members = peers.of_the_cluster(config, fleet, nodes, pod_cidr)
    api, founder = endpoint.choose(config, fleet, nodes), identity.name_of(fleet.master) if fleet.master else ""
    shared = Shared(
        release, pod_cidr, service_cidr, members, repository, chosen, images, originals, busybox, volumes, api, founder
    )
    nodes = [
        dataclasses.replace(node, roles=roles.for_node(node, shared), logins=proxies.secrets(node.config))
        for node in nodes
    ]
    nodes = api_server.with_features(nodes, fleet, shared)
    nodes = upkeep.with_timers(nodes, fleet)
    wanted = labels.for_cluster(config, fleet, nodes, release)
    settings = {"calico": _calico(config, shared)} if network and fleet.master else {}
    if fleet.master:
        alone = not config.workers and len({*wanted, *fleet.api.get("nodes", {})}) == 1
        settings |= addons.for_cluster(config, shared, nodes, labels.remembered(fleet) | certain, alone)
        settings |= site_addons.for_cluster(config, fleet, shared, nodes)
    own = ["kube-system/kube-proxy", "kube-system/coredns", *([CALICO_NODE] if network else [])]
    pods = fleet.api.get("plugin_pods", [])
    return Desired(
        config=config,
        release=release,
        pod_cidr=pod_cidr,
        service_cidr=service_cidr,
        nodes=nodes,
        addons=settings,
        labels=wanted,
        workloads=own + addons.workloads(chosen, settings) + site_addons.workloads(config, shared),
        hardware=hardware,
        stack=chosen,
        devices=_devices(hardware, settings),
        schedulers=addons.schedulers(settings),
        shared=labels.shared_nodes(fleet, wanted, hardware),
        plugin_pods={name: [pod["uid"] for pod in pods if pod["node"] == name] for name in wanted},
        candidates={part: offer.candidates for part, offer in offers.items() if offer.originals},
        originals=originals,
        pause_image=pause,
        verify_image=busybox,
        storage=volumes,
        helper_image=images["storage"].get(HELPER, ""),
        endpoint=api.address,
        master=next((node for node in nodes if node.seen is fleet.master), None),
    )
