"""Works out how many nodes a pod range has room for."""

from ipaddress import IPv4Network

#: The prefix length of the share that kubeadm's controller manager gives each node.
NODE_SHARE = 24


def room(network: IPv4Network, share: int = NODE_SHARE) -> int:
    """Count the nodes that fit in a range, when each takes a share of this prefix length."""
    return 1 << (share - network.prefixlen) if share >= network.prefixlen else 0


def prefix_for(nodes: int) -> int:
    """Return the prefix length of the smallest range that has room for so many nodes."""
    return NODE_SHARE - (nodes - 1).bit_length()


def shortage(network: IPv4Network, nodes: int, share: int = NODE_SHARE) -> str:
    """Say that a range is too small for so many nodes."""
    return f"POD_CIDR {network} has room for {room(network, share)} of the {nodes} nodes, as each takes a /{share}"
