"""The optional features and the protections that the masters' API servers get."""

import dataclasses

from provision.cluster.plugins.module_utils.kubeadm import api_flags
from provision.cluster.plugins.module_utils.kubeadm.api_flags import CRI_DOCKERD_STREAMS, MUTATING_POLICIES
from provision.cluster.plugins.module_utils.kubeadm.api_protections import AUDIT, ENCRYPTION
from provision.model.desired import Node
from provision.model.snapshot import Snapshot
from provision.resolve import protections
from provision.resolve.shared import Shared


def _uses_docker(fleet: Snapshot, nodes: list[Node]) -> bool:
    """A master in local mode knows its workers only by their Nodes."""
    reported = [node["info"].get("containerRuntimeVersion", "") for node in fleet.api.get("nodes", {}).values()]
    return any(node.runtime == "docker" for node in nodes) or any(name.startswith("docker:") for name in reported)


def _features(fleet: Snapshot, nodes: list[Node], shared: Shared) -> tuple[list[str], list[str]]:
    """Those for a server that starts anyway, and those that are worth a restart.

    The first has mutating policies in any case, since NPU workers may join later.
    """
    for_docker = [CRI_DOCKERD_STREAMS] if _uses_docker(fleet, nodes) else []
    for_npus = [MUTATING_POLICIES] if shared.stack.npus else []
    version = shared.release.version
    return api_flags.suited([MUTATING_POLICIES, *for_docker], version), api_flags.suited(
        [*for_npus, *for_docker], version
    )


def with_features(nodes: list[Node], fleet: Snapshot, shared: Shared) -> list[Node]:
    """Add the features and the protections to the masters' settings. An adopted cluster gets no feature."""
    masters = [node for node in nodes if node.role == "master"]
    is_adopted = any(node.seen.adopted for node in masters)
    at_a_start, needed = _features(fleet, nodes, shared)
    servers = protections.Servers.of(fleet, masters)
    chosen = protections.chosen(servers, masters)
    founding = {"protections": chosen, **({} if is_adopted else {"api_features": at_a_start})}
    running = {
        "version": shared.release.version,
        "features": [] if is_adopted else needed,
        "audit": AUDIT in chosen,
        **({"encryption": servers.stage()} if ENCRYPTION in chosen else {}),
    }

    def settled(node: Node) -> Node:
        if "control_plane" not in node.roles:
            return node
        roles = node.roles | {"control_plane": node.roles["control_plane"] | founding}
        if node.seen.joined and (chosen or running["features"]):
            roles["api_server"] = running
        return dataclasses.replace(node, roles=roles)

    return [settled(node) for node in nodes]
