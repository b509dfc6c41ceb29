"""NVIDIA's driver from the distribution, with the packages that it needs beside it. No driver is ever replaced."""

from __future__ import annotations

import glob
import os
import platform
import re
from functools import partial
from typing import Mapping

from ...core import files, installers
from ...core.change import Change, Data, Problem
from ...core.consent import DRIVER_INSTALL
from ...core.system import attempt, run, which
from ...linux import distribution, package_manager, systemd
from . import nvidia_fabric, nvidia_holds, nvidia_packages, nvidia_smi
from .nvidia_packages import CUDA, DIAGNOSTICS, SUBNET, TOOL

FAULT = "nvidia-driver-unavailable"
FABRIC, FABRIC_FAULT = nvidia_fabric.SERVICE, nvidia_fabric.FAULT
RIVALS = ("nouveau", "nova_core")
BLACKLIST = "/etc/modprobe.d/provision-nouveau.conf"
MISMATCH = "version mismatch"
#: NVIDIA's own installer, the runfile, leaves this.
UNINSTALLER = "/usr/bin/nvidia-uninstall"


def _versions() -> dict[str, str]:
    return {name: package["version"] for name, package in package_manager.installed(nvidia_packages.PATTERNS).items()}


def observe() -> Data:
    versions = _versions()
    return {
        **nvidia_smi.observe(),
        "device_files": bool(glob.glob("/dev/nvidia[0-9]*")),
        "loaded": "".join(re.findall(r"\d+(?:\.\d+)+", files.read("/proc/driver/nvidia/version") or "")[:1]),
        "packages": sorted(versions),
        "versions": versions,
        "runfile": os.path.exists(UNINSTALLER),
        "half_installed": sorted(package_manager.half_installed()),
        "holds": nvidia_holds.observe(versions),
        "blacklist": files.read(BLACKLIST),
        "fabric": systemd.unit(FABRIC),
        "subnet": nvidia_fabric.observe_subnet(),
        "last_install": installers.last_install("nvidia_driver"),
    }


def has_driver(state: Data) -> bool:
    """Whether the node has a driver, working or not: its tool, its loaded module, its packages or a runfile's."""
    # Debian's installer adds the firmware by itself, and the settings program outlasts a driver.
    packages = {
        name: one for name, one in state.get("versions", {}).items() if not re.search("firmware|settings", name)
    }
    signs = ("devices", "hung", "tool", "loaded", "runfile")
    return any(state.get(sign) for sign in signs) or bool(nvidia_packages.driver_version(packages))


def fabric_is_up(state: Data) -> bool:
    """From the H100 on, each GPU says whether it has joined the fabric, whoever runs the manager."""
    reported = {device["fabric"] for device in state["devices"] if "fabric" in device}
    return reported == {nvidia_smi.JOINED} or bool(state["fabric"]["active"])


def _fabric_parts(state: Data, version: str) -> list[str]:
    """Those that a server with switches lacks. A fabric manager that is no package's is the operator's."""
    versions = state.get("versions", {})
    packaged = any(map(nvidia_packages.is_fabric_manager, versions))
    if fabric_is_up(state) or state["fabric"]["masked"] or (state["fabric"]["exists"] and not packaged):
        return []
    parts = [nvidia_packages.FABRIC, *([SUBNET, DIAGNOSTICS] if state.get("subnet") else [])]
    return [part for part in parts if not nvidia_packages.has(part, version, versions)]


def order(state: Data, want: Data) -> Data | None:
    """What there is to install, for `nvidia_packages.select`. None when there is nothing."""
    # Libraries that are newer than the loaded module want a reboot, and nothing else.
    if state["hung"] or MISMATCH in state["error"] or not (state["devices"] or want["packages"]):
        return None
    versions = state.get("versions", {})
    missing = [] if state["devices"] else [name for name in want["packages"] if name not in state["packages"]]
    # A tool that fails is no reason to install over a driver, unless that is our own unfinished install.
    if missing and has_driver(state) and set(missing).isdisjoint(state.get("half_installed", [])):
        return None
    running = state.get("driver", "")
    version = "" if missing else running or nvidia_packages.driver_version(versions)
    if missing or not state.get("tool", True):
        parts = [part for part in (TOOL, CUDA) if not nvidia_packages.has(part, version, versions)]
    else:
        # Debian's nvidia-smi works without the library that every CUDA program needs.
        debian = any(re.fullmatch(r"nvidia(-tesla.*)?-smi", name) for name in versions)
        parts = [CUDA] if debian and version and not nvidia_packages.has(CUDA, version, versions) else []
    parts += _fabric_parts(state, version) if want["switches"] else []
    parts = [part for part in parts if part not in want.get("unavailable", [])]
    if not (missing or parts):
        return None
    lifted = state.get("holds", {}).get("lifted", [])
    return {"packages": missing, "installed": versions, "driver": running, "parts": parts, "lifted": lifted}


