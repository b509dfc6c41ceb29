"""Which masters back themselves up and renew their own certificates."""

import dataclasses

from provision.cluster.plugins.module_utils.lifecycle import upkeep
from provision.model.desired import Node
from provision.model.snapshot import Snapshot
from provision.resolve import hardening


def with_timers(nodes: list[Node], fleet: Snapshot) -> list[Node]:
    """Give the masters the role `upkeep`. An adopted cluster gets it on request, and then keeps it."""
    is_there = any(upkeep.is_installed(master["upkeep"]) for master in fleet.masters)

    def settled(node: Node) -> Node:
        config = node.config
        if node.role != "master" or not (is_there or hardening.is_wanted(config, fleet.masters)):
            return node
        python = config.node_python if "node_python" in config.origins and not config.local else ""
        return dataclasses.replace(node, roles=node.roles | {"upkeep": {"python": python}})

    return [settled(node) for node in nodes]
