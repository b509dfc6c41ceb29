"""Tells a node's chip and kind of server, and gives the labels by which MindCluster knows them."""

from collections.abc import Mapping

from provision import catalogue
from provision.catalogue.tables import Chip, ServerRule
from provision.cluster.plugins.module_utils.host.facts import PciDevice
from provision.cluster.plugins.module_utils.vendors.ascend import ascend_driver
from provision.config import Config
from provision.features.vendors.ascend.releases import NPU_WORKER
from provision.model.hardware import Hardware
from provision.model.snapshot import Seen
from provision.model.vendor import PciIds

NAME = "ascend"
PCI = PciIds.from_catalogue(NAME)


def has_npus(hardware: Hardware) -> bool:
    return hardware.vendor == NAME


def subsystem(device: PciDevice) -> str:
    return f"{device['subsystem_vendor']}:{device['subsystem_device']}"


def _is_listed(board: str, ids: list[int] | None) -> bool:
    """Whether a board's id, as npu-smi prints it, meets a rule. One that lists no ids takes any."""
    return ids is None or board in [f"{known:#04x}" for known in ids]


def _meets(rule: ServerRule, driver: ascend_driver.State, subsystems: set[str], machine: str, count: int) -> bool:
    has_its_subsystems = "subsystems" not in rule or (bool(subsystems) and subsystems <= set(rule["subsystems"]))
    return (
        _is_listed(driver.get("main_board", ""), rule.get("main_boards"))
        and _is_listed(driver["board"], rule.get("boards"))
        and has_its_subsystems
        and rule.get("machine", machine) == machine
        and rule.get("count", count) == count
    )


def refine(hardware: Hardware, seen: Seen, config: Config) -> Hardware:
    """Add the chip and the kind of server. What is not certain is left empty."""
    devices, driver, machine = PCI.on(seen), seen.parts["ascend_driver"], seen.parts["facts"]["machine"]
    device_ids, subsystems = {device["device"] for device in devices}, {subsystem(device) for device in devices}
    detected = next((name for name, chip in catalogue.chips().items() if device_ids == {chip["device"]}), "")
    name = config.ascend_chip or detected
    chip: Chip | None = catalogue.chips().get(name)
    rules = chip.get("servers", []) if chip else []
    server_type = next(
        (rule["type"] for rule in rules if _meets(rule, driver, subsystems, machine, hardware.found)), ""
    )
    details = {
        "chip": name,
        "server_type": config.accelerator_type or server_type,
        "inference": bool(chip and subsystems & set(chip.get("inference", []))),
        "driver": driver["driver"] or driver["on_disk"]["driver"],
    }
    return hardware.model_copy(update=details)


def resource_of(hardware: Hardware) -> str:
    chip = catalogue.chips().get(hardware.chip)
    return chip["resource"] if chip else ""


def labels(hardware: Hardware) -> dict[str, str]:
    return {
        NPU_WORKER: "dls-worker-node",
        "accelerator": catalogue.chips()[hardware.chip]["label"],
        "accelerator-type": hardware.server_type,
        "server-usage": "infer" if hardware.inference else "",
    }


def is_labelled(node_labels: Mapping[str, str]) -> bool:
    """Whether a Node is labelled for MindCluster, with a chip that we know."""
    chip_labels = [chip["label"] for chip in catalogue.chips().values()]
    return NPU_WORKER in node_labels and node_labels.get("accelerator") in chip_labels
