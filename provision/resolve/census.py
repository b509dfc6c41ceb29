"""What a node is known to have had, so that a failed look or a lost device is not taken for new hardware."""

import contextlib
import json

from pydantic import BaseModel

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.inspection.look import lost_parts
from provision.cluster.plugins.module_utils.kube import labels
from provision.config import Config
from provision.model.hardware import GPU_COUNT, GPU_RESOURCE, Hardware, Standing
from provision.model.snapshot import Seen
from provision.resolve import detection

#: The Node's annotation that holds its census.
DEVICES = "provision.cluster/devices"
#: The annotation that holds what the device plugins' settings took from the node.
PLUGIN_NEEDS = "provision.cluster/plugin-needs"
_UNNAMED = ""


class Census(BaseModel):
    """A node's accelerators, as last seen working."""

    format: int = 1
    vendor: str
    #: Their PCI addresses.
    bus: list[str] = []
    #: The chips that the vendor's tool listed. A card may hold two.
    listed: list[str] = []

    @property
    def count(self) -> int:
        return max(len(self.bus), len(self.listed))

    def annotation(self) -> str:
        return json.dumps(self.model_dump(), sort_keys=True)


def take(seen: Seen, vendor: str) -> Census:
    # GPUs are numbered anew when one goes, and NPUs are not.
    listed = [
        f"GPU {one.get('bus') or one['index']}" if vendor == "nvidia" else f"NPU {one['index']}"
        for one in seen[f"{vendor}_driver"]["devices"]
    ]
    return Census(vendor=vendor, bus=[one["address"] for one in detection.on_the_bus(seen, vendor)], listed=listed)


def remembered(registered: Data, config: Config) -> Census | None:
    """The Node's census. Where it has none yet, a count of GPUs that we have labelled it with stands in."""
    with contextlib.suppress(KeyError, ValueError):
        return Census.model_validate_json(registered["annotations"][DEVICES])
    count = registered.get("labels", {}).get(GPU_COUNT, "")
    is_ours = GPU_COUNT in registered.get("annotations", {}).get(labels.RECORD, "")
    if count.isdecimal() and is_ours and GPU_COUNT not in config.node_labels:
        return Census(vendor="nvidia", listed=[_UNNAMED] * min(int(count), 1024))
    return None


def _gone(earlier: list[str], now: list[str]) -> list[str]:
    """Only a smaller number is a loss: new firmware or another slot changes the addresses."""
    if len(now) >= len(earlier):
        return []
    named = [name for name in earlier if name not in now and name != _UNNAMED]
    return named or [f"{len(earlier) - len(now)} of its {len(earlier)} devices"]


def _missing(seen: Seen, earlier: Census) -> list[str]:
    now = take(seen, earlier.vendor)
    if gone := _gone(earlier.bus, now.bus):
        return [f"PCI device {address}" for address in gone]
    # A tool that fails lists nothing, which says nothing.
    return _gone(earlier.listed, now.listed) if now.listed or not now.bus else []


def _has_served(seen: Seen, runtime: str, registered: Data) -> bool:
    """Whether pods could get its devices. The runtime's record tells that while the API server is down."""
    resources = {GPU_RESOURCE, *(chip["resource"] for chip in catalogue.chips().values())}
    owned = seen[runtime]["record"].get("owned", [])
    entries = [entry for own in owned.values() for entry in own] if isinstance(owned, dict) else owned
    return (
        not {DEVICES, PLUGIN_NEEDS}.isdisjoint(registered.get("annotations", {}))
        or not resources.isdisjoint(registered.get("offers", {}))
        or any(entry["path"][-1] in ("default-runtime", "default_runtime_name") for entry in entries)
    )


def judge(seen: Seen, config: Config, runtime: str, hardware: Hardware, registered: Data) -> Standing:
    """Compare the accelerators that a look showed with those that the node has served."""
    if config.accelerator == "none" or not (seen.joined or hardware.usable):
        return Standing()
    vendors, lost = detection.vendors(seen, config), lost_parts(seen.parts)
    is_unreadable = bool(vendors) and (not hardware.usable or f"{hardware.vendor}_driver" in lost)
    earlier = remembered(registered, config)
    known = earlier is not None and earlier.vendor in catalogue.table("accelerators")["vendors"]
    return Standing(
        unknown=is_unreadable and _has_served(seen, runtime, registered),
        missing=tuple(_missing(seen, earlier)) if earlier and known else (),
    )
