"""NVIDIA's driver from the distribution, and the fabric manager. A working driver is left alone."""

from __future__ import annotations

import glob
import platform
import re

from . import distribution, files, installers, nvidia_smi, package_manager, systemd
from .change import DRIVER_INSTALL, Change, Data
from .system import attempt, run, which

FAULT = "nvidia-driver-unavailable"
FABRIC, FABRIC_FAULT = "nvidia-fabricmanager", "nvidia-fabric-manager-down"
RIVALS = ("nouveau", "nova_core")
BLACKLIST = "/etc/modprobe.d/provision-nouveau.conf"
MISMATCH = "version mismatch"


def observe() -> Data:
    return {
        **nvidia_smi.observe(),
        "device_files": bool(glob.glob("/dev/nvidia[0-9]*")),
        "loaded": "".join(re.findall(r"\d+(?:\.\d+)+", files.read("/proc/driver/nvidia/version") or "")[:1]),
        "packages": sorted(package_manager.installed(["*nvidia*", "cuda-drivers*"])),
        "blacklist": files.read(BLACKLIST),
        "fabric": systemd.unit(FABRIC),
        "last_install": installers.last_install("nvidia_driver"),
    }


def _install(state: Data, want: Data) -> list[Change]:
    # Libraries that are newer than the loaded module want a reboot, and nothing else.
    if state["hung"] or MISMATCH in state["error"] or not want["packages"]:
        return []
    changes = []
    if want["evict_nouveau"]:
        text = files.HEADER + "".join(f"blacklist {name}\n" for name in RIVALS) + "options nouveau modeset=0\n"
        changes = files.own_file(BLACKLIST, state["blacklist"], text, "the ban on nouveau", "nouveau-loaded")
    missing = [name for name in want["packages"] if name not in state["packages"]]
    if missing:
        changes.append(Change("driver", f"Install {', '.join(missing)}", fault=FAULT, step=("install", missing)))
    for change in changes:
        change.consent = [DRIVER_INSTALL]
    return changes


def diff(state: Data, want: Data) -> list[Change]:
    if not state["devices"]:
        return _install(state, want)
    fabric = state["fabric"]
    if not (want["switches"] and fabric["exists"]) or fabric["masked"] or (fabric["active"] and fabric["enabled"]):
        return []
    return [Change(f"{FABRIC}.service", "Start the fabric manager, now and at boot", "", [], FABRIC_FAULT, ("start",))]


def _install_packages(names: list[str], want: Data) -> None:
    # Without the kernel's headers DKMS builds no module, and still succeeds.
    headers = "linux-headers" if distribution.family() == distribution.DEB else "kernel-devel"
    package_manager.install(dict.fromkeys(names, ""), want, if_offered=f"{headers}-{platform.release()}")
    attempt("modprobe", "nvidia")


def _start_fabric() -> None:
    systemd.enable(FABRIC)
    if not systemd.unit(FABRIC)["active"]:
        systemd.restart(FABRIC)


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    for action, *arguments in (change.step for change in changes):
        if action == "write":
            files.write(*arguments)
            for command in [one for one in (("update-initramfs", "-u"), ("dracut", "--force")) if which(one[0])][:1]:
                run(*command, timeout=900)
        elif action == "install":
            _install_packages(arguments[0], want)
        else:
            _start_fabric()
    if not state["devices"]:
        installers.note_install("nvidia_driver", " ".join(want["packages"]))
        if want["switches"] and nvidia_smi.observe()["devices"]:
            _start_fabric()
