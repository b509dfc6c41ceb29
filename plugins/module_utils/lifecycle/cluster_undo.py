"""Plans the removals that span several concerns: leaving the cluster, and the device guard of both runtimes."""

from __future__ import annotations

from functools import partial

from ..core.undo import Order, Removal
from ..runtime import containerd, docker
from ..runtime.guards import device_guard
from . import cluster_traces, last_backup


def undo(order: Order) -> list[Removal]:
    """Take a master's last backup, then remove the node's pods, credentials and pod network."""
    backup, traces = last_backup.observe(), cluster_traces.observe()
    if traces is None:
        return []
    changes = [*last_backup.diff(backup, order["kind"]), *cluster_traces.diff(traces)]

    def leave() -> None:
        # This also writes the backup's name into its change.
        finish_backup = last_backup.begin(backup, changes)
        cluster_traces.remove(traces, order["pod_cidr"], finish_backup)

    return [Removal(changes, leave)]


def undo_device_guard(order: Order) -> list[Removal]:
    """Remove the guard, as far as running containers allow: containerd is not restarted, and other people's run on."""
    docker_state, containerd_state = docker.observe_if_changed_by_us(), containerd.observe()
    containers = docker_state["containers"] if docker_state else []
    in_docker = any(not container["pod"] for container in containers)
    in_containerd = containerd.GUARDED in (containerd_state["live"] or {})
    changes = device_guard.removal(device_guard.present(containerd_state), in_docker or in_containerd)
    return [Removal(changes, partial(device_guard.apply, changes))]
