"""Ascend's driver and firmware. A node's driver is never replaced."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ...core import files, installers
from ...core.change import Change, Data
from ...core.consent import DRIVER_INSTALL
from ...linux import accounts, systemd
from . import npu_smi

HOME = "/usr/local/Ascend"
DCMI = "/usr/local/dcmi/libdcmi.so"
FAULT = "ascend-driver-unavailable"
#: Is there from the start of our install of a driver to its end.
NOTE = "ascend_installing"
_MODULES = r"(?m)^(drv_pcie_host|drv_devmng_host|drv_davinci_intf_host) "
#: The installers exit 2 when all went well and a reboot is due.
_SUCCESS = (0, 2)


def _unsafe(path: str) -> list[str]:
    """The parts of a path that someone other than root could change."""
    real = Path(os.path.realpath(path))
    parts = [real, *real.parents] if real.exists() else []
    return [str(part) for part in parts if part.stat().st_uid or part.stat().st_mode & 0o022]


def observe() -> Data:
    infos = {
        part: systemd.parse_environment(files.read(f"{HOME}/{part}/version.info") or "")
        for part in ("driver", "firmware")
    }
    return {
        **npu_smi.observe(),
        "on_disk": {part: info.get("Version", "") for part, info in infos.items()},
        "suitable_firmware": infos["driver"].get("compatible_version_fw", ""),
        "unsafe_dcmi": _unsafe(DCMI),
        "loaded": bool(re.search(_MODULES, files.read("/proc/modules") or "")),
        "unfinished": bool(files.load_record(NOTE)),
        "last_install": installers.last_install("ascend_driver"),
    }


def has_driver(state: Data) -> bool:
    """Whether the node has a driver, working or not: its tool, its loaded modules or its version.info."""
    return any(state.get(sign) for sign in ("devices", "hung", "tool", "loaded")) or bool(state["on_disk"]["driver"])


def _due(state: Data, packages: Data) -> list[str]:
    """The parts to install, in order. A tool that fails is no reason to install over a driver."""
    if not has_driver(state) or (state.get("unfinished") and not state["devices"]):
        return [part for part in ("driver", "firmware") if part in packages]
    # A driver that we installed may still lack the firmware that was to follow it.
    only_our_driver = "driver" in packages and state["last_install"]["source"] == packages["driver"]["name"]
    return ["firmware"] if only_our_driver and "firmware" in packages else []


def diff(state: Data, want: Data) -> list[Change]:
    if state["hung"]:
        return []
    packages = want["packages"]
    changes = [
        Change(part, f"Install {packages[part]['name']}", "", [DRIVER_INSTALL], FAULT) for part in _due(state, packages)
    ]
    if state.get("unfinished") and state["devices"]:
        changes.append(Change(NOTE, "Forget our unfinished install, since the driver works", step="forget"))
    return changes


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    if any(change.step == "forget" for change in changes):
        files.save_record(NOTE, {})
    due = [change.target for change in changes if not change.step]
    if due:
        accounts.ensure(accounts.DRIVER_USER, accounts.DRIVER_ID)
    for part in list(due):
        fresh = ["--full", "--install-for-all"] if part == "driver" else ["--full"]
        options = ["--upgrade"] if state["on_disk"][part] else fresh
        with installers.staged(want["packages"][part]) as (path, scratch):
            if part == "driver":
                files.save_record(NOTE, {"source": path.name})
            done = installers.execute(path, scratch, "--nox11", "--quiet", *options, seconds=3600)
        if done.returncode not in _SUCCESS or not os.path.exists(f"{HOME}/{part}/version.info"):
            if not has_driver(observe()):
                # It has left nothing, so a driver that appears here later is someone else's.
                files.save_record(NOTE, {})
            log = "/var/log/ascend_seclog/ascend_install.log"
            raise installers.failed(done, f"{path.name} did not install the {part}.", log)
        due.remove(part)
        done_with = [file["name"] for name, file in want["packages"].items() if name not in due]
        installers.note_install("ascend_driver", " ".join(done_with))
        files.save_record(NOTE, {})
