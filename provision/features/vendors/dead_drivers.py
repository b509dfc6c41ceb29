"""How a driver that does not work is told and reported, whatever its vendor."""

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.vendors.driver_state import DriverState
from provision.findings import Finding
from provision.model.checks import finding
from provision.model.desired import Node


def is_dead(state: DriverState) -> bool:
    """Whether the vendor's tool is absent, fails or lists nothing. One that hangs has a finding of its own."""
    return not state["devices"] and not state["hung"]


def holding_pods(node: Node) -> str:
    pods = node.parts.get("device_pods")
    return f"Pods that hold its devices: {some(pods)}" if pods else ""


def out_of_order(node: Node, message: str, fix: str, evidence: str) -> Finding:
    """Make the finding. On a node that has served devices it is an error, since they may well still be there."""
    if not node.standing.unknown:
        return finding("warning", message, f"{fix} Until then it serves as a node without accelerators.", evidence)
    fix += f" Until then it is left as it is. To make it a plain node, set ACCELERATOR to none in {node.own_file}."
    return finding("error", message, fix, f"{evidence}\n{holding_pods(node)}".strip())
