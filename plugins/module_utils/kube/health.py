"""Waits until Nodes are Ready and the add-ons' pods run, and says what does not."""

from __future__ import annotations

import contextlib
import secrets
from collections import Counter
from fnmatch import fnmatch
from typing import Any, Callable, NamedTuple, Sequence

from ..core.change import Data, Problem
from ..core.concern import BaseSettings
from ..core.system import wait_until
from ..core.typed import NotRequired
from . import cluster, leases, trial_pods
from .client import watches
from .cluster import RegisteredNode
from .kubeconfigs import KUBELET
from .kubectl import Access, Kubectl

QUEUE = "/apis/scheduling.volcano.sh/v1beta1/queues/default"
#: The longest wait for the resources that are only hoped for.
HOPEFUL_SECONDS = 120
_REVISION, _TEMPLATE_HASH = "deployment.kubernetes.io/revision", "pod-template-hash"


class Settings(BaseSettings, Access):
    #: The Nodes to wait for.
    nodes: list[str]
    #: The DaemonSets and Deployments to wait for, as patterns of "namespace/name".
    workloads: list[str]
    seconds: int
    #: The Nodes whose kubelets must first report anew.
    restarted: NotRequired[list[str]]
    #: The Nodes that may be switched off, and must not hold up a DaemonSet's rollout.
    excused: NotRequired[list[str]]
    #: The resource that each Node must offer.
    devices: NotRequired[dict[str, str]]
    #: A further resource of each Node, which is waited for a little. It is no failure if it does not come.
    hoped_for: NotRequired[dict[str, str]]
    #: Those of "volcano" and "hami" that must work, and the image of the pod that tries them.
    schedulers: NotRequired[list[str]]
    trial_image: NotRequired[str]


class Pod(NamedTuple):
    name: str
    labels: dict[str, str]
    #: None until it has been scheduled.
    node: str | None
    ready: bool
    #: What holds it up, if it says.
    why: str


class _Namespace(NamedTuple):
    """Mirrors what the wait needs of one namespace."""

    daemonsets: watches.Mirror[Data]
    deployments: watches.Mirror[Data]
    pods: watches.Mirror[Pod]


def _why_not_ready(status: Data) -> str:
    for container in status.get("initContainerStatuses", []) + status.get("containerStatuses", []):
        waiting = container["state"].get("waiting", {})
        if waiting.get("reason") not in (None, "PodInitializing"):
            return f"{container['name']}: {waiting['reason']} {waiting.get('message', '')}".strip()
    unmet = (condition.get("message") for condition in status.get("conditions", []) if condition["status"] != "True")
    return str(next(filter(None, unmet), ""))


def pod(item: Data) -> Pod:
    """Summarise a Pod object."""
    metadata, status = item["metadata"], item.get("status", {})
    is_ready = any(one["type"] == "Ready" and one["status"] == "True" for one in status.get("conditions", []))
    ready = is_ready and "deletionTimestamp" not in metadata
    labels, node = metadata.get("labels", {}), item["spec"].get("nodeName")
    return Pod(metadata["name"], labels, node, ready, _why_not_ready(status))


def _matches(selector: dict[str, str], labels: dict[str, str]) -> bool:
    return selector.items() <= labels.items()


def _current_selector(workload: Data) -> dict[str, str]:
    """Return the labels of a workload's pods. For a DaemonSet, only those of its newest template count."""
    selector = dict(workload["spec"]["selector"]["matchLabels"])
    generation = workload["metadata"].get("annotations", {}).get("deprecated.daemonset.template.generation")
    if generation:
        selector["pod-template-generation"] = generation
    return selector


def _serves_as_updated(deployment: Data) -> bool:
    """Tell whether a Deployment has only new pods, and one that is ready. Our view of the pods may be the older."""
    status = deployment.get("status", {})
    is_current = status.get("observedGeneration", 0) >= deployment["metadata"].get("generation", 0)
    has_only_new_pods = status.get("updatedReplicas", 0) >= status.get("replicas", 0)
    return bool(is_current and has_only_new_pods and status.get("readyReplicas"))


