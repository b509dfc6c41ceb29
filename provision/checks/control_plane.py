"""Reads, for the checks, how a master's control plane is set."""

from provision.model.snapshot import Seen


def flags_of(component: str, node: Seen) -> dict[str, str]:
    """Return the flags of one of a node's static pods. A node without that pod has none."""
    pod = node.parts["membership"]["static_pods"].get(component)
    return pod["flags"] if pod else {}
