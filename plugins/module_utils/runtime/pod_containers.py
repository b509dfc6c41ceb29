"""The containers that kubelet has made, in either runtime. No other container is ever touched here."""

from __future__ import annotations

import contextlib
from concurrent.futures import ThreadPoolExecutor

from ..core.change import Problem
from ..core.system import attempt, run
from ..kube import membership
from ..linux import containers, systemd
from . import cri

_CTR = ("ctr", "--namespace=k8s.io")


def in_docker() -> list[str]:
    return (
        containers.listed("--all", "--filter=label=io.kubernetes.pod.uid") if systemd.unit("docker")["active"] else []
    )


def count() -> int:
    """Of those that a runtime lists. Containers outlive a stopped runtime, so with 0 some may still be running."""
    return len(in_docker()) + (len(cri.sandboxes()) if cri.serves() else 0)


def _static_in_docker(name: str, *options: str) -> list[str]:
    """kubelet names a container k8s_CONTAINER_POD_NAMESPACE_UID_ATTEMPT, and a static pod's uid is a plain hash."""
    filters = [f"--filter=label=io.kubernetes.container.name={name}", "--filter=name=_kube-system_[0-9a-f]+_[0-9]+$"]
    return containers.listed(*options, *filters) if systemd.unit("docker")["active"] else []


def of_component(name: str) -> tuple[list[str], list[str]]:
    """The ids of one of the control plane's containers, in Docker and in containerd. A workload's may have its name."""
    listed = cri.static_containers() if cri.serves() else {}
    return _static_in_docker(name, "--all"), [id for id, container in listed.items() if container == name]


def component_runs(name: str) -> bool:
    return bool(_static_in_docker(name)) or (cri.serves() and name in cri.static_containers(only_running=True).values())


def stop_kubelet() -> None:
    """Stop it, and see that it has stopped: it would start the containers again."""
    done = attempt("systemctl", "stop", "kubelet", timeout=120)
    if systemd.unit("kubelet")["active"]:
        fix = "Stop it with `systemctl stop kubelet`, then run the same command again."
        raise Problem("step-failed", "kubelet did not stop, so nothing is deleted.", done.stderr, fix)


def stop_control_plane() -> None:
    """A kubelet that runs starts them again. etcd goes last, or the API server would be slow to end."""
    for name in reversed(membership.COMPONENTS):
        of_docker, of_containerd = of_component(name)
        if of_docker:
            attempt("docker", "stop", "--time=20", *of_docker, timeout=120)
        for id in of_containerd:
            cri.stop_container(id)


def remove_from_docker() -> None:
    ids = in_docker()
    if ids:
        attempt("docker", "stop", *ids, timeout=600)
        run("docker", "rm", "--force", "--volumes", *ids, timeout=600)


def _remove_sandbox(id: str) -> None:
    with contextlib.suppress(Problem):
        cri.remove_sandbox(id)


def remove_from_containerd() -> None:
    """The pod network's plugin needs the API server to release an address, so the control plane's pods go last."""
    if not cri.serves():
        return
    last = {sandbox for name, sandbox in cri.containers().values() if name in membership.COMPONENTS}
    for group in (set(cri.sandboxes()) - last, last):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(_remove_sandbox, group))
    # With the cluster gone already, that plugin fails, and the CRI plugin then keeps the sandbox running.
    for id in [*cri.containers(), *cri.sandboxes()]:
        attempt(*_CTR, "tasks", "delete", "--force", id)