def _pod_groups(workload: Data, pods: list[Pod], nodes: dict[str, RegisteredNode]) -> dict[str, list[Pod]]:
    """Split a workload's pods into titled groups, each of which needs one pod that is ready."""
    title, current = workload["metadata"]["name"], _current_selector(workload)
    own = [pod for pod in pods if _matches(current, pod.labels)]
    if workload["kind"] == "DaemonSet":
        by_node: dict[str | None, list[Pod]] = {}
        for pod in own:
            by_node.setdefault(pod.node, []).append(pod)
        selector = workload["spec"]["template"]["spec"].get("nodeSelector", {})
        hosts = [name for name, node in nodes.items() if _matches(selector, node["labels"])]
        return {f"{title} on {name}": by_node.get(name, []) for name in hosts}
    # During a rollout, a pod that is ready may be an old one.
    return {title: own if _serves_as_updated(workload) else [pod for pod in own if not pod.ready]}


def troubles(names: list[str], nodes: dict[str, RegisteredNode], workloads: list[Data], pods: list[Pod]) -> list[str]:
    """Say which of the named Nodes and of the workloads are not ready, and why.

    A DaemonSet must run on each named Node that it selects. A Deployment must run somewhere.
    """
    complaints = []
    for name in names:
        if name not in nodes:
            complaints.append(f"{name}: not registered")
        elif not nodes[name]["ready"]:
            complaints.append(f"{name}: {nodes[name]['why']}")
    named_nodes = {name: nodes[name] for name in names if name in nodes}
    for workload in workloads:
        for title, group in _pod_groups(workload, pods, named_nodes).items():
            if not any(pod.ready for pod in group):
                why = next((pod.why for pod in group if pod.why), "no current pod is ready")
                complaints.append(f"{title}: {why}")
    return complaints


def without_devices(wanted: dict[str, str], nodes: dict[str, RegisteredNode]) -> list[str]:
    """Say which Nodes do not offer the resource that is wanted of them."""
    return [
        f"{name}: kubelet offers no {resource}"
        for name, resource in wanted.items()
        if name not in nodes or not nodes[name]["offers"].get(resource)
    ]


def next_in_a_stalled_rollout(daemonset: Data, pods: list[Pod], nodes: dict[str, RegisteredNode]) -> Pod | None:
    """Return the outdated pod that would be replaced next, if a Node that is down did not count as its turn."""
    if daemonset["spec"].get("updateStrategy", {}).get("type") == "OnDelete":
        return None
    ready_nodes = {name for name, node in nodes.items() if node["ready"]}
    own = [pod for pod in pods if _matches(daemonset["spec"]["selector"]["matchLabels"], pod.labels)]
    serving = [pod for pod in own if pod.node in ready_nodes]
    has_all_pods = len(own) >= daemonset.get("status", {}).get("desiredNumberScheduled", 0)
    is_at_rest = has_all_pods and all(pod.ready for pod in serving)
    if len(serving) == len(own) or not is_at_rest:
        return None
    current = _current_selector(daemonset)
    # The choice is always the same, so that a deletion which has not shown yet is not followed by a second one.
    return min((pod for pod in serving if not _matches(current, pod.labels)), key=lambda pod: pod.name, default=None)


def _carry_rollouts_on(
    kubectl: Kubectl, workloads: list[Data], pods: list[Pod], nodes: dict[str, RegisteredNode]
) -> None:
    for daemonset in [workload for workload in workloads if workload["kind"] == "DaemonSet"]:
        outdated = next_in_a_stalled_rollout(daemonset, pods, nodes)
        if outdated:
            kubectl.delete_pods(daemonset["metadata"]["namespace"], [outdated.name])


