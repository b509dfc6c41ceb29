"""The settings of the roles that a node gets for accelerators: its own, or on the master the cluster's."""

from collections.abc import Mapping

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.runtime.guards import device_guard
from provision.cluster.plugins.module_utils.vendors.ascend import ascend_runtime
from provision.cluster.plugins.module_utils.vendors.nvidia import nvidia_driver, nvidia_toolkit
from provision.model.desired import Node
from provision.model.snapshot import Seen
from provision.resolve import detection, hardening, vendor_sources
from provision.resolve.request import download_route
from provision.resolve.shared import Shared
from provision.supply import sources

RUNTIMES = {
    "ascend": {"name": "ascend", "path": ascend_runtime.PROGRAM, "fault": ascend_runtime.FAULT},
    "nvidia": {"name": "nvidia", "path": nvidia_toolkit.PROGRAM, "fault": nvidia_toolkit.FAULT},
}


def _is_guarded(node: Node) -> bool:
    has_the_guard = device_guard.PROGRAM in device_guard.present(node.seen[node.runtime])
    return has_the_guard or hardening.is_wanted(node.config, [node.seen])


def default_runtime(node: Node) -> Data:
    """Never without a working driver: its hook could then keep containers from starting."""
    return {**RUNTIMES[node.hardware.vendor], "guard": _is_guarded(node)} if node.hardware.usable else {}


def after_the_runtime(node: Node) -> dict[str, Data]:
    """An earlier release's support file does not list what pods hold."""
    is_due = default_runtime(node).get("guard") and "ungiven_devices" in node.seen.parts
    return {"ungiven_devices": {"runtime": node.runtime}} if is_due else {}


def has_switches(seen: Seen) -> bool:
    """NVSwitches are on the PCI bus, or from the B200 on behind a network chip. A virtual machine may own them."""
    ids = catalogue.table("accelerators")["vendors"]["nvidia"]
    own = [device for device in seen["facts"]["pci"] if device["driver"] != "vfio-pci"]
    on_the_bus = any((one["vendor"], one["class"][:4]) == (ids["vendor"], ids["switch_class"]) for one in own)
    return on_the_bus or bool(seen["nvidia_driver"].get("subnet"))


def nvidia_selection(seen: Seen) -> Data | None:
    """What the node's package manager offers for its driver, if it was asked."""
    selection: Data | None = seen.parts.get("rehearsal", {}).get("nvidia")
    return selection


def nvidia_order(node: Node, roles: Mapping[str, Data]) -> Data | None:
    """What the node's package manager is to choose packages for, if anything."""
    want = roles.get("nvidia_driver")
    return nvidia_driver.order(node.seen["nvidia_driver"], want) if want else None


def _nvidia(node: Node) -> dict[str, Data]:
    config, devices = node.config, detection.on_the_bus(node.seen, "nvidia")
    package, selection = config.nvidia_driver if devices else None, nvidia_selection(node.seen)
    driver = {
        "packages": [package] if package else [],
        "switches": has_switches(node.seen),
        "evict_nouveau": any(device["driver"] in nvidia_driver.RIVALS for device in devices),
        "unavailable": sorted(selection["lacking"]) if selection else [],
    }
    if not (node.hardware.working or package):
        return {"nvidia_driver": driver}
    candidates = vendor_sources.toolkit_sources(config, node.platform)
    source = sources.choose_repository(config, candidates, node.seen["nvidia_toolkit"]["source"], node.seen)
    toolkit = {"version": candidates[0]["version"], "source": source}
    return {"nvidia_driver": driver, "nvidia_toolkit": toolkit}


def _ports(node: Node) -> dict[str, Data]:
    """In the order of the devices. A check reports lists of the wrong length."""
    config, indexes = node.config, sorted(device["index"] for device in node.seen["ascend_driver"]["devices"])
    gateways = config.npu_gateways if len(config.npu_gateways) > 1 else (config.npu_gateways or ("",)) * len(indexes)
    if not len(indexes) == len(config.npu_addresses) == len(gateways):
        return {}
    ports = zip(indexes, config.npu_addresses, gateways, strict=True)
    return {str(index): {"address": address, "gateway": gateway} for index, address, gateway in ports}


def _ascend(node: Node, shared: Shared) -> dict[str, Data]:
    config, route, roles = node.config, download_route(node.config), {}
    given = {"driver": config.ascend_driver, "firmware": config.ascend_firmware}
    if config.ascend_driver and detection.on_the_bus(node.seen, "ascend"):
        packages = {part: vendor_sources.given_file(config, place) for part, place in given.items() if place}
        roles["ascend_driver"] = {"packages": packages, **route}
    if node.hardware.working or roles:
        theirs = node.seen.adopted or "mindcluster" in shared.stack.foreign
        kept = node.seen["ascend_runtime"]["version"] if theirs and not config.mindcluster_version else ""
        roles["ascend_runtime"] = {
            "version": kept or shared.stack.mindcluster,
            "installer": vendor_sources.mindcluster_file(
                config, shared.stack, "runtime", node.seen["facts"]["machine"]
            ),
            "accept_eula": config.ascend_accept_eula == "yes",
            **route,
        }
    # The node's own settings may have come to light only after it was looked at.
    if (ports := _ports(node)) and (node.seen["npu_network"]["ports"] or node.seen["npu_network"]["hung"]):
        roles["npu_network"] = {"ports": ports}
    return roles


def _parts(node: Node, shared: Shared) -> dict[str, Data]:
    return shared.stack.parts(node.role == "master", node.hardware.vendor == "ascend" and node.hardware.usable)


def before_the_runtime(node: Node, shared: Shared) -> dict[str, Data]:
    vendor = node.hardware.vendor
    roles = _nvidia(node) if vendor == "nvidia" else _ascend(node, shared) if vendor == "ascend" else {}
    if parts := _parts(node, shared):
        as_root = shared.stack.release.get("root_logs", [])
        logs = {
            name: 0 if name in as_root else owner for part in parts.values() for name, owner in part["logs"].items()
        }
        roles["ascend_host"] = {"logs": logs}
    return roles


def images(node: Node, shared: Shared) -> list[str]:
    master, gpus = node.role == "master", node.hardware.vendor == "nvidia" and node.hardware.usable
    found = [shared.images["mindcluster"][name] for part in _parts(node, shared).values() for name in part["images"]]
    found += shared.images["volcano"].values() if master else []
    # HAMi's plugin and its scheduler are in one image, and its certificates are made on the master.
    where = {"k8s-device-plugin": gpus, "hami": gpus or master, "kube-webhook-certgen": master}
    return found + [image for name, image in shared.images["gpu_plugin"].items() if where[name]]


def builds(node: Node, shared: Shared) -> list[Data]:
    """MindCluster's images that the node's registry does not serve, where there is a Docker to build them."""
    if node.runtime != "docker" and not node.seen["docker"]["live"]:
        return []
    stack, table = shared.stack, catalogue.table("mindcluster")["components"]
    return [
        {
            "image": shared.images["mindcluster"][name],
            "zip": vendor_sources.mindcluster_file(node.config, stack, component, node.seen["facts"]["machine"]),
            "dockerfile": vendor_sources.dockerfile(node.config, stack, component, dockerfile),
        }
        for component in _parts(node, shared)
        for name, dockerfile in table[component]["images"].items()
        if node.seen["probes"].get(shared.images["mindcluster"][name])
    ]
