"""Measures what a node's pods request and use, against what kubelet may give them."""

from __future__ import annotations

import glob
import re

from ...core import files
from ...core.change import Data, Problem
from ...core.typed import TypedDict
from ...host.swap_contents import CGROUPS
from ...kube import amounts, cluster, drain
from ...kube.amounts import CPU, MEMORY, RESOURCES, Amounts
from ...kube.kubeconfigs import KUBELET
from ...kube.kubectl import Kubectl

#: For cgroup v2 and v1: their root, the file of a cgroup's usage, and the line of memory.stat that is only cache.
_ACCOUNTS = (
    (CGROUPS, "memory.current", "inactive_file"),
    (f"{CGROUPS}/memory", "memory.usage_in_bytes", "total_inactive_file"),
)
#: The cgroup of all pods, under either driver, and under a --cgroup-root of the operator's.
_KUBEPODS = ("kubepods.slice", "kubepods", "*.slice/*-kubepods.slice", "*/kubepods")
#: Pods' memory is counted as this much more than it is, since it may grow before kubelet has restarted.
_GROWTH = 1.1
_SECONDS = 15


class State(TypedDict):
    capacity: Amounts
    allocatable: Amounts
    requested: Amounts
    #: The pods' working set in bytes, by which kubelet evicts them.
    used_memory: int
    #: The pods that a drain would move.
    movable: list[str]
    cordoned: bool


def requests(spec: Data) -> Amounts:
    """Return what kubelet counts for a pod as it admits it, or a little more for one with sidecars."""

    def of(holder: Data) -> Data:
        return dict((holder.get("resources") or {}).get("requests") or {})

    starters = spec.get("initContainers") or []
    sidecars = [of(container) for container in starters if container.get("restartPolicy") == "Always"]
    moments = [
        amounts.total(*map(of, spec["containers"]), *sidecars),
        *(amounts.total(of(container), *sidecars) for container in starters if not container.get("restartPolicy")),
        amounts.total(of(spec)),
    ]
    overhead = amounts.total(spec.get("overhead") or {})
    return {resource: max(moment[resource] for moment in moments) + overhead[resource] for resource in RESOURCES}


def _used_memory() -> int:
    """Return the working set of the pods' cgroup. Without that cgroup, kubelet enforces no limit on it."""
    used = [0]
    for root, usage_file, cache in _ACCOUNTS:
        for path in (path for name in _KUBEPODS for path in glob.glob(f"{root}/{name}/{usage_file}")):
            cached = re.search(rf"(?m)^{cache} (\d+)", files.read(path.replace(usage_file, "memory.stat")) or "")
            used.append(int(files.read(path) or 0) - (int(cached.group(1)) if cached else 0))
    return max(used)


def _pods(name: str) -> list[Data] | None:
    """List a Node's pods, or return None if the API server does not say. It answers this from its cache."""
    try:
        return Kubectl(KUBELET).items(f"{cluster.pods_path(name)}&resourceVersion=0", _SECONDS)
    except Problem:
        return None


def observe(node: Data) -> State | None:
    """Measure the load on this node, given its Node object. None: it cannot be told."""
    status, items = node.get("status") or {}, _pods(node["metadata"]["name"])
    if items is None or MEMORY not in (status.get("allocatable") or {}):
        return None
    live = [item for item in items if not drain.pod(item)["ended"]]
    requested = [requests(item["spec"]) for item in live]
    staying = [drain.pod(item) for item in live if not item["metadata"].get("deletionTimestamp")]
    return {
        "capacity": amounts.total(status.get("capacity") or {}),
        "allocatable": amounts.total(status["allocatable"]),
        "requested": {resource: sum(pod[resource] for pod in requested) for resource in RESOURCES},
        "used_memory": _used_memory(),
        "movable": [pod["name"] for pod in drain.moving(staying)],
        "cordoned": bool((node.get("spec") or {}).get("unschedulable")),
    }


def _needs(load: State, soft_threshold: str) -> dict[str, tuple[str, int]]:
    """Return, for each resource, the least Allocatable that harms no pod, with the verb that explains it."""
    percent = re.fullmatch(r"(\d+(?:\.\d+)?)%", soft_threshold)
    kept_free = amounts.parse(MEMORY, soft_threshold)
    if percent:
        kept_free = int(load["capacity"][MEMORY] * (float(percent.group(1)) % 100) / 100)
    in_use, requested = int(load["used_memory"] * _GROWTH) + kept_free, load["requested"]
    memory = ("use, with room to grow,", in_use) if in_use > requested[MEMORY] else ("request", requested[MEMORY])
    return {CPU: ("request", requested[CPU]), MEMORY: memory}


def shortages(load: State | None, before: Amounts, after: Amounts, soft_threshold: str = "") -> dict[str, str]:
    """Say, for each resource of which more is to be reserved, why the pods would not fit into the rest.

    A kubelet that starts ends the pods whose requests no longer fit. It also lowers the limit of the pods' cgroup, and
    evicts pods as their memory nears it: at `soft_threshold` of free memory, if the operator has set one.
    """
    growing = [resource for resource in RESOURCES if after[resource] > before[resource]]
    if load is None:
        return dict.fromkeys(growing, "the API server does not say what its pods request")
    needs, reasons = _needs(load, soft_threshold), {}
    for resource in growing:
        verb, needed = needs[resource]
        left = max(load["allocatable"][resource] + before[resource] - after[resource], 0)
        if needed > left:
            shown = amounts.spelt(resource, needed), amounts.spelt(resource, left)
            reasons[resource] = f"its pods {verb} {resource}={shown[0]}, and {shown[1]} would be left to them"
    return reasons
