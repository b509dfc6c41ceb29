"""Finds pods that ask for NPUs, and lack a field that Volcano or Ascend's device plugin needs."""

from provision import catalogue
from provision.cluster.plugins.plugin_utils.addons.npu_admission import (
    GANG,
    GROUP,
    NEEDS_ANNOTATION,
    POLICY,
    SERVER_TYPE,
    SP_BLOCK,
    UNDER_VOLCANO,
    VOLCANO,
)
from provision.doctor.case import DEFAULT_SCHEDULER, Case, Pod
from provision.doctor.signs import Sign
from provision.model.npu_servers import SET_GANG, SET_SCHEDULER, UNSET_NODE, Server, in_words

#: The device plugin's words for a pod that Volcano has not marked.
_REFUSED = "not get valid pod"
#: How the name of a PodGroup starts that Volcano has made itself.
_AUTOMATIC_GROUP = "podgroup-"


class _Request:
    """A pod's request for NPUs, and the servers that could grant it."""

    def __init__(self, case: Case, pod: Pod, resource: str) -> None:
        self.pod = pod
        self.resource = resource
        self.count = pod.devices[resource]
        self.annotations = pod.annotations or {}
        #: One for each node that could take the pod.
        self.servers = [
            Server.of(resource, node.labels, node.offers[resource])
            for node in case.api.nodes
            if pod.selects(node) and node.offers.get(resource, 0) >= self.count
            if node.key == pod.node or not pod.bound_by_hand
        ]
        self.kinds = sorted(set(self.servers))
        self.has_a_controller = pod.owner != pod.key
        self.replicas = next((workload.wanted for workload in case.api.deployments if workload.key == pod.owner), 0)

    def lacks_policy(self) -> bool:
        """Whether nothing tells Volcano the server's layout."""
        by_selector = SERVER_TYPE in self.pod.selector and self.resource != NEEDS_ANNOTATION
        return not (by_selector or POLICY in self.annotations or SP_BLOCK in self.annotations)

    def fallback_refuses(self, server: Server) -> bool:
        """Whether the policy that Volcano assumes, when it is told none, refuses the pod on this server."""
        rules = catalogue.table("npu_policies")["fallback"]
        misfit = server.chips > rules["most_chips"] or self.count in rules["refused_counts"]
        return bool(server.policy) and (misfit or self.resource == NEEDS_ANNOTATION)

    def is_too_small_a_replica(self) -> bool:
        """Whether some server's own policy refuses several pods of this size."""
        return self.replicas > 1 and any(
            self.count <= server.replica_chips and self.count < server.chips
            for server in self.kinds
            if self.annotations.get(POLICY, server.policy) == server.policy
        )

    def gang_never_fits(self) -> bool:
        """Whether Volcano waits to start all replicas at once, and the servers together are too small for that."""
        room = sum(server.chips // self.count for server in self.servers)
        return GANG not in self.annotations and 0 < room < self.replicas

    def layout_fields(self) -> list[str]:
        """Return the fields that name the server's layout, as one choice among the kinds that could take the pod."""
        has_several_layouts = len({server.policy for server in self.kinds}) > 1
        choices = []
        for server in self.kinds:
            annotations = server.annotations(self.count, self.has_a_controller)
            if fields := in_words(server, annotations, with_selector=has_several_layouts):
                choices.append(" with ".join(fields))
        return [", or ".join(dict.fromkeys(choices))] if choices else []


def _missing_for_the_plugin(request: _Request) -> list[str]:
    fields = []
    if request.pod.scheduler != VOLCANO:
        fields.append(SET_SCHEDULER)
    if request.pod.bound_by_hand:
        fields.append(UNSET_NODE)
    if not fields:
        return []
    # It is to go to Volcano, so it also needs what Volcano does.
    if request.lacks_policy() or request.is_too_small_a_replica():
        fields += request.layout_fields()
    if request.replicas and GANG not in request.annotations:
        fields.append(SET_GANG)
    return fields


def _missing_for_volcano(request: _Request) -> list[str]:
    # An operator's PodGroup may hold what the pod lacks, and an older support file has no annotations.
    has_its_own_group = not request.annotations.get(GROUP, _AUTOMATIC_GROUP).startswith(_AUTOMATIC_GROUP)
    if request.pod.scheduler != VOLCANO or request.pod.annotations is None or has_its_own_group:
        return []
    fields = []
    is_refused_by_fallback = request.lacks_policy() and any(map(request.fallback_refuses, request.kinds))
    if is_refused_by_fallback or request.is_too_small_a_replica():
        fields += request.layout_fields()
    if request.gang_never_fits():
        fields.append(SET_GANG)
    return fields


def _will_be_refused(case: Case, request: _Request) -> bool:
    """Whether the plugin will refuse a pod that still waits for the default scheduler."""
    under_volcano = any(UNDER_VOLCANO in daemonset.flags for daemonset in case.api.daemonsets)
    takes_a_part = bool(request.kinds) and all(server.chips > request.count for server in request.kinds)
    return under_volcano and takes_a_part and request.pod.scheduler == DEFAULT_SCHEDULER


def _message(case: Case, request: _Request, was_refused: bool) -> str:
    """Say which fields a pod needs, or return "" if it lacks none."""
    if was_refused or _will_be_refused(case, request):
        fields, reason = _missing_for_the_plugin(request), "the device plugin serves only pods that Volcano has placed"
    else:
        fields, reason = _missing_for_volcano(request), "Volcano cannot place it"
    return f"{request.pod.owner} gets no NPU: {reason}. It needs {'; '.join(fields)}." if fields else ""


def incomplete(case: Case, pod: Pod, messages: dict[str, str]) -> Sign | None:
    """Name the fields that a pod lacks, if the plugin has refused it or it waits for want of them.

    `messages` keeps the answers, since a Deployment makes a new pod for each one that is refused.
    """
    resource = next((chip["resource"] for chip in catalogue.chips().values() if pod.devices.get(chip["resource"])), "")
    was_refused = _REFUSED in pod.message
    if not resource or (pod.node and not was_refused):
        return None
    key = f"{pod.owner} {was_refused} {pod.scheduler} {pod.selector} {pod.devices} {pod.annotations}"
    if key not in messages:
        messages[key] = _message(case, _Request(case, pod, resource), was_refused)
    if not messages[key]:
        return None
    return Sign("npu-pod-incomplete", "error", messages[key], pod.message, pod.node or None, topic=pod.owner)
