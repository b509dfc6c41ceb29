"""Addresses the NPUs' own network ports through hccn_tool, which also keeps them in /etc/hccn.conf."""

from __future__ import annotations

import ipaddress
import os
import re
from functools import partial
from subprocess import CompletedProcess

from ...core import files
from ...core.change import Change, Problem, some
from ...core.concern import BaseSettings
from ...core.consent import OPERATOR_SETTING
from ...core.system import attempt, last_lines, run, run_parallel, which
from ...core.typed import NotRequired, TypedDict
from .. import vendor_tools
from . import npu_smi

TOOL = "/usr/local/Ascend/driver/tools/hccn_tool"
CONF = "/etc/hccn.conf"
FOLDER_FAULT = "hccn-conf-is-a-folder"
#: The driver's own link to the devices, in which hccn_tool refuses an address.
RESERVED = ipaddress.ip_network("192.168.1.0/24")
_SEE_DMESG = "Look for the driver's complaints in `dmesg`."


class Addressing(TypedDict):
    #: With its prefix length.
    address: str
    #: Empty for none.
    gateway: str


class Port(Addressing):
    """A port as hccn_tool shows it. What is not set, or was not asked, is empty."""

    link: str
    tls: str
    #: Why its address or gateway could not be read.
    error: NotRequired[str]


class Conf(TypedDict):
    """What is at `CONF`."""

    #: A runtime makes a folder there when a container mounts the file before it exists.
    folder: bool
    #: The names in that folder.
    entries: list[str]
    #: The addresses that the file keeps for the next boot and for jobs.
    addresses: list[str]


class State(TypedDict):
    #: By the NPU's index.
    ports: dict[str, Port]
    hung: bool
    #: None when it cannot be read.
    conf: NotRequired[Conf | None]


class Settings(BaseSettings):
    #: By the NPU's index.
    ports: dict[str, Addressing]


def parse_port(text: str) -> Port:
    def value(pattern: str) -> str:
        match = re.search(pattern, text)
        return match.group(1) if match else ""

    address, mask = value(r"ipaddr:\s*([\d.]+)"), value(r"netmask:\s*([\d.]+)")
    return {
        "address": str(ipaddress.ip_interface(f"{address}/{mask}")) if address and mask else "",
        "gateway": value(r"gateway:\s*([\d.]+)"),
        "link": value(r"link status:\s*(\w+)"),
        "tls": value(r"tls switch\[(\d)\]"),
    }


def _ask(index: int, *arguments: str) -> CompletedProcess[str]:
    return attempt(TOOL, "-i", str(index), *arguments, timeout=vendor_tools.SECONDS + 2, env=npu_smi.LIBRARIES)


def _complaint(done: CompletedProcess[str]) -> str:
    """Say why the tool gave no answer, or return "" if it did.

    It also fails for an address or gateway that is not set, and then says that none was preset.
    """
    said = last_lines(done.stdout + done.stderr, 2)
    if done.returncode == 0 or "was preset there" in said:
        return ""
    if done.returncode < 0:
        return f"signal {-done.returncode} ended it"
    return said or f"it exited with status {done.returncode}, and said nothing"


def _read_port(index: int, in_full: bool) -> Port:
    answers = {"-ip": _ask(index, "-ip", "-g")}
    has_address = bool(parse_port(answers["-ip"].stdout)["address"])
    if in_full or has_address:
        answers.update({subject: _ask(index, subject, "-g") for subject in ("-gateway", "-link", "-tls")})
    port = parse_port("".join(done.stdout for done in answers.values()))
    error = _complaint(answers["-ip"]) or (_complaint(answers["-gateway"]) if has_address else "")
    if error:
        port["error"] = error
    return port


def _read_conf() -> Conf | None:
    try:
        if os.path.isdir(CONF):
            return {"folder": True, "entries": sorted(os.listdir(CONF)), "addresses": []}
        text = files.peek(CONF)
    except OSError:
        return None
    if text is None and os.path.lexists(CONF):
        return None
    addresses = re.findall(r"(?mi)^\s*(?:ipv6_)?address_\d+\s*=\s*(\S+)", text or "")
    return {"folder": False, "entries": [], "addresses": addresses}


