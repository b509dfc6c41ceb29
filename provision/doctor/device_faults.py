"""The faults that keep devices from pods, and which lies below which. The vendors' own come from their declarations."""

from provision import features
from provision.model.vendor import Complaint, Vendor

LABEL_MISMATCH = "accelerator-label-mismatch"
PLUGIN_MISSING = "device-plugin-missing"
NOT_OFFERED = "device-not-offered"
ACCESS_LOST = "device-access-lost"
_BELOW_EVERY_DRIVER = ("accelerator-missing", "accelerator-tool-hung")


def _of_vendor(vendor: Vendor) -> tuple[str, ...]:
    driver = vendor.driver
    return vendor.diagnosis.faults or (*driver.faults_until_reboot, driver.fault, vendor.runtime["fault"])


def bottom_up() -> list[str]:
    """Return them all, from the PCI bus up to what kubelet offers."""
    of_vendors = [fault for vendor in features.VENDORS for fault in _of_vendor(vendor)]
    conflicts = [vendor.diagnosis.conflict_fault for vendor in features.VENDORS if vendor.diagnosis.conflict_fault]
    return [*_BELOW_EVERY_DRIVER, *of_vendors, LABEL_MISMATCH, PLUGIN_MISSING, *conflicts, NOT_OFFERED]


def below(fault: str) -> list[str]:
    """Return the faults that could cause this one, or none if it is not about devices.

    One vendor's fault never explains another vendor's.
    """
    chains = [[*_BELOW_EVERY_DRIVER, *_of_vendor(vendor)] for vendor in features.VENDORS]
    for chain in (*chains, bottom_up()):
        if fault in chain:
            return chain[: chain.index(fault)]
    return []


def grave() -> set[str]:
    """Return those that leave a node with no devices at all."""
    faults = set(_BELOW_EVERY_DRIVER)
    for vendor in features.VENDORS:
        faults.update(vendor.driver.faults, [vendor.runtime["fault"]], vendor.diagnosis.grave_faults)
    return faults


def layer_of(fault: str) -> str | None:
    """Return the layer of a fault that a vendor declares."""
    for vendor in features.VENDORS:
        if fault in vendor.driver.faults:
            return "driver"
        if fault == vendor.runtime["fault"]:
            return "runtime"
        if fault == vendor.diagnosis.conflict_fault:
            return "plugin"
    return None


def complaints() -> list[Complaint]:
    return [complaint for vendor in features.VENDORS for complaint in vendor.diagnosis.complaints]


def vendor_of_the_obstacle(hosts_vendor: str) -> Vendor | None:
    """Return the vendor whose driver a host's `gpu_obstacle` is about.

    It explains a pod's complaint that a vendor's runtime finds no driver. Such a pod may also be on a host that has
    none of that vendor's devices, so the host's own vendor counts only if its runtime makes that complaint.
    """
    complaining = [
        vendor
        for vendor in features.VENDORS
        if any(complaint.fault == vendor.driver.fault for complaint in vendor.diagnosis.complaints)
    ]
    hosts_own = [vendor for vendor in complaining if vendor.name == hosts_vendor]
    return next(iter(hosts_own or complaining), None)
