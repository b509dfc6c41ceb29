"""Stops a master's control plane before a restore, and keeps all that it held."""

from __future__ import annotations

import glob
import os
import shutil
import time

from ..core import files, unfinished
from ..core.change import Change
from ..core.concern import BaseSettings
from ..core.consent import RESTORE
from ..kube import etcd, membership
from ..kubeadm import kubeadm
from ..linux import mounts, survivors
from ..runtime import pod_containers
from . import notes

KEPT = files.STATE / "replaced"

State = membership.State
Settings = BaseSettings
observe = membership.observe


def diff(state: State, want: Settings) -> list[Change]:
    if not (state["static_pods"] or state["etcd_data"] or state["authorities"]):
        return []
    summary = f"Stop it, and move etcd's data and the credentials to {KEPT}"
    return [Change("control plane", summary, consent=[RESTORE])]


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    etcd_data = f"{etcd.data_folder(state['static_pods'])}/member"
    folder = KEPT / time.strftime("%Y%m%d-%H%M%S")
    # This is asked before anything stops, so that a refusal leaves the master as it was.
    if not any(pod_containers.of_component("etcd")) and survivors.etcd_runs_on(etcd_data):
        raise survivors.etcd_problem(etcd_data)
    kubeadm.begin("restore")
    pod_containers.stop_kubelet()
    pod_containers.stop_control_plane()
    survivors.await_end_of_etcd(etcd_data)
    for name, path in (("kubernetes", "/etc/kubernetes"), ("etcd/member", etcd_data)):
        if os.path.isdir(path):
            shutil.copytree(path, folder / name, symlinks=True, ignore=shutil.ignore_patterns("tmp"))
    unfinished.flush(str(KEPT))
    for path in [etcd_data, *(path for pattern in kubeadm.OWN_FILES for path in glob.glob(pattern))]:
        mounts.remove(path)
    files.save_record(notes.UPGRADE, {})
