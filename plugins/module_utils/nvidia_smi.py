"""NVIDIA GPUs, as nvidia-smi reports them."""

from __future__ import annotations

import re
from xml.etree import ElementTree

from . import vendor_tools
from .change import Data
from .vendor_tools import ToolError

#: A warning: the GPU goes on computing.
_CORRUPT_INFOROM = 14


def _health(gpu: ElementTree.Element) -> str:
    action = gpu.findtext("gpu_recovery_action", "None")
    if action not in ("None", "N/A"):
        return f"needs recovery: {action}"
    return "memory rows could not be remapped" if gpu.findtext(".//remapped_row_failure") == "Yes" else "OK"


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
                "minor": gpu.findtext("minor_number", str(index)),
                "name": gpu.findtext("product_name", ""),
                "memory_mib": int(memory.group()) if memory else 0,
                "health": _health(gpu),
                "healthy": _health(gpu) == "OK",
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
