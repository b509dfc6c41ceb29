"""Removes a node's part in its cluster, for `reset`: its pods, credentials, etcd's data and the pod network."""

from __future__ import annotations

import os
from typing import Callable

from ..core import files, unfinished
from ..core.change import Change, Problem
from ..core.system import attempt
from ..core.typed import TypedDict
from ..kube import applied, etcd, membership
from ..kubeadm import kubeadm
from ..linux import mounts, survivors, systemd
from ..runtime import pod_containers
from . import cluster_files, notes, pod_network

#: The groups of paths, in the order of their deletion.
_SUMMARIES = {
    "pods": "Unmount its pods' volumes, and delete the pods' folders with their emptyDir data",
    "kubelet": "Delete its state, sockets and settings",
    "etcd": "Delete etcd's data",
    "calico": "Delete Calico's files",
    "kubeadm": "Delete the cluster's credentials and static pods",
}
_RECORDS = (kubeadm.NOTE, notes.UPGRADE, notes.RUNTIME_MOVE, applied.RECORD, notes.RESET)


class State(TypedDict):
    #: How many pods the runtimes list.
    pods: int
    #: The processes of pods that no runtime lists.
    unlisted: list[str]
    #: kubelet's folder.
    root: str
    #: etcd's data, or "" where that is not ours to delete.
    etcd: str
    #: What is to be deleted, by its group.
    paths: dict[str, list[str]]
    #: The mount points of volumes that kubelet has staged.
    staged: list[str]


def _paths(root: str, etcd_data: str) -> dict[str, list[str]]:
    return {
        "pods": cluster_files.pod_folders(root),
        "kubelet": cluster_files.of_kubelet(root),
        "etcd": [etcd_data] if os.path.lexists(etcd_data) else [],
        "calico": cluster_files.of_calico(),
        "kubeadm": cluster_files.of_kubeadm(),
    }


def _staged_volumes(root: str) -> str:
    """Return the folder in which kubelet mounts a volume once for all its pods."""
    return os.path.join(root, "plugins/kubernetes.io")


def observe() -> State | None:
    """Return None where kubeadm never was: the rules and pods there are those of k3s, or of something else."""
    member = membership.observe()
    # A reset that was cut short has noted both folders, since it deletes the files that name them.
    note = files.load_record(notes.RESET)
    if not (note or member["authorities"] or member["static_pods"] or member["unfinished"] or member["joined"]):
        return None
    flags = systemd.flags(systemd.next_start(systemd.unit("kubelet"))[0])
    # An etcd that no static pod runs is the operator's.
    has_own_etcd = "etcd" in member["static_pods"] or member["unfinished"] in ("init", "restore")
    root = note.get("root") or flags.get("root-dir", [cluster_files.KUBELET])[-1]
    etcd_data = note.get("etcd") or (f"{etcd.data_folder(member['static_pods'])}/member" if has_own_etcd else "")
    processes, pods = survivors.in_pods(), pod_containers.count()
    return {
        "pods": pods,
        "unlisted": [] if pods else processes,
        "root": root,
        "etcd": etcd_data,
        "paths": _paths(root, etcd_data),
        "staged": mounts.below(_staged_volumes(root)),
    }


def diff(state: State | None) -> list[Change]:
    if state is None:
        return []
    if state["unlisted"]:
        raise survivors.pods_problem(state["unlisted"])
    root, paths = state["root"], state["paths"]
    places = {
        "pods": root,
        "kubelet": root,
        "etcd": state["etcd"],
        "calico": "pod network",
        "kubeadm": "/etc/kubernetes",
    }
    changes = [Change("kubelet.service", f"Stop it, and remove its {state['pods']} pods")]
    if state["staged"]:
        changes.append(Change(_staged_volumes(root), "Unmount the volumes there", "\n".join(state["staged"])))
    changes.append(Change("pod network", "Remove the rules, routes and links of kube-proxy and Calico"))
    for group, summary in _SUMMARIES.items():
        if paths[group]:
            changes.append(Change(places[group], summary, "\n".join(f"-{path}" for path in paths[group])))
    return [*changes, Change(str(files.STATE), f"Delete our records of the cluster: {', '.join(_RECORDS)}")]


def _unmount(folders: list[str]) -> None:
    for point in [point for folder in folders for point in mounts.below(folder)]:
        done = attempt("umount", point, timeout=60)
        if done.returncode and point in mounts.below(point):
            fix = "End what uses it, or bring its server back. Then run the same command again."
            raise Problem("volume-busy", f"{point} could not be unmounted, so nothing is deleted.", done.stderr, fix)


def _stop(state: State) -> None:
    """Stop kubelet and every pod, and wait until their processes have ended."""
    attempt("systemctl", "disable", "--no-reload", "kubelet", timeout=120)
    pod_containers.stop_kubelet()
    pod_containers.remove_from_containerd()
    pod_containers.remove_from_docker()
    survivors.await_end_of_pods()
    if state["etcd"]:
        survivors.await_end_of_etcd(state["etcd"])


def remove(state: State, pod_cidr: str, once_stopped: Callable[[], None] = lambda: None) -> None:
    """Delete the `paths` that `diff` has shown, and no other. `once_stopped` runs just before anything is deleted."""
    unfinished.begin(notes.RESET, root=state["root"], etcd=state["etcd"])
    _stop(state)
    once_stopped()
    named = [path for group in _SUMMARIES for path in state["paths"][group]]
    # kubelet may have made more before it stopped. The next run names those, and by then nothing makes any.
    for paths in _paths(state["root"], state["etcd"]).values():
        for path in paths:
            if path not in named:
                raise files.changed_meanwhile(path)
    _unmount([*state["paths"]["pods"], _staged_volumes(state["root"])])
    pod_network.clear(pod_cidr)
    for path in named:
        mounts.remove(path)
    unfinished.flush(cluster_files.KUBERNETES, "/var/lib")
    for name in _RECORDS:
        mounts.remove(str(files.STATE / f"{name}.json"))
