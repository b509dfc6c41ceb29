"""The NPUs' own network ports, through hccn_tool, which also keeps them in /etc/hccn.conf."""

from __future__ import annotations

import ipaddress
import re
from functools import partial

from . import npu_smi, vendor_tools
from .change import OPERATOR_SETTING, Change, Data, Problem
from .system import attempt, run, side_by_side

TOOL = "/usr/local/Ascend/driver/tools/hccn_tool"


def parse_port(text: str) -> Data:
    def value(pattern: str) -> str:
        found = re.search(pattern, text)
        return found.group(1) if found else ""

    address, mask = value(r"ipaddr:\s*([\d.]+)"), value(r"netmask:\s*([\d.]+)")
    return {
        "address": str(ipaddress.ip_interface(f"{address}/{mask}")) if address and mask else "",
        "gateway": value(r"gateway:\s*([\d.]+)"),
        "link": value(r"link status:\s*(\w+)"),
        "tls": value(r"tls switch\[(\d)\]"),
    }


def _ask(index: int, *arguments: str) -> str:
    """It fails for what is not set, so only its words count."""
    return attempt(TOOL, "-i", str(index), *arguments, timeout=vendor_tools.SECONDS + 2, env=npu_smi.LIBRARIES).stdout


def _port(index: int, in_full: bool) -> Data:
    address = _ask(index, "-ip", "-g")
    subjects = ("-gateway", "-link", "-tls") if in_full or parse_port(address)["address"] else ()
    return parse_port(address + "".join(_ask(index, subject, "-g") for subject in subjects))


def observe(indexes: list[int], in_full: bool = True) -> Data:
    """Without `in_full`, a port that has no address is asked nothing more."""
    ports = side_by_side({str(index): partial(_port, index, in_full) for index in indexes}, vendor_tools.SECONDS)
    return {"ports": ports, "hung": len(ports) < len(indexes)}


def diff(state: Data, want: Data) -> list[Change]:
    if state["hung"]:
        fix = "Look for the driver's complaints in `dmesg`."
        raise Problem("accelerator-tool-hung", f"hccn_tool did not answer in {vendor_tools.SECONDS} seconds.", fix=fix)
    changes = []
    for index, wanted in want["ports"].items():
        port, address = state["ports"][index], ipaddress.ip_interface(wanted["address"])
        steps = {"address": ["-ip", "-s", "address", str(address.ip), "netmask", str(address.netmask)]}
        if wanted["gateway"]:
            steps["gateway"] = ["-gateway", "-s", "gateway", wanted["gateway"]]
        for key, arguments in steps.items():
            # A new address drops the port's routes.
            if port[key] != wanted[key] or port["address"] != wanted["address"]:
                # Running jobs use the old value, whoever set it.
                replaced = port[key] not in ("", wanted[key])
                shown, consent = (f"-{port[key]}\n+{wanted[key]}", [OPERATOR_SETTING]) if replaced else ("", [])
                summary = f"Set its {key} to {wanted[key]}"
                changes.append(Change(f"NPU {index}", summary, shown, consent, step=["-i", index, *arguments]))
    return changes


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    for change in changes:
        run(TOOL, *change.step, env=npu_smi.LIBRARIES)


def answered(printed: str) -> bool:
    """It exits 0, and prints "success", when every packet was lost."""
    return bool(re.search(r"\b[1-9]\d* received", printed))


def unreachable(peers: dict[str, str]) -> list[str]:
    """The ports, by index, that get no answer from their peer's address."""
    pings = {index: partial(_ask, int(index), "-ping", "-g", "address", peer) for index, peer in peers.items()}
    printed = side_by_side(pings, vendor_tools.SECONDS)
    return [index for index in peers if not answered(printed.get(index, ""))]
