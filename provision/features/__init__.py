"""The lists of everything that provision manages. Each feature is declared once, in a folder beside this file.

The playbooks' role lists, the plan, precheck, bundles and the proxy's route all follow from these lists.
"""

from collections.abc import Callable, Mapping
from typing import Any

from provision.features import cluster_roles
from provision.features.addons import calico, extra_manifests, extra_schedulers, metrics_server, storage, volcano
from provision.features.fabric.host import RDMA
from provision.features.fabric.plugin import RDMA_PLUGIN
from provision.features.host import bundle_packages, firewall, host, time_sync
from provision.features.kubernetes import api_server, kubelet, load_balancer, membership, packages, upkeep
from provision.features.runtime import cri_dockerd, images, proxy, runtimes, ungiven_devices
from provision.features.vendors.ascend.vendor import ASCEND
from provision.features.vendors.nvidia.vendor import NVIDIA
from provision.model import consent
from provision.model.addon import Addon
from provision.model.concern import Concern
from provision.model.feature import Feature
from provision.model.hardware import Hardware
from provision.model.stages import Stage
from provision.model.vendor import Vendor

#: They run by stage, and within a stage in this order. A vendor brings its own concerns and add-on.
FEATURES: list[Feature] = [
    host.HOST,
    firewall.FIREWALL,
    bundle_packages.BUNDLE_PACKAGES,
    time_sync.TIME_SYNC,
    RDMA,
    proxy.PROXY,
    runtimes.DOCKER,
    runtimes.CONTAINERD,
    cri_dockerd.CRI_DOCKERD,
    load_balancer.LOAD_BALANCER,
    packages.KUBERNETES_PACKAGES,
    kubelet.KUBELET,
    ungiven_devices.UNGIVEN_DEVICES,
    images.IMAGES,
    membership.CONTROL_PLANE,
    calico.CALICO,
    membership.API_ADDRESS,
    api_server.API_SERVER,
    membership.JOIN,
    upkeep.UPKEEP,
    cluster_roles.DRAIN,
    cluster_roles.UNCORDON,
    cluster_roles.MARKS,
    cluster_roles.LABELS,
    cluster_roles.SHARED_DEVICES,
    cluster_roles.PLUGIN_RESTART,
    volcano.VOLCANO,
    RDMA_PLUGIN,
    storage.STORAGE,
    metrics_server.METRICS_SERVER,
    extra_schedulers.EXTRA_SCHEDULERS,
    extra_manifests.EXTRA_MANIFESTS,
    cluster_roles.HEALTH,
]
VENDORS: list[Vendor] = [ASCEND, NVIDIA]


class _Index:
    """The features in order, and by name. Every step of every node asks for them."""

    def __init__(self, vendors: list[Vendor]) -> None:
        of_vendors = [
            feature
            for vendor in vendors
            for feature in (vendor.driver.concern, *vendor.concerns, vendor.plugin, *vendor.addons)
        ]
        self.roles = sorted([*FEATURES, *of_vendors], key=lambda feature: feature.stage)
        self.by_name = {feature.name: feature for feature in (*self.roles, *cluster_roles.WITHOUT_A_ROLE)}
        self.concerns = [feature for feature in self.roles if isinstance(feature, Concern)]


_INDEX = _Index(VENDORS)


def roles() -> list[Feature]:
    """Return every feature, the vendors' too, in the order in which their roles run."""
    return list(_INDEX.roles)


def by_name() -> Mapping[str, Feature]:
    """Return the feature behind each name that a step may have."""
    return _INDEX.by_name


def concerns() -> list[Concern[Any, Any]]:
    return list(_INDEX.concerns)


def addons() -> list[Addon[Any]]:
    return [feature for feature in roles() if isinstance(feature, Addon)]


def stage_of(name: str) -> Stage | None:
    """Return the stage of a step's role. The steps of `reset` and the like have none."""
    feature = by_name().get(name)
    return feature.stage if feature else None


def names_in(*stages: Stage) -> list[str]:
    """Return the names of the roles of some stages."""
    return [feature.name for feature in roles() if feature.stage in stages]


def concern_names(is_chosen: Callable[[Stage], bool] = lambda stage: True) -> list[str]:
    """Return the names of all concerns, or of those whose stage passes a test."""
    return [concern.name for concern in concerns() if is_chosen(concern.stage)]


def losing_consents() -> dict[str, str]:
    """Return every kind of consent that loses something, with the question that a terminal asks for it."""
    return consent.LOSING | {kind: question for feature in roles() for kind, question in feature.consents.items()}


def vendor_named(name: str) -> Vendor | None:
    return next((vendor for vendor in VENDORS if vendor.name == name), None)


def vendor_of(hardware: Hardware) -> Vendor | None:
    return vendor_named(hardware.vendor)


def with_resource(hardware: Hardware) -> Hardware:
    """Return the hardware with the resource that pods ask for. A vendor that is not declared is a ValueError."""
    vendor = vendor_of(hardware)
    if hardware.vendor and vendor is None:
        raise ValueError(f"unknown vendor {hardware.vendor}")
    return hardware.model_copy(update={"resource": vendor.resource(hardware) if vendor else ""})
