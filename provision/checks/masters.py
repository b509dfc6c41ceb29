"""Can several masters work together, and can every member reach them?"""

from collections.abc import Iterator
from ipaddress import IPv4Address

from provision.checks.cluster import LEFTOVER
from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.kube.kubeconfigs import BALANCER
from provision.cluster.plugins.module_utils.lifecycle import departure, kubeadm_upgrade
from provision.findings import Finding
from provision.model.checks import check, finding, node_check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.resolve import identity

UNFINISHED = "upgrade-unfinished"


@check("masters-even")
def even_number(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    count = len(desired.config.masters)
    if count and count % 2 == 0:
        message = f"etcd needs most of its members, so {count} masters outlast no more failures than {count - 1}."
        yield finding("warning", message, "Add a master, or remove one.")


@check(LEFTOVER)
def unseen_masters(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    silent = [target.alias for target in fleet.unseen if target.role == "master"]
    if silent and fleet.master and not fleet.master.parts["membership"]["authorities"]:
        message = "A master that does not answer may hold the cluster, so none is founded."
        yield finding("error", message, "Bring it back, or take it out of MASTERS.", some(silent))


@check("etcd-member-stale")
def stale_members(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """kubeadm joins no master while a member is down."""
    members = fleet.master.parts["etcd"] if fleet.master else []
    silent = [target.alias for target in fleet.unseen if target.role == "master"]
    for node in desired.masters:
        if node.seen.joined or node.parts["membership"]["unfinished"] == "join" or not members:
            continue
        if seat := departure.seat_of(members, node.name, node.ip):
            message = "etcd still counts the master that this machine replaces."
            fix = f"Run `provision remove {seat['name'] or node.name}`, then this again."
            yield finding("error", message, fix, node=node.name)
        elif silent:
            message = f"It cannot join while {some(silent)} does not answer."
            yield finding(
                "error",
                message,
                "Bring that back, or `provision remove` it and take it out of MASTERS.",
                node=node.name,
            )


@check("api-server-down")
def silent_servers(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    for node in desired.masters if "nodes" in fleet.api else []:
        if node.seen.joined and (error := (node.parts["cluster"] or {}).get("error")):
            fix = "See `journalctl -u kubelet` and the logs under /var/log/pods/kube-system_* there."
            yield finding("warning", "Its API server does not answer. Another master's does.", fix, error, node.name)


@check("api-vip-unusable")
def floating_address(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    address, fix = desired.config.api_vip, f"Set API_VIP in {desired.config.where('API_VIP')} to a free address there."
    if not address:
        return
    if apart := [node for node in desired.masters if IPv4Address(address) not in node.address.network]:
        yield finding(
            "error", f"{address} is not in the subnet of {apart[0].name}.", fix, str(apart[0].address.network)
        )
    ours = any(
        node.parts["api_front"]["keepalived"]["service"] and address in node.seen.addresses for node in desired.masters
    )
    handing_over = desired.endpoint.startswith(f"{address}:") and any(
        node.parts["api_front"]["keepalived"]["service"] and address in node.parts["api_address"]["names"]
        for node in desired.masters
    )
    if not (ours or handing_over) and any(node.parts["network"]["vip_answers"] for node in desired.masters):
        yield finding(
            "error", f"Something else answers at {address}.", f"{fix} If it leads to the masters, use API_ENDPOINT."
        )


@node_check(LEFTOVER)
def balancer_port(node: Node, desired: Desired) -> Iterator[Finding]:
    port, ours = int(BALANCER.rpartition(":")[2]), node.parts["api_front"]["haproxy"]["service"]
    if node.settings.get("api_front", {}).get("masters") and not ours and port in node.parts["network"]["listening"]:
        fix = f"Find the program with `ss -ltnp sport = :{port}` and move it, or set API_ENDPOINT or API_VIP."
        yield finding("error", f"Port {port}, which the node's HAProxy needs, is in use.", fix)


@check(UNFINISHED)
def half_upgraded(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """`apply` would replace kubelet with no drain, and without kubeadm's part."""
    fix, release = "Run `provision upgrade`.", desired.release
    versions = set().union(*(kubeadm_upgrade.versions(one.parts["membership"]["static_pods"]) for one in fleet.masters))
    notes = [one.parts["upgrade"] for one in fleet.masters]
    if any("to" in note for note in notes) or (len(versions) > 1 and any(notes)):
        yield finding("error", "An upgrade of the control plane was cut short.", fix, ", ".join(sorted(versions)))
    upgraded = any(note.get("done") == release.version for note in notes)
    for node in desired.nodes:
        kubelet = version_of(node.parts["packages"]["installed"].get("kubelet", {}).get("version", ""))
        behind = upgraded and node.seen.joined and () < kubelet < version_of(release.version)
        if behind or node.parts["moving"] or identity.must_move(node.seen, release):
            yield finding("error", f"It has yet to follow the cluster to {release.version}.", fix, node=node.name)
