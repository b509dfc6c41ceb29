"""Signs in pods, and in workloads that get none."""

import re
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.core.scrub import decisive
from provision.cluster.plugins.module_utils.runtime.images import full_name
from provision.doctor import npu_pods, schedulers
from provision.doctor.case import Case, Pod
from provision.doctor.signs import ANY, DEVICES, NETWORK, NODE_DOWN, Sign, Suspect, below, on
from provision.findings import Severity

#: A pod gets this long to start, and a failed one is old news after a day.
GRACE, STALE = 120, 86400
_SYSTEM = ("kube-system", "volcano-system", "mindx-dl", "npu-exporter")
_STARTING = ("", "ContainerCreating", "PodInitializing")
#: What a failing pod, or the cluster about it, says. Where the node's own state shows the same, that finding leads.
_SAYS = (
    (
        "nvidia-driver-library-mismatch",
        r"(?i)driver/library version mismatch",
        "the driver's libraries and module differ",
    ),
    (
        "nvidia-driver-unavailable",
        r"nvidia-container-cli.*(driver error|driver not loaded|load library failed|nvml error)",
        "NVIDIA's runtime finds no usable GPU",
    ),
    (
        "nvidia-runtime-not-default",
        r"could not load NVML library|Incompatible strategy detected",
        "it runs without NVIDIA's runtime",
    ),
    ("nvidia-fabric-manager-down", r"[Ee]rror 802|system not yet initialized", "the GPUs' fabric is not up"),
    ("device-access-lost", r"Failed to initialize NVML: Unknown Error", "it has lost access to its GPU"),
    ("ascend-runtime-missing", r"libc_sec\.so|libdcmi\.so.*(No such|cannot open)", "it runs without Ascend's runtime"),
    ("ascend-device-busy", r"dcmi module initialize failed\. ret is -80(05|20)", "something else may hold its NPU"),
    ("hami-webhook-unreachable", r"no binding pod found", "HAMi had no part in placing it"),
    ("image-wrong-architecture", r"exec format error|no match for platform", "its image is for another CPU"),
    (
        "pause-image-unreachable",
        r"failed to get sandbox image|failed pulling image \S*pause",
        "the runtime lacks its pause image",
    ),
    ("registry-plain-http", r"server gave HTTP response to HTTPS client", "its registry speaks only plain HTTP"),
    ("certificate-untrusted", r"[Pp]ull.*x509: ", "its registry's certificate is not trusted"),
    ("registry-login-needed", r"no basic auth credentials|[Pp]ull.*401 Unauthorized", "its registry wants a login"),
    ("cni-leftover", r"/run/flannel/subnet\.env", "the node still uses flannel's settings"),
    (
        "no-proxy-incomplete",
        r"error getting ClusterInformation.*(proxyconnect|Service Unavailable|Gateway)",
        "Calico's plugin asks the proxy for the API",
    ),
    (
        "calico-wrong-interface",
        r"is already using the IPv4 address|no valid host interfaces found",
        "Calico picks the wrong interface",
    ),
    ("coredns-loop", r"plugin/loop: Loop", "CoreDNS forwards to itself"),
    (
        "cgroup-driver-mismatch",
        r"expected cgroupsPath to be of format",
        "kubelet and the runtime use different cgroup drivers",
    ),
)
_PATTERNS = [(id, re.compile(pattern), meaning) for id, pattern, meaning in _SAYS]


def _severity(pod: Pod) -> Severity:
    return "error" if pod.namespace in _SYSTEM else "warning"


def _words(case: Case, pod: Pod) -> str:
    """Its log comes last, as the most telling."""
    events = [event.message for event in case.events.get(f"Pod {pod.key}", []) if event.reason != "BackOff"]
    own = [text for one in pod.containers for text in (one.last_exit, one.message)]
    parts = [pod.message, *events[-3:], *own, case.api.logs.get(pod.key, "")]
    return "\n".join(dict.fromkeys(filter(None, parts)))


def _fell_back(case: Case, pod: Pod, words: str) -> bool:
    """When a plain-HTTP registry lacks an image, containerd tries HTTPS too, and reports only how that failed."""
    host, asked = case.host.get(pod.node), re.search(r"https://([^/\s]+)/v2/.*gave HTTP response", words)
    return bool(host and asked and asked[1] in host.plain_registries)


