"""Will Ascend's runtime accept this node, and do its NPUs have addresses?"""

from collections.abc import Iterator

from provision import catalogue
from provision.checks.accelerators import own_file
from provision.checks.registry import blocking, found, node_check
from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.runtime import containerd
from provision.cluster.plugins.module_utils.vendors.ascend import npu_network
from provision.findings import Finding, Severity
from provision.model.desired import Desired, Node


def _is_default(node: Node) -> bool:
    live = node.seen[node.runtime]["live"] or {}
    return "ascend" in live.get("default-runtime" if node.runtime == "docker" else containerd.DEFAULT_RUNTIME, "")


@node_check("ascend-path-untrusted")
def untrusted_paths(node: Node, desired: Desired) -> Iterator[Finding]:
    """An error even on a member, until the switch: the run itself would keep its containers from starting."""
    want, state = node.roles.get("ascend_runtime"), node.seen["ascend_runtime"]
    if not want:
        return
    untrusted = state.get("untrusted", {})
    of_runtime = untrusted.get("runtime", [])
    of_installer = untrusted.get("installer", []) if state["version"] != want["version"] else []
    if flaws := of_runtime + of_installer:
        severity: Severity = blocking(node) if _is_default(node) and not of_installer else "error"
        refused = "to start containers" if of_runtime else "to be installed"
        message = f"Ascend Docker Runtime refuses {refused} on such a node: it trusts only paths that are root's alone."
        evidence = some(list(dict.fromkeys(f"{flaw['path']} {flaw['flaw']}" for flaw in flaws)))
        cures = "; ".join(dict.fromkeys(flaw["cure"] for flaw in flaws))
        yield found(severity, message, f"On that node: {cures}", evidence)


@node_check("npu-addresses-missing")
def missing_addresses(node: Node, desired: Desired) -> Iterator[Finding]:
    conf = node.seen["npu_network"].get("conf")
    kind = catalogue.table("accelerators")["server_types"].get(node.hardware.server_type, {})
    if kind.get("needs_addresses") and conf and not conf["addresses"] and not node.config.npu_addresses:
        message = "Its NPUs have no addresses on record, which MindIE and every job across nodes need."
        evidence = f"{npu_network.CONF} is {'a folder' if conf['folder'] else 'absent, or has no address'}"
        fix = f"Set NPU_ADDRESSES in {own_file(node)}, or set them with hccn_tool"
        yield found(
            "warning", message, fix + (f" after `rmdir {npu_network.CONF}`." if conf["folder"] else "."), evidence
        )
