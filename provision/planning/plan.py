"""What each role would change, by the roles' own comparison."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from provision.checks.nvidia import offers_mig_whole
from provision.cluster.plugins.module_utils.core.change import Change, Data, Problem, some
from provision.cluster.plugins.module_utils.core.consent import GPU_ACCESS, RUNTIME_RESTART, SHARED_DEVICES
from provision.cluster.plugins.module_utils.host import firewall, host
from provision.cluster.plugins.module_utils.inspection.look import lost_parts
from provision.cluster.plugins.module_utils.kube import labels, plugin_restart, shared_devices
from provision.cluster.plugins.module_utils.kubeadm import (
    api_address,
    api_server,
    control_plane,
    join,
    kubelet,
    load_balancer,
    packages,
)
from provision.cluster.plugins.module_utils.lifecycle import upkeep
from provision.cluster.plugins.module_utils.linux import bundle_packages, proxy
from provision.cluster.plugins.module_utils.runtime import containerd, cri_dockerd, docker, images
from provision.cluster.plugins.module_utils.vendors import reloads, ungiven_devices
from provision.cluster.plugins.module_utils.vendors.ascend import (
    ascend_driver,
    ascend_host,
    ascend_images,
    ascend_runtime,
    npu_network,
)
from provision.cluster.plugins.module_utils.vendors.nvidia import nvidia_driver, nvidia_toolkit
from provision.cluster.plugins.plugin_utils import templates
from provision.cluster.plugins.plugin_utils.artifacts import upkeep_program
from provision.cluster.plugins.plugin_utils.containerd.containerd_toml import containerd_edit
from provision.findings import Finding
from provision.model.consent import option_for
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot

State = Literal["planned", "held", "done"]

#: Each role's concern, and the part of the snapshot that it reads.
CONCERNS: dict[str, tuple[Any, str]] = {
    "host": (host, "host"),
    "firewall": (firewall, "firewall"),
    "bundle_packages": (bundle_packages, "packages"),
    "ascend_driver": (ascend_driver, "ascend_driver"),
    "nvidia_driver": (nvidia_driver, "nvidia_driver"),
    "ascend_runtime": (ascend_runtime, "ascend_runtime"),
    "nvidia_toolkit": (nvidia_toolkit, "nvidia_toolkit"),
    "npu_network": (npu_network, "npu_network"),
    "ascend_host": (ascend_host, "ascend_host"),
    "proxy": (proxy, "proxy"),
    "docker": (docker, "docker"),
    "containerd": (containerd, "containerd"),
    "cri_dockerd": (cri_dockerd, "cri_dockerd"),
    "api_front": (load_balancer, "api_front"),
    "kubernetes_packages": (packages, "packages"),
    "kubelet": (kubelet, "kubelet"),
    "ungiven_devices": (ungiven_devices, "ungiven_devices"),
    "images": (images, "images"),
    "ascend_images": (ascend_images, "images"),
    "control_plane": (control_plane, "membership"),
    "api_address": (api_address, "api_address"),
    "api_server": (api_server, "api_server"),
    "join": (join, "membership"),
    "upkeep": (upkeep, "upkeep"),
}
#: A move of the API endpoint takes these on every member.
ENDPOINT = ("api_front", "api_address")
DRIVERS = ("ascend_driver", "nvidia_driver")
_FOLLOW_THE_DEVICES = ("ascend_runtime", "nvidia_toolkit", "npu_network", "ascend_host", "ascend_images")
#: These run where the API is reached, and each of their changes belongs to one Node.
ON_NODE_OBJECTS = ("labels", "shared_devices", "plugin_restart")


@dataclass
class Step:
    """One role's changes on one node. An add-on's are the cluster's, and have no node."""

    node: str | None
    role: str
    changes: list[Change] = field(default_factory=list)
    state: State = "planned"
    #: An error keeps it from running.
    blocked: bool = False

    @property
    def due(self) -> bool:
        return self.state == "planned" and not self.blocked

    @property
    def consent(self) -> set[str]:
        return {kind for change in self.changes for kind in change.consent}

    def wait_for(self, kind: str, reason: str) -> None:
        """Make the step need one more kind of consent, for a reason that its role cannot see."""
        first = self.changes[0]
        first.consent = list(dict.fromkeys([*first.consent, kind]))
        first.diff = f"{reason}\n{first.diff}".strip()

    @property
    def moves_the_endpoint(self) -> bool:
        return self.role == "api_address" and any(change.step == "publish" for change in self.changes)

    @property
    def selects_a_runtime(self) -> bool:
        faults = (ascend_runtime.FAULT, nvidia_toolkit.FAULT)
        return self.role in ("docker", "containerd") and any(change.fault in faults for change in self.changes)


def refusal(problem: Problem, node: str | None) -> Finding:
    details = problem.details
    return Finding(details["id"], "error", node, details["message"], details["evidence"], details["fix"])


def _inputs(node: Node, role: str, earlier: list[Step]) -> tuple[Data, Data]:
    """A role's state and settings, with the state as the roles before it will have left it."""
    state, want = node.seen[CONCERNS[role][1]], {**templates.with_texts(node.roles[role], role), "logins": node.logins}
    if role == node.runtime:
        loaded = proxy.as_planned(state["environment"], {**node.roles["proxy"], "logins": node.logins})
        state = {**state, "environment": loaded}
    if role == "containerd":
        want["edit"] = containerd_edit(state, want)
    if role == "upkeep":
        want["program"] = upkeep_program.text()
    installs = [change.step[0] for step in earlier if step.role == "kubernetes_packages" for change in step.changes]
    if role == "kubelet":
        state = {**state, "replaced": state["replaced"] or "install" in installs, "disks": node.seen["disks"]}
    return state, want


