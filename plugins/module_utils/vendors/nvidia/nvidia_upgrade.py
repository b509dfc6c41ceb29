"""Replaces NVIDIA's driver by the one that the settings name, with the fabric manager of its version."""

from __future__ import annotations

import re
from functools import partial
from typing import Mapping

from ...core.change import Problem, some
from ...core.system import attempt, last_lines
from ...linux import package_manager, systemd
from ..driver_state import Loading, PackageOrder
from . import nvidia_driver, nvidia_fabric, nvidia_holds, nvidia_mig, nvidia_packages, nvidia_smi
from .nvidia_driver import Settings, State
from .nvidia_packages import CUDA, DIAGNOSTICS, FABRIC, SUBNET, TOOL

REFUSED = "driver-upgrade-refused"
#: Each needs those after it.
_MODULES = ("nvidia_drm", "nvidia_modeset", "nvidia_uvm", "nvidia_peermem", "nvidia_fs", "gdrdrv", "nvidia")
_BRANCH = re.compile(r"-(\d{3})(?:-|$)")
#: Ubuntu's modules that are built and signed for one kernel, as Secure Boot needs. They have that kernel's version.
_SIGNED = "linux-modules-nvidia-"

observe = nvidia_driver.observe


def _is_named(state: State, name: str, running: str) -> bool:
    """Tell whether a package's name describes the driver that runs, though that may have come in another package."""
    branch = _BRANCH.search(name)
    if not branch or name in state["packages"]:
        return name in state["packages"] or state.get("runfile", False)
    is_open = any("-open" in package for package in state["packages"])
    has_its_flavour = state.get("runfile", False) or is_open == ("-open" in name)
    return running.startswith(f"{branch[1]}.") and has_its_flavour


def difference(state: State, want: Settings) -> str:
    """Say what the node's driver is to become, or return "" if it is the one that the settings name."""
    running = state["driver"] or state["loaded"] or nvidia_packages.driver_version(state.get("versions", {}))
    name, version = next(iter(want["packages"]), ""), want.get("version")
    if not (name and running) or (running == version if version else _is_named(state, name, running)):
        return ""
    return f"Driver {running} becomes {name} {version or ''}".strip()


def installed(state: State) -> dict[str, str]:
    """Return the driver's packages with their versions, from which it can be put back."""
    versions = state.get("versions", {})
    own = nvidia_packages.driver_version(versions)
    return {
        name: version
        for name, version in versions.items()
        if own and (nvidia_packages.upstream(version) == own or name.startswith(_SIGNED))
    }


def _guard(state: State, effects: Mapping[str, str]) -> None:
    """Refuse to remove a package, or to replace a held one, that is no part of a driver."""
    touched = package_manager.current().installed([name for name in effects if effects[name] != "add"] or ["-"])

    def is_of_a_driver(name: str) -> bool:
        is_named_so = name in state["packages"] and "container" not in name
        return is_named_so or (name.startswith("lib") and bool(nvidia_packages.upstream(touched[name]["version"])))

    harmed = [
        name for name in touched if (effects[name] == "remove" or touched[name]["held"]) and not is_of_a_driver(name)
    ]
    if harmed:
        fix = "Remove those yourself if no one needs them, or name a driver that can stand beside them."
        raise Problem(REFUSED, "The new driver would remove or replace other software.", some(harmed), fix)


def _claim(state: State, driver: list[str], asked: list[str], effects: Mapping[str, str]) -> None:
    _guard(state, effects)
    nvidia_holds.save(state["holds"])
    nvidia_holds.claim(driver, asked, {name: "add" for name in effects if effects[name] != "remove"})


def _order(state: State, want: Settings) -> PackageOrder:
    parts = [TOOL, CUDA]
    if any(map(nvidia_packages.is_fabric_manager, state["packages"])) or want["switches"]:
        parts += [FABRIC, SUBNET, DIAGNOSTICS] if state.get("subnet") else [FABRIC]
    return {
        "packages": want["packages"],
        "version": want.get("version", ""),
        "installed": state.get("versions", {}),
        "driver": "",
        "parts": parts,
        "lifted": [*state["packages"], *state["holds"]["lifted"]],
    }


