"""Stops a master's control plane before a restore, and keeps all that it held."""

from __future__ import annotations

import glob
import os
import shutil
import time

from ..core import files, unfinished
from ..core.change import Change, Data
from ..core.consent import RESTORE
from ..kube import etcd, membership
from ..kubeadm import kubeadm
from ..linux import mounts, survivors
from ..runtime import pod_containers
from . import kubeadm_upgrade

KEPT = files.STATE / "replaced"
observe = membership.observe


def diff(state: Data, want: Data) -> list[Change]:
    if not (state["static_pods"] or state["etcd_data"] or state["authorities"]):
        return []
    summary = f"Stop it, and move etcd's data and the credentials to {KEPT}"
    return [Change("control plane", summary, consent=[RESTORE])]


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    member, folder = f"{etcd.data_folder(state['static_pods'])}/member", KEPT / time.strftime("%Y%m%d-%H%M%S")
    # Asked before anything stops, so that a refusal leaves the master as it was.
    if not any(pod_containers.of_component("etcd")) and survivors.etcd_runs_on(member):
        raise survivors.etcd_problem(member)
    kubeadm.begin("restore")
    pod_containers.stop_kubelet()
    pod_containers.stop_control_plane()
    survivors.await_end_of_etcd(member)
    for name, path in (("kubernetes", "/etc/kubernetes"), ("etcd/member", member)):
        if os.path.isdir(path):
            shutil.copytree(path, folder / name, symlinks=True, ignore=shutil.ignore_patterns("tmp"))
    unfinished.flush(str(KEPT))
    for path in [member, *(path for pattern in kubeadm.OWN_FILES for path in glob.glob(pattern))]:
        mounts.remove(path)
    files.save_record(kubeadm_upgrade.NOTE, {})
