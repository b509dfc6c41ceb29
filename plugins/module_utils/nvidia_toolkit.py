"""NVIDIA's container toolkit. One that is there already stays; the `docker` and `containerd` concerns select it."""

from __future__ import annotations

import os

from . import apt, apt_source, proxy
from .change import Change, Data, Problem
from .system import run

PROGRAM = "/usr/bin/nvidia-container-runtime"
PACKAGES = [
    "nvidia-container-toolkit",
    "nvidia-container-toolkit-base",
    "libnvidia-container-tools",
    "libnvidia-container1",
]
SOURCE = apt_source.Source("nvidia-container-toolkit", "NVIDIA's")
FAULT = "nvidia-runtime-not-default"


def observe() -> Data:
    return {"installed": os.path.exists(PROGRAM), **SOURCE.observe()}


def diff(state: Data, want: Data) -> list[Change]:
    if state["installed"]:
        return []
    summary = f"Install and hold NVIDIA's container toolkit {want['version']}"
    return [*SOURCE.diff(state, want["source"]), Change("packages", summary, fault=FAULT)]


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    proxies = proxy.proxies(want)
    if SOURCE.diff(state, want["source"]):
        SOURCE.apply(state, want["source"], proxies)
    warnings = apt.update(proxies)
    version = apt.pick(apt.offered(PACKAGES[0]), want["version"])
    if not version:
        message = f"No package source offers NVIDIA's container toolkit {want['version']}."
        raise Problem(apt_source.FAULT, message, warnings, "Check MIRROR and FILE_MIRROR, or install it yourself.")
    pinned = [f"{name}={version}" for name in PACKAGES]
    apt.install(pinned, proxies, "--reinstall", "--allow-change-held-packages", warnings=warnings)
    run("apt-mark", "hold", *PACKAGES)
