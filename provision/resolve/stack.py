"""Chooses the accelerator add-ons and their versions from the cluster's hardware."""

from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatch
from typing import Literal

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.plugin_utils.addons.gpu_plugin import PRESENT
from provision.config import Config
from provision.model.desired import Node
from provision.model.hardware import NPU_WORKER, Hardware
from provision.model.snapshot import Snapshot
from provision.model.stack import Stack
from provision.resolve import npu_pods
from provision.supply import sources

#: The workloads by which each add-on shows, whoever installed it.
SIGNS = {
    "volcano": ("*/volcano-scheduler",),
    "mindcluster": ("*/ascend-device-plugin*", "mindx-dl/clusterd", "mindx-dl/infer-operator-manager"),
    "gpu_plugin": ("*/*nvidia-device-plugin*", "*/*hami-device-plugin*", "*/hami-scheduler", "*/gpu-operator"),
}
#: The role that holds each vendor's device plugin.
PLUGINS = {"ascend": "mindcluster", "nvidia": "gpu_plugin"}
#: These do nothing without Volcano.
WITH_VOLCANO = ("volcano", "clusterd", "infer-operator")


def workloads(fleet: Snapshot, role: str) -> dict[str, Data]:
    found = fleet.api.get("daemonsets", {}) | fleet.api.get("deployments", {})
    return {name: one for name, one in found.items() if any(fnmatch(name, sign) for sign in SIGNS[role])}


def ascend_volcano(version: str, minor: int) -> str:
    builds = catalogue.table("mindcluster")["releases"][version]["volcano"]
    return next((build for build, newest in builds.items() if minor <= newest), "")


def community_volcano(minor: int) -> str:
    releases = catalogue.table("addons")["volcano"]["releases"]
    return next((version for version, one in releases.items() if one["minors"][0] <= minor <= one["minors"][1]), "")


def suits_kubernetes(version: str, minor: int, with_volcano: bool) -> bool:
    newest = catalogue.table("mindcluster")["releases"][version]["kubernetes"]
    return bool(minor <= newest and (not with_volcano or ascend_volcano(version, minor)))


def suits_driver(version: str, hardware: Hardware) -> bool:
    release = catalogue.table("mindcluster")["releases"][version]
    series = release["drivers"] + release.get("chip_drivers", {}).get(hardware.chip, [])
    return ".".join(hardware.driver.split(".")[:2]) in series


def _mindcluster(config: Config, fleet: Snapshot, nodes: list[Node], npus: Iterable[Hardware], minor: int) -> str:
    """The pinned one, else the one that runs, else the bundle's, else one that suits: the nodes', or the newest."""
    known = list(catalogue.table("mindcluster")["releases"])
    images = " ".join(workload["image"] for workload in workloads(fleet, "mindcluster").values())
    # In local mode no machine sees the others' runtimes, and all must come to the same choice.
    runtimes = {node.seen["ascend_runtime"]["version"] for node in nodes if not config.local}
    suitable = [
        version
        for version in sorted(known, key=lambda version: version not in runtimes)
        if suits_kubernetes(version, minor, config.volcano != "no") and all(suits_driver(version, one) for one in npus)
    ]
    deployed = [version for version in known if f":v{version}" in images]
    bundled = [
        version
        for version in known
        if (bundle := sources.bundle(config)) and version == bundle.contents.get("mindcluster")
    ]
    return str(config.mindcluster_version or [*deployed, *bundled, *suitable, *known][0])


def _labels(fleet: Snapshot, hardware: Mapping[str, Hardware], present: Collection[str]) -> list[dict[str, str]]:
    """A Node that we cannot see, or whose driver has died, keeps the add-ons that it has."""
    unseen = [node["labels"] for name, node in fleet.api.get("nodes", {}).items() if name not in hardware]
    return unseen + [one.labels() for one in hardware.values() if one.working or PLUGINS.get(one.vendor) in present]


def _left_as_they_are(config: Config, installed: Collection[str], npus: Collection[str], gpus: bool) -> set[str]:
    """The installed add-ons for which no node shows any hardware. Only env.conf can ask for their removal."""
    detected = {"ascend": bool(npus), "nvidia": gpus}
    idle = {role for vendor, role in PLUGINS.items() if not detected[vendor] and config.accelerator in ("auto", vendor)}
    idle &= set(installed)
    # Without NPUs in sight, Ascend's build would be swapped for the community's.
    in_doubt = "mindcluster" in idle or (
        config.volcano == "auto" and config.accelerator != "none" and not (npus or gpus)
    )
    return idle | ({"volcano"} & set(installed) if in_doubt and config.volcano != "no" else set())


def choose(config: Config, fleet: Snapshot, nodes: list[Node], hardware: Mapping[str, Hardware], minor: int) -> Stack:
    present = {role: workloads(fleet, role) for role in SIGNS}
    foreign = {role: name for role, found in present.items() for name, one in found.items() if not one["ours"]}
    installed = frozenset(role for role, found in present.items() if found and role not in foreign)
    labels, chips = (
        _labels(fleet, hardware, {*installed, *foreign}),
        {chip["label"] for chip in catalogue.chips().values()},
    )
    npus = frozenset(one["accelerator"] for one in labels if NPU_WORKER in one and one.get("accelerator") in chips)
    gpus = any(PRESENT in one for one in labels)
    working = [one for one in hardware.values() if one.vendor == "ascend" and one.usable]
    version = _mindcluster(config, fleet, nodes, working, minor)

    volcano: Literal["", "ascend", "community"] = "ascend" if npus else "community"
    # Only the community's build has an admission service, and Ascend's plugin gets no orders from that build.
    has_admission = any("volcano-admission" in name for name in fleet.api.get("deployments", {}))
    unfit = npus and "volcano" in foreign and has_admission
    # Someone else's device plugin may be of another version, or not be the one that takes Volcano's orders.
    needless = not (npus or gpus) or ("mindcluster" in foreign and not present["volcano"])
    if config.volcano == "no" or unfit or (config.volcano == "auto" and needless):
        volcano = ""
    wanted = {"device-plugin", *config.ascend_components, *(WITH_VOLCANO if volcano else ())} if npus else set()
    owners = {name: "volcano" if name == "volcano" else "mindcluster" for name in wanted}
    return Stack(
        npus=npus,
        gpus=gpus,
        mindcluster=version,
        components=tuple(
            name
            for name in catalogue.table("mindcluster")["components"]
            if name in wanted and owners[name] not in foreign
        ),
        volcano=volcano,
        volcano_version=ascend_volcano(version, minor) if npus else community_volcano(minor),
        foreign=foreign,
        installed=installed,
        idle=frozenset(_left_as_they_are(config, installed, npus, gpus)),
        leaves_ascends_volcano=volcano == "community" and bool(present["mindcluster"]) and not has_admission,
        servers=npu_pods.servers(config, fleet, nodes, hardware),
        completes_pods=volcano == "ascend" and "mindcluster" not in foreign and npu_pods.can_mutate(fleet, minor),
    )