def _recognised(case: Case, pod: Pod, words: str) -> Sign | None:
    host = case.host.get(pod.node)
    for container in pod.containers:
        if "Image" in container.reason and host and full_name(container.image) in host.stray_images:
            message = f"{container.image} is in Docker's store, and kubelet reads containerd's."
            return Sign("image-in-wrong-store", "error", message, node=pod.node, topic=f"{pod.node} {container.image}")
    for id, pattern, meaning in _PATTERNS:
        if line := next((line for line in words.splitlines() if pattern.search(line)), None):
            if id == "registry-plain-http" and _fell_back(case, pod, line):
                continue
            if id == "nvidia-driver-unavailable" and host and host.gpu_obstacle:
                meaning += f", because {host.gpu_obstacle}"
            suspects = on(pod.node, [*(below(id) if id in DEVICES else ()), id]) + on(ANY, [id] if "hami" in id else [])
            return Sign(
                id, "error", f"{pod.owner} fails: {meaning}.", line, pod.node, topic=pod.owner, suspects=suspects
            )
    return None


def _failing(case: Case, pod: Pod) -> Sign:
    words, first = _words(case, pod), next((one for one in pod.containers if one.reason != "PodInitializing"), None)
    if sign := _recognised(case, pod, words):
        return sign
    if first and "Image" in first.reason:
        id, state, causes = "pod-image-unavailable", f"cannot pull {first.image}", ["runtime-proxy-missing"]
        state += ", which its registry lacks" * _fell_back(case, pod, words)
    elif pod.phase == "Pending" and (not first or first.reason in _STARTING):
        id, state, causes = "pod-pending", "has a node, but does not start", list(NETWORK)
    else:
        state = (first and first.last_exit and f"fails ({first.last_exit})") or (
            "has failed" if pod.phase == "Failed" else "is not ready"
        )
        id, causes = "pod-failing", [*NETWORK] if re.search("timeout|no route|BIRD|BGP", words) else []
    by_vendor = re.search("nvidia-container-|ascend-docker-", words)
    causes += DEVICES if pod.devices or pod.plugin_of or by_vendor else ()
    causes += ["disk-pressure-image-gc", "node-pressure"] if "Evicted" in pod.message else []
    causes += ["coredns-loop"] if pod.owner == "kube-system/coredns" else []
    evidence = decisive(words) if id == "pod-image-unavailable" else "\n".join(words.splitlines()[-6:])
    return Sign(
        id, _severity(pod), f"{pod.owner} {state}.", evidence, pod.node, topic=pod.owner, suspects=on(pod.node, causes)
    )


def _obstacle(case: Case, pod: Pod) -> tuple[str, str, list[Suspect]]:
    """If no node could ever take it: the id, the reason, and the possible causes."""
    nodes = [node for node in case.api.nodes if pod.selector.items() <= node.labels.items()]
    if not nodes and pod.selector:
        hardware = {"accelerator", "accelerator-type", "host-arch"} & set(pod.selector)
        there = {f"{key}={node.labels[key]}" for node in case.api.nodes for key in pod.selector if key in node.labels}
        wanted = ",".join(f"{key}={value}" for key, value in pod.selector.items())
        reason = f"no Node has {wanted}" + (f" (there are {some(sorted(there), 6)})" if there else "")
        return "accelerator-label-mismatch" if hardware else "pod-pending", reason, []
    # HAMi's shares of memory and compute are no resource of a Node's.
    for name in [name for name in pod.devices if not re.search(r"gpumem|gpucores|-memory$|-core$", name)]:
        count, most = pod.devices[name], max((node.offers.get(name, 0) for node in nodes), default=0)
        if most < count:
            able = [host.name for host in case.hosts if host.resource == name and host.found >= count]
            reason = f"it asks for {count} {name}, and no node offers {f'more than {most}' if most else 'any'}"
            return "pod-pending", reason, [suspect for host in able for suspect in on(host, DEVICES)]
    return "", "", []


