"""The objects of a user's scheduler. One copy runs and elects no leader, so it needs no lease."""

import yaml

from ...module_utils.core.change import Data
from ...module_utils.core.system import version_of
from . import placement

NAMESPACE = "kube-system"
PREFIX = "extra-scheduler-"
_RBAC = "rbac.authorization.k8s.io"
_FOLDER = "/etc/scheduler"


def api_version(kubernetes: str) -> str:
    """That of KubeSchedulerConfiguration."""
    return f"kubescheduler.config.k8s.io/{'v1' if version_of(kubernetes) >= (1, 25) else 'v1beta2'}"


def _item(version: str, kind: str, name: str, **fields: object) -> Data:
    metadata = {"name": name} | ({} if kind.startswith("Cluster") else {"namespace": NAMESPACE})
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **fields}


def _rights(name: str, rules: list[Data]) -> list[Data]:
    roles = [
        ("ClusterRole", "system:kube-scheduler"),
        ("ClusterRole", "system:volume-scheduler"),
        ("Role", "extension-apiserver-authentication-reader"),
        *([("ClusterRole", name)] if rules else []),
    ]
    bindings = [
        _item(
            f"{_RBAC}/v1",
            f"{kind}Binding",
            name if role == name else f"{name}:{role.removeprefix('system:')}",
            roleRef={"apiGroup": _RBAC, "kind": kind, "name": role},
            subjects=[{"kind": "ServiceAccount", "name": name, "namespace": NAMESPACE}],
        )
        for kind, role in roles
    ]
    own = [_item(f"{_RBAC}/v1", "ClusterRole", name, rules=rules)] if rules else []
    return [_item("v1", "ServiceAccount", name), *own, *bindings]


def _configuration(name: str, scheduler: Data, kubernetes: str) -> Data:
    settings = {
        "apiVersion": api_version(kubernetes),
        "kind": "KubeSchedulerConfiguration",
        "leaderElection": {"leaderElect": False},
        "profiles": [(scheduler.get("profile") or {}) | {"schedulerName": scheduler["name"]}],
        **({"extenders": scheduler["extenders"]} if scheduler.get("extenders") else {}),
    }
    return _item("v1", "ConfigMap", name, data={"config.yaml": yaml.safe_dump(settings)})


def _deployment(name: str, scheduler: Data) -> Data:
    container = {
        "name": "scheduler",
        "image": scheduler["image"],
        "command": [*(scheduler.get("command") or ["kube-scheduler"]), f"--config={_FOLDER}/config.yaml"],
        "readinessProbe": {"httpGet": {"path": "/healthz", "port": 10259, "scheme": "HTTPS"}, "timeoutSeconds": 15},
        "resources": {"requests": dict(placement.SMALL)},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": "config", "mountPath": _FOLDER, "readOnly": True}],
    }
    pod = {
        "serviceAccountName": name,
        "priorityClassName": "system-cluster-critical",
        "containers": [container],
        "volumes": [{"name": "config", "configMap": {"name": name}}],
    }
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    spec = {"replicas": 1, "selector": {"matchLabels": {"app": name}}, "template": template}
    deployment = _item("apps/v1", "Deployment", name, spec=spec)
    placement.settle([deployment], small=False)
    # A rolling update would start the new copy while the old one is still ending.
    deployment["spec"]["strategy"] = {"type": "Recreate"}
    return deployment


def build(want: Data) -> list[Data]:
    found = []
    for scheduler in want["schedulers"]:
        name = PREFIX + scheduler["name"]
        found += _rights(name, scheduler.get("rules") or [])
        found += [_configuration(name, scheduler, want["kubernetes"]), _deployment(name, scheduler)]
    return found
