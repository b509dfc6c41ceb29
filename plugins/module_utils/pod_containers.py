"""The containers that kubelet has made, in either runtime. No other container is ever touched here."""

from __future__ import annotations

import contextlib
from concurrent.futures import ThreadPoolExecutor

from . import cri, membership, systemd
from .change import Problem
from .system import attempt, output, run

_CTR = ("ctr", "--namespace=k8s.io")


def in_docker(*labels: str) -> list[str]:
    filters = [f"--filter=label=io.kubernetes.{label}" for label in ("pod.uid", *labels)]
    return output("docker", "ps", "--all", "--quiet", *filters).split() if systemd.unit("docker")["active"] else []


def count() -> int:
    return len(in_docker()) + len(cri.sandboxes())


def stop_control_plane() -> None:
    """A kubelet that runs starts them again. etcd goes last, or the API server would be slow to end."""
    for name in reversed(membership.COMPONENTS):
        ids = in_docker("pod.namespace=kube-system", f"container.name={name}")
        if ids:
            attempt("docker", "stop", "--time=20", *ids, timeout=120)
        for id in [id for id, one in cri.containers().items() if one[0] == name]:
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
    last = {sandbox for name, sandbox in cri.containers().values() if name in membership.COMPONENTS}
    for group in (set(cri.sandboxes()) - last, last):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(_remove_sandbox, group))
    # With the cluster gone already, that plugin fails, and the CRI plugin then keeps the sandbox running.
    for id in [*cri.containers(), *cri.sandboxes()]:
        attempt(*_CTR, "tasks", "delete", "--force", id)
