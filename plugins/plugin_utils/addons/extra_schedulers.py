"""Builds the add-on `extra-schedulers`: the objects that run each of a user's schedulers.

One copy of each runs and elects no leader, so it needs no lease.
"""

import yaml

from ...module_utils.core.change import Data
from ...module_utils.core.system import version_of
from ...module_utils.core.typed import NotRequired, TypedDict
from . import placement
from .settings import AddonSettings, Logins

NAMESPACE = "kube-system"
PREFIX = "extra-scheduler-"
_RBAC = "rbac.authorization.k8s.io"
_FOLDER = "/etc/scheduler"


class Scheduler(TypedDict):
    #: The `schedulerName` by which pods ask for it.
    name: str
    image: str
    #: The default is kube-scheduler.
    command: NotRequired[list[str]]
    #: These two go into its KubeSchedulerConfiguration.
    profile: NotRequired[Data]
    extenders: NotRequired[list[Data]]
    #: RBAC rules, for what it needs beyond a scheduler's usual rights.
    rules: NotRequired[list[Data]]


class Settings(AddonSettings):
    schedulers: list[Scheduler]
    #: The cluster's version.
    kubernetes: str


def api_version(kubernetes: str) -> str:
    """Return the apiVersion of KubeSchedulerConfiguration in a release of Kubernetes."""
    return f"kubescheduler.config.k8s.io/{'v1' if version_of(kubernetes) >= (1, 25) else 'v1beta2'}"


def _item(version: str, kind: str, name: str, **fields: object) -> Data:
    metadata = {"name": name} | ({} if kind.startswith("Cluster") else {"namespace": NAMESPACE})
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **fields}


def _rights(name: str, rules: list[Data]) -> list[Data]:
    """Return a scheduler's ServiceAccount, a role for its own `rules`, and the bindings to its roles."""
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
    extra_role = [_item(f"{_RBAC}/v1", "ClusterRole", name, rules=rules)] if rules else []
    return [_item("v1", "ServiceAccount", name), *extra_role, *bindings]


def _configuration(name: str, scheduler: Scheduler, kubernetes: str) -> Data:
    settings = {
        "apiVersion": api_version(kubernetes),
        "kind": "KubeSchedulerConfiguration",
        "leaderElection": {"leaderElect": False},
        "profiles": [(scheduler.get("profile") or {}) | {"schedulerName": scheduler["name"]}],
        **({"extenders": scheduler["extenders"]} if scheduler.get("extenders") else {}),
    }
    return _item("v1", "ConfigMap", name, data={"config.yaml": yaml.safe_dump(settings)})


def _deployment(name: str, scheduler: Scheduler) -> Data:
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


def build(want: Settings, logins: Logins) -> list[Data]:
    objects = []
    for scheduler in want["schedulers"]:
        name = PREFIX + scheduler["name"]
        objects += _rights(name, scheduler.get("rules") or [])
        objects += [_configuration(name, scheduler, want["kubernetes"]), _deployment(name, scheduler)]
    return objects
