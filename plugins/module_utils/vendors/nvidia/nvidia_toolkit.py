"""NVIDIA's container toolkit. One that is there already stays; the `docker` and `containerd` concerns select it."""

from __future__ import annotations

import os

from ...core.change import Change, Data
from ...core.undo import Order, Removal
from ...linux import package_manager, package_source
from .. import gpu_access

PROGRAM = "/usr/bin/nvidia-container-runtime"
PACKAGES = [
    "nvidia-container-toolkit",
    "nvidia-container-toolkit-base",
    "libnvidia-container-tools",
    "libnvidia-container1",
]
SOURCE = package_source.Source("nvidia-container-toolkit", "NVIDIA's")
FAULT = "nvidia-runtime-not-default"


def pinned(version: str) -> dict[str, str]:
    return dict.fromkeys(PACKAGES, version)


def observe() -> Data:
    whole = package_manager.half_installed().isdisjoint(PACKAGES)
    return {"installed": os.path.exists(PROGRAM) and whole, "access": gpu_access.observe(), **SOURCE.observe()}


def diff(state: Data, want: Data) -> list[Change]:
    if state["installed"]:
        return []
    summary = f"Install and hold NVIDIA's container toolkit {want['version']}"
    return [*SOURCE.diff(state, want["source"]), Change("packages", summary, fault=FAULT)]


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    SOURCE.apply(state, want)
    package_manager.install(pinned(want["version"]), want)
    package_manager.hold(PACKAGES)


def undo(order: Order) -> list[Removal]:
    return package_source.removals(SOURCE)
