"""Builds the admission policies that refuse what neither a Role nor Pod Security can. Kubernetes has them from 1.30."""

from __future__ import annotations

import json

from ...core.change import Data
from .. import marks
from . import names

API = "admissionregistration.k8s.io/v1"
KIND = "ValidatingAdmissionPolicy"
SERVICES, SECRETS, PODS = (f"{names.ROLE}-{resource}" for resource in ("services", "secrets", "pods"))

#: The taints that keep pods off masters and closed nodes. A toleration with no key is for every taint.
_KEPT_TAINTS = [
    "",
    "node-role.kubernetes.io/control-plane",
    "node-role.kubernetes.io/master",
    "node.kubernetes.io/unschedulable",
    *marks.ALL,
]
_BY_A_HOLDER = f"request.userInfo.username.startsWith('{names.USER_PREFIX}')"
#: Only an administrator can make a DaemonSet, and its pods always tolerate a cordon.
_NOT_OF_A_DAEMONSET = "request.userInfo.username != 'system:serviceaccount:kube-system:daemon-set-controller'"
_IS_UPDATE = "request.operation == 'UPDATE'"

#: Each policy's rules: what a user is told, and the CEL that must hold.
_SERVICE_RULES = {
    "a Service of yours cannot have externalIPs": "size(object.spec.?externalIPs.orValue([])) == 0",
    "a Service of yours cannot open a port on the nodes: use `kubectl port-forward`, or ask the administrator": (
        "!(object.spec.type in ['NodePort', 'LoadBalancer'])"
    ),
}
_SECRET_RULES = {
    "a Secret of yours cannot hold a ServiceAccount's token, which would never expire": (
        "object.type != 'kubernetes.io/service-account-token'"
    ),
}
_POD_RULES = {
    "nodeName skips the scheduler: choose a node with the selector kubernetes.io/hostname": (
        f"{_IS_UPDATE} || object.spec.?nodeName.orValue('') == ''"
    ),
    "a pod here cannot tolerate every taint, a master's, or a closed node's: name the key of the taint that it needs": (
        "object.spec.?tolerations.orValue([]).all(toleration, "
        f"!(toleration.?key.orValue('') in {json.dumps(_KEPT_TAINTS)}) "
        f"|| ({_IS_UPDATE} && toleration in oldObject.spec.?tolerations.orValue([])))"
    ),
}


def _with_binding(name: str, resource: str, condition: str, rules: dict[str, str], where: Data) -> list[Data]:
    """Return a policy on one resource, and the binding that puts it into force."""
    writes = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": [resource]}
    policy = {
        "failurePolicy": "Fail",
        "matchConstraints": {"resourceRules": [writes], **where},
        "matchConditions": [{"name": "applies", "expression": condition}],
        "validations": [{"expression": expression, "message": message} for message, expression in rules.items()],
    }
    binding = {"policyName": name, "validationActions": ["Deny"]}
    return [
        {"apiVersion": API, "kind": KIND, "metadata": {"name": name}, "spec": policy},
        {"apiVersion": API, "kind": f"{KIND}Binding", "metadata": {"name": name}, "spec": binding},
    ]


def objects() -> list[Data]:
    """Return the policies. The last is for pods, and goes by namespace, since controllers make most pods."""
    opened = {"namespaceSelector": {"matchExpressions": [{"key": names.OPENED, "operator": "Exists"}]}}
    return [
        *_with_binding(SERVICES, "services", _BY_A_HOLDER, _SERVICE_RULES, {}),
        *_with_binding(SECRETS, "secrets", _BY_A_HOLDER, _SECRET_RULES, {}),
        *_with_binding(PODS, "pods", _NOT_OF_A_DAEMONSET, _POD_RULES, opened),
    ]
