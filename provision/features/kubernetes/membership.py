"""A node's membership of the cluster: founding it, joining it, and where it finds the API server."""

from typing import cast

from provision.cluster.plugins.module_utils.kubeadm import api_address, control_plane, join, kubeadm
from provision.config.kubeadm_patches import patch_texts
from provision.features.kubernetes import api_server
from provision.model.cluster_settings import ClusterSettings
from provision.model.concern import Concern
from provision.model.desired import Node
from provision.model.stages import ENDPOINT_MOVE, Milestone, Stage


def _member(node: Node, cluster: ClusterSettings) -> kubeadm.Member:
    config = node.config
    ignored = list(config.kubeadm_ignore_preflight)
    is_on_cgroup_v1 = cluster.release.needs_cgroup_v2 and not node.parts["facts"]["cgroup_v2"]
    if is_on_cgroup_v1 and not node.ignores("SystemVerification"):
        ignored.append("SystemVerification")
    member: kubeadm.Member = {
        "version": cluster.release.version,
        "name": node.name,
        "address": node.ip,
        "runtime": node.runtime,
        "ignore_preflight": ignored,
    }
    if node.is_master:
        member["patches"] = patch_texts(config.kubeadm_patches) if config.kubeadm_patches else {}
    return member


def _control_plane_settings(node: Node, cluster: ClusterSettings) -> control_plane.Settings | None:
    if not cluster.has_control_plane(node):
        return None
    settings = cast(control_plane.Settings, _member(node, cluster))
    settings["pod_cidr"], settings["service_cidr"] = cluster.pod_cidr, cluster.service_cidr
    settings["image_repository"], settings["dns_repository"] = cluster.repository.kubernetes, cluster.repository.dns
    settings["endpoint"], settings["protections"] = cluster.endpoint.address, api_server.protections_of(cluster)
    if cluster.release.etcd_pin:
        settings["etcd_tag"] = cluster.release.etcd_pin
    if not cluster.is_adopted:
        settings["api_features"] = api_server.features_at_a_start(cluster)
    return settings


def _join_settings(node: Node, cluster: ClusterSettings) -> join.Settings | None:
    if cluster.has_control_plane(node):
        return None
    settings = cast(join.Settings, _member(node, cluster))
    if node.is_master:
        settings["master"] = True
    return settings


def _address_settings(node: Node, cluster: ClusterSettings) -> api_address.Settings | None:
    endpoint = cluster.endpoint
    if not (endpoint.publisher and node.seen.joined):
        return None
    return {
        "version": cluster.release.version,
        "name": node.name,
        "address": node.ip,
        "runtime": node.runtime,
        "endpoint": endpoint.address,
        "publishes": node.name == endpoint.publisher,
    }


CONTROL_PLANE = Concern(
    name="control_plane",
    stage=Stage.CONTROL_PLANE,
    node=control_plane,
    part="membership",
    settings=_control_plane_settings,
    needs=(Milestone.READY_TO_JOIN,),
    keys=("KUBEADM_PATCHES",),
)
JOIN = Concern(
    name="join",
    stage=Stage.JOIN,
    node=join,
    part="membership",
    settings=_join_settings,
    needs=(Milestone.READY_TO_JOIN,),
    keys=("KUBEADM_PATCHES",),
)
API_ADDRESS = Concern(
    name="api_address", stage=Stage.ENDPOINT, node=api_address, settings=_address_settings, needs=ENDPOINT_MOVE
)


def member_settings(node: Node) -> kubeadm.Member:
    """Return the settings with which a node founds or joins the cluster."""
    return CONTROL_PLANE.get(node) or JOIN.of(node)
