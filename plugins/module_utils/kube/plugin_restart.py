"""Recreates device plugins' pods when their node's default runtime, or a GPU's mode, has changed since they began."""

from __future__ import annotations

from ..core.change import Change, Data
from ..core.concern import BaseSettings
from ..core.typed import TypedDict
from .kubectl import Access, Kubectl

#: On the pods of every device plugin of ours. Its value is the vendor.
LABEL = "provision.cluster/device-plugin"
#: Its value on an exporter that gets the devices as a plugin does, and so goes stale with it.
EXPORTER = "exporter"


class PluginPod(TypedDict):
    name: str
    #: None until it has been scheduled.
    node: str | None
    uid: str


class State(TypedDict):
    plugin_pods: list[PluginPod]


class Settings(BaseSettings, Access):
    #: Each Node's stale pods. They are named by uid, so the pods that replace them are left alone.
    nodes: dict[str, list[str]]


def _unless_leaving(pod: Data) -> PluginPod | None:
    if "deletionTimestamp" in pod["metadata"]:
        return None
    return {"name": pod["metadata"]["name"], "node": pod["spec"].get("nodeName"), "uid": pod["metadata"]["uid"]}


def pods(kubectl: Kubectl) -> list[PluginPod]:
    """List the pods of our device plugins, less those that are being deleted."""
    return kubectl.summaries(f"/api/v1/namespaces/kube-system/pods?labelSelector={LABEL}", _unless_leaving)


def observe(want: Settings) -> State:
    kubectl = Kubectl.given(want)
    return {"plugin_pods": pods(kubectl) if kubectl.await_api() else []}


def _summary(pod: PluginPod) -> str:
    owner = EXPORTER if EXPORTER in pod["name"] else "device plugin"
    return f"Recreate the {owner}'s pod, so that it sees the node as it is now"


def diff(state: State, want: Settings) -> list[Change]:
    return [
        Change(f"node/{pod['node']}", _summary(pod), step=pod["name"])
        for pod in state["plugin_pods"]
        if pod["node"] and pod["uid"] in want["nodes"].get(pod["node"], [])
    ]


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    Kubectl.given(want).delete_pods("kube-system", [change.step for change in changes])
