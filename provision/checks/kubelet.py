"""Checks that kubelet will start, and join, with the flags that the node hands it."""

import os
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.kube import amounts, kubeconfigs, membership
from provision.cluster.plugins.module_utils.kubeadm import kubeadm, kubelet_start
from provision.cluster.plugins.module_utils.kubeadm.kubelet_start import Flag
from provision.cluster.plugins.module_utils.kubeadm.tuning import options
from provision.features.kubernetes.kubelet import KUBELET
from provision.findings import Finding, Severity
from provision.model.checks import blocking, check, finding
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.resolve import kubelet_flags

CONFLICT = "kubelet-flag-conflict"
RERUN = "Then run the same command again."
#: The ways to say no, to kubelet or to systemd.
OFF = ("no", "false", "off", "0")
_CORRECT_THE_FLAG = f"Correct that line, or take the flag out. {RERUN}"
#: kubeadm, or the move off dockershim, takes these out of kubeadm's file during an upgrade.
_MIGRATED = ("network-plugin", "container-runtime", "pod-infra-container-image")
_NAMING_FILES = (
    *("config-dir", "client-ca-file", "tls-cert-file", "tls-private-key-file", "resolv-conf", "cloud-config"),
    *("image-credential-provider-config", "image-credential-provider-bin-dir"),
)
_WRITTEN_BY_KUBEADM = {
    "config": kubelet_start.CONFIG,
    "kubeconfig": kubeconfigs.KUBELET,
    "bootstrap-kubeconfig": kubelet_start.BOOTSTRAP,
}


def next_start(node: Node) -> kubelet_start.State:
    """Return what kubelet's unit will start, and how."""
    return KUBELET.state(node)["start"]


def installed_version(node: Node) -> tuple[int, ...]:
    """Return the version of kubelet's package. It is empty where there is none."""
    package = node.parts["packages"]["installed"].get("kubelet")
    return version_of(package["version"]) if package else ()


def _flags_that_count(node: Node) -> dict[str, Flag]:
    """Return kubelet's flags by name. Of a flag that is given twice, the last counts."""
    return {flag["name"]: flag for flag in next_start(node)["flags"]}


def _is_being_upgraded(node: Node, fleet: Snapshot, desired: Desired) -> bool:
    return bool(fleet.assumed) and installed_version(node)[:3] != version_of(desired.release.version)


def _severity(node: Node, fleet: Snapshot, desired: Desired) -> Severity:
    return "error" if _is_being_upgraded(node, fleet, desired) else blocking(node)


def _evidence(flag: Flag) -> str:
    written = f"--{flag['name']}={flag['value']}" if flag["name"] else flag["value"]
    return f"{flag['source']}: {written}"


def _is_harmless(flag: Flag, node: Node, is_being_upgraded: bool) -> bool:
    """Whether the kubelet that will start runs with this flag already, or will never see it."""
    if is_being_upgraded:
        return flag["name"] in _MIGRATED and flag["source"].startswith(kubelet_start.KUBEADM_FLAGS)
    return node.seen.joined and flag["value"] in KUBELET.state(node)["running_flags"].get(flag["name"], [])


