"""Finds the signs on the nodes themselves, and in their Node objects."""

import datetime
import re
from collections import Counter
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import some
from provision.doctor import device_faults
from provision.doctor.case import Case, Host, Node
from provision.doctor.signs import ANY, KUBELET_DOWN, NETWORK, OUT_OF_REACH, Sign, Suspect, on
from provision.doctor.webhooks import BY_PROXY, LEAK
from provision.findings import Severity
from provision.model.certificates import DAY, WARNING_DAYS

_FAILED, _EXPIRED = "service-failed", "certificates-expired"
_RUNTIME_FILES = (
    "docker-daemon-json-invalid",
    "docker-default-runtime-undefined",
    "docker-flag-conflict",
    "containerd-config-invalid",
    "service-masked",
)
_NO_CRI = ("cri-plugin-disabled", "cri-plugin-failed")
#: Causes that a stopped kubelet's own words must bear out, since each also occurs beside one that runs.
_KUBELET_SAYS = {
    "swap-enabled": "swap",
    "cgroup-driver-mismatch": "cgroup driver",
    _EXPIRED: "expired|bootstrap",
    "cri-plugin-disabled": "runtime|CRI",
    "runtime-version-incompatible": "API version|not implemented",
}
_GRAVE = (*_NO_CRI, "inotify-exhausted", "etcd-alarm")


def earlier_findings(case: Case) -> Iterator[Sign]:
    """Make signs of what precheck and the plan have found.

    Some are only warnings to a run, which repairs them or goes on without the devices. To the user they are the fault.
    """
    grave = device_faults.grave().union(_GRAVE)
    for finding in case.findings:
        suspects = [BY_PROXY] if finding.id == LEAK else on(finding.node or "", device_faults.below(finding.id))
        severity = "error" if finding.id in grave else finding.severity
        yield Sign(
            finding.id,
            severity,
            finding.message,
            finding.evidence,
            finding.node,
            finding.fix,
            finding.repair,
            suspects=suspects,
        )


def _topic_of(service: str, host: Host) -> str:
    return f"{service} on {host.name}"


def _why_kubelet_stopped(host: Host, stopped: list[str]) -> list[Suspect]:
    log = host.services["kubelet"].log
    by_its_log = on(host.name, [id for id, words in _KUBELET_SAYS.items() if re.search(words, log)])
    services_below = [(_FAILED, _topic_of(name, host)) for name in stopped if name != "kubelet"]
    return [*by_its_log, *services_below, ("kubelet-unit-broken", host.name)]


def stopped_services(case: Case) -> Iterator[Sign]:
    for host in case.hosts:
        stopped = [name for name, service in host.services.items() if host.joined and not service.active]
        for name in stopped:
            yield Sign(
                _FAILED,
                "error",
                f"{name} is not running.",
                host.services[name].log,
                host.name,
                fix=f"`provision apply` starts it. If it stops again, see `journalctl -u {name}` there.",
                repair="auto",
                topic=_topic_of(name, host),
                suspects=_why_kubelet_stopped(host, stopped) if name == "kubelet" else on(host.name, _RUNTIME_FILES),
            )


def _day(seconds: int) -> str:
    return f"{datetime.datetime.fromtimestamp(seconds, datetime.timezone.utc):%Y-%m-%d}"


def _has_expired(host: Host) -> bool:
    return any(end < host.clock for end in host.certificates.values())


def _expiry_as_a_cause(host: Host | None) -> list[str]:
    """Return the fault of expired certificates, if the host has any. Those that only end soon explain nothing."""
    return [_EXPIRED] if host and _has_expired(host) else []


def certificates(case: Case) -> Iterator[Sign]:
    for host in case.hosts:
        soon = host.clock + WARNING_DAYS * DAY
        ending = [f"{path} ({_day(end)})" for path, end in host.certificates.items() if end < soon]
        if _has_expired(host):
            suspects = on(host.name, ["clock-skew"])
            yield Sign(_EXPIRED, "error", "Certificates have expired.", some(ending, 6), host.name, suspects=suspects)
        elif ending:
            message = f"Certificates expire within {WARNING_DAYS} days."
            yield Sign(_EXPIRED, "warning", message, some(ending, 6), host.name)


