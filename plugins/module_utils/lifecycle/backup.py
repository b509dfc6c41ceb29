"""A master's part of a backup: a snapshot of etcd and /etc/kubernetes, in one archive."""

from __future__ import annotations

import hashlib
import os
import tarfile
import tempfile
import time
from pathlib import Path
from typing import IO, Callable

from ..core import files, installers, yaml_text
from ..core.change import Data, Problem
from ..kube import etcd, kubeconfigs, membership, static_pods
from ..kube.kubectl import Kubectl
from ..kubeadm import kubeadm

DATABASE, FOLDER = "etcd.db", "kubernetes"
MASTERS = "/api/v1/nodes?labelSelector=node-role.kubernetes.io%2Fcontrol-plane"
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


def _shared_endpoint(kubectl: Kubectl, stored: str) -> str:
    """The API's endpoint. Empty if it is one master's own address, which a restore need not keep."""
    endpoint = str(yaml_text.mapping(stored).get("controlPlaneEndpoint") or "")
    host, _, port = endpoint.partition(":")
    masters = {one["address"] for node in kubectl.items(MASTERS) for one in node.get("status", {}).get("addresses", [])}
    masters.add(kubeconfigs.own_api_server().partition(":")[0])
    return f"{host}:{port or kubeadm.API_PORT}" if host and host not in masters else ""


def _lasting(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """kubeadm's upgrades leave whole copies of etcd in tmp."""
    return None if entry.name == f"{FOLDER}/tmp" else entry


def is_possible(member: Data) -> bool:
    """Whether a master, by its `membership`, holds all that a backup needs."""
    pods = member["static_pods"]
    return bool("etcd" in pods and member["signing_key"] and static_pods.cluster_settings(pods))


def local_facts(endpoint: str) -> Data:
    """The part of `facts` that needs no API server."""
    member = membership.observe()
    return {
        "adopted": not (files.STATE / f"{kubeadm.NOTE}.json").exists(),
        "created": time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime()),
        "running": {**static_pods.cluster_settings(member["static_pods"]), "endpoint": endpoint},
        "authority": member["authorities"]["ca.crt"],
    }


def facts() -> Data:
    """What a restore must know before it opens the archive."""
    kubectl = Kubectl()
    settings = _settings(kubectl)
    if not (is_possible(membership.observe()) and all(settings.values())):
        message = "This cluster's etcd, its authority's key or kubeadm's ConfigMaps are not where kubeadm keeps them."
        raise Problem("backup-unsupported", message, fix="Back it up with the tool that built it.")
    return {**settings, **local_facts(_shared_endpoint(kubectl, settings["cluster"]))}


def pack(target: Path, snapshot: Callable[[IO[bytes]], None]) -> None:
    """Write the archive, in a folder that only root can enter. `snapshot` writes etcd's database."""
    with tempfile.NamedTemporaryFile(dir=target.parent) as database:
        snapshot(database)
        if not is_whole(database):
            raise Problem("etcd-request-failed", "etcd's snapshot was cut off.", fix="Run the same command again.")
        with tarfile.open(target, "w:gz", compresslevel=1, dereference=True) as archive:
            archive.add(database.name, DATABASE)
            archive.add(os.path.dirname(kubeadm.PKI), FOLDER, filter=_lasting)
    os.chmod(target, 0o600)


def take(name: str) -> Data:
    """Leave the archive among the staged files, and return its `facts`."""
    found = facts()
    installers.STAGED.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.umask(0o077)
    pack(installers.STAGED / name, etcd.snapshot)
    return found
