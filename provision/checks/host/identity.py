"""Checks that the cluster can tell each machine from the others."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from provision.findings import Finding
from provision.model.checks import check, finding, node_check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot

DUPLICATE = "node-identity-duplicate"


def _mac_address(node: Node) -> str:
    links = node.parts["network"]["links"]
    return next((link.get("mac", "") for link in links if link["name"] == node.link), "")


#: What clones share: its name, how to read it, and the fix.
_MARKS: tuple[tuple[str, Callable[[Node], str], str], ...] = (
    ("machine-id", lambda node: node.parts["facts"]["machine_id"], "Empty /etc/machine-id on the clones and reboot."),
    ("product UUID", lambda node: node.parts["facts"]["product_uuid"], "Give each virtual machine its own."),
    ("MAC address", _mac_address, "Give each network card its own."),
)


def _sharing(nodes: list[Node], read: Callable[[Node], str]) -> dict[str, list[Node]]:
    """Return each value that several nodes have, with those nodes."""
    groups: dict[str, list[Node]] = defaultdict(list)
    for node in nodes:
        groups[read(node)].append(node)
    return {value: group for value, group in groups.items() if value and len(group) > 1}


def _how_to_rename(desired: Desired) -> str:
    if desired.config.local:
        return "Name it with --node-name."
    return "Name each in env.conf, as in npu-02=198.51.100.22."


@node_check("hostname-uppercase")
def invalid_hostname(node: Node, desired: Desired) -> Iterator[Finding]:
    hostname = node.parts["facts"]["hostname"]
    if hostname != node.name and not node.seen.joined and not node.seen.target.given_name:
        message = f"The hostname {hostname} is not a valid node name, so the node registers as {node.name}."
        yield finding("warning", message, "Nothing. The hostname stays as it is.", repair="auto")


@check(DUPLICATE)
def shared_names(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    for name, group in _sharing(desired.nodes, lambda node: node.name).items():
        addresses = ", ".join(node.ip for node in group)
        message = f"{len(group)} machines would register as {name}."
        yield finding("error", message, _how_to_rename(desired), addresses, name)


@check(DUPLICATE)
def clones(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    for mark, read, fix in _MARKS:
        for value, group in _sharing(desired.nodes, read).items():
            names = ", ".join(node.name for node in group)
            yield finding("warning", f"{names} have the same {mark}, as cloned machines do.", fix, value)


@check(DUPLICATE)
def taken_names(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    holder_by_invitation = fleet.invitation.name_holder if fleet.invitation else None
    for node in desired.nodes:
        registered = fleet.registered.get(node.name)
        holder = (registered["address"] if registered else None) or holder_by_invitation
        if holder and not node.seen.joined and holder not in node.seen.addresses:
            message = f"The name {node.name} is taken by the node at {holder}."
            otherwise = f"If that machine is gone for good, run `kubectl delete node {node.name}` instead."
            yield finding("error", message, f"{_how_to_rename(desired)} {otherwise}", node=node.name)
