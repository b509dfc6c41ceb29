"""Makes the nodes' part of a case, from the snapshot and each node's examination."""

import dataclasses
import re
from collections.abc import Iterator

from provision import features
from provision.checks import accelerators, device_health
from provision.checks.gaps import with_failed_looks
from provision.checks.sources import go_proxy_variables
from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.inspection import examination
from provision.cluster.plugins.module_utils.kubeadm.tuning import options
from provision.cluster.plugins.module_utils.linux import daemon
from provision.cluster.plugins.module_utils.net import web
from provision.cluster.plugins.module_utils.runtime import cri_dockerd
from provision.cluster.plugins.module_utils.runtime.guards import image_guard
from provision.doctor import device_faults
from provision.doctor.case import Host, Service
from provision.features.kubernetes.kubelet import KUBELET
from provision.features.runtime.cri_dockerd import CRI_DOCKERD
from provision.features.runtime.images import IMAGES
from provision.features.runtime.runtimes import CONTAINERD
from provision.findings import Finding, Repair
from provision.model.certificates import expiry
from provision.model.desired import Desired, Node
from provision.model.maintenance import IN_MAINTENANCE
from provision.model.snapshot import Snapshot
from provision.model.stages import Stage
from provision.model.steps import Step
from provision.planning import plan
from provision.planning.precheck import run_checks
from provision.planning.repairs import repairs

#: These concern an install, and are no fault of a cluster.
_ABOUT_AN_INSTALL = (
    *("gpu-access-at-risk", "existing-runtime-disrupted", "hostname-uppercase", "addon-foreign"),
    *("pod-network-foreign", "node-not-listed", "image-collection-off", "package-repo-unusable", "driver-differs"),
)
#: The diagnosis makes these again, from more than the snapshot shows.
_MADE_AGAIN = ("certificates-expired", "node-not-ready", IN_MAINTENANCE)
_NOT_EXAMINED: examination.State = {"services": {}, "hung_mounts": [], "certificates": {}, "rejected_token": ""}


def services(node: Node) -> list[str]:
    """Return the services to examine on a node, from the bottom up."""
    names: list[str] = [node.runtime]
    guard = KUBELET.state(node).get("guard")
    if guard and guard["unit"]:
        names.append(image_guard.NAME)
    if CRI_DOCKERD.get(node) is not None:
        names.append(cri_dockerd.NAME)
    return [*names, "kubelet"]


def _plain_registries(node: Node) -> list[str]:
    if node.runtime != "containerd":
        return []
    state = CONTAINERD.state(node)
    mirrors = (state["live"] or {}).get("mirrors")
    return sorted(set(re.findall(r"http://([\w.:-]+)", f"{state['hosts']} {mirrors}")))


def _has_static_cpus(node: Node) -> bool:
    return options.in_force(KUBELET.state(node)).policy(options.CPU_POLICY) == "static"


def _gpu_obstacle(node: Node) -> str:
    vendor = device_faults.vendor_of_the_obstacle(node.hardware.vendor)
    if vendor is None or vendor.driver_state(node.seen)["devices"]:
        return ""
    _, obstacle = accelerators.missing_layer(node, vendor)
    return obstacle


def host(node: Node, examined: examination.State | None) -> Host:
    """Return what a case keeps of a node. `examined` is None for one that did not answer the examination."""
    examined = examined or _NOT_EXAMINED
    hardware, images = node.hardware, IMAGES.state(node)
    vendor = features.vendor_of(hardware)
    labels = vendor.node_labels(hardware) if vendor else {}
    return Host(
        name=node.name,
        role=node.role,
        address=node.ip,
        joined=node.seen.joined,
        runtime=node.runtime,
        vendor=hardware.vendor,
        product=hardware.product,
        driver=hardware.driver,
        versions=node.seen.versions,
        found=hardware.found,
        healthy=hardware.healthy,
        usable=hardware.usable,
        resource=hardware.resource,
        hardware_labels={key: node.config.node_labels.get(key, value) for key, value in labels.items()},
        gpu_obstacle=_gpu_obstacle(node),
        static_cpus=_has_static_cpus(node),
        stray_images=sorted(set(images["docker"]) - set(images[node.runtime])),
        plain_registries=_plain_registries(node),
        services={name: Service(**service) for name, service in examined["services"].items()},
        certificates=expiry(examined["certificates"]),
        clock=int(node.parts["clock"][1]),
        hung_mounts=examined["hung_mounts"],
        rejected_token=examined["rejected_token"],
        control_plane_logs=examined.get("control_plane_logs", {}),
    )


