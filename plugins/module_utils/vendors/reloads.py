"""Makes a change that reloads systemd wait for consent, while that would cut containers off from their GPUs.

The driver's plan and every module on a node pass their changes through `ask_consent`, so no concern has to remember.
"""

from __future__ import annotations

from ..core.change import Change, Data, some
from ..core.consent import GPU_ACCESS

FAULT = "gpu-access-at-risk"
#: Every change of these concerns reloads. kubeadm does before it starts or stops kubelet.
ALWAYS = ("control_plane", "join", "restore", "kubeadm_upgrade", "nvidia_toolkit", "reset")
#: Every change of these restarts kubelet.
RESTART_KUBELET = ("renewal", "runtime_move")
_RESTARTS = ("restart", "restart live", "start", "point")
_UNIT_FOLDER = "/etc/systemd/system"


def _action(change: Change) -> object:
    return change.step[0] if isinstance(change.step, tuple) else change.step


def _restarted(concern: str, change: Change) -> str:
    """The service that a change starts or restarts, if any."""
    if concern in RESTART_KUBELET or _action(change) in _RESTARTS:
        return change.target[: -len(".service")] if change.target.endswith(".service") else "kubelet"
    return ""


def first_to_reload(concern: str, changes: list[Change], stale: list[str]) -> Change | None:
    """What a package's scripts do is not known before it is installed, so every install counts."""
    # From version 253, systemd wants a reload once any unit has been enabled.
    enables = any(_action(change) == "enable" for change in changes)
    for change in changes:
        service = _restarted(concern, change)
        if concern in ALWAYS or _action(change) == "install" or change.target.startswith(_UNIT_FOLDER):
            return change
        if (service and (enables or service in stale)) or (concern == "kubelet" and enables):
            return change
    return None


def _hold(change: Change, reason: str, containers: list[Data]) -> None:
    names = list(dict.fromkeys(container["name"] for container in containers))
    change.consent = [*change.consent, GPU_ACCESS]
    change.diff = f"{change.diff}\n{reason}: {some(names)}".lstrip("\n")


def ask_consent(concern: str, changes: list[Change], access: Data) -> None:
    """`access` is what `gpu_access.observe` found."""
    exposed = [container for container in access.get("containers", []) if container["systemd"]]
    if concern == "reset":
        # The pods are removed before the reload.
        exposed = [container for container in exposed if not container["pod"]]
    change = first_to_reload(concern, changes, access["stale"]) if exposed else None
    if change:
        _hold(change, "systemd reloads, and these lose their GPUs until they are restarted", exposed)


def ask_before_systemd_cgroups(changes: list[Change], docker: Data, access: Data) -> None:
    """Ask before Docker leaves cgroupfs. Its containers come back exposed to the reloads that follow."""
    if (docker["live"] or {}).get("cgroup-driver", "systemd") == "systemd":
        return
    returning = {f"container {container['name']}" for container in docker["containers"] if container["restarts"]}
    exposed = [container for container in access.get("containers", []) if container["name"] in returning]
    restarts = [change for change in changes if _restarted("docker", change)]
    if exposed and restarts and GPU_ACCESS not in restarts[0].consent:
        _hold(restarts[0], "Under systemd's cgroups, these lose their GPUs at each reload, this run's too", exposed)