def _make_room_for_new_pods(kubectl: Kubectl, deployment: Data, pods: list[Pod]) -> None:
    """Carry on the rollout of a Deployment that needs a host's port, and has more replicas than there are Nodes.

    Its controller never has enough ready pods to stop an old one. So one goes whenever every Node has a ready one.
    """
    metadata, spec, status = deployment["metadata"], deployment["spec"], deployment.get("status", {})
    if not spec["template"]["spec"].get("hostNetwork") or status.get("updatedReplicas", 0) >= status.get("replicas", 0):
        return
    placed = [pod for pod in pods if pod.node and _matches(spec["selector"]["matchLabels"], pod.labels)]
    is_at_rest = status.get("observedGeneration") == metadata["generation"] and all(pod.ready for pod in placed)
    if not (is_at_rest and 0 < len(placed) < spec["replicas"] and len(placed) >= len(cluster.nodes(kubectl))):
        return
    running = Counter(pod.labels.get(_TEMPLATE_HASH) for pod in placed)
    outdated = [
        item["metadata"]
        for item in kubectl.items(f"/apis/apps/v1/namespaces/{metadata['namespace']}/replicasets")
        if any(owner["uid"] == metadata["uid"] for owner in item["metadata"].get("ownerReferences", []))
        and int(item["metadata"]["annotations"][_REVISION]) < int(metadata["annotations"][_REVISION])
        and item["spec"]["replicas"]
    ]
    # The count goes by the pods in view, so that a step which has not shown yet is only repeated.
    for old in sorted(outdated, key=lambda old: running[old["labels"][_TEMPLATE_HASH]])[:1]:
        fewer = max(running[old["labels"][_TEMPLATE_HASH]] - 1, 0)
        kubectl.run("scale", f"replicaset/{old['name']}", f"--namespace={old['namespace']}", f"--replicas={fewer}")


def _mirror_namespace(kubectl: Kubectl, namespace: str) -> _Namespace:
    def workloads(kind: str) -> watches.Mirror[Data]:
        # The API leaves the kind out of a list's items.
        path = f"/apis/apps/v1/namespaces/{namespace}/{kind.lower()}s"
        return watches.Mirror(kubectl, path, lambda item: {**item, "kind": kind})

    pods = watches.Mirror(kubectl, f"/api/v1/namespaces/{namespace}/pods", pod)
    return _Namespace(workloads("DaemonSet"), workloads("Deployment"), pods)


def _cluster_troubles(
    kubectl: Kubectl, want: Settings, nodes: dict[str, RegisteredNode], namespaces: dict[str, _Namespace]
) -> list[str]:
    """Say what is not ready in the first namespace that has any trouble. A worker can judge only its Node."""
    if kubectl.kubeconfig == KUBELET:
        return troubles(want["nodes"], nodes, [], [])
    down = {name for name, node in nodes.items() if not node["ready"]}
    for namespace, mirrors in namespaces.items():
        workloads = [
            workload
            for name, workload in [*mirrors.daemonsets.objects.items(), *mirrors.deployments.objects.items()]
            if any(fnmatch(f"{namespace}/{name}", pattern) for pattern in want["workloads"])
        ]
        pods = list(mirrors.pods.objects.values())
        complaints = troubles(want["nodes"], nodes, workloads, pods)
        if complaints and down and down.issubset(want.get("excused") or []):
            _carry_rollouts_on(kubectl, workloads, pods, nodes)
        for deployment in [workload for workload in workloads if workload["kind"] == "Deployment"]:
            _make_room_for_new_pods(kubectl, deployment, pods)
        complaints = complaints or without_devices(want.get("devices") or {}, nodes)
        if complaints:
            return complaints
    return []


def _volcano_troubles(kubectl: Kubectl, image: str) -> list[str]:
    """Have Volcano place a pod. It has no readiness probe, so nothing else shows that it works."""
    if kubectl.get(QUEUE) is None:
        return ["its scheduler has not created the queue `default`"]
    with trial_pods.trial(kubectl, secrets.token_hex(3), image) as trial:
        trial.create([trial.pod("volcano", schedulerName="volcano")])
        pod = trial.watch({"volcano": trial_pods.placed}, 60)["volcano"]
    return [] if trial_pods.placed(pod) else [trial_pods.said(pod)]


def _hami_troubles(kubectl: Kubectl, image: str) -> list[str]:
    complaint = trial_pods.hami_complaint(kubectl, image)
    return [complaint] if complaint else []


