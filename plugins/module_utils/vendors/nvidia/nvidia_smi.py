"""Reads NVIDIA's GPUs from nvidia-smi."""

from __future__ import annotations

import re
from xml.etree import ElementTree

from ...core.typed import NotRequired, TypedDict
from .. import vendor_tools
from ..driver_state import Device, Process, ToolStatus
from ..vendor_tools import ToolError

#: A warning: the GPU goes on computing.
_CORRUPT_INFOROM = 14
#: A GPU's state in its fabric, once the fabric manager has taken it in.
JOINED = "Completed"
MIG = "MIG mode is on"


class Gpu(Device):
    #: Only a GPU in MIG mode has it.
    mig: NotRequired[bool]
    #: Its state in a fabric, from the H100 on.
    fabric: NotRequired[str]


class Listing(TypedDict):
    driver: str
    devices: list[Gpu]
    processes: list[Process]


class State(ToolStatus, Listing):
    """What nvidia-smi says. The listing is empty unless it worked."""


def _health(gpu: ElementTree.Element) -> str:
    """Say why a pod could not compute on the whole GPU, or return "OK"."""
    action = gpu.findtext("gpu_recovery_action", "None")
    if action not in ("None", "N/A"):
        return f"needs recovery: {action}"
    # Older drivers name no action.
    if gpu.findtext("gpu_reset_status/reset_required") == "Yes":
        return "needs recovery: Reset"
    if gpu.findtext(".//remapped_row_failure") == "Yes":
        return "memory rows could not be remapped"
    if gpu.findtext("compute_mode") == "Prohibited":
        return "its compute mode is Prohibited"
    return MIG if _in_mig_mode(gpu) else "OK"


def _in_mig_mode(gpu: ElementTree.Element) -> bool:
    return gpu.findtext("mig_mode/current_mig") == "Enabled"


def _device(index: int, gpu: ElementTree.Element) -> Gpu:
    memory = re.match(r"\d+", gpu.findtext("fb_memory_usage/total", ""))
    health = _health(gpu)
    device: Gpu = {
        "index": index,
        "bus": gpu.get("id", ""),
        "minor": gpu.findtext("minor_number", str(index)),
        "name": gpu.findtext("product_name", ""),
        "memory_mib": int(memory.group()) if memory else 0,
        "health": health,
        "healthy": health == "OK",
    }
    if _in_mig_mode(gpu):
        device["mig"] = True
    fabric = gpu.findtext("fabric/state", "N/A")
    if fabric in (JOINED, "In Progress", "Not Started"):
        device["fabric"] = fabric
    return device


def _processes(index: int, gpu: ElementTree.Element) -> list[Process]:
    return [
        {"pid": int(process.findtext("pid", "0")), "name": process.findtext("process_name", ""), "device": index}
        for process in gpu.iterfind("processes/process_info")
        # A display server, type G, does not keep pods from computing.
        if "C" in process.findtext("type", "")
    ]


def parse(text: str) -> Listing:
    """Read the output of `nvidia-smi -q -x`."""
    try:
        log = ElementTree.fromstring(text.strip())
    except ElementTree.ParseError as error:
        raise ToolError(f"`nvidia-smi -q -x` printed no XML: {error}") from error
    gpus = list(enumerate(log.findall("gpu")))
    if not gpus:
        raise ToolError("nvidia-smi lists no GPU")
    return {
        "driver": log.findtext("driver_version", ""),
        "devices": [_device(index, gpu) for index, gpu in gpus],
        "processes": [process for index, gpu in gpus for process in _processes(index, gpu)],
    }


def _list_gpus() -> Listing:
    return parse(vendor_tools.ask("nvidia-smi", "-q", "-x", harmless=_CORRUPT_INFOROM))


def observe() -> State:
    empty: Listing = {"driver": "", "devices": [], "processes": []}
    status, listing = vendor_tools.try_listing(_list_gpus, empty)
    return {**status, **listing}
