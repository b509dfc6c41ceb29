"""Says which nodes and add-ons a command may change."""

from provision import features
from provision.checks.network import WRONG_INTERFACE
from provision.engine.run import Run
from provision.model.desired import Desired, Node
from provision.model.stages import FOR_HARDWARE

LIMIT_FAULT = "limit-unknown-node"


def aliases(node: Node) -> set[str]:
    """Return every name and address by which the user may call a node."""
    return {node.name, node.ip, *node.seen.target.aliases}


def _aliases_by_node(desired: Desired) -> dict[str, set[str]]:
    """Return each Node's aliases. A master in local mode knows its workers by name alone, and still labels them."""
    by_name_alone = {name: {name} for name in desired.labels} if desired.config.local else {}
    return by_name_alone | {node.name: aliases(node) for node in desired.nodes}


def nodes_within(run: Run, limit: list[str]) -> set[str]:
    """Return the Nodes of the command's role that a limit lets through. An empty limit lets all through."""
    role = run.options.traits.only_role
    of_another_role = {node.name for node in run.desired.nodes if role and node.role != role}
    named = {name for name, known_as in _aliases_by_node(run.desired).items() if not limit or known_as & set(limit)}
    return named - of_another_role - run.desired.left_alone


def addons_within(run: Run, limit: list[str]) -> list[str]:
    """Return the add-ons that a limit lets through.

    They go with the master. A command for workers adds those that their hardware needs.
    """
    master = run.desired.master
    if not master or master.name in run.desired.left_alone:
        return []
    # A wrong interface on one node would reach it through the DaemonSet, whichever nodes are blocked.
    if any(error.id == WRONG_INTERFACE for error in run.outcome.errors):
        return []
    if master.name in nodes_within(run, limit):
        return list(run.desired.addons)
    limit_has_the_master = not limit or not aliases(master).isdisjoint(limit)
    if run.options.traits.only_role == "worker" and limit_has_the_master and master.seen.joined:
        return [name for name in run.desired.addons if features.stage_of(name) in FOR_HARDWARE]
    return []


def refuse_unknown_names(run: Run) -> None:
    """Refuse a name in --limit that is no node's. While a node is silent, any name may be its own.

    A group may list a node that has left, as long as the limit names some other node.
    """
    known, limit = _aliases_by_node(run.desired), set(run.options.limit)
    unknown = limit.difference(*known.values())
    if unknown != limit:
        unknown = unknown.difference(*(group.hosts for group in run.session.config.groups.values()))
    if unknown and not run.fleet.unseen:
        message = f"--limit names no node: {', '.join(sorted(unknown))}."
        run.session.refuse(LIMIT_FAULT, message, f"Use some of {', '.join(known)}.")
