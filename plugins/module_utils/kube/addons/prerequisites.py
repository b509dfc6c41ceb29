"""Holds back the update of a workload until a Deployment that its new pods depend on has a pod that is ready."""

from __future__ import annotations

from ...core.change import Data, Problem
from .. import kinds
from ..client import watches
from ..kubectl import Kubectl

#: An annotation on a workload, which names that Deployment in the same namespace.
NEEDS = "provision.cluster/needs"
SECONDS = 300


def has_one(item: Data) -> bool:
    return NEEDS in kinds.annotations_of(item)


def wait(kubectl: Kubectl, item: Data) -> None:
    namespace, name = item["metadata"]["namespace"], kinds.annotations_of(item)[NEEDS]
    path = watches.only(f"/apis/apps/v1/namespaces/{namespace}/deployments", [name])
    ready = watches.Mirror(kubectl, path, lambda deployment: deployment.get("status", {}).get("readyReplicas", 0))
    if not watches.wait([ready], lambda: ready.objects.get(name), SECONDS):
        message = f"{name} had no ready pod after {SECONDS} seconds, so {item['metadata']['name']} was left as it is."
        fix = f"See `kubectl describe pods -n {namespace}` for {name}, then run the same command again."
        raise Problem("cluster-not-ready", message, fix=fix)