def observe(indexes: list[int], in_full: bool = True) -> State:
    """Look at these NPUs' ports. Without `in_full`, a port that has no address is asked nothing more."""
    conf = _read_conf()
    # Before the driver is installed there is no tool, and no address has ever been set.
    if conf and not conf["addresses"] and not which(TOOL):
        return {"ports": {str(index): parse_port("") for index in indexes}, "hung": False, "conf": conf}
    ports = run_parallel({str(index): partial(_read_port, index, in_full) for index in indexes}, vendor_tools.SECONDS)
    return {"ports": ports, "hung": len(ports) < len(indexes), "conf": conf}


def _folder_changes(conf: Conf | None) -> list[Change]:
    if not (conf and conf["folder"]):
        return []
    if conf["entries"]:
        message = f"{CONF} is a folder, so hccn_tool cannot keep the NPUs' addresses there."
        raise Problem(FOLDER_FAULT, message, f"it holds {some(conf['entries'], 5)}", "Move it away.")
    # A container that has mounted the folder does not start again until it is created anew.
    summary = f"Remove {CONF}, which is a folder where hccn_tool needs a file"
    return [Change(CONF, summary, consent=[OPERATOR_SETTING], fault=FOLDER_FAULT)]


def _set_change(index: str, key: str, now: str, wanted: str, unsaved: bool, arguments: list[str]) -> Change:
    """Return the change that sets a port's address or gateway."""
    # Running jobs use the old value, whoever set it.
    replaces = now not in ("", wanted)
    shown = f"-{now}\n+{wanted}" if replaces else ""
    consent = [OPERATOR_SETTING] if replaces or unsaved else []
    summary = f"Set its {key} to {wanted}"
    if unsaved:
        summary += f" again, so that {CONF} keeps it"
    return Change(f"NPU {index}", summary, shown, consent, step=["-i", index, *arguments])


def _port_changes(index: str, port: Port, wanted: Addressing, conf: Conf | None) -> list[Change]:
    address, gateway = ipaddress.ip_interface(wanted["address"]), wanted["gateway"]
    moved = port["address"] != wanted["address"]
    if moved and address.ip in RESERVED:
        message = f"NPU {index} cannot have {address.ip}: the driver keeps {RESERVED} for itself."
        raise Problem("npu-address-reserved", message, fix="Give NPU_ADDRESSES another range.")
    # hccn_tool writes the file only as it sets the port.
    unsaved = not moved and conf is not None and str(address.ip) not in conf["addresses"]
    sets_address = moved or unsaved
    changes = []
    if sets_address:
        arguments = ["-ip", "-s", "address", str(address.ip), "netmask", str(address.netmask)]
        changes.append(_set_change(index, "address", port["address"], wanted["address"], unsaved, arguments))
    # Setting the address drops the port's routes.
    if gateway and (sets_address or port["gateway"] != gateway):
        arguments = ["-gateway", "-s", "gateway", gateway]
        changes.append(_set_change(index, "gateway", port["gateway"], gateway, unsaved, arguments))
    return changes


def diff(state: State, want: Settings) -> list[Change]:
    if state["hung"]:
        message = f"hccn_tool did not answer in {vendor_tools.SECONDS} seconds."
        raise Problem("accelerator-tool-hung", message, fix=_SEE_DMESG)
    conf = state.get("conf")
    changes = _folder_changes(conf)
    for index, wanted in want["ports"].items():
        error = state["ports"][index].get("error")
        # With a folder in place of its file, the tool fails until that is gone.
        if error and not (conf and conf["folder"]):
            raise Problem("probe-failed", f"hccn_tool could not read the port of NPU {index}.", error, _SEE_DMESG)
        changes += _port_changes(index, state["ports"][index], wanted, conf)
    return changes


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    for change in changes:
        if change.target == CONF:
            os.rmdir(CONF)
        else:
            run(TOOL, *change.step, env=npu_smi.LIBRARIES)


def answered(printed: str) -> bool:
    """Tell whether a ping got an answer. The tool exits 0, and prints "success", even when every packet was lost."""
    return bool(re.search(r"\b[1-9]\d* received", printed))


def unreachable(peers: dict[str, str]) -> list[str]:
    """List the ports, by index, that get no answer from their peer's address."""
    pings = {index: partial(_ask, int(index), "-ping", "-g", "address", peer) for index, peer in peers.items()}
    printed = {index: done.stdout for index, done in run_parallel(pings, vendor_tools.SECONDS).items()}
    return [index for index in peers if not answered(printed.get(index, ""))]
