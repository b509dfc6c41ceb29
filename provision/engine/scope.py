"""Which nodes and add-ons a command may change."""

from provision import features
from provision.checks.network import WRONG_INTERFACE
from provision.engine.session import Session
from provision.findings import Finding
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.model.stages import FOR_HARDWARE


def aliases(node: Node) -> set[str]:
    entry = node.seen.target.entry
    return {node.name, node.ip, node.seen.target.alias, *([entry.host] if entry else [])}


def _known(desired: Desired) -> dict[str, set[str]]:
    """Each Node with its aliases. A master on its own also labels its workers."""
    known = {name: {name} for name in desired.labels if desired.config.local}
    return known | {node.name: aliases(node) for node in desired.nodes}


def within(command: str, desired: Desired, limit: list[str]) -> set[str]:
    """The Nodes of the command's role that a limit lets through."""
    other_role = {node.name for node in desired.nodes if command in ("master", "worker") and node.role != command}
    return {name for name, own in _known(desired).items() if name not in other_role and (not limit or own & set(limit))}


def addon_roles(session: Session, desired: Desired, limit: list[str]) -> list[str]:
    """Add-ons go with the master. `worker` adds those that hardware needs, unless the limit leaves the master out."""
    master, command = desired.master, session.options.command
    # A wrong interface on one node would reach it through the DaemonSet, whichever nodes are blocked.
    if not master or any(one.id == WRONG_INTERFACE for one in session.outcome.errors):
        return []
    if master.name in within(command, desired, limit):
        return list(desired.addons)
    permitted = command == "worker" and (not limit or aliases(master) & set(limit))
    for_hardware = [role for role in desired.addons if features.stage_of(role) in FOR_HARDWARE]
    return for_hardware if permitted and master.seen.joined else []


def scope(session: Session, fleet: Snapshot, desired: Desired) -> set[str]:
    """The Nodes that this command may change. A name in --limit that is no node's is an error."""
    limit, known = session.options.limit, _known(desired)
    unseen = {name for target in fleet.unseen if target.entry for name in (target.alias, target.entry.host)}
    if not fleet.unseen and (strangers := set(limit) - unseen.union(*known.values())):
        message, fix = f"--limit names no node: {', '.join(sorted(strangers))}.", f"Use some of {', '.join(known)}."
        session.outcome.findings.append(Finding("limit-unknown-node", "error", None, message, fix=fix))
    return within(session.options.command, desired, limit)
