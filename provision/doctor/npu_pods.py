"""Signs in pods that ask for NPUs, and lack a field that Volcano or Ascend's device plugin needs."""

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
from provision.doctor.case import Case, Pod
from provision.doctor.signs import Sign
from provision.model.npu_servers import SET_GANG, SET_SCHEDULER, UNSET_NODE, Server, in_words

#: The device plugin's words for a pod that Volcano has not marked.
_REFUSED = "not get valid pod"


class _Request:
    """A pod's wish for NPUs, and the servers that could grant it."""

    def __init__(self, case: Case, pod: Pod, resource: str) -> None:
        self.pod, self.resource, self.count = pod, resource, pod.devices[resource]
        self.annotations = pod.annotations or {}
        self.nodes = [
            Server.of(resource, node.labels, node.offers[resource])
            for node in case.api.nodes
            if pod.selector.items() <= node.labels.items() and node.offers.get(resource, 0) >= self.count
            if node.key == pod.node or not pod.bound_by_hand
        ]
        self.servers = sorted(set(self.nodes))
        self.replica = pod.owner != pod.key
        self.replicas = next((one.wanted for one in case.api.deployments if one.key == pod.owner), 0)

    def lacks_policy(self) -> bool:
        """Whether nothing tells Volcano the server's layout."""
        by_selector = SERVER_TYPE in self.pod.selector and self.resource != NEEDS_ANNOTATION
        return not (by_selector or POLICY in self.annotations or SP_BLOCK in self.annotations)

    def fallback_refuses(self, server: Server) -> bool:
        rules = catalogue.table("npu_policies")["fallback"]
        misfit = server.chips > rules["most_chips"] or self.count in rules["refused_counts"]
        return bool(server.policy) and (misfit or self.resource == NEEDS_ANNOTATION)

    def too_small_a_replica(self, server: Server) -> bool:
        """Whether the server's own policy refuses several pods of this size."""
        by_own_policy = self.annotations.get(POLICY, server.policy) == server.policy
        return self.replicas > 1 and by_own_policy and self.count <= server.replica_chips and self.count < server.chips

    def gang_never_fits(self) -> bool:
        room = sum(server.chips // self.count for server in self.nodes)
        return GANG not in self.annotations and 0 < room < self.replicas

    def layout(self) -> list[str]:
        """The fields that name the server's layout, as one choice among the kinds that could take the pod."""
        several = len({server.policy for server in self.servers}) > 1
        choices = [
            " with ".join(in_words(server, server.annotations(self.count, self.replica), with_selector=several))
            for server in self.servers
        ]
        return list(filter(None, [", or ".join(dict.fromkeys(filter(None, choices)))]))


def _missing_for_the_plugin(request: _Request) -> list[str]:
    pod = request.pod
    fields = [SET_SCHEDULER] if pod.scheduler != VOLCANO else []
    fields += [UNSET_NODE] if pod.bound_by_hand else []
    if fields and (request.lacks_policy() or any(map(request.too_small_a_replica, request.servers))):
        fields += request.layout()
    return fields + ([SET_GANG] if fields and request.replicas and GANG not in request.annotations else [])


def _missing_for_volcano(request: _Request) -> list[str]:
    # An operator's PodGroup may hold what the pod lacks, and an older support file has no annotations.
    if request.pod.annotations is None or not request.annotations.get(GROUP, "podgroup-").startswith("podgroup-"):
        return []
    by_fallback = request.lacks_policy() and any(map(request.fallback_refuses, request.servers))
    fields = request.layout() if by_fallback or any(map(request.too_small_a_replica, request.servers)) else []
    return fields + ([SET_GANG] if request.gang_never_fits() else [])


def _will_be_refused(case: Case, request: _Request) -> bool:
    """Whether the plugin will refuse a pod that still waits for the default scheduler."""
    under_volcano = any(UNDER_VOLCANO in one.flags for one in case.api.daemonsets)
    takes_a_part = bool(request.servers) and all(server.chips > request.count for server in request.servers)
    return under_volcano and takes_a_part and request.pod.scheduler == "default-scheduler"


def _message(case: Case, request: _Request, refused: bool) -> str:
    pod = request.pod
    if refused or _will_be_refused(case, request):
        fields, why = _missing_for_the_plugin(request), "the device plugin serves only pods that Volcano has placed"
    else:
        fields, why = _missing_for_volcano(request) if pod.scheduler == VOLCANO else [], "Volcano cannot place it"
    return f"{pod.owner} gets no NPU: {why}. It needs {'; '.join(fields)}." if fields else ""


def incomplete(case: Case, pod: Pod, messages: dict[str, str]) -> Sign | None:
    """Name the fields that a pod lacks, if the plugin has refused it or it waits for want of them.

    `messages` keeps the answers, since a Deployment makes a new pod for each one that is refused.
    """
    resource = next((chip["resource"] for chip in catalogue.chips().values() if pod.devices.get(chip["resource"])), "")
    refused = _REFUSED in pod.message
    if not resource or (pod.node and not refused):
        return None
    wish = f"{pod.owner} {refused} {pod.scheduler} {pod.selector} {pod.devices} {pod.annotations}"
    if wish not in messages:
        messages[wish] = _message(case, _Request(case, pod, resource), refused)
    if not messages[wish]:
        return None
    return Sign("npu-pod-incomplete", "error", messages[wish], pod.message, pod.node or None, topic=pod.owner)
