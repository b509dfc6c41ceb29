"""Chooses the accelerator add-ons from the cluster's hardware. Each vendor may then adapt the choice."""

from collections.abc import Collection, Mapping

from provision import features
from provision.config import Config
from provision.features.addons import volcano
from provision.model.desired import Node
from provision.model.hardware import Hardware
from provision.model.snapshot import Snapshot
from provision.model.stack import Stack
from provision.model.vendor import Evidence


def _node_labels(fleet: Snapshot, hardware: Mapping[str, Hardware], present: Collection[str]) -> list[dict[str, str]]:
    """Return the labels that call for add-ons. A silent Node, or one whose driver has died, keeps its add-ons."""
    labels = [node["labels"] for name, node in fleet.registered.items() if name not in hardware]
    for devices in hardware.values():
        vendor = features.vendor_of(devices)
        if vendor and (devices.working or vendor.plugin.name in present):
            labels.append(vendor.node_labels(devices))
    return labels


def _idle(config: Config, installed: frozenset[str], vendors: Collection[str]) -> frozenset[str]:
    """Return the installed add-ons for which no node shows any hardware. Only env.conf can ask for their removal."""
    out_of_sight = [vendor for vendor in features.VENDORS if vendor.name not in vendors]
    idle = {vendor.plugin.name for vendor in out_of_sight if config.accelerator in ("auto", vendor.name)}
    if not vendors and config.volcano == "auto" and config.accelerator != "none":
        idle.add(volcano.NAME)
    return installed & idle


def choose(config: Config, fleet: Snapshot, nodes: list[Node], hardware: Mapping[str, Hardware], minor: int) -> Stack:
    running = {addon.name: addon.running(fleet) for addon in features.addons()}
    present = {addon: workloads for addon, workloads in running.items() if workloads}
    foreign = {
        addon: name
        for addon, workloads in present.items()
        for name, workload in workloads.items()
        if not workload["ours"]
    }
    installed = frozenset(present) - set(foreign)
    labels = _node_labels(fleet, hardware, present)
    vendors = frozenset(vendor.name for vendor in features.VENDORS if any(map(vendor.is_labelled, labels)))
    wants_volcano = config.volcano == "yes" or (config.volcano == "auto" and bool(vendors))
    stack = Stack(
        vendors=vendors,
        foreign=foreign,
        installed=installed,
        idle=_idle(config, installed, vendors),
        volcano="community" if wants_volcano else "",
        volcano_version=volcano.community_release(minor),
    )
    evidence = Evidence(config, fleet, nodes, hardware, labels, minor)
    for vendor in features.VENDORS:
        stack = vendor.refine_stack(stack, evidence)
    return stack
