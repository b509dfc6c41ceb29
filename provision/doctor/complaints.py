"""Recognises a fault in what a failing pod, or the cluster about it, says.

Where the node's own state shows the same fault, that finding leads, and the pod's becomes its symptom.
"""

import functools
import re

from provision.cluster.plugins.module_utils.runtime.images import full_name
from provision.doctor import device_faults
from provision.doctor.case import Case, Host, Pod
from provision.doctor.signs import ANY, Sign, on
from provision.doctor.webhooks import HAMI
from provision.model.vendor import Complaint

_PLAIN_HTTP = "registry-plain-http"
#: The vendors declare theirs, which are tried before these.
_COMPLAINTS = (
    Complaint(HAMI, r"no binding pod found", "HAMi had no part in placing it"),
    Complaint("image-wrong-architecture", r"exec format error|no match for platform", "its image is for another CPU"),
    Complaint(
        "pause-image-unreachable",
        r"failed to get sandbox image|failed pulling image \S*pause",
        "the runtime lacks its pause image",
    ),
    Complaint(_PLAIN_HTTP, r"server gave HTTP response to HTTPS client", "its registry speaks only plain HTTP"),
    Complaint("certificate-untrusted", r"[Pp]ull.*x509: ", "its registry's certificate is not trusted"),
    Complaint(
        "registry-login-needed", r"no basic auth credentials|[Pp]ull.*401 Unauthorized", "its registry wants a login"
    ),
    Complaint("cni-leftover", r"/run/flannel/subnet\.env", "the node still uses flannel's settings"),
    Complaint(
        "no-proxy-incomplete",
        r"error getting ClusterInformation.*(proxyconnect|Service Unavailable|Gateway)",
        "Calico's plugin asks the proxy for the API",
    ),
    Complaint(
        "calico-wrong-interface",
        r"is already using the IPv4 address|no valid host interfaces found",
        "Calico picks the wrong interface",
    ),
    Complaint("coredns-loop", r"plugin/loop: Loop", "CoreDNS forwards to itself"),
    Complaint(
        "cgroup-driver-mismatch",
        r"expected cgroupsPath to be of format",
        "kubelet and the runtime use different cgroup drivers",
    ),
)
#: Thousands of pods may fail, and `re`'s own cache is slower.
_compiled = functools.cache(re.compile)


def fell_back_to_https(host: Host | None, words: str) -> bool:
    """Whether a complaint of plain HTTP only means that the registry lacks the image.

    containerd then tries HTTPS too, and reports only how that failed.
    """
    asked = re.search(r"https://([^/\s]+)/v2/.*gave HTTP response", words)
    return bool(host and asked and asked[1] in host.plain_registries)


def _in_the_wrong_store(pod: Pod, host: Host) -> Sign | None:
    for container in pod.containers:
        if container.lacks_its_image and full_name(container.image) in host.stray_images:
            message = f"{container.image} is in Docker's store, and kubelet reads containerd's."
            return Sign("image-in-wrong-store", "error", message, node=pod.node, topic=f"{pod.node} {container.image}")
    return None


def _meaning(complaint: Complaint, host: Host | None) -> str:
    """Return what a complaint means. For one about a driver, add what the host lacks."""
    if host and host.gpu_obstacle:
        vendor = device_faults.vendor_of_the_obstacle(host.vendor)
        if vendor and complaint.fault == vendor.driver.fault:
            return f"{complaint.meaning}, because {host.gpu_obstacle}"
    return complaint.meaning


def recognise(case: Case, pod: Pod, words: str) -> Sign | None:
    """Return the sign of the first known fault that a pod's words give away."""
    host = case.host.get(pod.node)
    if host and (sign := _in_the_wrong_store(pod, host)):
        return sign
    lines = words.splitlines()
    for complaint in (*device_faults.complaints(), *_COMPLAINTS):
        fault = complaint.fault
        line = next(filter(_compiled(complaint.pattern).search, lines), None)
        if not line or (fault == _PLAIN_HTTP and fell_back_to_https(host, line)):
            continue
        suspects = on(pod.node, [*device_faults.below(fault), fault])
        if fault == HAMI:
            # A webhook is on no one node.
            suspects += on(ANY, [fault])
        message = f"{pod.owner} fails: {_meaning(complaint, host)}."
        return Sign(fault, "error", message, line, pod.node, topic=pod.owner, suspects=suspects)
    return None
