"""NVIDIA GPUs, as nvidia-smi reports them."""

from __future__ import annotations

import re
from xml.etree import ElementTree

from ...core.change import Data
from .. import vendor_tools
from ..vendor_tools import ToolError

#: A warning: the GPU goes on computing.
_CORRUPT_INFOROM = 14
#: A GPU's state in its fabric, once the fabric manager has taken it in.
JOINED = "Completed"
MIG = "MIG mode is on"


def _health(gpu: ElementTree.Element) -> str:
    """Why a pod could not compute on the whole GPU, or "OK"."""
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


def _modes(gpu: ElementTree.Element) -> Data:
    """What only some GPUs have: MIG mode, and a state in a fabric."""
    modes: Data = {"mig": True} if _in_mig_mode(gpu) else {}
    fabric = gpu.findtext("fabric/state", "N/A")
    if fabric in (JOINED, "In Progress", "Not Started"):
        modes["fabric"] = fabric
    return modes


def parse(text: str) -> Data:
    try:
        log = ElementTree.fromstring(text.strip())
    except ElementTree.ParseError as error:
        raise ToolError(f"`nvidia-smi -q -x` printed no XML: {error}") from error
    devices, processes = [], []
    for index, gpu in enumerate(log.findall("gpu")):
        memory = re.match(r"\d+", gpu.findtext("fb_memory_usage/total", ""))
        devices.append(
            {
                "index": index,
                "bus": gpu.get("id", ""),
                "minor": gpu.findtext("minor_number", str(index)),
                "name": gpu.findtext("product_name", ""),
                "memory_mib": int(memory.group()) if memory else 0,
                "health": _health(gpu),
                "healthy": _health(gpu) == "OK",
                **_modes(gpu),
            }
        )
        processes += [
            {"pid": int(process.findtext("pid", "0")), "name": process.findtext("process_name", ""), "device": index}
            for process in gpu.iterfind("processes/process_info")
            # A display server, type G, does not keep pods from computing.
            if "C" in process.findtext("type", "")
        ]
    if not devices:
        raise ToolError("nvidia-smi lists no GPU")
    return {"driver": log.findtext("driver_version", ""), "devices": devices, "processes": processes}


def observe() -> Data:
    return vendor_tools.report(lambda: parse(vendor_tools.ask("nvidia-smi", "-q", "-x", harmless=_CORRUPT_INFOROM)))
