"""Finds the signs in pods, and in workloads that get none."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from provision import features
from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.core.scrub import decisive
from provision.doctor import complaints, device_faults, npu_pods, schedulers, webhooks
from provision.doctor.case import DEFAULT_SCHEDULER, Case, Node, Pod, Workload
from provision.doctor.signs import ANY, NETWORK, NODE_DOWN, Sign, Suspect, on
from provision.findings import Severity

#: A pod gets this many seconds to start.
GRACE = 120
#: A failed one is old news after a day.
STALE = 86400
_PENDING = "pod-pending"
_SYSTEM_NAMESPACES = ("kube-system", "volcano-system")
_STARTING = ("", "ContainerCreating", "PodInitializing")
#: A pod may ask for a share of a device's memory or compute, which is no resource of a Node's.
_SHARE = re.compile(r"gpumem|gpucores|-memory$|-core$")


@dataclass(frozen=True)
class _Obstacle:
    """Why no node could ever take a pod. With no reason, some node could."""

    reason: str = ""
    fault: str = _PENDING
    suspects: list[Suspect] = field(default_factory=list)


def _severity(subject: Pod | Workload) -> Severity:
    """Return "error" for what the cluster itself needs, and "warning" for a user's own work."""
    is_a_vendors = any(subject.namespace in vendor.diagnosis.namespaces for vendor in features.VENDORS)
    return "error" if subject.namespace in _SYSTEM_NAMESPACES or is_a_vendors else "warning"


def _words(case: Case, pod: Pod) -> str:
    """Return all that is said of a pod. Its log comes last, as the most telling."""
    events = [event.message for event in case.events.get(f"Pod {pod.key}", []) if event.reason != "BackOff"]
    of_containers = [text for container in pod.containers for text in (container.last_exit, container.message)]
    texts = [pod.message, *events[-3:], *of_containers, case.api.logs.get(pod.key, "")]
    return "\n".join(dict.fromkeys(filter(None, texts)))


def _involves_devices(pod: Pod, words: str) -> bool:
    names_a_runtime = any(word in words for vendor in features.VENDORS for word in vendor.diagnosis.runtime_words)
    return bool(pod.devices or pod.plugin_of) or names_a_runtime


def _unrecognised(case: Case, pod: Pod, words: str) -> Sign:
    """Describe a failing pod whose words give no known fault away, and name what may lie below."""
    container = next((container for container in pod.containers if container.reason != "PodInitializing"), None)
    evidence = "\n".join(words.splitlines()[-6:])
    if container and container.lacks_its_image:
        id, state, causes = "pod-image-unavailable", f"cannot pull {container.image}", ["runtime-proxy-missing"]
        evidence = decisive(words)
        if complaints.fell_back_to_https(case.host.get(pod.node), words):
            state += ", which its registry lacks"
    elif pod.phase == "Pending" and (not container or container.reason in _STARTING):
        id, state, causes = _PENDING, "has a node, but does not start", list(NETWORK)
    else:
        id = "pod-failing"
        causes = list(NETWORK) if re.search("timeout|no route|BIRD|BGP", words) else []
        if container and container.last_exit:
            state = f"fails ({container.last_exit})"
        else:
            state = "has failed" if pod.phase == "Failed" else "is not ready"
    if _involves_devices(pod, words):
        causes += device_faults.bottom_up()
    if "Evicted" in pod.message:
        causes += ["disk-pressure-image-gc", "node-pressure"]
    if pod.owner == "kube-system/coredns":
        causes.append("coredns-loop")
    message = f"{pod.owner} {state}."
    return Sign(id, _severity(pod), message, evidence, pod.node, topic=pod.owner, suspects=on(pod.node, causes))


def _failing(case: Case, pod: Pod) -> Sign:
    """Return the sign of a pod that has a node, and is not ready."""
    words = _words(case, pod)
    sign = complaints.recognise(case, pod, words) or _unrecognised(case, pod, words)
    node = case.node.get(pod.node)
    if node is None or not node.ready:
        sign.suspects = on(pod.node, NODE_DOWN) + sign.suspects
    return sign


def _no_node_has_the_labels(case: Case, pod: Pod) -> _Obstacle:
    present = {f"{key}={node.labels[key]}" for node in case.api.nodes for key in pod.selector if key in node.labels}
    reason = f"no Node has {pod.selector_text}"
    if present:
        reason += f" (there are {some(sorted(present), 6)})"
    selects_hardware = any(
        label in pod.selector for vendor in features.VENDORS for label in vendor.diagnosis.selected_labels
    )
    return _Obstacle(reason, device_faults.LABEL_MISMATCH if selects_hardware else _PENDING)


def _no_node_has_the_devices(case: Case, pod: Pod, nodes: list[Node]) -> _Obstacle:
    for resource, count in pod.devices.items():
        most = max((node.offers.get(resource, 0) for node in nodes), default=0)
        if most >= count or _SHARE.search(resource):
            continue
        offer = f"more than {most}" if most else "any"
        able = [host.name for host in case.hosts if host.resource == resource and host.found >= count]
        faults = device_faults.bottom_up()
        suspects = [suspect for name in able for suspect in on(name, faults)]
        return _Obstacle(f"it asks for {count} {resource}, and no node offers {offer}", suspects=suspects)
    return _Obstacle()


