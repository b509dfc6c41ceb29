"""Makes a change that reloads systemd wait for consent, while that would cut containers off from their GPUs.

The driver's plan and every module on a node pass their changes through `ask_consent`, so no concern has to remember.
"""

from __future__ import annotations

from typing import Mapping

from ..core.change import Change, some
from ..core.consent import GPU_ACCESS
from ..core.typed import ReadOnly, TypedDict
from ..linux.containers import Container
from . import gpu_access

FAULT = "gpu-access-at-risk"
#: Every change of these concerns reloads. kubeadm does before it starts or stops kubelet.
ALWAYS = ("control_plane", "join", "restore", "kubeadm_upgrade", "nvidia_toolkit", "reset")
#: Every change of these restarts kubelet.
RESTART_KUBELET = ("renewal", "runtime_move")
_RESTARTS = ("restart", "restart live", "start", "point")
_UNIT_FOLDER = "/etc/systemd/system"


class Docker(TypedDict):
    """The keys of Docker's state that are read here. Importing its own type would send its code with every module."""

    live: ReadOnly[Mapping[str, object] | None]
    containers: list[Container]


def _action(change: Change) -> object:
    return change.step[0] if isinstance(change.step, tuple) else change.step


def _restarted_service(concern: str, change: Change) -> str:
    """Return the service that a change starts or restarts, or ""."""
    if concern in RESTART_KUBELET or _action(change) in _RESTARTS:
        return change.target[: -len(".service")] if change.target.endswith(".service") else "kubelet"
    return ""


def first_to_reload(concern: str, changes: list[Change], stale: list[str]) -> Change | None:
    """Return the first change that makes systemd reload. Restarting a `stale` service does."""
    # From version 253, systemd wants a reload once any unit has been enabled.
    enables_a_unit = any(_action(change) == "enable" for change in changes)
    if concern in ALWAYS or (concern == "kubelet" and enables_a_unit):
        return changes[0] if changes else None
    for change in changes:
        # What a package's scripts do is not known before it is installed, so every install counts.
        if _action(change) == "install" or change.target.startswith(_UNIT_FOLDER):
            return change
        service = _restarted_service(concern, change)
        if service and (enables_a_unit or service in stale):
            return change
    return None


def _hold(change: Change, reason: str, containers: list[gpu_access.Container]) -> None:
    """Make a change wait for consent, and show which containers it would hurt."""
    names = list(dict.fromkeys(container["name"] for container in containers))
    change.consent = [*change.consent, GPU_ACCESS]
    change.diff = f"{change.diff}\n{reason}: {some(names)}".lstrip("\n")


def ask_consent(concern: str, changes: list[Change], access: gpu_access.State) -> None:
    """Make the first change that reloads systemd wait for consent, if any container would lose its GPUs."""
    exposed = [container for container in access.get("containers", []) if container["systemd"]]
    if concern == "reset":
        # The pods are removed before the reload.
        exposed = [container for container in exposed if not container["pod"]]
    change = first_to_reload(concern, changes, access["stale"]) if exposed else None
    if change:
        _hold(change, "systemd reloads, and these lose their GPUs until they are restarted", exposed)


def ask_before_systemd_cgroups(changes: list[Change], docker: Docker, access: gpu_access.State) -> None:
    """Ask before Docker leaves cgroupfs. Its containers come back exposed to the reloads that follow."""
    if not docker["live"] or docker["live"].get("cgroup-driver", "systemd") == "systemd":
        return
    returning = {f"container {container['name']}" for container in docker["containers"] if container["restarts"]}
    exposed = [container for container in access.get("containers", []) if container["name"] in returning]
    restarts = [change for change in changes if _restarted_service("docker", change)]
    if exposed and restarts and GPU_ACCESS not in restarts[0].consent:
        _hold(restarts[0], "Under systemd's cgroups, these lose their GPUs at each reload, this run's too", exposed)
