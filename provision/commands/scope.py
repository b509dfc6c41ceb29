"""Which nodes a command may change."""

from provision.desired import Desired, Node
from provision.findings import Finding
from provision.session import Session
from provision.snapshot import Snapshot


def aliases(node: Node) -> set[str]:
    entry = node.seen.target.entry
    return {node.name, node.ip, node.seen.target.alias, *([entry.host] if entry else [])}


def scope(session: Session, fleet: Snapshot, desired: Desired) -> set[str]:
    """The Nodes of the command's role that --limit lets through. A master on its own also labels its workers."""
    command, limit = session.options.command, session.options.limit
    known = {name: {name} for name in desired.labels if session.config.local}
    known |= {node.name: aliases(node) for node in desired.nodes}
    unseen = {name for target in fleet.unseen if target.entry for name in (target.alias, target.entry.host)}
    if not fleet.unseen and (strangers := set(limit) - unseen.union(*known.values())):
        message, fix = f"--limit names no node: {', '.join(sorted(strangers))}.", f"Use some of {', '.join(known)}."
        session.outcome.findings.append(Finding("limit-unknown-node", "error", None, message, fix=fix))
    other_role = {node.name for node in desired.nodes if command in ("master", "worker") and node.role != command}
    return {name for name, own in known.items() if name not in other_role and (not limit or own & set(limit))}
