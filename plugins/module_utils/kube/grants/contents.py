"""Reads what a holder would find in a namespace: its work, and the ways out of it that are there already."""

from __future__ import annotations

from collections import Counter
from typing import Iterator

from ...core.change import Data
from ...core.typed import TypedDict
from ..kinds import labels_of
from ..kubectl import Kubectl
from . import fabric, names, quotas
from .names import RBAC

#: The API's root for each resource that makes pods. Their Jobs and ReplicaSets show as pods.
_CONTROLLERS = {"deployments": "apps/v1", "statefulsets": "apps/v1", "daemonsets": "apps/v1", "cronjobs": "batch/v1"}
#: The capabilities that Pod Security's baseline lets a container add.
_USUAL_CAPABILITIES = {
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE"),
    *("SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
}


class Contents(TypedDict):
    #: The names of the pods that have not ended.
    pods: list[str]
    #: How much of each extended resource those pods ask for.
    in_use: dict[str, int]
    #: Each pod or controller that reaches into its node, with how. A holder could enter its containers.
    privileged: list[str]
    #: Each pod or controller that asks for RDMA ports.
    with_rdma: list[str]
    #: Each binding of someone else's that a holder would gain from, with its role and subject.
    bindings: list[str]


def live_pods(kubectl: Kubectl, namespace: str) -> list[Data]:
    """Read the pods of a namespace that have not ended."""
    not_ended = "status.phase!=Succeeded,status.phase!=Failed"
    path = f"/api/v1/namespaces/{namespace}/pods?fieldSelector={not_ended}"
    return kubectl.summaries(path, lambda pod: {"metadata": {"name": pod["metadata"]["name"]}, "spec": pod["spec"]})


def _in_use(pods: list[Data]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for container in (container for pod in pods for container in pod["spec"]["containers"]):
        total.update(quotas.counts(container.get("resources", {}).get("limits") or {}))
    return dict(total)


def _asks_for_rdma(spec: Data) -> bool:
    containers = [*spec["containers"], *(spec.get("initContainers") or [])]
    asked = [quotas.counts(container.get("resources", {}).get("limits") or {}) for container in containers]
    return any(count and fabric.is_ports(resource) for counts in asked for resource, count in counts.items())


def privileges(spec: Data) -> Iterator[str]:
    """Name the fields of a pod's spec that reach into its node."""
    yield from (field for field in ("hostNetwork", "hostPID", "hostIPC") if spec.get(field))
    if any("hostPath" in volume for volume in spec.get("volumes") or []):
        yield "hostPath"
    for kind in ("containers", "initContainers", "ephemeralContainers"):
        for container in spec.get(kind) or []:
            context = container.get("securityContext") or {}
            if context.get("privileged"):
                yield "privileged"
            if any(port.get("hostPort") for port in container.get("ports") or []):
                yield "hostPort"
            yield from sorted(set(context.get("capabilities", {}).get("add") or []) - _USUAL_CAPABILITIES)


def _pod_specs(kubectl: Kubectl, namespace: str, pods: list[Data]) -> Iterator[tuple[str, Data]]:
    """Yield the spec of each pod and of each controller's pods, with the name of the object that has it."""
    yield from ((f"pods/{pod['metadata']['name']}", pod["spec"]) for pod in pods)
    for resource, root in _CONTROLLERS.items():
        for item in kubectl.items(f"/apis/{root}/namespaces/{namespace}/{resource}"):
            template = item["spec"].get("jobTemplate", item)["spec"]["template"]
            yield f"{resource}/{item['metadata']['name']}", template["spec"]


def _user_or_group(subject: Data, binding: Data) -> str:
    """Return the name by which the API server knows a binding's subject."""
    if subject["kind"] != "ServiceAccount":
        return str(subject["name"])
    namespace = subject.get("namespace") or binding["metadata"].get("namespace")
    return f"system:serviceaccount:{namespace}:{subject['name']}"


def _is_within_reach(subject: str, name: str, namespace: str) -> bool:
    """Tell whether a holder can act as a user or group. A pod can run as any ServiceAccount of its namespace."""
    everyone = ("system:authenticated", "system:serviceaccounts")
    own = (names.USER_PREFIX + name, f"system:serviceaccounts:{names.HOME}", f"system:serviceaccounts:{namespace}")
    return subject in (*everyone, *own) or subject.startswith(f"system:serviceaccount:{namespace}:")


def _is_expected(binding: Data, name: str, namespace: str) -> bool:
    """Tell whether a binding is the holder's own, or one that every cluster has."""
    labels = labels_of(binding)
    is_own = labels.get(names.HOLDER) == name and binding["metadata"].get("namespace") == namespace
    return is_own or labels.get("kubernetes.io/bootstrapping") == "rbac-defaults"


def _wider_bindings(kubectl: Kubectl, name: str, namespace: str) -> Iterator[str]:
    for resource in ("clusterrolebindings", "rolebindings"):
        for binding in kubectl.items(f"/apis/{RBAC}/v1/{resource}"):
            if _is_expected(binding, name, namespace):
                continue
            metadata, role = binding["metadata"], binding["roleRef"]["name"]
            where = f" in {metadata['namespace']}" if "namespace" in metadata else ""
            for subject in (_user_or_group(subject, binding) for subject in binding.get("subjects") or []):
                if _is_within_reach(subject, name, namespace):
                    yield f"{resource}/{metadata['name']}{where} gives {role} to {subject}"


def observe(kubectl: Kubectl, name: str, namespace: str) -> Contents:
    """Read a namespace on behalf of the holder `name`. A binding may name it before it exists."""
    pods = live_pods(kubectl, namespace)
    specs = dict(_pod_specs(kubectl, namespace, pods))
    found = {owner: sorted(set(privileges(spec))) for owner, spec in specs.items()}
    return {
        "pods": [pod["metadata"]["name"] for pod in pods],
        "in_use": _in_use(pods),
        "privileged": [f"{owner}: {', '.join(fields)}" for owner, fields in found.items() if fields],
        "with_rdma": [owner for owner, spec in specs.items() if _asks_for_rdma(spec)],
        "bindings": list(_wider_bindings(kubectl, name, namespace)),
    }
