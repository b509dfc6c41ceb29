"""Moves the pods off Nodes through evictions, which respect disruption budgets."""

from __future__ import annotations

from fnmatch import fnmatch
from subprocess import CompletedProcess

from ..core.change import Change, Data, Problem, some
from ..core.concern import BaseSettings
from ..core.consent import EMPTYDIR_DATA, UNOWNED_PODS
from ..core.system import last_lines
from ..core.typed import NotRequired, TypedDict
from . import cluster, leases
from .client import node_edits
from .kubectl import Access, Kubectl

#: On a Node that we cordoned for a drain. Someone else's cordon never gets it, and is never lifted.
DRAINED = "provision.cluster/drained"
#: The patches that put our cordon on a Node, and take it off.
CORDON = {"metadata": {"annotations": {DRAINED: "1"}}, "spec": {"unschedulable": True}}
LIFT = {"metadata": {"annotations": {DRAINED: None}}, "spec": {"unschedulable": None}}


class Pod(TypedDict):
    #: As "namespace/name".
    name: str
    #: The kind of its controller. Empty when it has none.
    owner: str
    static: bool
    ended: bool
    #: It has a volume whose data goes with it.
    scratch: bool
    #: It holds accelerators.
    devices: bool


class State(TypedDict):
    nodes: dict[str, cluster.RegisteredNode]
    #: The pods on each Node that is to be drained.
    pods: dict[str, list[Pod]]


class Settings(BaseSettings, Access):
    nodes: list[str]
    #: How long to wait for each Node's pods and their disruption budgets.
    seconds: int
    #: Patterns of "namespace/name" for our add-ons' workloads, whose emptyDir data may go unasked.
    own_workloads: NotRequired[list[str]]
    #: The Nodes whose kubelet exits at each start. It may renew its Lease before that, and so keep its Node Ready.
    crashing: NotRequired[list[str]]


def _holds_data(volume: Data, ended: bool) -> bool:
    """Tell whether a volume has data that goes with its pod.

    An ephemeral volume's claim lasts until the pod is deleted, and an emptyDir until it ends. An emptyDir in memory,
    such as a model server's /dev/shm, does not count: it would not outlast a reboot either.
    """
    on_disk = "emptyDir" in volume and not (volume["emptyDir"] or {}).get("medium")
    return "ephemeral" in volume or (on_disk and not ended)


def pod(item: Data) -> Pod:
    """Summarise a Pod object."""
    metadata, spec = item["metadata"], item["spec"]
    limited = [name for container in spec["containers"] for name in container.get("resources", {}).get("limits", {})]
    controllers = [owner["kind"] for owner in metadata.get("ownerReferences", []) if owner.get("controller")]
    ended = item.get("status", {}).get("phase") in ("Succeeded", "Failed")
    return {
        "name": f"{metadata['namespace']}/{metadata['name']}",
        "owner": controllers[0] if controllers else "",
        "static": "kubernetes.io/config.mirror" in metadata.get("annotations", {}),
        "ended": ended,
        "scratch": any(_holds_data(volume, ended) for volume in spec.get("volumes") or []),
        "devices": any("/" in resource for resource in limited) and not ended,
    }


def pods_on(kubectl: Kubectl, name: str) -> list[Pod]:
    return kubectl.summaries(cluster.pods_path(name), pod)


def observe(want: Settings) -> State:
    kubectl = Kubectl.given(want)
    if not kubectl.await_api():
        return {"nodes": {}, "pods": {}}
    pods = {name: pods_on(kubectl, name) for name in want["nodes"]}
    return {"nodes": cluster.nodes(kubectl, want["nodes"]), "pods": pods}


def _loses_something(pod: Pod) -> bool:
    if pod["static"]:
        return False
    if pod["ended"]:
        # A drain deletes every pod that has ended, which matters only if it has data.
        return pod["scratch"]
    return pod["owner"] != "DaemonSet"


