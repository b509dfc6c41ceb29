"""Installs NVIDIA's container toolkit, unless one is there already.

The `docker` and `containerd` concerns select it.
"""

from __future__ import annotations

import os

from ...core.change import Change
from ...core.typed import NotRequired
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


class State(package_source.State):
    installed: bool
    access: NotRequired[gpu_access.State]


class Settings(package_manager.InstallSettings):
    #: What to install where there is none.
    version: str


def pinned(version: str) -> dict[str, str]:
    """Return each of the toolkit's packages with that version."""
    return dict.fromkeys(PACKAGES, version)


def observe() -> State:
    is_whole = package_manager.half_installed().isdisjoint(PACKAGES)
    return {"installed": os.path.exists(PROGRAM) and is_whole, "access": gpu_access.observe(), **SOURCE.observe()}


def diff(state: State, want: Settings) -> list[Change]:
    if state["installed"]:
        return []
    summary = f"Install and hold NVIDIA's container toolkit {want['version']}"
    return [*SOURCE.diff(state, want["source"]), Change("packages", summary, fault=FAULT)]


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    SOURCE.apply(state, want)
    package_manager.install(pinned(want["version"]), want)
    package_manager.hold(PACKAGES)


def undo(order: Order) -> list[Removal]:
    return package_source.removals(SOURCE)
