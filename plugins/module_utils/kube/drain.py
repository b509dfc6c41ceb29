"""Moves the pods off Nodes through evictions, which respect disruption budgets."""

from __future__ import annotations

import json
from fnmatch import fnmatch

from ..core.change import Change, Data, Problem, some
from ..core.consent import EMPTYDIR_DATA, UNOWNED_PODS
from ..core.system import last_lines
from . import cluster
from .kubectl import Kubectl

#: On a Node that we cordoned for a drain. Someone else's cordon never gets it, and is never lifted.
DRAINED = "provision.cluster/drained"
LIFT = {"metadata": {"annotations": {DRAINED: None}}, "spec": {"unschedulable": None}}


def _holds_data(volume: Data, ended: bool) -> bool:
    """Whether data goes with the pod. An ephemeral volume's claim lasts until the pod is deleted, an emptyDir until it
    ends. One in memory, such as a model server's /dev/shm, would not outlast a reboot either.
    """
    on_disk = "emptyDir" in volume and not (volume["emptyDir"] or {}).get("medium")
    return "ephemeral" in volume or (on_disk and not ended)


def pod(item: Data) -> Data:
    metadata, spec = item["metadata"], item["spec"]
    limits = [name for one in spec["containers"] for name in one.get("resources", {}).get("limits", {}) if "/" in name]
    ended = item.get("status", {}).get("phase") in ("Succeeded", "Failed")
    return {
        "name": f"{metadata['namespace']}/{metadata['name']}",
        "owner": next((one["kind"] for one in metadata.get("ownerReferences", []) if one.get("controller")), ""),
        "static": "kubernetes.io/config.mirror" in metadata.get("annotations", {}),
        "ended": ended,
        "scratch": any(_holds_data(volume, ended) for volume in spec.get("volumes") or []),
        "devices": bool(limits) and not ended,
    }


def observe(want: Data) -> Data:
    kubectl = Kubectl.given(want)
    if not kubectl.await_api():
        return {"nodes": {}, "pods": {}}
    pods: Data = {name: [] for name in want["nodes"]}
    only = f"?fieldSelector=spec.nodeName={want['nodes'][0]}" if len(pods) == 1 else ""
    for item in kubectl.items(f"/api/v1/pods{only}"):
        pods.get(item["spec"].get("nodeName"), []).append(pod(item))
    return {"nodes": cluster.nodes(kubectl), "pods": pods}


def moving(pods: list[Data]) -> list[Data]:
    """The pods that lose something in a drain. It also deletes all that have ended, which matters if they have data."""
    evicted = [one for one in pods if not one["static"] and (one["ended"] or one["owner"] != "DaemonSet")]
    return [one for one in evicted if one["scratch"] or not one["ended"]]


def eviction(name: str, pods: list[Data], ours: list[str], summary: str = "Drain it") -> Change:
    """The change that ends these pods, with the consent for what they lose. `ours` are our add-ons' workloads."""

    def named(trait: str) -> list[str]:
        return [one["name"] for one in pods if one[trait]]

    unowned = [one["name"] for one in pods if not (one["owner"] or one["ended"])]
    # Our add-ons keep only sockets and caches there.
    scratch = [one for one in named("scratch") if not any(fnmatch(one, f"{pattern}-*") for pattern in ours)]
    groups = {
        "Accelerator jobs that stop": named("devices"),
        "Pods that are evicted": named("owner"),
        "Pods with no owner, which will not come back": unowned,
        "Pods whose emptyDir or ephemeral volume is lost": scratch,
    }
    shown = "\n".join(f"{heading}: {some(names, 50)}" for heading, names in groups.items() if names)
    consent = [kind for kind, names in ((UNOWNED_PODS, unowned), (EMPTYDIR_DATA, scratch)) if names]
    return Change(f"node/{name}", summary, shown, consent)


def diff(state: Data, want: Data) -> list[Change]:
    return [
        eviction(name, moving(pods), want.get("own_workloads") or [])
        for name, pods in state["pods"].items()
        if name in state["nodes"] and (moving(pods) or not state["nodes"][name]["cordoned"])
    ]


def patch(kubectl: Kubectl, target: str, edit: Data) -> None:
    kubectl.run("patch", target, "--type=merge", "--patch", json.dumps(edit))


def obstacles(printed: str) -> str:
    """Refusals come first. The lines about the time limit follow for every pod that was still stopping."""
    errors = list(dict.fromkeys(line for line in printed.splitlines() if "error" in line.lower()))
    return "\n".join(errors[:4]) or last_lines(printed, 4)


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    kubectl, targets, seconds = Kubectl.given(want), [change.target for change in changes], want["seconds"]
    ours = [target for target in targets if not state["nodes"][target.partition("/")[2]]["cordoned"]]
    for target in ours:
        patch(kubectl, target, {"metadata": {"annotations": {DRAINED: "1"}}, "spec": {"unschedulable": True}})
    options = ["--ignore-daemonsets", "--delete-emptydir-data", f"--timeout={seconds}s"]
    options += ["--force"] if UNOWNED_PODS in want["consent"] else []
    # A pod that is being deleted on a Node that is down would be waited for in vain.
    down = any(not state["nodes"][target.partition("/")[2]]["ready"] for target in targets)
    options += ["--skip-wait-for-delete-timeout=1"] if down else []
    done = kubectl.attempt("drain", *targets, *options, timeout=(seconds + 60) * len(targets))
    if done.returncode:
        for target in ours:
            patch(kubectl, target, LIFT)
        fix = "If a disruption budget holds it up, add a replica or relax the budget. DRAIN_SECONDS sets the limit."
        message = f"{some(targets)} could not be drained in {seconds} seconds, and was left running."
        raise Problem("drain-failed", message, obstacles(done.stderr), fix)
