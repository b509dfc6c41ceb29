"""Builds the admission policies that complete a pod which asks for NPUs, or refuse it if the device plugin would.

Under Volcano the plugin serves only a pod that Volcano has placed, or one that takes every chip of its node. Volcano in
turn must be told the server's layout. Both policies see only pods that ask for NPUs, and let a pod pass if they fail.
"""

import json

from ...module_utils.core.change import Data
from ...module_utils.core.typed import TypedDict
from . import manifests

VOLCANO = "volcano"
SERVER_TYPE = "accelerator-type"
POLICY = "huawei.com/schedule_policy"
SP_BLOCK = "sp-block"
#: How many of a controller's pods must start together. Without it, all replicas of a Deployment must.
GANG = "huawei.com/schedule_minAvailable"
#: Names a pod's PodGroup. One that an operator has made carries the job's own policy.
GROUP = "scheduling.k8s.io/group-name"
#: For this resource Volcano takes no policy from the selector.
NEEDS_ANNOTATION = "huawei.com/npu"
UNDER_VOLCANO = "-volcanoType=true"

MUTATING_API = "admissionregistration.k8s.io/v1beta1"
VALIDATING_API = "admissionregistration.k8s.io/v1"
NAME = "provision-npu-pods"

_LIMITS = "container.?resources.?limits"
#: What both policies know of a pod, in CEL. `servers` and `resource` come before these.
_FACTS = {
    "count": f"object.spec.containers.map(container, int({_LIMITS}[?variables.resource].orValue('0'))).sum()",
    "annotations": "object.metadata.?annotations.orValue({})",
    "selected": f"object.spec.?nodeSelector[?'{SERVER_TYPE}'].orValue('')",
    # The servers that could take it, and those of them that it would fill.
    "able": """variables.servers.filter(server,
        server.resource == variables.resource && server.chips >= variables.count
        && (variables.selected == '' || variables.selected == server.type))""",
    "filled": "variables.able.filter(server, server.chips == variables.count)",
    "bound": "object.spec.?nodeName.orValue('') != ''",
    "plain": "object.spec.schedulerName == 'default-scheduler'",
}
_DECISIONS = {
    "likely": "size(variables.filled) > 0 ? variables.filled : variables.able",
    "server": "variables.likely[0]",
    "settled": """size(variables.likely) > 0
        && variables.likely.all(server, server.policy == variables.server.policy)""",
    "told": f"'{POLICY}' in variables.annotations || '{SP_BLOCK}' in variables.annotations",
    "grouped": f"'{GROUP}' in variables.annotations",
    "replica": "object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))",
    # A pod that fills every server that could take it runs as it is.
    "toVolcano": """variables.plain && !variables.bound && size(variables.filled) < size(variables.able)
        && (variables.settled || variables.told)""",
    "inTheDark": f"""object.spec.schedulerName == '{VOLCANO}' && !variables.bound && !variables.grouped
        && (variables.selected == '' || variables.resource == '{NEEDS_ANNOTATION}')""",
    "getsPolicy": "(variables.toVolcano || variables.inTheDark) && variables.settled && !variables.told",
    "asReplica": "variables.replica && variables.count <= variables.server.replica_chips",
    # The annotations to add. An empty one is left out.
    "policy": """!variables.getsPolicy ? ''
        : string(variables.asReplica ? variables.server.replica_policy : variables.server.policy)""",
    "block": "variables.getsPolicy && variables.server.sp_block && !variables.asReplica ? string(variables.count) : ''",
    "gang": f"""variables.toVolcano && variables.replica && !variables.grouped && !('{GANG}' in variables.annotations)
        ? '1' : ''""",
}
_WOULD_BE_SERVED = """!(variables.plain || variables.bound) || size(variables.able) == 0 || size(variables.filled) > 0
    || variables.resource in variables.annotations"""


class Server(TypedDict):
    """A kind of NPU server that the cluster has. The policies read these fields by name."""

    resource: str
    #: Its label `accelerator-type`, or empty.
    type: str
    chips: int
    #: Volcano's name for its layout, and whether that also wants the annotation `sp-block`.
    policy: str
    sp_block: bool
    #: The policy of a controller's pods that ask for at most `replica_chips`.
    replica_policy: str
    replica_chips: int


