"""Has the pod range room for every node?"""

from collections.abc import Iterator
from ipaddress import IPv4Network

from provision.config import pod_range
from provision.findings import Finding
from provision.model.checks import check, finding
from provision.model.desired import Desired
from provision.model.snapshot import Snapshot

#: Calico hands out its own blocks of this size, whatever share Kubernetes has noted on a Node.
_CALICO_BLOCK = 26


def _share(fleet: Snapshot) -> int | None:
    """The prefix length of a node's share in the running cluster. None where no shares are handed out."""
    pods = fleet.master.parts["membership"]["static_pods"] if fleet.master else {}
    flags = pods.get("kube-controller-manager", {}).get("flags", {})
    length = flags.get("node-cidr-mask-size-ipv4") or flags.get("node-cidr-mask-size") or str(pod_range.NODE_SHARE)
    return int(length) if flags.get("allocate-node-cidrs") == "true" and length.isdigit() else None


@check("pod-cidr-too-small")
def room_for_nodes(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    config, network = desired.config, IPv4Network(desired.pod_cidr)
    names = {node.name for node in desired.nodes} | set(fleet.api.get("nodes", {}))
    count = max(len(names), len(config.masters) + len(config.workers))
    if not fleet.running:
        if fleet.master and count > pod_range.room(network):
            fix = f"Set POD_CIDR in {config.where('POD_CIDR')} to a /{pod_range.prefix_for(count)}, or remove it."
            yield finding("error", f"{pod_range.shortage(network, count)}.", fix)
        return
    share = _share(fleet)
    if share is None or count <= pod_range.room(network, share):
        return
    message = f"{pod_range.shortage(network, count, share)}."
    fix = "A cluster's range is fixed. For more nodes, build a new one with a larger POD_CIDR."
    newcomers = [node.name for node in desired.nodes if not node.seen.joined]
    if newcomers and count > pod_range.room(network, _CALICO_BLOCK):
        yield from (finding("error", message, fix, config.where("POD_CIDR"), name) for name in newcomers)
    else:
        yield finding("warning", message, fix, config.where("POD_CIDR"))
