"""A node's accelerators for the snapshot: each vendor's driver, holders and runtime."""

from __future__ import annotations

from ..core import gaps
from ..core.change import Data
from . import holders
from .ascend import ascend_driver, ascend_runtime, ascend_trust, npu_network
from .nvidia import nvidia_driver, nvidia_toolkit


def _with_holders(vendor: str, driver: Data) -> Data:
    """Jobs run on while the vendor's tool fails, as after an upgrade of its libraries. Those are `unlisted_holders`."""
    if driver["devices"]:
        return {**driver, "holders": holders.observe(vendor, driver["processes"], driver["devices"])}
    if gaps.blind() or not holders.device_files(vendor):
        return {**driver, "holders": []}
    return {**driver, "holders": [], "unlisted_holders": holders.observe(vendor, holders.computing(vendor))}


def ascend(ports: str) -> Data:
    """`ports` says which network ports to look at: "all", those "addressed", or with "" none."""
    driver = _with_holders("ascend", ascend_driver.observe())
    indexes = [device["index"] for device in driver["devices"] if ports]
    no_ports = {"ports": {}, "hung": False, "conf": None}
    return {
        "ascend_driver": driver,
        "ascend_runtime": {**ascend_runtime.observe(), "untrusted": ascend_trust.observe()},
        "npu_network": npu_network.observe(indexes, ports == "all") if driver["devices"] else no_ports,
    }


def nvidia() -> Data:
    return {
        "nvidia_driver": _with_holders("nvidia", nvidia_driver.observe()),
        "nvidia_toolkit": nvidia_toolkit.observe(),
    }