def stuck_hosts(case: Case) -> Iterator[Sign]:
    for host in case.hosts:
        if host.hung_mounts:
            fix = "Bring its server back, or unmount it with `umount -f -l`."
            yield Sign("node-hung", "error", "A mount does not answer.", some(host.hung_mounts), host.name, fix)
        if host.rejected_token:
            message = "Its join did not finish, and the API server refuses the token that kubelet still uses."
            yield Sign("join-token-expired", "error", message, host.rejected_token, host.name)


def api_server(case: Case) -> Iterator[Sign]:
    if not case.api.error:
        return
    evidence = [case.api.error]
    suspects = on("", ["control-plane-incomplete", "etcd-alarm"])
    if master := next((host for host in case.hosts if host.role == "master"), None):
        evidence += [f"{name}: {log}" for name, log in master.control_plane_logs.items() if log]
        causes = [_FAILED, "control-plane-incomplete", "kubeadm-leftover-state", "node-ip-wrong"]
        suspects = on(master.name, _expiry_as_a_cause(master) + causes) + suspects
    yield Sign("api-server-down", "error", "The API server does not answer.", "\n".join(evidence), suspects=suspects)


def _not_ready(case: Case, node: Node) -> Sign:
    causes = [*KUBELET_DOWN, *_expiry_as_a_cause(case.host.get(node.key)), *_NO_CRI, "kubeadm-leftover-state"]
    causes += NETWORK if re.search("[Nn]etwork", node.why) else ["firewall-blocks-cluster"]
    suspects = on(node.key, causes)
    # A node that could not be looked at is known only by its address.
    suspects += on(node.address, OUT_OF_REACH)
    suspects += on(ANY, ["etcd-alarm", "api-not-writable"])
    return Sign("node-not-ready", "error", "The Node is not Ready.", node.why, node.key, suspects=suspects)


def _confirming(id: str, severity: Severity, message: str, node: Node) -> Sign:
    """Make a sign that goes under the finding of the same id, if the look from inside has made one."""
    return Sign(id, severity, message, node=node.key, suspects=on(node.key, [id]))


def node_objects(case: Case) -> Iterator[Sign]:
    nodes_at = Counter(node.address for node in case.api.nodes)
    for node in case.api.nodes:
        if not node.ready:
            yield _not_ready(case, node)
        for pressure in node.pressures:
            id = "disk-pressure-image-gc" if pressure == "DiskPressure" else "node-pressure"
            yield _confirming(id, "error", f"kubelet reports {pressure}, and is evicting pods.", node)
        if node.address and nodes_at[node.address] > 1:
            message = f"{nodes_at[node.address]} Nodes advertise {node.address}."
            yield Sign("node-ip-wrong", "error", message, node=node.key)
        if node.calico_address not in ("", node.address):
            message = f"Calico uses {node.calico_address} here, but the node's address is {node.address}."
            yield _confirming("calico-wrong-interface", "warning", message, node)


def unregistered_hosts(case: Case) -> Iterator[Sign]:
    if not case.api.version or "nodes" in case.api.unseen:
        return
    for host in case.hosts:
        if host.joined and host.name not in case.node:
            message = "It has joined, but the cluster has no Node for it."
            fix = "`provision apply` registers it again."
            suspects = on(host.name, KUBELET_DOWN)
            yield Sign("node-not-registered", "error", message, "", host.name, fix, "auto", suspects=suspects)


def blind_spots(case: Case) -> Iterator[Sign]:
    """Say what was not examined, so that no one takes silence for health."""
    if not case.api.version:
        yield Sign("not-examined", "info", "Pods, webhooks, schedulers and claims were not examined.", fix="Nothing.")
    if outside := [name for name in case.node if name not in case.host]:
        message = f"The drivers, runtimes, services and certificates of {some(outside, 5)} were not examined."
        yield Sign("not-examined", "info", message, fix="They need an env.conf that lists the nodes, and SSH to them.")
    if unseen := case.api.unseen:
        message = f"The API server did not give: {some(list(unseen), 8)}."
        first_error = next(iter(unseen.values()))
        # Without these two, next to nothing has been examined.
        severity: Severity = "error" if "nodes" in unseen or "pods" in unseen else "info"
        yield Sign("not-examined", severity, message, first_error, fix="Use an administrator's kubeconfig.")


CHECKS = (
    earlier_findings,
    stopped_services,
    certificates,
    stuck_hosts,
    api_server,
    node_objects,
    unregistered_hosts,
    blind_spots,
)
