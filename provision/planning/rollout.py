"""Says which steps interrupt a node's work, and in which order the nodes take them."""

import dataclasses
from collections.abc import Collection, Iterator

from provision import features
from provision.cluster.plugins.module_utils.core.change import Change, some
from provision.cluster.plugins.module_utils.core.consent import RUNTIME_RESTART, UNOWNED_CONTAINERS, UPGRADE
from provision.cluster.plugins.module_utils.kube import drain, marks, uncordon
from provision.cluster.plugins.module_utils.kubeadm.tuning import harm
from provision.cluster.plugins.module_utils.linux import containers
from provision.features.cluster_roles import DRAIN, REBOOT, UNCORDON
from provision.features.kubernetes.kubelet import KUBELET
from provision.findings import Finding
from provision.model.concern import Concern
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.model.stages import ENDPOINT_MOVE, MEMBERSHIP, Stage
from provision.model.steps import Step

#: These have an order of their own across the nodes, so they are no part of one node's turn.
_NEVER_IN_A_TURN = (*MEMBERSHIP, *ENDPOINT_MOVE, Stage.UPKEEP)
#: On a node that has not joined, these hurt no one and need not wait their turn.
_HARMLESS_BEFORE_JOINING = (Stage.PACKAGES, Stage.KUBELET, Stage.IMAGES)


def _cured_by_a_reboot() -> list[str]:
    return ["reboot-required", *(fault for vendor in features.VENDORS for fault in vendor.driver.faults_until_reboot)]


def reboot_reasons(node: Node, findings: list[Finding]) -> list[str]:
    cured = _cured_by_a_reboot()
    reasons = [finding.message for finding in findings if finding.node == node.name and finding.id in cured]
    if node.parts["facts"].get("updates_want_a_reboot"):
        reasons.append("The system's updates ask for it.")
    return reasons


def awaiting_reboot(names: Collection[str | None], findings: list[Finding]) -> list[Finding]:
    """Return the findings, with the errors that some nodes' reboots may cure as warnings, which do not block them."""
    curable = [*_cured_by_a_reboot(), *(vendor.driver.fault for vendor in features.VENDORS)]
    return [
        dataclasses.replace(finding, severity="warning") if finding.node in names and finding.id in curable else finding
        for finding in findings
    ]


def _accelerator_jobs(node: Node) -> list[str]:
    """Return the jobs outside Kubernetes, on reserved devices too."""
    drivers = [vendor.driver_state(node.seen) for vendor in features.VENDORS]
    return [holder["name"] for driver in drivers for holder in driver["holders"] + driver.get("unlisted_holders", [])]


def reboot(node: Node, reasons: list[str]) -> Step:
    pods = [containers.Container(name=name, pod=True, restarts=True) for name in node.parts["containerd"]["pods"]]
    running, jobs = node.parts["docker"]["containers"] + pods, _accelerator_jobs(node)
    casualties, consent = containers.casualties(running), containers.consent_to_stop(running)
    if jobs:
        casualties.append(f"Accelerator jobs that stop: {some(jobs)}")
        consent = [RUNTIME_RESTART, UNOWNED_CONTAINERS]
    change = Change("machine", "Reboot it", "\n".join(reasons + casualties), consent, stops_pods=node.seen.joined)
    return Step(node.name, REBOOT.name, [change])


def to_drain(fleet: Snapshot, steps: list[Step]) -> list[str]:
    """Return the Nodes whose pods these steps would stop. A worker on its own cannot drain, and gets none."""
    hurt = {step.node for step in steps if any(change.stops_pods for change in step.changes)}
    return [name for name in fleet.registered if name in hurt and fleet.master]


def drain_settings(desired: Desired, names: Collection[str]) -> drain.Settings:
    chosen = set(names)
    members = [node for node in desired.nodes if node.name in chosen and node.seen.joined]
    return {
        "nodes": list(names),
        "seconds": desired.config.drain_seconds,
        "own_workloads": desired.workloads,
        "crashing": [node.name for node in members if harm.is_blocked_by_its_checkpoint(KUBELET.state(node))],
    }


def uncordons(fleet: Snapshot, names: Collection[str], drains: list[Step]) -> Iterator[Step]:
    """Yield the uncordons after this run's drains, and after those of a run that failed or was cut short."""
    if not fleet.master:
        return
    drained_now = {step.node for step in drains}
    for name, node in fleet.registered.items():
        gets_our_cordon = name in drained_now and not node["cordoned"]
        if name in names and not marks.awaits_proof(node) and (gets_our_cordon or uncordon.is_due(node)):
            yield Step(name, UNCORDON.name, [uncordon.change(name)])


def _interrupts(step: Step) -> bool:
    stops_work = RUNTIME_RESTART in step.consent or UPGRADE in step.consent
    return stops_work or step.role in (DRAIN.name, REBOOT.name, UNCORDON.name)


def batches(desired: Desired, steps: list[Step], size: int) -> list[list[Node]]:
    """Group the interrupted nodes: each master alone, and `size` workers at a time.

    Nodes that are cordoned already go first, so that no more than `size` are ever out.
    """
    due = [step for step in steps if step.due]
    interrupted = {step.node for step in due if _interrupts(step)}
    draining = {step.node for step in due if step.role == DRAIN.name}
    cordoned = {step.node for step in due if step.role == UNCORDON.name} - draining
    groups: list[list[Node]] = []
    for names in (cordoned, interrupted - cordoned):
        nodes = [node for node in desired.nodes if node.name in names]
        workers = [node for node in nodes if not node.is_master]
        groups += [[node] for node in nodes if node.is_master]
        groups += [workers[start : start + size] for start in range(0, len(workers), size)]
    if any(UPGRADE in step.consent for step in due):
        # No kubelet may be newer than an API server.
        groups.sort(key=lambda batch: not batch[0].is_master)
    return groups


def in_its_turn(step: Step, node: Node) -> bool:
    """Whether a step goes with a node's interruption."""
    concern = features.by_name().get(step.role) if step.node == node.name else None
    if not isinstance(concern, Concern) or concern.stage in _NEVER_IN_A_TURN:
        return False
    return node.seen.joined or concern.stage not in _HARMLESS_BEFORE_JOINING


def awaited(fleet: Snapshot, batch: list[Node]) -> list[str]:
    """Return the nodes to wait for after their turn. One that was not Ready before would stop every rollout."""
    sound = {name for name, node in fleet.registered.items() if node["ready"] or drain.DRAINED in node["annotations"]}
    return [node.name for node in batch if node.name in sound and node.seen.joined]
