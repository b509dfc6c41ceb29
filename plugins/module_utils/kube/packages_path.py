"""Finds Kubernetes' programs where their packages put them, ahead of any copy that would shadow them."""

from __future__ import annotations

import os
import shutil

from ..core import system

FOLDER = "/usr/bin"
PROGRAMS = ("kubeadm", "kubelet", "kubectl", "crictl")


def environment() -> dict[str, str]:
    """For kubectl, and for kubeadm, which looks up kubelet and crictl in turn.

    The other folders stay in the path, for a node that someone installed from binaries.
    """
    folders = sorted(system.PATH.split(":"), key=lambda folder: folder != FOLDER)
    return {"PATH": ":".join(folders)}


def shadows() -> list[str]:
    """The programs that a shell runs in place of the packaged ones."""
    found = {name: shutil.which(name, path=system.PATH.partition(FOLDER)[0].rstrip(":")) for name in PROGRAMS}
    return [path for name, path in found.items() if path and not is_packaged(path, name)]


def is_packaged(path: str, name: str) -> bool:
    """Also through a link, which may be there before the package is."""
    return os.path.realpath(path) == os.path.realpath(f"{FOLDER}/{name}")
