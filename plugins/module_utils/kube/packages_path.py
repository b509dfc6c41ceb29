"""Finds Kubernetes' programs where their packages put them, ahead of any copy that would shadow them."""

from __future__ import annotations

import os
import shutil

from ..core import system

FOLDER = "/usr/bin"
PROGRAMS = ("kubeadm", "kubelet", "kubectl", "crictl")


def environment() -> dict[str, str]:
    """Return a PATH that starts with the packages' folder, for kubectl, and for kubeadm, which runs kubelet and crictl.

    The other folders stay in the path, for a node that someone installed from binaries.
    """
    folders = sorted(system.PATH.split(":"), key=lambda folder: folder != FOLDER)
    return {"PATH": ":".join(folders)}


def shadows() -> list[str]:
    """List the programs that a shell runs in place of the packaged ones."""
    earlier_folders = system.PATH.partition(FOLDER)[0].rstrip(":")
    paths = {name: shutil.which(name, path=earlier_folders) for name in PROGRAMS}
    return [path for name, path in paths.items() if path and not is_packaged(path, name)]


def is_packaged(path: str, name: str) -> bool:
    """Tell whether a path is the packaged program, or a link to it, which may be there before the package is."""
    return os.path.realpath(path) == os.path.realpath(f"{FOLDER}/{name}")
