"""Checks the daemon, the runc and the shim that each node's runtime will really start."""

import re
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.inspection.look import lost_parts
from provision.cluster.plugins.module_utils.runtime.runtime_programs import SHIM, Program
from provision.features.runtime.runtimes import CONTAINERD, DOCKER, default_runtime
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node

UNUSABLE = "runtime-program-unusable"
_PACKAGED = ("/usr/bin/", "/usr/sbin/", "/bin/", "/sbin/")
#: Higher than the number of any release candidate.
_RELEASED = 1000
#: By the version of cgroups, the first runc that runs containers. On v1, openEuler still ships a patched 1.0.0-rc3.
_OLDEST_RUNC = {1: "1.0.0-rc3", 2: "1.0.0-rc91"}


def _order(version: str) -> tuple[int, ...]:
    """Return a key that sorts versions, with a release candidate before its release."""
    numbers = (*version_of(version), 0, 0)[:3]
    candidate = re.search(r"rc\.?(\d+)", version)
    return (*numbers, int(candidate[1]) if candidate else _RELEASED)


def _how_to_replace(program: Program) -> str:
    if program["path"].startswith(_PACKAGED):
        return "Install its package again, or upgrade it."
    return f"Replace {program['path']}, or move it away so that the packaged one is used."


def _uses_runc(node: Node) -> bool:
    """Whether pods start through runc. The vendors' runtimes wrap it, and another default, such as crun, does not."""
    return default_runtime(node) in ("", "runc") or node.hardware.usable


@node_check(UNUSABLE)
def missing_daemons(node: Node, desired: Desired) -> Iterator[Finding]:
    for service, program in node.parts[node.runtime]["unit"]["missing_programs"].items():
        is_installed = bool(node.seen.part(service)["version"])
        comes_with_the_package = not is_installed and program["path"].startswith(_PACKAGED)
        if not comes_with_the_package:
            message = f"{service}.service needs {program['path']}, which {program['fault']}."
            fix = "Put it there, or correct the line that names it."
            yield finding(blocking(node), message, fix, program["source"])


@node_check(UNUSABLE)
def missing_runc(node: Node, desired: Desired) -> Iterator[Finding]:
    if CONTAINERD.state(node)["programs"]["runc"] or CONTAINERD.part_name in lost_parts(node.parts):
        return
    if node.parts[node.runtime]["version"] and _uses_runc(node):
        message = f"{node.runtime} finds no runc that it may run, so it can start no container."
        fix = "Install runc's package again. Check PATH in `systemctl cat containerd`."
        yield finding(blocking(node), message, fix)


@node_check(UNUSABLE)
def unfit_runc(node: Node, desired: Desired) -> Iterator[Finding]:
    copies = CONTAINERD.state(node)["programs"]["runc"]
    if not copies:
        return
    used, *hidden = copies
    path, version, fix = used["path"], used["version"], _how_to_replace(used)
    severity = blocking(node) if _uses_runc(node) else "warning"
    cgroup = 2 if node.parts["facts"]["cgroup_v2"] else 1
    oldest = _OLDEST_RUNC[cgroup]
    newer = [copy for copy in hidden if copy["version"] and _order(copy["version"]) > _order(version)]
    if used["error"]:
        yield finding(severity, f"{path}, which starts every container, fails.", fix, used["error"])
    elif version and _order(version) < _order(oldest):
        yield finding(severity, f"{path} is runc {version}, and cgroup v{cgroup} needs {oldest} or later.", fix)
    elif version and newer:
        message = f"{path} is runc {version}, and hides {newer[0]['version']} in {newer[0]['path']}."
        yield finding("warning", message, fix)


@node_check(UNUSABLE)
def unfit_shim(node: Node, desired: Desired) -> Iterator[Finding]:
    # Docker before 20.10 uses another shim.
    if node.runtime == "docker" and [0] < DOCKER.state(node)["version"] < [20, 10]:
        return
    state = CONTAINERD.state(node)
    shim, version = state["programs"]["foreign_shim"], tuple(state["version"])
    if version >= (1, 4) and not state["programs"]["has_shim"]:
        message = f"containerd finds no {SHIM} that it may run, so it can start no container."
        yield finding(blocking(node), message, "Install containerd's package again.")
    elif shim and shim["error"]:
        message = f"{shim['path']}, which containerd starts for every pod, fails."
        yield finding(blocking(node), message, _how_to_replace(shim), shim["error"])
    elif shim and version and shim["version"] and version_of(shim["version"])[:2] != version[:2]:
        message = f"containerd {version[0]}.{version[1]} will start {shim['path']}, which is from {shim['version']}."
        # From 2.0 a shim answers in a form that containerd 1.x does not understand.
        is_too_new = version_of(shim["version"])[0] > version[0]
        yield finding(blocking(node) if is_too_new else "warning", message, _how_to_replace(shim))
