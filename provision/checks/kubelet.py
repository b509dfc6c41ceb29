"""Will kubelet start, and join, with what the node hands it?"""

import os
import re
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.kube import kubeconfigs, membership, packages_path
from provision.cluster.plugins.module_utils.kubeadm import kubeadm, kubelet_start
from provision.findings import Finding, Severity
from provision.model.checks import blocking, check, finding, node_check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.resolve import kubelet_flags

_RERUN = "Then run the same command again."
_CORRECT_THE_FLAG = f"Correct that line, or take the flag out. {_RERUN}"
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
_INSTALLED_WITH = {"docker": ("docker", "containerd", "cri-docker"), "containerd": ("containerd",)}
_SIZES = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
#: Below these kubelet dies as it starts. Go reserves far more address space than it uses.
_FLOORS = {"TasksMax": 32, "MemoryMax": 32 << 20, "MemoryLimit": 32 << 20, "LimitAS": 1 << 30}
_OFF = ("no", "false", "off", "0")


def _starts(desired: Desired) -> Iterator[tuple[Node, Data]]:
    return ((node, node.parts["kubelet"]["start"]) for node in desired.nodes)


def _last_flags(start: Data) -> dict[str, Data]:
    """By name. Of a flag that is given twice, the last counts."""
    return {flag["name"]: flag for flag in start["flags"]}


def _is_being_upgraded(node: Node, fleet: Snapshot, desired: Desired) -> bool:
    installed = version_of(node.parts["packages"]["installed"].get("kubelet", {}).get("version", ""))
    return bool(fleet.assumed) and installed[:3] != version_of(desired.release.version)


def _severity(node: Node, fleet: Snapshot, desired: Desired) -> Severity:
    return "error" if _is_being_upgraded(node, fleet, desired) else blocking(node)


def _evidence(flag: Data) -> str:
    written = f"--{flag['name']}={flag['value']}" if flag["name"] else flag["value"]
    return f"{flag['source']}: {written}"


def _is_proven(flag: Data, node: Node, upgrading: bool) -> bool:
    """Whether the kubelet that will start has it already, or will never see it."""
    if upgrading:
        return flag["name"] in _MIGRATED and flag["source"].startswith(kubelet_start.KUBEADM_FLAGS)
    return node.seen.joined and flag["value"] in node.parts["kubelet"]["running_flags"].get(flag["name"], [])


