"""Settles every `auto`: from env.conf, the snapshot and the catalogue to the wanted state. It contacts no node."""

from provision import features
from provision.cluster.plugins.plugin_utils.addons.storage import HELPER
from provision.config import Config
from provision.features.addons import calico, reflectors, storage, typha
from provision.model.cluster_settings import Choices, ClusterSettings
from provision.model.desired import Desired, Node, RoleSettings
from provision.model.hardware import Hardware
from provision.model.snapshot import Snapshot
from provision.resolve import detection, endpoint, identity, image_sources, labels, peers, ranges, releases, stack
from provision.resolve.nodes import with_settings

_KUBERNETES_WORKLOADS = ["kube-system/kube-proxy", "kube-system/coredns"]


def _calico_pool(fleet: Snapshot) -> str | None:
    """Return Calico's IPv4 pool, for a cluster that was founded with no pod range."""
    return next((pool for pool in fleet.api.get("pools", []) if ":" not in pool), None)


def _ranges(config: Config, fleet: Snapshot, nodes: list[Node]) -> tuple[str, str]:
    """Choose the pod range and the service range. A cluster that exists keeps its own."""
    running = fleet.running
    pods = (running.pod_cidr if running else "") or config.pod_cidr or _calico_pool(fleet)
    services = (running.service_cidr if running else "") or config.service_cidr
    return ranges.choose(nodes, pods, services, len(config.masters) + len(config.workers))


def _awaited_devices(hardware: dict[str, Hardware], addons: dict[str, RoleSettings]) -> dict[str, str]:
    """Return the resource of each Node that has a free device, and whose device plugin is ours."""
    return {
        name: devices.sure_resource
        for name, devices in hardware.items()
        if devices.usable and (devices.instances or devices.healthy > len(devices.reserved))
        if (vendor := features.vendor_of(devices)) and vendor.plugin.name in addons
    }


def resolve(config: Config, fleet: Snapshot) -> Desired:
    """Settle what is cluster-wide, then ask each declared feature for its settings."""
    release = releases.choose(config, fleet)
    nodes = [identity.identify(seen, release, fleet.registered) for seen in fleet.nodes]
    pod_cidr, service_cidr = _ranges(config, fleet, nodes)

    # The add-ons go by the Node of a node that is in doubt, as they do for one that does not answer.
    hardware = labels.hardware_by_name(config, fleet, nodes)
    doubtful = {node.name for node in nodes if detection.is_in_doubt(node)}
    certain = {name: devices for name, devices in hardware.items() if name not in doubtful}
    own_network = not calico.foreign_network(fleet)
    choices = Choices(
        config=config,
        release=release,
        stack=stack.choose(config, fleet, nodes, certain, release.minor),
        storage=storage.choose(config, fleet),
        own_network=own_network,
        typha_replicas=typha.replicas(config, fleet, release, nodes) if own_network else 0,
    )
    images = image_sources.choose(choices, fleet, nodes)
    wanted_labels = labels.for_cluster(config, fleet, nodes, release, images.by_part)
    if own_network:
        reflectors.mark(wanted_labels, config, fleet)
    cluster = ClusterSettings(
        **vars(choices),
        fleet=fleet,
        nodes=nodes,
        hardware=labels.remembered(fleet) | certain,
        pod_cidr=pod_cidr,
        service_cidr=service_cidr,
        peers=peers.of_the_cluster(config, fleet, nodes, pod_cidr),
        endpoint=endpoint.choose(config, fleet, nodes),
        founder=identity.name_of(fleet.master) if fleet.master else "",
        one_machine=not config.workers and len({*wanted_labels, *fleet.registered}) == 1,
        repository=images.repository,
        images=images.by_part,
        originals=images.originals,
        verify_image=images.verify_image,
        vendor_runtimes={vendor.name: vendor.runtime for vendor in features.VENDORS},
        rdma_modules={vendor.name: vendor.rdma_modules for vendor in features.VENDORS},
        labels=wanted_labels,
        mutating_policies=any(
            vendor.needs_mutating_policies for vendor in features.VENDORS if vendor.name in choices.stack.vendors
        ),
    )

    nodes = with_settings(cluster)
    addons = features.addons()
    addon_settings: dict[str, RoleSettings] = {
        addon.name: settings for addon in addons if fleet.master and (settings := addon.settings(cluster))
    }
    plugin_pods: dict[str, list[str]] = {name: [] for name in wanted_labels}
    for pod in fleet.api.get("plugin_pods", []):
        if pod["node"] in plugin_pods:
            plugin_pods[pod["node"]].append(pod["uid"])
    return Desired(
        config=config,
        release=release,
        pod_cidr=pod_cidr,
        service_cidr=service_cidr,
        nodes=nodes,
        addons=addon_settings,
        labels=wanted_labels,
        workloads=_KUBERNETES_WORKLOADS + [pattern for addon in addons for pattern in addon.workloads(cluster)],
        hardware=hardware,
        stack=cluster.stack,
        devices=_awaited_devices(hardware, addon_settings),
        schedulers=[name for addon in addons for name in addon.schedulers(cluster)],
        shared=labels.shared_nodes(fleet, wanted_labels, hardware),
        plugin_pods=plugin_pods,
        candidates=images.candidates,
        originals=images.originals,
        pause_image=cluster.kubernetes_images["pause"],
        verify_image=images.verify_image,
        storage=cluster.storage,
        helper_image=images.by_part[storage.NAME].get(HELPER, ""),
        endpoint=cluster.endpoint.address,
        master=next((node for node in nodes if node.seen is fleet.master), None),
        left_alone=fleet.in_maintenance,
        leniency={addon.name: addon.leniency(cluster) for addon in addons},
    )