class Admission(TypedDict):
    servers: list[Server]
    #: The API server can change pods. Otherwise it can only refuse them.
    complete: bool
    #: What the owner of a refused pod is told.
    refusal: str


def _one_line(expression: str) -> str:
    return " ".join(expression.split())


def _literal(server: Server) -> str:
    """Write a server as a CEL map, whose values must all have one type."""
    return "{" + ", ".join(f"'{key}': dyn({json.dumps(value)})" for key, value in sorted(server.items())) + "}"


def _add(when: str, path: str, value: str) -> str:
    """Write the CEL for a JSON patch that sets a field if a condition holds."""
    return f"({when} ? [JSONPatch{{op: 'add', path: '{path}', value: {value}}}] : [])"


def _patch() -> str:
    """Write the CEL for all that the mutating policy changes in a pod."""
    steps = [
        _add("variables.toVolcano", "/spec/schedulerName", f"'{VOLCANO}'"),
        _add("!has(object.metadata.annotations)", "/metadata/annotations", "{}"),
    ]
    for key, value in ((POLICY, "variables.policy"), (SP_BLOCK, "variables.block"), (GANG, "variables.gang")):
        steps.append(_add(f"{value} != ''", f"/metadata/annotations/{key.replace('/', '~1')}", value))
    return " + ".join(steps)


def _spec(servers: list[Server], more_variables: dict[str, str]) -> Data:
    """Return what both policies' specs share: the pods that they see, and their variables."""
    resources = json.dumps(sorted({server["resource"] for server in servers}))
    asked = f"{resources}.filter(name, object.spec.containers.exists(container, {_LIMITS}[?name].orValue('0') != '0'))"
    variables = {"servers": f"[{', '.join(map(_literal, servers))}]", "resource": f"{asked}[0]"}
    variables |= _FACTS | more_variables
    new_pods = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    return {
        "failurePolicy": "Ignore",
        "matchConstraints": {"resourceRules": [new_pods]},
        "matchConditions": [{"name": "asks-for-npus", "expression": f"size({asked}) > 0"}],
        "variables": [{"name": name, "expression": _one_line(text)} for name, text in variables.items()],
    }


def _with_binding(version: str, kind: str, spec: Data, binding: Data) -> list[Data]:
    """Return a policy, and the binding that puts it into force."""
    binding = {"policyName": NAME, **binding}
    return [
        {"apiVersion": version, "kind": kind, "metadata": {"name": NAME}, "spec": spec},
        {"apiVersion": version, "kind": f"{kind}Binding", "metadata": {"name": NAME}, "spec": binding},
    ]


def _mutating_policy(servers: list[Server]) -> list[Data]:
    mutation = {"patchType": "JSONPatch", "jsonPatch": {"expression": _patch()}}
    # A webhook may add the request after we have looked.
    spec = _spec(servers, _DECISIONS) | {"reinvocationPolicy": "IfNeeded", "mutations": [mutation]}
    return _with_binding(MUTATING_API, "MutatingAdmissionPolicy", spec, {})


def _validating_policy(servers: list[Server], message: str) -> list[Data]:
    spec = _spec(servers, {}) | {"validations": [{"expression": _one_line(_WOULD_BE_SERVED), "message": message}]}
    return _with_binding(VALIDATING_API, "ValidatingAdmissionPolicy", spec, {"validationActions": ["Deny"]})


def is_under_volcano(objects: list[Data]) -> bool:
    """Tell whether the device plugin among these objects takes Volcano's orders. Only then do the policies hold."""
    arguments = [argument for container in manifests.containers(objects) for argument in container.get("args") or []]
    return any(UNDER_VOLCANO in argument for argument in arguments)


def policies(admission: Admission) -> list[Data]:
    """Return the policies, each with its binding."""
    mutating = _mutating_policy(admission["servers"]) if admission["complete"] else []
    return mutating + _validating_policy(admission["servers"], admission["refusal"])
