"""Signs on the nodes themselves, and in their Node objects."""

import datetime
import re
from collections import Counter
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import some
from provision.doctor.case import Case, Host
from provision.doctor.signs import ANY, DEVICES, NETWORK, NODE_DOWN, Sign, below, on
from provision.doctor.webhooks import BY_PROXY, LEAK
from provision.findings import Severity
from provision.model.certificates import WARNING_DAYS

_RUNTIME_FILES = (
    "docker-daemon-json-invalid",
    "docker-default-runtime-undefined",
    "docker-flag-conflict",
    "containerd-config-invalid",
    "service-masked",
)
_NO_CRI = ("cri-plugin-disabled", "cri-plugin-failed")
#: A cause that a stopped kubelet's own words must bear out, since each also occurs beside one that runs.
_KUBELET_SAYS = {
    "swap-enabled": "swap",
    "cgroup-driver-mismatch": "cgroup driver",
    "certificates-expired": "expired|bootstrap",
    "cri-plugin-disabled": "runtime|CRI",
    "runtime-version-incompatible": "API version|not implemented",
}
#: To a run these are no obstacle, since it goes on without the devices. To the user they are the fault.
_GRAVE = {
    *below("nvidia-fabric-manager-down"),
    "nvidia-runtime-not-default",
    "ascend-path-untrusted",
    "ascend-runtime-missing",
    *_NO_CRI,
    "inotify-exhausted",
    "etcd-alarm",
}


def earlier_findings(case: Case) -> Iterator[Sign]:
    for one in case.findings:
        suspects = on(one.node or "", below(one.id)) if one.id in DEVICES else []
        suspects += [BY_PROXY] if one.id == LEAK else []
        severity = "error" if one.id in _GRAVE else one.severity
        yield Sign(one.id, severity, one.message, one.evidence, one.node, one.fix, one.repair, suspects=suspects)


def services(case: Case) -> Iterator[Sign]:
    for host in case.hosts:
        stopped = [name for name, service in host.services.items() if host.joined and not service.active]
        for name in stopped:
            log, topic = host.services[name].log, f"{name} on {host.name}"
            suspects = on(host.name, _RUNTIME_FILES)
            if name == "kubelet":
                suspects = on(host.name, [id for id, words in _KUBELET_SAYS.items() if re.search(words, log)])
                suspects += [("service-failed", f"{other} on {host.name}") for other in stopped if other != name]
                suspects += on(host.name, ["kubelet-unit-broken"])
            fix = f"`provision apply` starts it. If it stops again, see `journalctl -u {name}` there."
            yield Sign(
                "service-failed", "error", f"{name} is not running.", log, host.name, fix, "auto", topic, suspects
            )


def _day(seconds: int) -> str:
    return f"{datetime.datetime.fromtimestamp(seconds, datetime.timezone.utc):%Y-%m-%d}"


def certificates(case: Case) -> Iterator[Sign]:
    for host in case.hosts:
        ends = {path: end for path, end in host.certificates.items() if end < host.clock + WARNING_DAYS * 86400}
        if ends:
            expired = min(ends.values()) < host.clock
            message = "Certificates have expired." if expired else f"Certificates expire within {WARNING_DAYS} days."
            evidence = some([f"{path} ({_day(end)})" for path, end in ends.items()], 6)
            suspects = on(host.name, ["clock-skew"] if expired else [])
            yield Sign(
                "certificates-expired",
                "error" if expired else "warning",
                message,
                evidence,
                host.name,
                suspects=suspects,
            )


def stuck(case: Case) -> Iterator[Sign]:
    for host in case.hosts:
        if host.hung_mounts:
            fix = "Bring its server back, or unmount it with `umount -f -l`."
            yield Sign("node-hung", "error", "A mount does not answer.", some(host.hung_mounts), host.name, fix)
        if host.rejected_token:
            message = "Its join did not finish, and the API server refuses the token that kubelet still uses."
            yield Sign("join-token-expired", "error", message, host.rejected_token, host.name)


def _expired(host: Host | None) -> list[str]:
    return ["certificates-expired"] if host and any(end < host.clock for end in host.certificates.values()) else []


def api_server(case: Case) -> Iterator[Sign]:
    if case.api.error:
        master = next((host for host in case.hosts if host.role == "master"), None)
        logs = [f"{name}: {log}" for name, log in (master.control_plane_logs if master else {}).items() if log]
        causes = [
            *_expired(master),
            "service-failed",
            "control-plane-incomplete",
            "kubeadm-leftover-state",
            "node-ip-wrong",
        ]
        suspects = on(master.name, causes) if master else []
        suspects += on("", ["control-plane-incomplete", "etcd-alarm"])
        evidence = "\n".join([case.api.error, *logs])
        yield Sign("api-server-down", "error", "The API server does not answer.", evidence, suspects=suspects)


def nodes(case: Case) -> Iterator[Sign]:
    holders = Counter(node.address for node in case.api.nodes)
    for node in case.api.nodes:
        name = node.key
        if not node.ready:
            causes = [*NODE_DOWN[:-1], *_expired(case.host.get(name)), *_NO_CRI, "kubeadm-leftover-state"]
            suspects = on(name, [*causes, *(NETWORK if "etwork" in node.why else ["firewall-blocks-cluster"])])
            # A node that could not be looked at is known only by its address.
            suspects += on(node.address, NODE_DOWN[:2])
            suspects += on(ANY, ["etcd-alarm", "api-not-writable"])
            yield Sign("node-not-ready", "error", "The Node is not Ready.", node.why, name, suspects=suspects)
        for pressure in node.pressures:
            id = "disk-pressure-image-gc" if pressure == "DiskPressure" else "node-pressure"
            yield Sign(
                id, "error", f"kubelet reports {pressure}, and is evicting pods.", node=name, suspects=on(name, [id])
            )
        if node.address and holders[node.address] > 1:
            yield Sign("node-ip-wrong", "error", f"{holders[node.address]} Nodes advertise {node.address}.", node=name)
        if node.calico_address not in ("", node.address):
            message = f"Calico uses {node.calico_address} here, but the node's address is {node.address}."
            yield Sign(
                "calico-wrong-interface", "warning", message, node=name, suspects=on(name, ["calico-wrong-interface"])
            )
    for host in case.hosts:
        if host.joined and host.name not in case.node and case.api.version and "nodes" not in case.api.unseen:
            message, fix = "It has joined, but the cluster has no Node for it.", "`provision apply` registers it again."
            suspects = on(host.name, NODE_DOWN[:-1])
            yield Sign("node-not-registered", "error", message, "", host.name, fix, "auto", suspects=suspects)


def blind_spots(case: Case) -> Iterator[Sign]:
    if not case.api.version:
        yield Sign("not-examined", "info", "Pods, webhooks, schedulers and claims were not examined.", fix="Nothing.")
    if outside := [name for name in case.node if name not in case.host]:
        message = f"The drivers, runtimes, services and certificates of {some(outside, 5)} were not examined."
        yield Sign("not-examined", "info", message, fix="They need an env.conf that lists the nodes, and SSH to them.")
    if case.api.unseen:
        message, evidence = (
            f"The API server did not give: {some(list(case.api.unseen), 8)}.",
            next(iter(case.api.unseen.values())),
        )
        # Without these two, next to nothing has been examined.
        severity: Severity = "info" if {"nodes", "pods"}.isdisjoint(case.api.unseen) else "error"
        yield Sign("not-examined", severity, message, evidence, fix="Use an administrator's kubeconfig.")


CHECKS = (earlier_findings, services, certificates, stuck, api_server, nodes, blind_spots)