def _choose(order: PackageOrder, options: list[str], environment: Mapping[str, str]) -> dict[str, str]:
    """Choose the packages. When a branch ends, Ubuntu keeps its name for a package that brings a later one."""
    selection = nvidia_packages.select_or_refuse(order, options, environment)
    name, version = order["packages"][0], selection["version"]
    branch = _BRANCH.search(name)
    if branch and version and not version.startswith(f"{branch[1]}."):
        raise Problem(REFUSED, f"{name} now brings driver {version}.", fix="Name that branch in NVIDIA_DRIVER.")
    return selection["packages"]


def _keep_signed_modules(effects: Mapping[str, str]) -> None:
    signed = {name: effect for name, effect in effects.items() if name.startswith(_SIGNED)}
    if set(signed.values()) == {"remove"}:
        message = "The new driver would replace signed kernel modules by unsigned ones, which Secure Boot refuses."
        fix = f"Name its signed modules in NVIDIA_DRIVER, as {_SIGNED}BRANCH-server-generic."
        raise Problem(REFUSED, message, some(list(signed)), fix)


def prepare(state: State, want: Settings) -> None:
    """Raise unless the node's sources have the new driver with all its parts, and it harms nothing else."""
    order = _order(state, want)
    effects = package_manager.simulate_replacement(want, partial(_choose, order), order["lifted"])
    _guard(state, effects)
    _keep_signed_modules(effects)


def _unload() -> tuple[list[str], str]:
    """Unload the kernel's modules. Return those that went, and the complaint about one that is still in use."""
    unloaded = []
    for module in _MODULES:
        done = attempt("rmmod", module, timeout=120)
        if done.returncode == 0:
            unloaded.append(module)
        elif "not currently loaded" not in done.stderr:
            return unloaded, last_lines(done.stderr, 2)
    return unloaded, ""


def _load(modules: list[str]) -> None:
    for module in dict.fromkeys(["nvidia", *reversed(modules)]):
        attempt("modprobe", module, timeout=120)


def _replace(state: State, want: Settings, choose: package_manager.Choice, may_reboot: bool) -> Loading:
    unloaded, complaint = _unload()
    try:
        if complaint and not may_reboot:
            fix = "Stop what uses the GPUs, such as a desktop. Or add --reboot."
            raise Problem(REFUSED, "The driver that runs cannot be unloaded, so it was left as it is.", complaint, fix)
        claim, lifted = partial(_claim, state, want["packages"]), _order(state, want)["lifted"]
        package_manager.install({}, want, nvidia_driver.headers(), choose, lifted, claim, replacing=True)
        nvidia_driver.hold_our_packages()
        # A monitor that ran nvidia-smi meanwhile has loaded the old module again.
        complaint = complaint or _unload()[1]
    finally:
        _load(unloaded)
        undivided = nvidia_mig.divide_again()
    if undivided and nvidia_smi.observe()["devices"]:
        raise undivided
    if state["fabric"]["enabled"] and systemd.unit(nvidia_fabric.SERVICE)["exists"]:
        systemd.enable(nvidia_fabric.SERVICE)
    version = nvidia_packages.driver_version(nvidia_driver.installed_versions())
    return {"reboot": bool(complaint), "version": version}


def install(state: State, want: Settings, may_reboot: bool) -> Loading:
    return _replace(state, want, partial(_choose, _order(state, want)), may_reboot)


def _earlier_packages(earlier: Mapping[str, str], options: list[str], environment: Mapping[str, str]) -> dict[str, str]:
    """Pin the earlier packages if the sources still have that version. Ubuntu keeps only each branch's newest."""
    offered = package_manager.current().offered(list(earlier), options)
    pins = {name: package_manager.upstream_of(version) for name, version in earlier.items() if offered[name]}
    is_offered = all(package_manager.pick(offered[name], pins[name]) for name in pins)
    if not pins or not (is_offered or any(map(_BRANCH.search, pins))):
        fix = "Install a driver by hand, or name another in NVIDIA_DRIVER."
        raise Problem(REFUSED, "The node's sources no longer have the earlier driver.", some(list(earlier)), fix)
    return pins if is_offered else dict.fromkeys(pins, "")


def put_back(state: State, want: Settings, earlier: Mapping[str, str], may_reboot: bool) -> Loading:
    if installed(state) == earlier and not package_manager.half_installed():
        return {"reboot": False, "version": ""}
    return _replace(state, {**want, "packages": list(earlier)}, partial(_earlier_packages, earlier), may_reboot)


def finish(has_succeeded: bool) -> None:
    package_manager.delete_bundled()
