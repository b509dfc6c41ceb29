"""Makes a master's part of a backup: a snapshot of etcd and /etc/kubernetes, in one archive."""

from __future__ import annotations

import hashlib
import os
import tarfile
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import IO, Callable

from ..core import installers, yaml_text
from ..core.change import Problem
from ..kube import cluster, etcd, kubeconfigs, membership, static_pods
from ..kube.kubectl import Kubectl
from ..kubeadm import api_restart, kubeadm, kubeadm_config
from .backup_file import Facts, LocalFacts

#: The names in the archive.
DATABASE, FOLDER = "etcd.db", "kubernetes"


def is_whole(database: IO[bytes]) -> bool:
    """Tell whether a snapshot of etcd ends with the SHA-256 of all that comes before."""
    digest = hashlib.sha256()
    left = database.seek(0, os.SEEK_END) - digest.digest_size
    database.seek(0)
    while left > 0:
        piece = database.read(min(left, 1 << 20))
        digest.update(piece)
        left -= len(piece)
    return database.read() == digest.digest()


def _stored_settings(kubectl: Kubectl) -> tuple[str, str]:
    """Return kubeadm's stored settings for the cluster and for kubelet. Either is empty if it is missing."""
    settings = partial(cluster.system_settings, kubectl)
    # Before 1.24 kubelet's ConfigMap has the minor in its name.
    kubelet = settings("kubelet-config") or settings("kubelet-config-1.23") or {}
    return (settings("kubeadm-config") or {}).get(kubeadm_config.KEY, ""), kubelet.get("kubelet", "")


def _shared_endpoint(kubectl: Kubectl, cluster_settings: str) -> str:
    """Return the API's endpoint, unless it is one master's own address, which a restore need not keep."""
    endpoint = str(yaml_text.mapping(cluster_settings).get("controlPlaneEndpoint") or "")
    host, _colon, port = endpoint.partition(":")
    masters = kubectl.items(api_restart.MASTERS)
    addresses = {entry["address"] for node in masters for entry in node.get("status", {}).get("addresses", [])}
    addresses.add(kubeconfigs.own_api_server().partition(":")[0])
    return f"{host}:{port or kubeadm.API_PORT}" if host and host not in addresses else ""


def _without_tmp(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Leave out /etc/kubernetes/tmp, where kubeadm's upgrades put whole copies of etcd."""
    return None if entry.name == f"{FOLDER}/tmp" else entry


def is_possible(member: membership.State) -> bool:
    """Tell whether a master holds all that a backup needs."""
    pods = member["static_pods"]
    return bool("etcd" in pods and member["signing_key"] and static_pods.cluster_settings(pods))


def local_facts(endpoint: str) -> LocalFacts:
    member = membership.observe()
    return {
        "adopted": kubeadm.is_adopted(),
        "created": time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime()),
        "running": {**static_pods.cluster_settings(member["static_pods"]), "endpoint": endpoint},
        "authority": member["authorities"]["ca.crt"],
    }


def facts() -> Facts:
    """Gather what a restore must know before it opens the archive."""
    kubectl = Kubectl()
    cluster, kubelet = _stored_settings(kubectl)
    if not (is_possible(membership.observe()) and cluster and kubelet):
        message = "This cluster's etcd, its authority's key or kubeadm's ConfigMaps are not where kubeadm keeps them."
        raise Problem("backup-unsupported", message, fix="Back it up with the tool that built it.")
    return {"cluster": cluster, "kubelet": kubelet, **local_facts(_shared_endpoint(kubectl, cluster))}


def pack(target: Path, snapshot: Callable[[IO[bytes]], None]) -> None:
    """Write the archive, in a folder that only root can enter. `snapshot` writes etcd's database."""
    with tempfile.NamedTemporaryFile(dir=target.parent) as database:
        snapshot(database)
        if not is_whole(database):
            raise Problem("etcd-request-failed", "etcd's snapshot was cut off.", fix="Run the same command again.")
        with tarfile.open(target, "w:gz", compresslevel=1, dereference=True) as archive:
            archive.add(database.name, DATABASE)
            archive.add(os.path.dirname(kubeadm.PKI), FOLDER, filter=_without_tmp)
    os.chmod(target, 0o600)


def take(name: str) -> Facts:
    """Leave the archive among the staged files, and return its `facts`."""
    described = facts()
    installers.STAGED.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.umask(0o077)
    pack(installers.STAGED / name, etcd.snapshot)
    return described