def _unplaced(pod: Pod, id: str, reason: str, suspects: list[Suspect]) -> Sign:
    if not pod.considered:
        causes = [schedulers.RIGHTS, schedulers.REMOVED] if pod.scheduler != "default-scheduler" else []
        message = f"No scheduler named {pod.scheduler} has looked at its pods."
        return Sign("scheduler-absent", "error", message, pod.key, topic=pod.scheduler, suspects=on(ANY, causes))
    # Waiting for room is what a busy cluster's pods do.
    queued = not reason and "Insufficient" in pod.message
    suspects = suspects or on(ANY, ["node-not-ready"] if "not-ready" in pod.message else [])
    message = f"{pod.owner} is not placed: {reason or ('it waits for room' if queued else 'no node suits it')}."
    severity: Severity = "info" if queued else "error" if id not in ("", "pod-pending") else _severity(pod)
    return Sign(id or "pod-pending", severity, message, pod.message, topic=pod.owner, suspects=suspects)


def _is_news(case: Case, pod: Pod) -> bool:
    age = case.api.taken - pod.since
    if pod.phase == "Failed":
        return age < STALE
    evident = any(one.reason not in _STARTING or one.last_exit for one in pod.containers)
    return age > GRACE or evident or (not pod.node and pod.considered)


def troubles(case: Case, asked: str) -> Iterator[Sign]:
    """The pod that was asked about gets no time to start."""
    # Many pods ask for the same.
    obstacles: dict[str, tuple[str, str, list[Suspect]]] = {}
    missing_fields: dict[str, str] = {}
    for pod in case.api.pods:
        if pod.ready or pod.phase == "Terminating" or not (pod.key == asked or _is_news(case, pod)):
            continue
        if incomplete := npu_pods.incomplete(case, pod, missing_fields):
            sign = incomplete
        elif pod.node:
            sign = _failing(case, pod)
            sign.suspects = (
                on(pod.node, NODE_DOWN if pod.node not in case.node or not case.node[pod.node].ready else ())
                + sign.suspects
            )
        else:
            wish = f"{pod.selector} {pod.devices}"
            obstacles[wish] = obstacles.get(wish) or _obstacle(case, pod)
            sign = _unplaced(pod, *obstacles[wish])
        sign.pod = pod.key
        yield sign


def running(case: Case, asked: str) -> Iterator[Sign]:
    """For a pod that is ready, and may still be without its device."""
    pod = next((pod for pod in case.api.pods if pod.key == asked and pod.ready), None)
    if pod and (sign := _recognised(case, pod, case.api.logs.get(asked, ""))):
        sign.pod = asked
        yield sign
    elif pod and pod.devices:
        suspects = on(pod.node, [*DEVICES, "device-access-lost", "ascend-device-busy", "accelerator-unhealthy"])
        message = f"{asked} runs, but may be without its device."
        yield Sign("pod-failing", "warning", message, node=pod.node, suspects=suspects, pod=asked, faint=True)
    elif (
        pod
        and pod.node in case.node
        and (offers := [name for name, count in case.node[pod.node].offers.items() if count])
    ):
        message = f"{asked} runs, and asks for no device. Its node offers {some(offers)}."
        yield Sign("pod-requests-no-device", "info", message, node=pod.node, pod=asked)


def workloads(case: Case) -> Iterator[Sign]:
    for kind, listed in (("Deployment", case.api.deployments), ("DaemonSet", case.api.daemonsets)):
        for one in listed:
            refusals = [
                event.message for event in case.events.get(f"{kind} {one.key}", []) if event.reason == "FailedCreate"
            ]
            if one.pods < one.wanted and (said := one.message or "".join(refusals[-1:])):
                causes = [
                    "volcano-admission-down",
                    "webhook-unavailable",
                    "webhook-certificate-stale",
                    "control-plane-proxy-leak",
                ]
                suspects = on(ANY, causes if "webhook" in said else [])
                severity: Severity = "error" if one.namespace in _SYSTEM else "warning"
                yield Sign(
                    "workload-unavailable",
                    severity,
                    f"{one.key} cannot create its pods.",
                    said,
                    topic=one.key,
                    suspects=suspects,
                )
