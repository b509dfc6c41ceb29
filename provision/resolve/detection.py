"""Each node's accelerators: from PCI ids, refined by the vendor's tool. What is not certain is left empty."""

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Data
from provision.config import Config
from provision.model.hardware import Hardware
from provision.model.snapshot import Seen

#: Stands among the holders for reserved devices that the plugin cannot leave out.
RESERVATION = "RESERVED_DEVICES"


def on_the_bus(seen: Seen, vendor: str) -> list[Data]:
    return among(seen["facts"]["pci"], vendor)


def among(pci_devices: list[Data], vendor: str) -> list[Data]:
    """A vendor's accelerators. One that is passed through to a virtual machine is not this node's."""
    ids = catalogue.table("accelerators")["vendors"][vendor]
    return [
        device
        for device in pci_devices
        if device["vendor"] == ids["vendor"] and device["class"][:4] in ids["classes"]
        if device["device"].startswith(ids["devices"]) and device["driver"] != "vfio-pci"
    ]


def vendors(seen: Seen, config: Config) -> list[str]:
    if config.accelerator != "auto":
        return [] if config.accelerator == "none" else [config.accelerator]
    return [vendor for vendor in catalogue.table("accelerators")["vendors"] if on_the_bus(seen, vendor)]


def in_doubt(seen: Seen, config: Config, hardware: Hardware) -> bool:
    return len(vendors(seen, config)) > 1 or bool(hardware.vendor and not hardware.known)


def subsystem(device: Data) -> str:
    return f"{device['subsystem_vendor']}:{device['subsystem_device']}"


def _is_listed(board: str, ids: list[int] | None) -> bool:
    """Whether a board's id, as npu-smi prints it, meets a rule. One that lists no ids takes any."""
    return ids is None or board in [f"{known:#04x}" for known in ids]


def _server_type(chip: Data, subsystems: set[str], state: Data, machine: str, count: int) -> str:
    for rule in chip.get("servers", []):
        if (
            _is_listed(state.get("main_board", ""), rule.get("main_boards"))
            and _is_listed(state["board"], rule.get("boards"))
            and ("subsystems" not in rule or (subsystems and subsystems <= set(rule["subsystems"])))
            and rule.get("machine", machine) == machine
            and rule.get("count", count) == count
        ):
            return str(rule["type"])
    return ""


def _ascend(devices: list[Data], state: Data, machine: str, config: Config) -> Data:
    ids, subsystems = {device["device"] for device in devices}, set(map(subsystem, devices))
    name = config.ascend_chip or next((name for name, chip in catalogue.chips().items() if ids == {chip["device"]}), "")
    chip = catalogue.chips().get(name, {})
    count = max(len(devices), len(state["devices"]))
    return {
        "chip": name,
        "server_type": config.accelerator_type or _server_type(chip, subsystems, state, machine, count),
        "inference": bool(subsystems & set(chip.get("inference", []))),
        "driver": state["driver"] or state["on_disk"]["driver"],
    }


def can_reserve(vendor: str, config: Config) -> bool:
    return vendor == "nvidia" and config.gpu_sharing == "hami"


def _holders(vendor: str, state: Data, config: Config) -> list[str]:
    if not can_reserve(vendor, config):
        return [holder["name"] for holder in state["holders"]] + ([RESERVATION] if config.reserved_devices else [])
    reserved, every = set(config.reserved_devices), [device["index"] for device in state["devices"]]
    return [holder["name"] for holder in state["holders"] if set(holder["devices"] or every) - reserved]


def detect(seen: Seen, config: Config) -> Hardware:
    found = vendors(seen, config)
    if len(found) != 1:
        return Hardware()
    vendor = found[0]
    devices, state = on_the_bus(seen, vendor), seen[f"{vendor}_driver"]
    listed = state["devices"]
    mig = [device["index"] for device in listed if device.get("mig")]
    return Hardware(
        **{
            "vendor": vendor,
            "product": listed[0]["name"] if listed else "",
            # A card may hold two chips, and a chip that has failed may drop out of the tool's list.
            "found": max(len(devices), len(listed)),
            "healthy": sum(device["healthy"] for device in listed),
            "memory_mib": min((device.get("memory_mib", 0) for device in listed), default=0),
            "driver": state["driver"],
            "working": bool(listed),
            "holders": _holders(vendor, state, config),
            "reserved": list(dict.fromkeys([*config.reserved_devices, *mig])) if can_reserve(vendor, config) else (),
            "mig": mig,
            **(_ascend(devices, state, seen["facts"]["machine"], config) if vendor == "ascend" else {}),
        }
    )
