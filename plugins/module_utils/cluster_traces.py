"""A node's part in its cluster: pods, credentials, etcd's data and the pod network. `reset` removes it."""

from __future__ import annotations

import glob

from . import etcd, files, kubeadm, membership, mounts, pod_containers, pod_network, systemd, unfinished
from .change import Change, Data, Problem
from .system import attempt

NOTE = "reset"
# By name, since kubelet's folder may be one that holds other things too.
_OF_KUBELET = ("pods", "device-plugins", "plugins_registry", "pod-resources", "checkpoints", "*_manager_state")
_FILES = (
    "/etc/cni/net.d/10-calico.conflist",
    "/etc/cni/net.d/calico-kubeconfig",
    "/var/lib/cni/networks/k8s-pod-network",
    "/var/lib/calico",
    "/var/lib/kubelet/*config.yaml",
    "/var/lib/kubelet/kubeadm-flags.env",
    "/etc/kubernetes/tmp",
    *kubeadm.OWN_FILES,
)
_RECORDS = (kubeadm.NOTE, "upgrade", "runtime_move", NOTE)


def observe() -> Data | None:
    """None where kubeadm never was: the rules and pods there are those of k3s, or of something else."""
    member, note = membership.observe(), files.load_record(NOTE)
    if not (note or member["authorities"] or member["static_pods"] or member["unfinished"] or member["joined"]):
        return None
    flags = systemd.flags(systemd.next_start(systemd.unit("kubelet"))[0])
    # An etcd that no static pod runs is the operator's.
    own_etcd = "etcd" in member["static_pods"] or member["unfinished"] in ("init", "restore")
    return {
        "pods": pod_containers.count(),
        "root": note.get("root") or flags.get("root-dir", ["/var/lib/kubelet"])[-1],
        "etcd": note.get("etcd") or (f"{etcd.data_folder(member['static_pods'])}/member" if own_etcd else ""),
    }


def diff(state: Data | None) -> list[Change]:
    if state is None:
        return []
    return [
        Change("kubelet.service", f"Stop it, and remove its {state['pods']} pods and their emptyDir data"),
        *([Change(state["etcd"], "Delete etcd's data")] if state["etcd"] else []),
        Change("/etc/kubernetes", "Delete the cluster's credentials and static pods"),
        Change("pod network", "Remove the rules, routes and links of kube-proxy and Calico"),
    ]


def _unmount(folder: str) -> None:
    for point in [point for name in ("pods", "plugins") for point in mounts.below(f"{folder}/{name}")]:
        done = attempt("umount", point, timeout=60)
        if done.returncode and point in mounts.below(point):
            fix = "End what uses it, or bring its server back. Then run the same command again."
            raise Problem("volume-busy", f"{point} could not be unmounted, so nothing is deleted.", done.stderr, fix)


def remove(state: Data, pod_cidr: str) -> None:
    unfinished.begin(NOTE, root=state["root"], etcd=state["etcd"])
    attempt("systemctl", "disable", "--no-reload", "--now", "kubelet", timeout=120)
    pod_containers.remove_from_containerd()
    pod_containers.remove_from_docker()
    _unmount(state["root"])
    pod_network.clear(pod_cidr)
    patterns = [*(f"{glob.escape(state['root'])}/{name}" for name in _OF_KUBELET), glob.escape(state["etcd"]), *_FILES]
    for path in (path for pattern in patterns for path in glob.glob(pattern)):
        mounts.remove(path)
    unfinished.flush("/etc/kubernetes", "/var/lib")
    for name in _RECORDS:
        mounts.remove(str(files.STATE / f"{name}.json"))