def _obstacle(case: Case, pod: Pod) -> _Obstacle:
    selected = [node for node in case.api.nodes if pod.selects(node)]
    if pod.selector and not selected:
        return _no_node_has_the_labels(case, pod)
    return _no_node_has_the_devices(case, pod, selected)


def _unplaced(pod: Pod, obstacle: _Obstacle) -> Sign:
    """Return the sign of a pod that has no node."""
    if not pod.considered:
        causes = [] if pod.scheduler == DEFAULT_SCHEDULER else [schedulers.RIGHTS, schedulers.REMOVED]
        message = f"No scheduler named {pod.scheduler} has looked at its pods."
        return Sign("scheduler-absent", "error", message, pod.key, topic=pod.scheduler, suspects=on(ANY, causes))
    severity: Severity
    if not obstacle.reason and "Insufficient" in pod.message:
        # Waiting for room is what a busy cluster's pods do.
        reason, severity = "it waits for room", "info"
    else:
        reason = obstacle.reason or "no node suits it"
        severity = _severity(pod) if obstacle.fault == _PENDING else "error"
    suspects = obstacle.suspects or on(ANY, ["node-not-ready"] if "not-ready" in pod.message else [])
    message = f"{pod.owner} is not placed: {reason}."
    return Sign(obstacle.fault, severity, message, pod.message, topic=pod.owner, suspects=suspects)


def _is_news(case: Case, pod: Pod) -> bool:
    """Whether a pod that is not ready is worth a word: it is neither just starting nor long dead."""
    age = case.api.taken - pod.since
    if pod.phase == "Failed":
        return age < STALE
    has_failed = any(container.reason not in _STARTING or container.last_exit for container in pod.containers)
    was_turned_down = not pod.node and pod.considered
    return age > GRACE or has_failed or was_turned_down


def in_trouble(case: Case, asked: str) -> Iterator[Sign]:
    """Yield a sign for each pod that is not ready. The pod that was asked about gets no time to start."""
    # Many pods ask for the same, so both answers are kept.
    obstacles: dict[str, _Obstacle] = {}
    missing_fields: dict[str, str] = {}
    for pod in case.api.pods:
        if pod.ready or pod.phase == "Terminating" or not (pod.key == asked or _is_news(case, pod)):
            continue
        if incomplete := npu_pods.incomplete(case, pod, missing_fields):
            sign = incomplete
        elif pod.node:
            sign = _failing(case, pod)
        else:
            request = f"{pod.selector} {pod.devices}"
            if request not in obstacles:
                obstacles[request] = _obstacle(case, pod)
            sign = _unplaced(pod, obstacles[request])
        sign.pod = pod.key
        yield sign


def running(case: Case, asked: str) -> Iterator[Sign]:
    """Judge the pod that was asked about, if it is ready. It may still be without its device."""
    pod = next((pod for pod in case.api.pods if pod.key == asked and pod.ready), None)
    if pod is None:
        return
    offers = case.node[pod.node].offers if pod.node in case.node else {}
    if sign := complaints.recognise(case, pod, case.api.logs.get(asked, "")):
        sign.pod = asked
        yield sign
    elif pod.devices:
        felt_by_pods = [complaint.fault for complaint in device_faults.complaints()]
        causes = [*device_faults.bottom_up(), device_faults.ACCESS_LOST, *felt_by_pods, "accelerator-unhealthy"]
        message = f"{asked} runs, but may be without its device."
        suspects = on(pod.node, causes)
        yield Sign("pod-failing", "warning", message, node=pod.node, suspects=suspects, pod=asked, faint=True)
    elif resources := [resource for resource, count in offers.items() if count]:
        message = f"{asked} runs, and asks for no device. Its node offers {some(resources)}."
        yield Sign("pod-requests-no-device", "info", message, node=pod.node, pod=asked)


def _refusal(case: Case, kind: str, workload: Workload) -> str:
    """Return the API server's last reason for refusing a workload's pods, or ""."""
    events = case.events.get(f"{kind} {workload.key}", [])
    refusals = (event.message for event in reversed(events) if event.reason == "FailedCreate")
    return workload.message or next(refusals, "")


def workloads_without_pods(case: Case) -> Iterator[Sign]:
    for kind, workloads in (("Deployment", case.api.deployments), ("DaemonSet", case.api.daemonsets)):
        for workload in workloads:
            if workload.pods < workload.wanted and (refusal := _refusal(case, kind, workload)):
                yield Sign(
                    "workload-unavailable",
                    _severity(workload),
                    f"{workload.key} cannot create its pods.",
                    refusal,
                    topic=workload.key,
                    suspects=on(ANY, webhooks.REFUSING if "webhook" in refusal else []),
                )