def moving(pods: list[Pod]) -> list[Pod]:
    """Return the pods that lose something in a drain."""
    return [pod for pod in pods if _loses_something(pod)]


def eviction(name: str, pods: list[Pod], own_workloads: list[str], summary: str = "Drain it") -> Change:
    """Describe the change that ends these pods of a Node, with the consent for what they lose."""

    def is_our_addon(pod: Pod) -> bool:
        return any(fnmatch(pod["name"], f"{pattern}-*") for pattern in own_workloads)

    unowned = [pod["name"] for pod in pods if not (pod["owner"] or pod["ended"])]
    # Our add-ons keep only sockets and caches in their emptyDirs.
    with_data = [pod["name"] for pod in pods if pod["scratch"] and not is_our_addon(pod)]
    groups = {
        "Accelerator jobs that stop": [pod["name"] for pod in pods if pod["devices"]],
        "Pods that are evicted": [pod["name"] for pod in pods if pod["owner"]],
        "Pods with no owner, which will not come back": unowned,
        "Pods whose emptyDir or ephemeral volume is lost": with_data,
    }
    shown = "\n".join(f"{heading}: {', '.join(names)}" for heading, names in groups.items() if names)
    consent = [kind for kind, names in ((UNOWNED_PODS, unowned), (EMPTYDIR_DATA, with_data)) if names]
    return Change(f"node/{name}", summary, shown, consent)


def diff(state: State, want: Settings) -> list[Change]:
    return [
        eviction(name, moving(pods), want.get("own_workloads") or [])
        for name, pods in state["pods"].items()
        if name in state["nodes"] and (moving(pods) or not state["nodes"][name]["cordoned"])
    ]


def obstacles(printed: str) -> str:
    """Pick from kubectl's output the lines that say why a drain failed.

    The refusals come first. A line about the time limit follows for every pod that was still stopping.
    """
    errors = list(dict.fromkeys(line for line in printed.splitlines() if "error" in line.lower()))
    return "\n".join(errors[:4]) or last_lines(printed, 4)


def _evict(kubectl: Kubectl, names: list[str], state: State, want: Settings) -> CompletedProcess[str] | None:
    """Have kubectl drain some Nodes, and return its result if it fails."""
    options = ["--ignore-daemonsets", "--delete-emptydir-data", f"--timeout={want['seconds']}s"]
    if UNOWNED_PODS in want["consent"]:
        options.append("--force")
    down = set(names).intersection(want.get("crashing") or [])
    down |= {name for name in names if not state["nodes"][name]["ready"]}
    down |= leases.nodes_that_have_died(kubectl, set(names) - down)
    running = [name for name in names if name not in down]
    # A pod that is being deleted on a Node that is down never ends, so only its grace period is waited for.
    # Those that are down go first, since their pods count against the budgets that the others' must keep.
    for group, waiting in ((sorted(down), ["--skip-wait-for-delete-timeout=1"]), (running, [])):
        if group:
            targets = [f"node/{name}" for name in group]
            done = kubectl.attempt("drain", *targets, *options, *waiting, timeout=(want["seconds"] + 60) * len(group))
            if done.returncode:
                return done
    return None


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    kubectl, names = Kubectl.given(want), [change.target.partition("/")[2] for change in changes]
    cordoned_by_us = [name for name in names if not state["nodes"][name]["cordoned"]]
    node_edits.patch_all(kubectl, cordoned_by_us, CORDON)
    failed = _evict(kubectl, names, state, want)
    if failed:
        node_edits.patch_all(kubectl, cordoned_by_us, LIFT)
        fix = "If a disruption budget holds it up, add a replica or relax the budget. DRAIN_SECONDS sets the limit."
        targets = some([change.target for change in changes])
        message = f"{targets} could not be drained in {want['seconds']} seconds, and was left running."
        raise Problem("drain-failed", message, obstacles(failed.stderr), fix)
