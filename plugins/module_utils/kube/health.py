"""Waits until Nodes are Ready and the add-ons' pods run, and says what does not."""

from __future__ import annotations

import json
import secrets
from fnmatch import fnmatch
from typing import Callable

from ..core.change import Data, Problem
from ..core.system import wait_until
from . import cluster, trial_pods
from .kubeconfigs import KUBELET
from .kubectl import Kubectl

NAMESPACE = "kube-system"
QUEUE = "/apis/scheduling.volcano.sh/v1beta1/queues/default"


def _ready(pod: Data) -> bool:
    conditions = pod["status"].get("conditions", [])
    ready = any(condition["type"] == "Ready" and condition["status"] == "True" for condition in conditions)
    return ready and "deletionTimestamp" not in pod["metadata"]


def _why(pods: list[Data]) -> str:
    for status in (pod["status"] for pod in pods):
        for container in status.get("initContainerStatuses", []) + status.get("containerStatuses", []):
            waiting = container["state"].get("waiting", {})
            if waiting.get("reason") not in (None, "PodInitializing"):
                return f"{container['name']}: {waiting['reason']} {waiting.get('message', '')}".strip()
        for condition in status.get("conditions", []):
            if condition["status"] != "True" and condition.get("message"):
                return str(condition["message"])
    return "no current pod is ready"


def _selected(workload: Data, pods: list[Data]) -> list[Data]:
    """Its pods; for a DaemonSet only those of its newest template."""
    labels = dict(workload["spec"]["selector"]["matchLabels"])
    generation = workload["metadata"].get("annotations", {}).get("deprecated.daemonset.template.generation")
    if generation:
        labels["pod-template-generation"] = generation
    return [pod for pod in pods if labels.items() <= pod["metadata"].get("labels", {}).items()]


def troubles(names: list[str], nodes: dict[str, Data], workloads: list[Data], pods: list[Data]) -> list[str]:
    """A DaemonSet must run on each named node that it selects; a Deployment must run somewhere."""
    found = [
        f"{name}: {nodes[name]['why'] if name in nodes else 'not registered'}"
        for name in names
        if not nodes.get(name, {}).get("ready")
    ]
    for workload in workloads:
        own, title = _selected(workload, pods), workload["metadata"]["name"]
        groups, status = {title: own}, workload.get("status", {})
        if workload["kind"] == "Deployment" and status.get("updatedReplicas", 0) < status.get("replicas", 0):
            groups[title] = [pod for pod in own if not _ready(pod)]
        if workload["kind"] == "DaemonSet":
            selector = workload["spec"]["template"]["spec"].get("nodeSelector", {}).items()
            hosts = [name for name in names if name in nodes and selector <= nodes[name]["labels"].items()]
            groups = {
                f"{title} on {name}": [pod for pod in own if pod["spec"].get("nodeName") == name] for name in hosts
            }
        found += [f"{title}: {_why(group)}" for title, group in groups.items() if not any(map(_ready, group))]
    return found


def without_devices(wanted: dict[str, str], nodes: dict[str, Data]) -> list[str]:
    lacking = [name for name, resource in wanted.items() if not nodes.get(name, {}).get("offers", {}).get(resource)]
    return [f"{name}: kubelet offers no {wanted[name]}" for name in lacking]


def _look_in(kubectl: Kubectl, namespace: str, want: Data) -> list[str]:
    """One kubectl call, since it competes for the master's CPU with what we are waiting for."""
    kinds = "nodes,daemonsets,deployments,pods"
    items = json.loads(kubectl.run("get", kinds, f"--namespace={namespace}", "--output=json", timeout=60))["items"]
    nodes = {item["metadata"]["name"]: cluster.node(item) for item in items if item["kind"] == "Node"}
    named = [
        item
        for item in items
        if item["kind"] in ("DaemonSet", "Deployment")
        and any(fnmatch(f"{namespace}/{item['metadata']['name']}", pattern) for pattern in want["workloads"])
    ]
    pods = [item for item in items if item["kind"] == "Pod"]
    return troubles(want["nodes"], nodes, named, pods) or without_devices(want.get("devices") or {}, nodes)


def _look(kubectl: Kubectl, want: Data) -> list[str]:
    if kubectl.kubeconfig == KUBELET:
        return troubles(want["nodes"], cluster.nodes(kubectl), [], [])
    namespaces = dict.fromkeys([NAMESPACE, *(name.split("/")[0] for name in want["workloads"])])
    return next(filter(None, (_look_in(kubectl, namespace, want) for namespace in namespaces)), [])


def _volcano(kubectl: Kubectl, want: Data) -> list[str]:
    """It has no readiness probe, so only a placed pod shows that it works."""
    if kubectl.get(QUEUE) is None:
        return ["its scheduler has not created the queue `default`"]
    with trial_pods.trial(kubectl, secrets.token_hex(3), want["trial_image"]) as trial:
        trial.create([trial.pod("volcano", schedulerName="volcano")])
        pod = trial.watch({"volcano": trial_pods.placed}, 60)["volcano"]
    return [] if trial_pods.placed(pod) else [trial_pods.said(pod)]


def _await(look: Callable[[], list[str]], seconds: int, id: str, message: str, fix: str) -> None:
    found: list[str] = []

    def healthy() -> bool:
        try:
            found[:] = filter(None, look())
        except Problem as problem:
            found[:] = [problem.details["evidence"]]
        return not found

    if not wait_until(healthy, seconds, 3):
        message, fix = f"{message} after {seconds} seconds.", f"{fix}, then run the same command again."
        raise Problem(id, message, "\n".join(found[:20]), fix)


def _silent(kubectl: Kubectl, renewals: dict[str, set[str]]) -> list[str]:
    """A Node stays Ready for a while after a restart whatever has become of it. Two new heartbeats outlast that."""
    for lease in kubectl.items("/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases"):
        renewals.get(lease["metadata"]["name"], set()).add(lease["spec"].get("renewTime"))
    return [f"{name}: its kubelet does not report" for name, times in renewals.items() if len(times) < 3]


def wait(want: Data) -> None:
    kubectl, seconds, schedulers = Kubectl.given(want), want["seconds"], want.get("schedulers") or []
    renewals: dict[str, set[str]] = {name: set() for name in want.get("restarted") or []}
    if renewals:
        message, fix = "A restarted node was not back", "See `journalctl -u kubelet` there"
        _await(lambda: _silent(kubectl, renewals), seconds, "cluster-not-ready", message, fix)
    fix = "See `kubectl describe` and `kubectl logs` for what the evidence names"
    _await(lambda: _look(kubectl, want), seconds, "cluster-not-ready", "The cluster was not ready", fix)
    if "volcano" in schedulers:
        fix = "See `kubectl logs -n volcano-system deploy/volcano-scheduler`, and /var/log/mindx-dl on the master"
        message = "Volcano had placed no pod"
        _await(lambda: _volcano(kubectl, want), seconds // 2, "volcano-not-scheduling", message, fix)
    if "hami" in schedulers:
        fix = "See that the API server reaches the Service kube-system/hami-scheduler, and not through a proxy"
        _await(
            lambda: [trial_pods.hami_complaint(kubectl, want["trial_image"])],
            seconds // 2,
            "hami-webhook-unreachable",
            "HAMi's webhook had changed no pod",
            fix,
        )
