"""A master's part of a backup: a snapshot of etcd and /etc/kubernetes, in one archive."""

from __future__ import annotations

import hashlib
import os
import tarfile
import tempfile
from typing import IO

from . import etcd, files, installers, kubeadm, membership
from .change import Data, Problem
from .kubectl import Kubectl

DATABASE, FOLDER = "etcd.db", "kubernetes"
_MAPS = "/api/v1/namespaces/kube-system/configmaps"


def is_whole(database: IO[bytes]) -> bool:
    left, digest = database.seek(0, os.SEEK_END) - 32, hashlib.sha256()
    database.seek(0)
    while left > 0:
        piece = database.read(min(left, 1 << 20))
        digest.update(piece)
        left -= len(piece)
    return database.read() == digest.digest()


def _settings(kubectl: Kubectl) -> Data:
    """Before 1.24 kubelet's ConfigMap has the minor in its name."""
    maps = {one["metadata"]["name"]: one.get("data", {}) for one in kubectl.items(_MAPS)}
    kubelet = maps.get("kubelet-config") or maps.get("kubelet-config-1.23", {})
    return {"cluster": maps.get("kubeadm-config", {}).get("ClusterConfiguration"), "kubelet": kubelet.get("kubelet")}


def _lasting(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """kubeadm's upgrades leave whole copies of etcd in tmp."""
    return None if entry.name == f"{FOLDER}/tmp" else entry


def take(name: str) -> Data:
    """Leaves the archive among the staged files, and returns what a restore must know before it opens that."""
    state, settings = membership.observe(), _settings(Kubectl())
    if not (etcd.is_here() and state["signing_key"] and all(settings.values())):
        message = "This cluster's etcd, its authority's key or kubeadm's ConfigMaps are not where kubeadm keeps them."
        raise Problem("backup-unsupported", message, fix="Back it up with the tool that built it.")
    installers.STAGED.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=installers.STAGED) as database:
        etcd.snapshot(database)
        if not is_whole(database):
            raise Problem("etcd-request-failed", "etcd's snapshot was cut off.", fix="Run the same command again.")
        os.umask(0o077)
        with tarfile.open(installers.STAGED / name, "w:gz", compresslevel=1, dereference=True) as archive:
            archive.add(database.name, DATABASE)
            archive.add(os.path.dirname(kubeadm.PKI), FOLDER, filter=_lasting)
    return {**settings, "adopted": not (files.STATE / f"{kubeadm.NOTE}.json").exists()}
