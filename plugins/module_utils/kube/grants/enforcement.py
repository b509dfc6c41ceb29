"""Waits until the API server really enforces a namespace's limits.

It accepts a label, a quota or a policy whether or not anything acts on it, and each takes a moment to count.
"""

from __future__ import annotations

import json
from typing import Callable

from ...core import system
from ...core.change import Data, Problem
from ..client import watches
from ..kubectl import Kubectl
from . import names, policies, quotas

FAULT = "limits-not-enforced"
SECONDS = 60
_AGAIN = "Then run the same command again."


def _await(complaint: Callable[[], str], message: str, fix: str) -> None:
    """Wait until there is nothing to complain of, or raise a Problem."""
    if not system.wait_until(lambda: not complaint(), SECONDS):
        raise Problem(FAULT, message, system.last_lines(complaint(), 2), f"{fix} {_AGAIN}")


def _trial_pod(namespace: str, fields: Data) -> Data:
    """Return a pod that even the level `restricted` admits, but for these fields."""
    context = {
        "runAsNonRoot": True,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
    spec = {"containers": [{"name": "trial", "image": "never.invalid/pulled", "securityContext": context}], **fields}
    metadata = {"generateName": "provision-trial-", "namespace": namespace}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def _unless_refused(kubectl: Kubectl, namespace: str, fields: Data, refuser: str) -> str:
    """Say what became of a dry run of a pod, unless `refuser` turned it away."""
    path = f"/api/v1/namespaces/{namespace}/pods?dryRun=All"
    done = kubectl.attempt("create", f"--raw={path}", "--filename=-", stdin=json.dumps(_trial_pod(namespace, fields)))
    if not done.returncode:
        return f"A dry run of a pod with {', '.join(fields)} was admitted."
    return "" if refuser in done.stderr else done.stderr


def _await_quotas(kubectl: Kubectl, namespace: str) -> None:
    mirror = watches.Mirror(kubectl, f"/api/v1/namespaces/{namespace}/resourcequotas", lambda quota: quota)

    def idle() -> list[str]:
        ours = (names.DEVICE_QUOTA, names.RDMA_QUOTA, names.PRIORITY_QUOTA)
        return [name for name in ours if not quotas.is_in_force(mirror.objects.get(name))]

    if not watches.wait([mirror], lambda: not idle(), SECONDS):
        evidence = f"The status of {' and '.join(idle())} is not up to date."
        fix = f"See why kube-controller-manager does not work, with `provision doctor`. {_AGAIN}"
        raise Problem(FAULT, f"The quotas of {namespace} have not come into force.", evidence, fix)


def await_limits(kubectl: Kubectl, namespace: str, with_policies: bool) -> None:
    _await_quotas(kubectl, namespace)
    _await(
        lambda: _unless_refused(kubectl, namespace, {"hostPID": True}, "violates PodSecurity"),
        f"Pod Security does not refuse a privileged pod in {namespace}.",
        "Turn the API server's admission plugin PodSecurity on, with no exemption for this namespace.",
    )
    if with_policies:
        _await(
            lambda: _unless_refused(kubectl, namespace, {"nodeName": "trial"}, policies.PODS),
            f"The admission policy {policies.PODS} does not act in {namespace}.",
            f"Turn the API server's admission plugin {policies.KIND} on.",
        )