@check("kubelet-flag-refused")
def refused_flags(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    minor = desired.release.minor
    for node in desired.nodes:
        start = next_start(node)
        # Another program, such as a wrapper, has flags of its own.
        if os.path.basename(start["program"]["value"]) != "kubelet":
            continue
        is_being_upgraded = _is_being_upgraded(node, fleet, desired)
        for flag in start["flags"]:
            if _is_harmless(flag, node, is_being_upgraded):
                continue
            for objection in kubelet_flags.objections(flag["name"], flag["value"], minor, flag["apart"]):
                severity = _severity(node, fleet, desired) if objection.certain else "warning"
                outcome = "will not start" if objection.certain else "may not start"
                message = f"kubelet 1.{minor} {objection.reason}, and {outcome}."
                yield finding(severity, message, _CORRECT_THE_FLAG, _evidence(flag), node.name)


def _socket_path(endpoint: str) -> str:
    """Return a socket's path in one spelling. /var/run is /run."""
    return endpoint.removeprefix("unix://").removeprefix("/var")


def _asks_for_the_cgroup_driver(node: Node, desired: Desired) -> bool:
    """Whether kubelet takes its cgroup driver from the runtime, whatever its flag says."""
    is_containerd_2 = node.runtime == "containerd" and node.parts["containerd"]["version"] >= [2]
    return is_containerd_2 and desired.release.minor >= 31


def _contradiction(flag: Flag, node: Node, desired: Desired) -> str:
    """Return why a node cannot join with this flag, or "" if it can."""
    name, value = flag["name"], flag["value"]
    socket = kubeadm.socket({"runtime": node.runtime, "version": desired.release.version})
    on_dockershim = "dockershim" in socket
    if name in _WRITTEN_BY_KUBEADM and value != _WRITTEN_BY_KUBEADM[name]:
        return f"kubeadm writes {_WRITTEN_BY_KUBEADM[name]}"
    if name in ("container-runtime-endpoint", "image-service-endpoint") and _socket_path(value) != _socket_path(socket):
        return f"{node.runtime} is reached at {socket}"
    if name == "container-runtime" and desired.release.minor == 23 and (value == "docker") != on_dockershim:
        return f"the node's runtime is {node.runtime}"
    if name == "cgroup-driver" and value != "systemd" and not _asks_for_the_cgroup_driver(node, desired):
        return f"{node.runtime} will use systemd's cgroups"
    if name == "hostname-override" and value.lower() != node.name:
        return f"the node joins as {node.name}"
    if name == "node-ip" and value.split(",")[0] not in (*node.seen.addresses, "0.0.0.0", "::"):
        return f"the node's address is {node.ip}"
    if name == "pod-manifest-path" and node.is_master and value.rstrip("/") != membership.MANIFESTS:
        return f"the control plane's pods are in {membership.MANIFESTS}"
    if name == "register-node" and value.lower() in OFF:
        return "kubeadm waits for kubelet to register its Node"
    if name == "cloud-provider" and value == "external":
        return "no cloud controller will come to lift the taint that this brings"
    return ""


@check(CONFLICT)
def conflicting_flags(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    for node in desired.nodes:
        for name, flag in _flags_that_count(node).items():
            kubeadm_writes_it = flag["value"] == f"{kubeadm.PKI}/ca.crt"
            if name in _NAMING_FILES and flag["exists"] is False and not kubeadm_writes_it:
                message = f"kubelet's --{name} names {flag['value']}, which does not exist."
                yield finding(_severity(node, fleet, desired), message, _CORRECT_THE_FLAG, _evidence(flag), node.name)
            elif not node.seen.joined and (reason := _contradiction(flag, node, desired)):
                message = f"kubelet would start with --{name}={flag['value']}, but {reason}."
                yield finding("error", message, _CORRECT_THE_FLAG, _evidence(flag), node.name)


@check(CONFLICT)
def incomplete_flags(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """Report a flag that needs another setting beside it.

    kubeadm's own settings never supply that. Those of a running cluster, or of the node's --config-dir, may.
    """
    severity: Severity = "warning" if any(master.joined for master in fleet.masters) else "error"
    for node in desired.nodes:
        flags = _flags_that_count(node)
        values = {name: flag["value"] for name, flag in flags.items()}
        if node.seen.joined or values.get("config-dir"):
            continue
        we_reserve_cpu = options.Options({}, KUBELET.of(node)["flags"]).reserved()[amounts.CPU] > 0
        for lack in kubelet_flags.lacks(values, we_reserve_cpu):
            fix = f"{lack.remedy} {RERUN}"
            yield finding(severity, f"kubelet {lack.reason}.", fix, _evidence(flags[lack.flag]), node.name)


@check(CONFLICT)
def protected_kernel(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """Report --protect-kernel-defaults without its sysctls. Hardening guides give the flag, and often not those."""
    for node in desired.nodes:
        flag = _flags_that_count(node).get("protect-kernel-defaults")
        if not flag or flag["value"].lower() not in ("true", "t", "1"):
            continue
        present = next_start(node)["tunables"]
        if unset := [f"{key}={value}" for key, value in kubelet_start.TUNABLES.items() if present[key] != value]:
            message = f"With --protect-kernel-defaults, kubelet does not start without {', '.join(unset)}."
            fix = f"Put those lines into a file in /etc/sysctl.d and run sysctl --system, or drop the flag. {RERUN}"
            yield finding(blocking(node), message, fix, _evidence(flag), node.name)
