"""Recreates device plugins' pods when their node's default runtime, or a GPU's mode, has changed since they began."""

from __future__ import annotations

from ..core.change import Change, Data
from .kubectl import Kubectl

#: On the pods of every device plugin of ours. Its value is the vendor.
LABEL = "provision.cluster/device-plugin"


def pods(kubectl: Kubectl) -> list[Data]:
    return [
        {"name": pod["metadata"]["name"], "node": pod["spec"].get("nodeName"), "uid": pod["metadata"]["uid"]}
        for pod in kubectl.items(f"/api/v1/namespaces/kube-system/pods?labelSelector={LABEL}")
        if "deletionTimestamp" not in pod["metadata"]
    ]


def observe(want: Data) -> Data:
    kubectl = Kubectl.given(want)
    return {"plugin_pods": pods(kubectl) if kubectl.await_api() else []}


def diff(state: Data, want: Data) -> list[Change]:
    """`want["nodes"]` gives each node's stale pods by uid, so the pods that replace them are left alone."""
    return [
        Change(
            f"node/{pod['node']}",
            "Recreate the device plugin's pod, so that it sees the node as it is now",
            step=pod["name"],
        )
        for pod in state["plugin_pods"]
        if pod["uid"] in want["nodes"].get(pod["node"], [])
    ]


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    names = [change.step for change in changes]
    Kubectl.given(want).run("delete", "pods", *names, "--namespace=kube-system", "--ignore-not-found", "--wait=false")
