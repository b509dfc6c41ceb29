"""The optional features that the masters' API servers get."""

import dataclasses

from provision.cluster.plugins.module_utils import api_flags
from provision.cluster.plugins.module_utils.api_flags import CRI_DOCKERD_STREAMS, MUTATING_POLICIES
from provision.desired import Node
from provision.resolve.shared import Shared
from provision.snapshot import Snapshot


def _uses_docker(fleet: Snapshot, nodes: list[Node]) -> bool:
    """A master in local mode knows its workers only by their Nodes."""
    reported = [node["info"].get("containerRuntimeVersion", "") for node in fleet.api.get("nodes", {}).values()]
    return any(node.runtime == "docker" for node in nodes) or any(name.startswith("docker:") for name in reported)


def with_features(nodes: list[Node], fleet: Snapshot, shared: Shared) -> list[Node]:
    """Add the features to the masters' settings. An adopted cluster gets none.

    A server that starts anyway gets mutating policies in any case, since NPU workers may join later. One that runs is
    restarted only for what the cluster needs now.
    """
    if any(master.adopted for master in fleet.masters):
        return nodes
    version = shared.release.version
    for_docker = [CRI_DOCKERD_STREAMS] if _uses_docker(fleet, nodes) else []
    for_npus = [MUTATING_POLICIES] if shared.stack.npus else []
    at_a_start = api_flags.suited([MUTATING_POLICIES, *for_docker], version)
    needed = api_flags.suited([*for_npus, *for_docker], version)

    def settled(node: Node) -> Node:
        if "control_plane" not in node.roles:
            return node
        roles = node.roles | {"control_plane": node.roles["control_plane"] | {"api_features": at_a_start}}
        if needed and node.seen.joined:
            roles["api_server"] = {"version": version, "features": needed}
        return dataclasses.replace(node, roles=roles)

    return [settled(node) for node in nodes]
