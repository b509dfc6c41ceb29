"""Holds back the update of a workload until a Deployment that its new pods depend on has a pod that is ready."""

from __future__ import annotations

from ...core.change import Data, Problem
from ...core.system import wait_until
from .. import kinds
from ..kubectl import Kubectl

#: An annotation on a workload, which names that Deployment in the same namespace.
NEEDS = "provision.cluster/needs"
SECONDS = 300


def has_one(item: Data) -> bool:
    return NEEDS in kinds.annotations_of(item)


def wait(kubectl: Kubectl, item: Data) -> None:
    namespace, name = item["metadata"]["namespace"], kinds.annotations_of(item)[NEEDS]

    def is_ready() -> bool:
        deployment = kubectl.get(f"/apis/apps/v1/namespaces/{namespace}/deployments/{name}") or {}
        return bool(deployment.get("status", {}).get("readyReplicas"))

    if not wait_until(is_ready, SECONDS, 2):
        message = f"{name} had no ready pod after {SECONDS} seconds, so {item['metadata']['name']} was left as it is."
        fix = f"See `kubectl describe pods -n {namespace}` for {name}, then run the same command again."
        raise Problem("cluster-not-ready", message, fix=fix)
