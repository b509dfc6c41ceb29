"""Which steps may go ahead: errors block, missing consent holds, and both stop what depends on them."""

from collections.abc import Collection

from provision.checks.network import WRONG_INTERFACE
from provision.findings import Finding
from provision.model.desired import Desired
from provision.model.snapshot import Snapshot
from provision.planning.plan import CONCERNS, DRIVERS, ENDPOINT, ON_NODE_OBJECTS, Step
from provision.resolve import CALICO_NODE

_RUNTIME = ("proxy", "docker", "containerd", "ascend_runtime", "nvidia_toolkit", "drain")
#: Stands for a step of Docker or containerd that makes the vendor's runtime the default.
_VENDOR_RUNTIME = "vendor's runtime"
_NOT_FOR_JOINING = (*DRIVERS, "npu_network", "ungiven_devices", "upkeep")
MEMBERSHIP = ("control_plane", "join")
#: The roles that a role waits for on the same node. A proxy's drop-in waits with its daemon's restart.
NEEDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["proxy", "docker", "containerd", "cri_dockerd", "images", "ascend_images"], _RUNTIME),
    **dict.fromkeys(["drain", "reboot", "uncordon"], (*_RUNTIME, "reboot")),
    # The old endpoint must stay until the node has left it.
    **dict.fromkeys(ENDPOINT, ENDPOINT),
    # A pod that restarts before the guard is there takes the same devices again.
    "ungiven_devices": _RUNTIME,
    "kubelet": (*_RUNTIME, "kubernetes_packages"),
    **dict.fromkeys(MEMBERSHIP, tuple(role for role in CONCERNS if role not in _NOT_FOR_JOINING)),
    "upkeep": MEMBERSHIP,
    # A Node that was deleted comes back only when kubelet restarts. Its labels bring the device plugin.
    "labels": (*MEMBERSHIP, "kubelet", _VENDOR_RUNTIME, "ascend_runtime", "nvidia_toolkit", "ascend_host"),
    "shared_devices": ("labels",),
    # Ascend's plugin takes its orders from Ascend's build of Volcano.
    "mindcluster": ("volcano",),
    "plugin_restart": (_VENDOR_RUNTIME,),
}


def _needs_the_api(step: Step) -> bool:
    return step.node is None or step.role in ("join", "drain", "uncordon", *ON_NODE_OBJECTS)


def _with_dependents(steps: list[Step], stopped: list[Step]) -> list[Step]:
    keys = {(step.node, step.role) for step in stopped}
    keys |= {(step.node, _VENDOR_RUNTIME) for step in stopped if step.selects_a_runtime}
    no_cluster = any(role == "control_plane" for _, role in keys)
    no_move = any(step.moves_the_endpoint for step in stopped)
    more = [
        step
        for step in steps
        if (step.node, step.role) not in keys
        and step.state != "done"
        and (
            any((step.node, role) in keys for role in NEEDS.get(step.role, ()))
            or (no_cluster and _needs_the_api(step))
            or (no_move and step.role in (*ENDPOINT, "join"))
        )
    ]
    return _with_dependents(steps, stopped + more) if more else stopped


def _api_is_out(steps: list[Step], failed: Collection[str | None], fleet: Snapshot, desired: Desired) -> bool:
    """It did not answer, and the node that should bring it up will not."""
    name = desired.gateway and desired.gateway.name
    stuck = any(step.node == name and step.state == "held" for step in steps)
    return desired.gateway is None or ("nodes" not in fleet.api and (name in failed or stuck))


def block(steps: list[Step], errors: list[Finding], fleet: Snapshot, desired: Desired) -> None:
    """An error on a node blocks that node, and one about the cluster blocks all. Add-ons go with the master."""
    failed, master = {finding.node for finding in errors}, desired.master and desired.master.name
    api_is_out = _api_is_out(steps, failed, fleet, desired)
    stopped = [
        step
        for step in steps
        if step.state != "done" and ({None, step.node or master} & failed or (api_is_out and _needs_the_api(step)))
    ]
    for step in _with_dependents(steps, stopped):
        step.blocked = True


def hold(steps: list[Step], consent: Collection[str]) -> None:
    waiting = [step for step in steps if step.state == "held" or (step.due and step.consent - set(consent))]
    for step in _with_dependents(steps, waiting):
        if step.due:
            step.state = "held"


def close(
    steps: list[Step], errors: list[Finding], consent: Collection[str], fleet: Snapshot, desired: Desired
) -> None:
    """Both gates. A hold on the master can in turn leave the API out."""
    hold(steps, consent)
    block(steps, errors, fleet, desired)


def members(steps: list[Step], desired: Desired) -> set[str]:
    """The nodes that had joined, or that these steps have joined."""
    joined = {step.node for step in steps if step.role in MEMBERSHIP and step.state == "done"}
    return {node.name for node in desired.nodes if node.seen.joined or node.name in joined}


def awaited(steps: list[Step], errors: list[Finding], fleet: Snapshot, desired: Desired) -> set[str]:
    """The nodes that should be Ready now and may not be: nothing of theirs is stuck, and they changed or were not."""
    failed = {finding.node for finding in errors}
    stuck = failed | {step.node for step in steps if step.state != "done" and not step.due}
    # `None` stands for the cluster: an error about it, or an add-on that was not brought up to date.
    if None in stuck or _api_is_out(steps, failed, fleet, desired):
        return set()
    # That error keeps Calico back, and no node becomes Ready without it.
    if any(error.id == WRONG_INTERFACE for error in errors) and CALICO_NODE not in fleet.api.get("daemonsets", {}):
        return set()
    touched = {step.node for step in steps if step.role != "labels" or step.node in desired.devices}
    ready = {name for name, node in fleet.api.get("nodes", {}).items() if node["ready"]}
    return {name for name in members(steps, desired) - stuck if name not in ready or touched & {name, None}}
