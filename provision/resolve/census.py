"""Compares a node's accelerators with those it has had, so that a failed look is not taken for new hardware."""

from provision import features
from provision.cluster.plugins.module_utils.inspection.look import lost_parts
from provision.cluster.plugins.module_utils.kube.cluster import RegisteredNode
from provision.config import Config
from provision.model.census import DEVICES, PLUGIN_NEEDS, Census
from provision.model.hardware import Hardware, Standing
from provision.model.snapshot import Runtime, Seen
from provision.model.vendor import Vendor
from provision.resolve import detection

_UNNAMED = ""


def take(seen: Seen, vendor: Vendor) -> Census:
    listed = [f"{vendor.noun} {vendor.device_id(device)}" for device in vendor.driver_state(seen)["devices"]]
    return Census(vendor=vendor.name, bus=[device["address"] for device in vendor.pci.on(seen)], listed=listed)


def remembered(registered: RegisteredNode | None, config: Config) -> Census | None:
    """Return a Node's census. Where it has none yet, a count that we have labelled it with stands in."""
    if registered is None:
        return None
    if stored := Census.stored_in(registered):
        return stored
    for vendor in features.VENDORS:
        if count := vendor.labelled_count(registered, config):
            return Census(vendor=vendor.name, listed=[_UNNAMED] * count)
    return None


def _gone(earlier: list[str], now: list[str]) -> list[str]:
    """Name what is lost. Only a smaller number is a loss: new firmware or another slot changes the addresses."""
    if len(now) >= len(earlier):
        return []
    named = [name for name in earlier if name not in now and name != _UNNAMED]
    return named or [f"{len(earlier) - len(now)} of its {len(earlier)} devices"]


def _missing(seen: Seen, earlier: Census | None) -> list[str]:
    vendor = features.vendor_named(earlier.vendor) if earlier else None
    if not (earlier and vendor):
        return []
    now = take(seen, vendor)
    if gone := _gone(earlier.bus, now.bus):
        return [f"PCI device {address}" for address in gone]
    # A tool that fails lists nothing, which says nothing.
    tool_has_failed = bool(now.bus) and not now.listed
    return [] if tool_has_failed else _gone(earlier.listed, now.listed)


def _has_our_default_runtime(seen: Seen, runtime: Runtime) -> bool:
    if runtime == "docker":
        entries = seen.parts["docker"]["record"].get("owned", [])
    else:
        by_file = seen.parts["containerd"]["record"].get("owned") or {}
        entries = [entry for of_a_file in by_file.values() for entry in of_a_file]
    return any(entry["path"][-1] in ("default-runtime", "default_runtime_name") for entry in entries)


def _has_served(seen: Seen, runtime: Runtime, registered: RegisteredNode | None) -> bool:
    """Whether pods could get its devices. The runtime's record tells that while the API server is down."""
    if registered:
        is_recorded = DEVICES in registered["annotations"] or PLUGIN_NEEDS in registered["annotations"]
        resources = [resource for vendor in features.VENDORS for resource in vendor.resources]
        if is_recorded or any(resource in registered["offers"] for resource in resources):
            return True
    return _has_our_default_runtime(seen, runtime)


def judge(
    seen: Seen, config: Config, runtime: Runtime, hardware: Hardware, registered: RegisteredNode | None
) -> Standing:
    """Compare the accelerators that a look showed with those that the node has served."""
    if config.accelerator == "none" or not (seen.joined or hardware.usable):
        return Standing()
    vendor = features.vendor_of(hardware)
    look_has_failed = vendor is not None and vendor.driver.concern.part_name in lost_parts(seen.parts)
    is_unreadable = bool(detection.vendors(seen, config)) and (not hardware.usable or look_has_failed)
    return Standing(
        unknown=is_unreadable and _has_served(seen, runtime, registered),
        missing=tuple(_missing(seen, remembered(registered, config))),
    )
