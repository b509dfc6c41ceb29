"""Ascend's driver and firmware. A working driver is left alone."""

from __future__ import annotations

import os
from pathlib import Path

from . import accounts, files, installers, npu_smi, systemd
from .change import DRIVER_INSTALL, Change, Data

HOME = "/usr/local/Ascend"
DCMI = "/usr/local/dcmi/libdcmi.so"
FAULT = "ascend-driver-unavailable"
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
        "last_install": installers.last_install("ascend_driver"),
    }


def diff(state: Data, want: Data) -> list[Change]:
    packages = want["packages"]
    source = " ".join(file["name"] for file in packages.values())
    # Installing the same files again would cure nothing. What is due then is a reboot, or a look by a person.
    tried = state["on_disk"]["driver"] and state["last_install"]["source"] == source
    if not packages or state["devices"] or state["hung"] or tried:
        return []
    order = ("firmware", "driver") if state["on_disk"]["driver"] else ("driver", "firmware")
    return [
        Change(part, f"Install {packages[part]['name']}", "", [DRIVER_INSTALL], FAULT)
        for part in order
        if part in packages
    ]


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    accounts.ensure(accounts.DRIVER_USER, accounts.DRIVER_ID)
    for part in (change.target for change in changes):
        fresh = ["--full", "--install-for-all"] if part == "driver" else ["--full"]
        options = ["--upgrade"] if state["on_disk"][part] else fresh
        with installers.staged(want["packages"][part]) as (path, scratch):
            done = installers.execute(path, scratch, "--nox11", "--quiet", *options, seconds=3600)
        if done.returncode not in _SUCCESS or not os.path.exists(f"{HOME}/{part}/version.info"):
            log = "/var/log/ascend_seclog/ascend_install.log"
            raise installers.failed(done, f"{path.name} did not install the {part}.", log)
    installers.note_install("ascend_driver", " ".join(file["name"] for file in want["packages"].values()))