def _await(
    look: Callable[[], list[str]],
    seconds: int,
    id: str,
    message: str,
    fix: str,
    mirrors: Sequence[watches.Mirror[Any]] = (),
) -> None:
    """Wait until `look` has no complaint, or raise a Problem with its last ones.

    It looks whenever one of `mirrors` changes. With none, it tries something anew every few seconds.
    """
    complaints: list[str] = []

    def is_healthy() -> bool:
        nonlocal complaints
        try:
            complaints = look()
        except Problem as problem:
            complaints = [problem.details["evidence"]]
        return not complaints

    try:
        if watches.wait(mirrors, is_healthy, seconds) if mirrors else wait_until(is_healthy, seconds, 3):
            return
    except Problem as problem:
        complaints = [problem.details["evidence"]]
    evidence = "\n".join(complaints[:20])
    raise Problem(id, f"{message} after {seconds} seconds.", evidence, f"{fix}, then run the same command again.")


def _await_heartbeats(kubectl: Kubectl, names: list[str], seconds: int) -> None:
    """Wait for two new heartbeats of each Node. It stays Ready for a while after a restart, and those outlast that."""
    latest = leases.heartbeats(kubectl, names)
    seen: dict[str, set[str]] = {name: set() for name in names}

    def silent() -> list[str]:
        for name, renewal in latest.objects.items():
            if name in seen:
                seen[name].add(renewal)
        return [f"{name}: its kubelet does not report" for name, renewals in seen.items() if len(renewals) < 3]

    fix = "See `journalctl -u kubelet` there"
    _await(silent, seconds, "cluster-not-ready", "A restarted node was not back", fix, [latest])


def _await_cluster(kubectl: Kubectl, want: Settings) -> None:
    # Whether only excused Nodes are down shows only in all of them.
    nodes = cluster.mirror_nodes(
        kubectl, None if want.get("excused") else [*want["nodes"], *(want.get("devices") or {})]
    )
    names = ["kube-system", *(pattern.split("/")[0] for pattern in want["workloads"])]
    namespaces = {} if kubectl.kubeconfig == KUBELET else {name: _mirror_namespace(kubectl, name) for name in names}
    _await(
        lambda: _cluster_troubles(kubectl, want, nodes.objects, namespaces),
        want["seconds"],
        "cluster-not-ready",
        "The cluster was not ready",
        "See `kubectl describe` and `kubectl logs` for what the evidence names",
        [nodes, *(mirror for namespace in namespaces.values() for mirror in namespace)],
    )


def _hope_for(kubectl: Kubectl, resources: dict[str, str], seconds: int) -> None:
    nodes = cluster.mirror_nodes(kubectl, resources)
    with contextlib.suppress(Problem):
        watches.wait([nodes], lambda: not without_devices(resources, nodes.objects), min(seconds, HOPEFUL_SECONDS))


def wait(want: Settings) -> None:
    """Wait for restarted kubelets, then for Nodes and workloads, then for the schedulers."""
    kubectl, seconds, schedulers = Kubectl.given(want), want["seconds"], want.get("schedulers") or []
    if want.get("restarted"):
        _await_heartbeats(kubectl, want["restarted"], seconds)
    _await_cluster(kubectl, want)
    if want.get("hoped_for"):
        _hope_for(kubectl, want["hoped_for"], seconds)
    if "volcano" in schedulers:
        _await(
            lambda: _volcano_troubles(kubectl, want["trial_image"]),
            seconds // 2,
            "volcano-not-scheduling",
            "Volcano had placed no pod",
            "See `kubectl logs -n volcano-system deploy/volcano-scheduler`, and /var/log/mindx-dl on the master",
        )
    if "hami" in schedulers:
        _await(
            lambda: _hami_troubles(kubectl, want["trial_image"]),
            seconds // 2,
            "hami-webhook-unreachable",
            "HAMi's webhook had changed no pod",
            "See that the API server reaches the Service kube-system/hami-scheduler, and not through a proxy",
        )
