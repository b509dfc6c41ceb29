"""Waits until Nodes are Ready and the add-ons' pods run, and says what does not."""

from __future__ import annotations

import json

from . import cluster
from .change import Data, Problem
from .kubectl import KUBELET, Kubectl
from .system import wait_until

NAMESPACE = "kube-system"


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
        groups = {title: own}
        if workload["kind"] == "DaemonSet":
            selector = workload["spec"]["template"]["spec"].get("nodeSelector", {}).items()
            hosts = [name for name in names if name in nodes and selector <= nodes[name]["labels"].items()]
            groups = {
                f"{title} on {name}": [pod for pod in own if pod["spec"].get("nodeName") == name] for name in hosts
            }
        found += [f"{title}: {_why(group)}" for title, group in groups.items() if not any(map(_ready, group))]
    return found


def _look(kubectl: Kubectl, want: Data) -> list[str]:
    """One kubectl call, since it competes for the master's CPU with what we are waiting for."""
    try:
        if kubectl.kubeconfig == KUBELET:
            return troubles(want["nodes"], cluster.nodes(kubectl), [], [])
        listing = kubectl.run(
            "get", "nodes,daemonsets,deployments,pods", f"--namespace={NAMESPACE}", "--output=json", timeout=60
        )
    except Problem as problem:
        return [problem.details["evidence"]]
    items = json.loads(listing)["items"]
    nodes = {item["metadata"]["name"]: cluster.node(item) for item in items if item["kind"] == "Node"}
    named = [
        item for item in items if f"{item['metadata'].get('namespace')}/{item['metadata']['name']}" in want["workloads"]
    ]
    return troubles(want["nodes"], nodes, named, [item for item in items if item["kind"] == "Pod"])


def wait(want: Data) -> None:
    kubectl, found = Kubectl.given(want), ["not looked at"]

    def healthy() -> bool:
        found[:] = _look(kubectl, want)
        return not found

    if not wait_until(healthy, want["seconds"], 3):
        raise Problem(
            "cluster-not-ready",
            f"The cluster was not ready after {want['seconds']} seconds.",
            "\n".join(found[:20]),
            "See `kubectl describe` and `kubectl logs` for what the evidence names, then run the same command again.",
        )
