"""The optional features and the protections of the masters' API servers. An adopted cluster gets no feature."""

from provision.cluster.plugins.module_utils.kubeadm import api_flags, api_server
from provision.cluster.plugins.module_utils.kubeadm.api_flags import CRI_DOCKERD_STREAMS, MUTATING_POLICIES
from provision.cluster.plugins.module_utils.kubeadm.api_protections import AUDIT, ENCRYPTION
from provision.features.kubernetes import protections
from provision.model.cluster_settings import ClusterSettings
from provision.model.concern import Concern
from provision.model.desired import Node
from provision.model.stages import Stage


def _features_for_docker(cluster: ClusterSettings) -> list[str]:
    # A master in local mode knows its workers only by their Nodes.
    reported = [node["info"].get("containerRuntimeVersion", "") for node in cluster.fleet.registered.values()]
    runtimes = {name.partition(":")[0] for name in reported} | {node.runtime for node in cluster.nodes}
    return [CRI_DOCKERD_STREAMS] if "docker" in runtimes else []


def features_at_a_start(cluster: ClusterSettings) -> list[str]:
    """Return the features for a server that starts anyway. Workers that need mutating policies may join later."""
    return api_flags.suited([MUTATING_POLICIES, *_features_for_docker(cluster)], cluster.release.version)


def _features_worth_a_restart(cluster: ClusterSettings) -> list[str]:
    for_devices = [MUTATING_POLICIES] if cluster.mutating_policies else []
    return api_flags.suited([*for_devices, *_features_for_docker(cluster)], cluster.release.version)


def protections_of(cluster: ClusterSettings) -> list[str]:
    return protections.chosen(protections.Servers.of(cluster.fleet, cluster.masters), cluster.masters)


def _settings(node: Node, cluster: ClusterSettings) -> api_server.Settings | None:
    if not (node.is_master and node.seen.joined):
        return None
    chosen = protections_of(cluster)
    features = [] if cluster.is_adopted else _features_worth_a_restart(cluster)
    if not (chosen or features):
        return None
    settings: api_server.Settings = {"version": cluster.release.version, "features": features, "audit": AUDIT in chosen}
    if ENCRYPTION in chosen:
        settings["encryption"] = protections.Servers.of(cluster.fleet, cluster.masters).stage()
    return settings


API_SERVER = Concern(name="api_server", stage=Stage.API_SERVER, node=api_server, settings=_settings)