def _proxied_api(node: Node, desired: Desired) -> Iterator[Finding]:
    """Report a running containerd whose proxy would get calls to the API. CNI plugins inherit its environment."""
    if node.runtime != "containerd" or not node.seen.joined:
        return
    variables = go_proxy_variables(CONTAINERD.state(node)["environment"]["running"])
    api = desired.service_cidr.rpartition(".")[0] + ".1"
    if web.proxy_for(f"https://{api}", variables):
        message = f"containerd's proxy also gets the calls of Calico's plugin to the API at {api}."
        evidence, fix = f"NO_PROXY={variables['NO_PROXY']}", "`provision apply` repairs this."
        yield Finding("no-proxy-incomplete", "warning", node.name, message, evidence, fix, "auto")


def _overwritten_settings(node: Node, steps: list[Step]) -> Iterator[Finding]:
    """Report a runtime's file that someone has written since we did, and that has lost what we had put there."""
    state = node.parts[node.runtime]
    runtime_steps = [step for step in steps if features.stage_of(step.role) == Stage.RUNTIME]
    edits = [change for step in runtime_steps for change in step.changes if change.target == state["path"]]
    was_rewritten = state["record"].get("written") not in (None, daemon.checksum(state["text"]))
    if edits and was_rewritten:
        message = f"{state['path']} was rewritten, and has lost settings that the cluster needs."
        evidence = some([edit.summary for edit in edits], 5)
        fix = "`provision apply` puts them back, and keeps the rest."
        repair: Repair = "consent" if any(step.consent for step in runtime_steps) else "auto"
        yield Finding("runtime-config-overwritten", "warning", node.name, message, evidence, fix, repair)


def _unfinished_kubeadm(node: Node) -> Iterator[Finding]:
    if action := node.parts["membership"]["unfinished"]:
        message = f"A `kubeadm {action}` that provision started was cut short."
        fix = "`provision apply` finishes it, with no reset."
        yield Finding("partial-run-blocks-rerun", "error", node.name, message, "", fix, "auto")


def _steps_that_repair(node: Node, steps: list[Step]) -> list[Step]:
    """Leave out the files of ours that a member lacks only because we never set it up. Its own may do the same."""
    if node.parts[node.runtime]["record"] or not node.seen.joined:
        return steps
    return [
        dataclasses.replace(step, changes=[change for change in step.changes if "provision" not in change.target])
        for step in steps
    ]


def _faults_of(node: Node, desired: Desired) -> Iterator[Finding]:
    steps, refusals = plan.for_node(node)
    yield from refusals
    yield from repairs(_steps_that_repair(node, steps))
    yield from _proxied_api(node, desired)
    yield from _overwritten_settings(node, steps)
    yield from _unfinished_kubeadm(node)


def findings(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """Yield what precheck and the plan have to say, as far as it is a fault of the cluster."""
    others = run_checks(fleet, desired, but=device_health.faults)
    everything = [*device_health.as_errors(fleet, desired), *with_failed_looks(others, desired)]
    for node in desired.nodes:
        everything += _faults_of(node, desired)
    left_out = {*_ABOUT_AN_INSTALL, *_MADE_AGAIN}
    for vendor in features.VENDORS:
        left_out.update(vendor.diagnosis.install_faults)
    return (finding for finding in everything if finding.id not in left_out)
