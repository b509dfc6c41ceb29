"""Finds, stops and removes the containers that kubelet has made, in either runtime. It touches no other container."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from ..core.change import Problem
from ..core.system import attempt, run
from ..kube import membership
from ..linux import containers, systemd
from . import cri, crictl

_REMOVALS_AT_ONCE = 8


def _listed_by_docker(*options: str) -> list[str]:
    """Return the ids that `docker ps` gives. A stopped Docker is not asked, since that would start it."""
    return containers.listed(*options) if systemd.unit("docker")["active"] else []


def in_docker() -> list[str]:
    """Return the ids of kubelet's containers in Docker, running or not."""
    return _listed_by_docker("--all", "--filter=label=io.kubernetes.pod.uid")


def count() -> int:
    """Count kubelet's containers in Docker, and its pods in containerd.

    Containers outlive a stopped runtime, which lists nothing, so with 0 some may still be running.
    """
    in_containerd = cri.sandboxes() if cri.serves() else []
    return len(in_docker()) + len(in_containerd)


def _static_in_docker(name: str, only_running: bool) -> list[str]:
    # kubelet names a container k8s_CONTAINER_POD_NAMESPACE_UID_ATTEMPT, and a static pod's uid is a plain hash.
    filters = [f"--filter=label=io.kubernetes.container.name={name}", "--filter=name=_kube-system_[0-9a-f]+_[0-9]+$"]
    return _listed_by_docker(*filters) if only_running else _listed_by_docker("--all", *filters)


def _static_in_containerd(name: str, only_running: bool) -> list[str]:
    listed = cri.list_containers(only_running) if cri.serves() else []
    return [container.id for container in listed if container.is_static and container.name == name]


def of_component(name: str) -> tuple[list[str], list[str]]:
    """Return the ids of the containers of one of the control plane's components, in Docker and in containerd.

    Only static pods count, since a workload's container may have the same name.
    """
    return _static_in_docker(name, only_running=False), _static_in_containerd(name, only_running=False)


def component_runs(name: str) -> bool:
    return bool(_static_in_docker(name, only_running=True) or _static_in_containerd(name, only_running=True))


def stop_kubelet() -> None:
    """Stop kubelet, and check that it has stopped: it would start the containers again."""
    done = attempt("systemctl", "stop", "kubelet", timeout=120)
    if systemd.unit("kubelet")["active"]:
        fix = "Stop it with `systemctl stop kubelet`, then run the same command again."
        raise Problem("step-failed", "kubelet did not stop, so nothing is deleted.", done.stderr, fix)


def stop_control_plane() -> None:
    """Stop the control plane's containers. A kubelet that runs starts them again.

    etcd goes last, or the API server would be slow to end.
    """
    for name in reversed(membership.COMPONENTS):
        docker_ids, containerd_ids = of_component(name)
        if docker_ids:
            attempt("docker", "stop", f"--time={crictl.GRACE_SECONDS}", *docker_ids, timeout=120)
        for id in containerd_ids:
            crictl.stop_container(id)


def remove_from_docker() -> None:
    """Stop and remove all of kubelet's containers in Docker."""
    ids = in_docker()
    if ids:
        attempt("docker", "stop", *ids, timeout=600)
        run("docker", "rm", "--force", "--volumes", *ids, timeout=600)


def remove_from_containerd() -> None:
    """Stop and remove all pods in containerd.

    The pod network's plugin needs the API server to release an address, so the control plane's pods go last.
    """
    if not cri.serves():
        return
    if crictl.is_usable():
        components = [container for container in cri.list_containers() if container.name in membership.COMPONENTS]
        control_plane = {container.sandbox for container in components}
        workloads = set(cri.sandboxes()) - control_plane
        for sandboxes in (workloads, control_plane):
            with ThreadPoolExecutor(_REMOVALS_AT_ONCE) as pool:
                list(pool.map(crictl.try_to_remove_pod, sandboxes))
    # With the cluster gone already, that plugin fails, and the CRI plugin then keeps the sandbox running.
    crictl.kill_all_pods()