def _ban_nouveau(state: Data, want: Data) -> list[Change]:
    if state["devices"] or state["hung"] or MISMATCH in state["error"] or not want["packages"]:
        return []
    text = files.HEADER + "".join(f"blacklist {name}\n" for name in RIVALS) + "options nouveau modeset=0\n"
    changes = files.own_file(BLACKLIST, state["blacklist"], text, "the ban on nouveau", "nouveau-loaded")
    for change in changes:
        change.consent = [DRIVER_INSTALL]
    return changes


def _install(state: Data, due: Data) -> Change:
    """The step's names are those that are known without asking the package manager."""
    names, parts = due["packages"], due["parts"]
    fault = FAULT if not state["devices"] or CUDA in parts else FABRIC_FAULT
    if names:
        summary, shown = (
            f"Install {', '.join(names)}",
            f"With {', '.join(parts)}, as the sources name them" * bool(parts),
        )
    else:
        summary, shown = f"Install {', '.join(parts)} for driver {due['driver']}".strip(), ""
    return Change("driver", summary, shown, [DRIVER_INSTALL], fault, ("install", names))


def _starts_fabric(state: Data, want: Data) -> bool:
    """Only one that can start: the driver works, and nothing that it needs is missing."""
    fabric, subnet = state["fabric"], state.get("subnet")
    if not (state["devices"] and want["switches"] and fabric["exists"]) or fabric["masked"]:
        return False
    if fabric["active"]:
        return not fabric["enabled"]
    can_load = not subnet or subnet["loadable"]
    return can_load and not fabric_is_up(state) and not _fabric_parts(state, state.get("driver", ""))


def diff(state: Data, want: Data) -> list[Change]:
    changes = _ban_nouveau(state, want) if want["evict_nouveau"] else []
    due = order(state, want)
    if want["switches"] and (state["devices"] or due):
        changes += nvidia_fabric.module_changes(state.get("subnet"))
    if due:
        changes.append(_install(state, due))
    # Whoever repairs a driver that does not work has to lift the holds.
    if state["devices"]:
        changes += nvidia_holds.diff(state.get("holds", {}))
    if _starts_fabric(state, want):
        summary = "Start the fabric manager, now and at boot"
        changes.append(Change(f"{FABRIC}.service", summary, fault=FABRIC_FAULT, step=("start",)))
    return changes


def _choose(due: Data, options: list[str], environment: Mapping[str, str]) -> dict[str, str]:
    selection = nvidia_packages.select(package_manager.current(), due, options, environment)
    if selection["lacking"]:
        raise nvidia_packages.unavailable(selection)
    return dict(selection["packages"])


def _hold() -> None:
    loose = nvidia_holds.observe(_versions())["loose"]
    if loose:
        package_manager.hold(loose)


def _install_packages(state: Data, due: Data, want: Data) -> None:
    # Without the kernel's headers DKMS builds no module, and still succeeds.
    headers = "linux-headers" if distribution.family() == distribution.DEB else "kernel-devel"
    wanted_headers = f"{headers}-{platform.release()}" if due["packages"] else ""
    claim = partial(nvidia_holds.claim, due["packages"])
    try:
        package_manager.install({}, want, wanted_headers, partial(_choose, due), due["lifted"], claim)
    except Problem:
        nvidia_holds.withdraw(state["holds"]["record"])
        raise
    _hold()
    if due["packages"]:
        attempt("modprobe", "nvidia")


def _rebuild_initramfs() -> None:
    for command in [one for one in (("update-initramfs", "-u"), ("dracut", "--force")) if which(one[0])][:1]:
        run(*command, timeout=900)


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    due = order(state, want)
    nvidia_holds.save(state["holds"])
    for change in changes:
        action, *arguments = change.step
        if action == "write":
            files.write(*arguments)
        elif action == "load":
            nvidia_fabric.load_module()
        elif action == "install" and due:
            _install_packages(state, due, want)
        elif action == "hold":
            _hold()
        else:
            nvidia_fabric.start()
        if change.target == BLACKLIST:
            _rebuild_initramfs()
    if not state["devices"]:
        installers.note_install("nvidia_driver", " ".join(want["packages"]))
    if due and _starts_fabric(observe(), want):
        nvidia_fabric.start()