@check("kubelet-flag-refused")
def refused_flags(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    minor = desired.release.minor
    for node, start in _starts(desired):
        upgrading = _is_being_upgraded(node, fleet, desired)
        for flag in start["flags"] if os.path.basename(start["program"]["value"]) == "kubelet" else []:
            if _is_proven(flag, node, upgrading):
                continue
            for objection in kubelet_flags.objections(flag["name"], flag["value"], minor, flag["apart"]):
                severity = _severity(node, fleet, desired) if objection.certain else "warning"
                message = (
                    f"kubelet 1.{minor} {objection.reason}, and {'will' if objection.certain else 'may'} not start."
                )
                yield finding(severity, message, _CORRECT_THE_FLAG, _evidence(flag), node.name)


def _socket(endpoint: str) -> str:
    return endpoint.removeprefix("unix://").removeprefix("/var")


def _contradiction(name: str, value: str, node: Node, desired: Desired) -> str:
    """Why a node cannot join with this value of a flag. Empty if it can."""
    socket = kubeadm.socket({"runtime": node.runtime, "version": desired.release.version})
    on_dockershim = "dockershim" in socket
    is_containerd_2 = node.runtime == "containerd" and node.parts["containerd"]["version"] >= [2]
    asks_the_runtime = is_containerd_2 and desired.release.minor >= 31
    if name in _WRITTEN_BY_KUBEADM and value != _WRITTEN_BY_KUBEADM[name]:
        return f"kubeadm writes {_WRITTEN_BY_KUBEADM[name]}"
    if name in ("container-runtime-endpoint", "image-service-endpoint") and _socket(value) != _socket(socket):
        return f"{node.runtime} is reached at {socket}"
    if name == "container-runtime" and desired.release.minor == 23 and (value == "docker") != on_dockershim:
        return f"the node's runtime is {node.runtime}"
    if name == "cgroup-driver" and value != "systemd" and not asks_the_runtime:
        return f"{node.runtime} will use systemd's cgroups"
    if name == "hostname-override" and value.lower() != node.name:
        return f"the node joins as {node.name}"
    if name == "node-ip" and value.split(",")[0] not in (*node.seen.addresses, "0.0.0.0", "::"):
        return f"the node's address is {node.ip}"
    if name == "pod-manifest-path" and node.is_master and value.rstrip("/") != membership.MANIFESTS:
        return f"the control plane's pods are in {membership.MANIFESTS}"
    if name == "register-node" and value.lower() in _OFF:
        return "kubeadm waits for kubelet to register its Node"
    if name == "cloud-provider" and value == "external":
        return "no cloud controller will come to lift the taint that this brings"
    return ""


@check("kubelet-flag-conflict")
def conflicting_flags(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    for node, start in _starts(desired):
        for name, flag in _last_flags(start).items():
            is_coming = flag["value"] == f"{kubeadm.PKI}/ca.crt"
            if name in _NAMING_FILES and flag["exists"] is False and not is_coming:
                message = f"kubelet's --{name} names {flag['value']}, which does not exist."
                yield finding(_severity(node, fleet, desired), message, _CORRECT_THE_FLAG, _evidence(flag), node.name)
            elif not node.seen.joined and (reason := _contradiction(name, flag["value"], node, desired)):
                message = f"kubelet would start with --{name}={flag['value']}, but {reason}."
                yield finding("error", message, _CORRECT_THE_FLAG, _evidence(flag), node.name)


@check("kubelet-flag-conflict")
def incomplete_flags(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """kubeadm's settings make up for nothing. Those of a running cluster, or in a folder of the node's, may."""
    severity: Severity = "warning" if any(master.joined for master in fleet.masters) else "error"
    for node, start in _starts(desired):
        flags = _last_flags(start)
        values = {name: flag["value"] for name, flag in flags.items()}
        if node.seen.joined or values.get("config-dir"):
            continue
        for lack in kubelet_flags.lacks(values):
            fix = f"{lack.remedy} {_RERUN}"
            yield finding(severity, f"kubelet {lack.reason}.", fix, _evidence(flags[lack.flag]), node.name)


@check("kubelet-flag-conflict")
def protected_kernel(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """Hardening guides give the flag, and often leave out the kernel settings that it needs."""
    for node, start in _starts(desired):
        flag = _last_flags(start).get("protect-kernel-defaults")
        unset = [f"{key}={value}" for key, value in kubelet_start.TUNABLES.items() if start["tunables"][key] != value]
        if flag and flag["value"].lower() in ("true", "t", "1") and unset:
            message = f"With --protect-kernel-defaults, kubelet does not start without {', '.join(unset)}."
            fix = f"Put those lines into a file in /etc/sysctl.d and run sysctl --system, or drop the flag. {_RERUN}"
            yield finding(blocking(node), message, fix, _evidence(flag), node.name)


def _confines(key: str, value: str) -> str:
    """What a setting of kubelet's unit does to it. Empty if nothing."""
    if key in _FLOORS:
        size = re.fullmatch(r"(\d+)([KMG]?)", value.partition(":")[0])
        return "is too little for it to run" if size and int(size[1]) * _SIZES[size[2]] < _FLOORS[key] else ""
    if key == "User":
        return "" if value in ("root", "0") else "takes root's rights from it"
    if key == "MountFlags":
        return "" if value == "shared" else "hides its mounts from pods"
    return "" if value.lower() in _OFF else "cuts it off from the host, so pods do not get what it sets up"


@check("kubelet-unit-broken")
def units(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    fix = f"Correct that line, or move the file away if an earlier install has left it. {_RERUN}"
    for node, start in _starts(desired):
        severity, ours = blocking(node), [f"{name}.service" for name in _INSTALLED_WITH[node.runtime]]
        for needed in start["missing"]:
            if needed["value"] not in ours:
                message = f"kubelet's unit needs {needed['value']}, which is not there."
                yield finding(severity, message, fix, needed["source"], node.name)
        for key, setting in start["confining"].items():
            if effect := _confines(key, setting["value"]):
                message = f"kubelet would run with {key}={setting['value']}, which {effect}."
                yield finding(severity, message, fix, setting["source"], node.name)
        if start["unread"]:
            message = f"kubelet would not get the flags in {' and '.join(start['unread'])}."
            sources = dict.fromkeys([start["program"]["source"], start["arguments_source"]])
            own_fix = f"Move that file away, and keep flags of your own in KUBELET_EXTRA_ARGS. {_RERUN}"
            yield finding(severity, message, own_fix, ", ".join(sources), node.name)
        service = node.parts["kubelet"]["service"]
        if service["exists"] and not service["masked"] and not start["installable"]:
            message = "kubelet's unit has no [Install] section, so it will not start at boot."
            yield finding(severity, message, fix, service["file"], node.name)


@check("kubelet-program-foreign")
def programs(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """A node that was installed from binaries works as it is, until an upgrade would leave its kubelet behind."""
    version = desired.release.version
    for node, start in _starts(desired):
        program = start["program"]
        is_right = program["packaged"] or version_of(program["version"]) == version_of(version)
        if is_right:
            continue
        what = program["version"] or ("of an unknown version" if program["exists"] else "which does not exist")
        message = f"kubelet's unit starts {program['value']}, {what}, and not the package's {version}."
        fix = f"Name {packages_path.FOLDER}/kubelet in that line. {_RERUN}"
        severity = "error" if fleet.assumed else blocking(node)
        yield finding(severity, message, fix, program["source"], node.name)


@node_check("kubernetes-programs-shadowed")
def shadows(node: Node, desired: Desired) -> Iterator[Finding]:
    if paths := node.parts["kubelet"]["start"]["shadows"]:
        message = f"In a shell there, other copies shadow the packaged programs in {packages_path.FOLDER}."
        fix = "provision uses the packaged ones. Move these away if nothing needs them, or give the full path."
        yield finding("warning", message, fix, ", ".join(paths))
