"""Makes the nodes' part of a case, from the snapshot and each node's examination."""

import dataclasses
import re
from collections.abc import Iterator

from provision import features
from provision.checks import accelerators, run_checks
from provision.checks.gaps import with_failed_looks
from provision.cluster.plugins.module_utils.core.change import Data, some
from provision.cluster.plugins.module_utils.linux import daemon
from provision.cluster.plugins.module_utils.net import web
from provision.cluster.plugins.module_utils.runtime import cri_dockerd
from provision.cluster.plugins.module_utils.runtime.guards import image_guard
from provision.doctor.case import Host
from provision.features.vendors.nvidia.vendor import NVIDIA
from provision.findings import Finding, Repair
from provision.model.certificates import expiry
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.model.steps import Step
from provision.planning import plan
from provision.planning.repairs import repairs

#: These are about an install, or are made again from more than the snapshot shows.
_NOT_OURS_TO_SAY = {
    "gpu-access-at-risk",
    "certificates-expired",
    *("node-not-ready", "existing-runtime-disrupted", "ascend-eula-not-accepted", "hostname-uppercase"),
    *("addon-foreign", "pod-network-foreign", "node-not-listed", "image-collection-off", "package-repo-unusable"),
}


def services(node: Node) -> list[str]:
    shim = [cri_dockerd.NAME] if "cri_dockerd" in node.settings else []
    guard = [image_guard.NAME] if node.parts["kubelet"].get("guard", {}).get("unit") else []
    return [node.runtime, *guard, *shim, "kubelet"]


def _plain_registries(node: Node) -> list[str]:
    state = node.parts["containerd"]
    settings = f"{state['hosts']} {(state['live'] or {}).get('mirrors')}"
    return sorted(set(re.findall(r"http://([\w.:-]+)", settings))) if node.runtime == "containerd" else []


def host(node: Node, examined: Data) -> Host:
    seen, hardware = node.seen, node.hardware
    vendor = features.vendor_of(hardware)
    labels = vendor.node_labels(hardware) if vendor else {}
    policy = f"{seen.parts['kubelet']['config']} {seen.parts['kubelet']['running_flags'].get('cpu-manager-policy')}"
    return Host(
        **{name: value for name, value in examined.items() if name not in ("cluster", "certificates")},
        **hardware.model_dump(include={"vendor", "product", "found", "healthy"}),
        name=node.name,
        role=node.role,
        address=node.ip,
        joined=seen.joined,
        runtime=node.runtime,
        usable=hardware.usable,
        resource=hardware.resource,
        hardware_labels={key: node.config.node_labels.get(key, value) for key, value in labels.items()},
        gpu_obstacle="" if seen.parts["nvidia_driver"]["devices"] else accelerators.missing_layer(node, NVIDIA)[1],
        static_cpus=bool(re.search(r"cpuManagerPolicy: *.?static|\['static'\]", policy)),
        stray_images=sorted(set(seen.parts["images"]["docker"]) - set(seen.parts["images"][node.runtime])),
        plain_registries=_plain_registries(node),
        certificates=expiry(examined.get("certificates", {})),
        clock=int(seen.parts["clock"][1]),
    )


def _running_proxy(node: Node, desired: Desired) -> Iterator[Finding]:
    """By the environment that the daemon really has. CNI plugins inherit it."""
    running = node.parts[node.runtime]["environment"]["running"]
    route = {name: running.get(name) or running.get(name.lower(), "") for name in ("HTTPS_PROXY", "NO_PROXY")}
    if node.runtime == "containerd" and node.seen.joined:
        api = desired.service_cidr.rpartition(".")[0] + ".1"
        if web.proxy_for(f"https://{api}", route):
            message = f"containerd's proxy also gets the calls of Calico's plugin to the API at {api}."
            evidence, fix = f"NO_PROXY={route['NO_PROXY']}", "`provision apply` repairs this."
            yield Finding("no-proxy-incomplete", "warning", node.name, message, evidence, fix, "auto")


def _overwritten(node: Node, steps: list[Step]) -> Iterator[Finding]:
    """Someone has written the file since we did, and what we had put there is gone."""
    state = node.parts[node.runtime]
    edits = [one for step in steps if step.role == node.runtime for one in step.changes if one.target == state["path"]]
    if edits and state["record"].get("written") not in (None, daemon.checksum(state["text"])):
        message = f"{state['path']} was rewritten, and has lost settings that the cluster needs."
        repair: Repair = "consent" if any(step.consent for step in steps if step.role == node.runtime) else "auto"
        evidence, fix = (
            some([edit.summary for edit in edits], 5),
            "`provision apply` puts them back, and keeps the rest.",
        )
        yield Finding("runtime-config-overwritten", "warning", node.name, message, evidence, fix, repair)


def _unfinished(node: Node) -> Iterator[Finding]:
    if action := node.parts["membership"]["unfinished"]:
        message, fix = f"A `kubeadm {action}` of ours was cut short.", "`provision apply` finishes it, with no reset."
        yield Finding("partial-run-blocks-rerun", "error", node.name, message, "", fix, "auto")


def _faults(node: Node, steps: list[Step]) -> list[Step]:
    """On a node that we never set up, a file of ours that is absent is no fault: theirs may do the same."""
    ours = bool(node.parts[node.runtime]["record"]) or not node.seen.joined
    return [
        dataclasses.replace(step, changes=[one for one in step.changes if ours or "provision" not in one.target])
        for step in steps
    ]


def findings(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    found = with_failed_looks(run_checks(fleet, desired), desired)
    for node in desired.nodes:
        steps, refusals = plan.for_node(node)
        found += [*refusals, *repairs(_faults(node, steps)), *_running_proxy(node, desired)]
        found += [*_overwritten(node, steps), *_unfinished(node)]
    return (one for one in found if one.id not in _NOT_OURS_TO_SAY)
