"""Checks that kubelet's systemd unit starts the packaged program, and lets it work."""

import re
from collections.abc import Iterator

from provision.checks.kubelet import OFF, RERUN, next_start
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.kube import packages_path
from provision.features.kubernetes.kubelet import KUBELET
from provision.findings import Finding
from provision.model.checks import blocking, check, finding, node_check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot

BROKEN = "kubelet-unit-broken"
_CORRECT_THE_UNIT = f"Correct that line, or move the file away if an earlier install has left it. {RERUN}"
#: By runtime, the units that an install brings.
_COMING_UNITS = {
    "docker": ("docker.service", "containerd.service", "cri-docker.service"),
    "containerd": ("containerd.service",),
}
_SIZES = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30}
#: Below these kubelet dies as it starts. Go reserves far more address space than it uses.
_FLOORS = {"TasksMax": 32, "MemoryMax": 32 << 20, "MemoryLimit": 32 << 20, "LimitAS": 1 << 30}


def _harm(key: str, value: str) -> str:
    """Return what a confining setting of its unit does to kubelet, or "" if nothing."""
    if key in _FLOORS:
        size = re.fullmatch(r"(\d+)([KMG]?)", value.partition(":")[0])
        is_too_small = size is not None and int(size[1]) * _SIZES[size[2]] < _FLOORS[key]
        return "is too little for it to run" if is_too_small else ""
    if key == "User":
        return "" if value in ("root", "0") else "takes root's rights from it"
    if key == "MountFlags":
        return "" if value == "shared" else "hides its mounts from pods"
    return "" if value.lower() in OFF else "cuts it off from the host, so pods do not get what it sets up"


def _faults_of_the_unit(node: Node) -> Iterator[tuple[str, str, str]]:
    """Yield the message, the fix and the evidence of each."""
    start, service = next_start(node), KUBELET.state(node)["service"]
    for needed in start["missing"]:
        if needed["value"] not in _COMING_UNITS[node.runtime]:
            yield f"kubelet's unit needs {needed['value']}, which is not there.", _CORRECT_THE_UNIT, needed["source"]
    for key, setting in start["confining"].items():
        if harm := _harm(key, setting["value"]):
            message = f"kubelet would run with {key}={setting['value']}, which {harm}."
            yield message, _CORRECT_THE_UNIT, setting["source"]
    if start["unread"]:
        message = f"kubelet would not get the flags in {' and '.join(start['unread'])}."
        fix = f"Move that file away, and keep flags of your own in KUBELET_EXTRA_ARGS. {RERUN}"
        sources = dict.fromkeys([start["program"]["source"], start["arguments_source"]])
        yield message, fix, ", ".join(sources)
    if service["exists"] and not service["masked"] and not start["installable"]:
        message = "kubelet's unit has no [Install] section, so it will not start at boot."
        yield message, _CORRECT_THE_UNIT, service["file"]


@check(BROKEN)
def broken_units(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    for node in desired.nodes:
        for message, fix, evidence in _faults_of_the_unit(node):
            yield finding(blocking(node), message, fix, evidence, node.name)


@check("kubelet-program-foreign")
def foreign_programs(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """Report a unit that starts another kubelet than the package's.

    A node that was installed from binaries works as it is, until an upgrade would leave its kubelet behind.
    """
    version = desired.release.version
    for node in desired.nodes:
        program = next_start(node)["program"]
        if program["packaged"] or version_of(program["version"]) == version_of(version):
            continue
        described = program["version"] or ("of an unknown version" if program["exists"] else "which does not exist")
        message = f"kubelet's unit starts {program['value']}, {described}, and not the package's {version}."
        fix = f"Name {packages_path.FOLDER}/kubelet in that line. {RERUN}"
        severity = "error" if fleet.assumed else blocking(node)
        yield finding(severity, message, fix, program["source"], node.name)


@node_check("kubernetes-programs-shadowed")
def shadowed_programs(node: Node, desired: Desired) -> Iterator[Finding]:
    if paths := next_start(node)["shadows"]:
        message = f"In a shell there, other copies shadow the packaged programs in {packages_path.FOLDER}."
        fix = "provision uses the packaged ones. Move these away if nothing needs them, or give the full path."
        yield finding("warning", message, fix, ", ".join(paths))