def guarded(step: Step, node: Node) -> Step:
    """Add the consent that a step needs where a reload of systemd would take containers' GPUs, as the node will."""
    access = node.seen["nvidia_toolkit"].get("access", {})
    concern = CONCERNS[step.role][0].__name__.rpartition(".")[2] if step.role in CONCERNS else step.role
    reloads.ask_consent(concern, step.changes, access)
    if step.role == "docker":
        reloads.ask_before_systemd_cgroups(step.changes, node.seen["docker"], access)
    return step


def is_left_out(node: Node, role: str) -> bool:
    """Whether a role would have to go by something that the look could not tell."""
    if CONCERNS[role][1] in lost_parts(node.seen.parts):
        return True
    if role in DRIVERS:
        return node.standing.unknown and CONCERNS[role][0].has_driver(node.seen[role])
    return node.standing.unknown and role in (node.runtime, *_FOLLOW_THE_DEVICES)


def for_node(node: Node, only: Collection[str] | None = None) -> tuple[list[Step], list[Finding]]:
    steps: list[Step] = []
    refusals = []
    for role in (role for role in node.roles if only is None or role in only):
        if is_left_out(node, role):
            continue
        try:
            if changes := CONCERNS[role][0].diff(*_inputs(node, role, steps)):
                steps.append(guarded(Step(node.name, role, changes), node))
        except Problem as problem:
            refusals.append(refusal(problem, node.name))
    return steps, refusals


def for_labels(fleet: Snapshot, desired: Desired, names: Collection[str]) -> Iterator[Step]:
    names = set(names) - desired.unknown
    for name, wanted in desired.labels.items():
        if name in names and (changes := labels.diff({"nodes": fleet.api.get("nodes", {})}, {"nodes": {name: wanted}})):
            yield Step(name, "labels", changes)


def for_devices(fleet: Snapshot, desired: Desired, names: Collection[str], earlier: list[Step]) -> Iterator[Step]:
    """What follows from the labels and the runtimes, with the Nodes as those will have left them."""
    names = sorted(set(names) - desired.unknown)
    for name in [name for name in desired.shared if name in names]:
        node = fleet.api.get("nodes", {}).get(name)
        if labels.cordons(node, desired.labels[name]):
            node = {"cordoned": True, "annotations": [labels.CORDONED]}
        if changes := shared_devices.diff({"nodes": {name: node}}, {"nodes": {name: desired.shared[name]}}):
            yield Step(name, "shared_devices", changes)
    switching = [step.node for step in earlier if step.node and step.selects_a_runtime]
    # A plugin reads each GPU's mode only as it starts.
    outdated = [name for name in names if offers_mig_whole(name, fleet, desired)]
    for name in [name for name in dict.fromkeys(switching + outdated) if desired.plugin_pods.get(name)]:
        yield Step(name, "plugin_restart", plugin_restart.diff(fleet.api, {"nodes": {name: desired.plugin_pods[name]}}))


def hold_for_reservations(steps: list[Step], released: Mapping[str, list[int]]) -> None:
    """Make the steps that would give pods a reserved GPU wait for consent."""
    for step in steps:
        names = list(released) if step.role == "gpu_plugin" else [str(step.node)] if step.role == "labels" else []
        if own := [f"{name}: GPU {', '.join(map(str, released[name]))}" for name in names if name in released]:
            step.wait_for(SHARED_DEVICES, f"No longer reserved: {some(own)}")


def files_of(step: Step, node: Node) -> list[Data]:
    """The vendor's files that the controller copies to the node for this step."""
    want = node.roles.get(step.role, {})
    if step.role == "ascend_driver":
        return list(want["packages"].values())
    if step.role == "cri_dockerd":
        return [want["archive"] for change in step.changes if change.step == "install"]
    return [want["installer"]] if step.role == "ascend_runtime" else [build["zip"] for build in want.get("builds", [])]


def _gpus_at_risk(steps: list[Step]) -> Iterator[Finding]:
    for node in dict.fromkeys(step.node for step in steps if GPU_ACCESS in step.consent):
        held = [one for step in steps if step.node == node for one in step.changes if GPU_ACCESS in one.consent]
        message = f"Running containers would lose their GPUs. To do: {some([one.summary for one in held], 4)}."
        evidence = "\n".join(dict.fromkeys(change.diff.splitlines()[-1] for change in held))
        fix = (
            f"Stop them first. Or give --allow {GPU_ACCESS} when that suits their owners, and restart them afterwards."
        )
        yield Finding(reloads.FAULT, "warning", node, message, evidence, fix, "consent")


def repairs(steps: list[Step]) -> Iterator[Finding]:
    """The faults that these steps repair, and the harm that they would do, as warnings."""
    yield from _gpus_at_risk(steps)
    for step in steps:
        fix = "`provision apply` repairs this" + (", with your consent." if step.consent else ".")
        for fault in dict.fromkeys(change.fault for change in step.changes if change.fault):
            due = "; ".join(change.summary for change in step.changes if change.fault == fault)
            yield Finding(fault, "warning", step.node, f"To do: {due}.", "", fix, "consent" if step.consent else "auto")
        for change in step.changes:
            if RUNTIME_RESTART in change.consent:
                message = f"Running containers would stop. To do: {change.summary}."
                fix = f"When that suits their owners, give {option_for(step.consent)}."
                yield Finding("existing-runtime-disrupted", "warning", step.node, message, change.diff, fix, "consent")
