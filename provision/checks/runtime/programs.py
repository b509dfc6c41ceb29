"""Checks the daemon, the runc and the shim that each node's runtime will really start."""

import re
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.inspection.look import lost_parts
from provision.cluster.plugins.module_utils.runtime.runtime_programs import SHIM
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node

_PACKAGED = ("/usr/bin/", "/usr/sbin/", "/bin/", "/sbin/")
_RELEASED = 1000
#: The first runc that runs containers on cgroup v2. On v1, openEuler still ships a patched 1.0.0-rc3.
_FOR_CGROUP_V2, _FOR_CGROUP_V1 = "1.0.0-rc91", "1.0.0-rc3"


def _order(version: str) -> tuple[int, ...]:
    """A release candidate comes before its release."""
    candidate = re.search(r"rc\.?(\d+)", version)
    return (*(*version_of(version), 0, 0)[:3], int(candidate[1]) if candidate else _RELEASED)


def _fix(program: Data) -> str:
    if program["path"].startswith(_PACKAGED):
        return "Install its package again, or upgrade it."
    return f"Replace {program['path']}, or move it away so that the packaged one is used."


def _uses_runc(node: Node) -> bool:
    """The vendors' runtimes wrap it. Another default, such as crun, does not."""
    live = node.parts[node.runtime]["live"] or {}
    return node.hardware.usable or live.get("default-runtime", live.get("default runtime", "runc")) == "runc"


@node_check("runtime-program-unusable")
def daemons(node: Node, desired: Desired) -> Iterator[Finding]:
    for service, program in node.parts[node.runtime]["unit"]["missing_programs"].items():
        comes_with_the_package = not node.parts[service]["version"] and program["path"].startswith(_PACKAGED)
        if not comes_with_the_package:
            message = f"{service}.service needs {program['path']}, which {program['fault']}."
            fix = "Put it there, or correct the line that names it."
            yield finding(blocking(node), message, fix, program["source"])


@node_check("runtime-program-unusable")
def runc(node: Node, desired: Desired) -> Iterator[Finding]:
    copies, severity = node.parts["containerd"]["programs"]["runc"], blocking(node) if _uses_runc(node) else "warning"
    if not copies:
        if node.parts[node.runtime]["version"] and _uses_runc(node) and "containerd" not in lost_parts(node.parts):
            message = f"{node.runtime} finds no runc that it may run, so it can start no container."
            yield finding(severity, message, "Install runc's package again. Check PATH in `systemctl cat containerd`.")
        return
    used, cgroup_v2 = copies[0], node.parts["facts"]["cgroup_v2"]
    oldest = _FOR_CGROUP_V2 if cgroup_v2 else _FOR_CGROUP_V1
    hidden = [one for one in copies[1:] if one["version"] and _order(one["version"]) > _order(used["version"])]
    if used["error"]:
        yield finding(severity, f"{used['path']}, which starts every container, fails.", _fix(used), used["error"])
    elif used["version"] and _order(used["version"]) < _order(oldest):
        message = f"{used['path']} is runc {used['version']}, and cgroup v{1 + cgroup_v2} needs {oldest} or later."
        yield finding(severity, message, _fix(used))
    elif used["version"] and hidden:
        message = f"{used['path']} is runc {used['version']}, and hides {hidden[0]['version']} in {hidden[0]['path']}."
        yield finding("warning", message, _fix(used))


@node_check("runtime-program-unusable")
def shim(node: Node, desired: Desired) -> Iterator[Finding]:
    """Docker before 20.10 uses another shim."""
    state = node.parts["containerd"]
    if node.runtime == "docker" and [0] < node.parts["docker"]["version"] < [20, 10]:
        return
    foreign, own = state["programs"]["foreign_shim"], tuple(state["version"])
    if own >= (1, 4) and not state["programs"]["has_shim"]:
        message = f"containerd finds no {SHIM} that it may run, so it can start no container."
        yield finding(blocking(node), message, "Install containerd's package again.")
    elif foreign and foreign["error"]:
        message = f"{foreign['path']}, which containerd starts for every pod, fails."
        yield finding(blocking(node), message, _fix(foreign), foreign["error"])
    elif foreign and own and foreign["version"] and version_of(foreign["version"])[:2] != own[:2]:
        message = f"containerd {own[0]}.{own[1]} will start {foreign['path']}, which is from {foreign['version']}."
        # From 2.0 a shim answers in a form that containerd 1.x does not understand.
        is_too_new = version_of(foreign["version"])[0] > own[0]
        yield finding(blocking(node) if is_too_new else "warning", message, _fix(foreign))
