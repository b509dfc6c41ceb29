"""Checks that the pod range has room for every node."""

from collections.abc import Iterator
from ipaddress import IPv4Network

from provision.checks.control_plane import flags_of
from provision.config import pod_range
from provision.findings import Finding
from provision.model.checks import check, finding
from provision.model.desired import Desired
from provision.model.snapshot import Snapshot

#: Calico hands out its own blocks of this size, whatever share Kubernetes has noted on a Node.
_CALICO_BLOCK = 26


def _share(fleet: Snapshot) -> int | None:
    """Return the prefix length of a node's share in the running cluster, or None where no shares are handed out."""
    flags = flags_of("kube-controller-manager", fleet.master) if fleet.master else {}
    length = flags.get("node-cidr-mask-size-ipv4") or flags.get("node-cidr-mask-size") or str(pod_range.NODE_SHARE)
    return int(length) if flags.get("allocate-node-cidrs") == "true" and length.isdigit() else None


def _node_count(fleet: Snapshot, desired: Desired) -> int:
    known = {node.name for node in desired.nodes}.union(fleet.registered)
    listed = len(desired.config.masters) + len(desired.config.workers)
    return max(len(known), listed)


@check("pod-cidr-too-small")
def room_in_a_new_cluster(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    network, count = IPv4Network(desired.pod_cidr), _node_count(fleet, desired)
    if not fleet.running and fleet.master and count > pod_range.room(network):
        where = desired.config.where("POD_CIDR")
        fix = f"Set POD_CIDR in {where} to a /{pod_range.prefix_for(count)}, or remove it."
        yield finding("error", f"{pod_range.shortage(network, count)}.", fix)


@check("pod-cidr-too-small")
def room_in_a_running_cluster(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    network, count = IPv4Network(desired.pod_cidr), _node_count(fleet, desired)
    share = _share(fleet) if fleet.running else None
    if share is None or count <= pod_range.room(network, share):
        return
    message = f"{pod_range.shortage(network, count, share)}."
    fix = "A cluster's range is fixed. For more nodes, build a new one with a larger POD_CIDR."
    where = desired.config.where("POD_CIDR")
    newcomers = [node.name for node in desired.nodes if not node.seen.joined]
    if newcomers and count > pod_range.room(network, _CALICO_BLOCK):
        for name in newcomers:
            yield finding("error", message, fix, where, name)
    else:
        yield finding("warning", message, fix, where)
