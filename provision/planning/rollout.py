"""Which steps interrupt a node's work, and the order in which nodes take them."""

import dataclasses
from collections.abc import Collection, Iterator

from provision.cluster.plugins.module_utils.core.change import Change, Data, some
from provision.cluster.plugins.module_utils.core.consent import RUNTIME_RESTART, UNOWNED_CONTAINERS, UPGRADE
from provision.cluster.plugins.module_utils.kube import drain, uncordon
from provision.cluster.plugins.module_utils.linux import containers
from provision.cluster.plugins.module_utils.vendors.ascend import ascend_driver
from provision.cluster.plugins.module_utils.vendors.nvidia import nvidia_driver
from provision.findings import Finding
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.planning.gates import MEMBERSHIP
from provision.planning.plan import CONCERNS, DRIVERS, ENDPOINT, Step

ROLES = ("drain", "reboot", "uncordon")
_REBOOT_CURES = ("reboot-required", "nvidia-driver-library-mismatch")
#: On a node that has not joined, these hurt no one and need not wait their turn.
_LATER = ("kubernetes_packages", "kubelet", "images", "ascend_images")


def reboot_reasons(node: Node, findings: list[Finding]) -> list[str]:
    reasons = [one.message for one in findings if one.node == node.name and one.id in _REBOOT_CURES]
    return reasons + ["The system's updates ask for it."] * node.seen["facts"].get("updates_want_a_reboot", False)


def awaiting_reboot(node: Node, findings: list[Finding]) -> list[Finding]:
    """The findings, with the errors that the node's reboot may cure as warnings, so that they do not block it."""
    curable = (*_REBOOT_CURES, ascend_driver.FAULT, nvidia_driver.FAULT)
    return [
        dataclasses.replace(one, severity="warning") if one.node == node.name and one.id in curable else one
        for one in findings
    ]


def _accelerator_jobs(node: Node) -> list[str]:
    """Those outside Kubernetes, on reserved devices too."""
    drivers = [node.seen[part] for part in DRIVERS]
    return [holder["name"] for driver in drivers for holder in driver["holders"] + driver.get("unlisted_holders", [])]


def reboot(node: Node, reasons: list[str]) -> Step:
    running = node.seen["docker"]["containers"] + [{"pod": True} for _ in node.seen["containerd"]["pods"]]
    jobs = _accelerator_jobs(node)
    hit = containers.casualties(running) + ([f"Accelerator jobs that stop: {some(jobs)}"] if jobs else [])
    consent = [RUNTIME_RESTART, UNOWNED_CONTAINERS] if jobs else containers.consent_to_stop(running)
    change = Change("machine", "Reboot it", "\n".join(reasons + hit), consent, stops_pods=node.seen.joined)
    return Step(node.name, "reboot", [change])


def to_drain(fleet: Snapshot, steps: list[Step]) -> list[str]:
    """Nothing can be drained while the API server is down, nor by a worker on its own."""
    hurt = {step.node for step in steps if any(change.stops_pods for change in step.changes)}
    return [name for name in fleet.api.get("nodes", {}) if name in hurt and fleet.master]


def drain_settings(desired: Desired, names: Collection[str]) -> Data:
    return {"nodes": list(names), "seconds": desired.config.drain_seconds, "own_workloads": desired.workloads}


def uncordons(fleet: Snapshot, names: Collection[str], drains: list[Step]) -> Iterator[Step]:
    """After this run's drains, and after those of a run that failed or was cut short."""
    for name, node in fleet.api.get("nodes", {}).items() if fleet.master else ():
        coming = not node["cordoned"] and any(step.node == name for step in drains)
        if name in names and (coming or drain.DRAINED in node["annotations"]):
            yield Step(name, "uncordon", [uncordon.change(name)])


def batches(desired: Desired, steps: list[Step], size: int) -> list[list[Node]]:
    """Nodes that are cordoned already go first, so that no more than `size` are ever out."""
    due = [step for step in steps if step.due]
    hit = {step.node for step in due if step.role in ROLES or {RUNTIME_RESTART, UPGRADE} & step.consent}
    left_out = {step.node for step in due if step.role == "uncordon"} - {s.node for s in due if s.role == "drain"}
    found: list[list[Node]] = []
    for group in (left_out, hit - left_out):
        nodes = [node for node in desired.nodes if node.name in group]
        workers = [node for node in nodes if node.role == "worker"]
        found += [[node] for node in nodes if node.role == "master"]
        found += [workers[start : start + size] for start in range(0, len(workers), size)]
    # No kubelet may be newer than an API server.
    upgrading = any(UPGRADE in step.consent for step in due)
    return sorted(found, key=lambda batch: upgrading and batch[0].role == "worker")


def in_its_turn(step: Step, node: Node) -> bool:
    """Whether a node's step goes with its interruption."""
    own = step.node == node.name and step.role in CONCERNS and step.role not in (*MEMBERSHIP, *ENDPOINT, "upkeep")
    return own and (node.seen.joined or step.role not in _LATER)


def awaited(fleet: Snapshot, batch: list[Node]) -> list[str]:
    """A Node that was not Ready for a reason of its own would stop every rollout."""
    registered = fleet.api.get("nodes", {})
    sound = [name for name, node in registered.items() if node["ready"] or drain.DRAINED in node["annotations"]]
    return [node.name for node in batch if node.name in sound and node.seen.joined]
