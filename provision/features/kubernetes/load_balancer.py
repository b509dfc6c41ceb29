"""What stands in front of several API servers: an HAProxy on every node, or keepalived on the masters."""

from provision.catalogue import Platform
from provision.cluster.plugins.module_utils.kubeadm import load_balancer
from provision.model.cluster_settings import ClusterSettings, Prospect
from provision.model.concern import Concern, Packages, Pins, unpinned
from provision.model.desired import Node
from provision.model.stages import ENDPOINT_MOVE, Stage


def _settings(node: Node, cluster: ClusterSettings) -> load_balancer.Settings | None:
    """A node that has one which is no longer wanted also gets the role, which then takes it off."""
    endpoint = cluster.endpoint
    settings: load_balancer.Settings = {"masters": list(endpoint.masters), "proxy": {}}
    if endpoint.floating and node.is_master:
        settings["floating"], settings["address"] = endpoint.floating, node.ip
        settings["interface"], settings["python"] = node.link, node.config.node_python
    is_there = any(program["service"] for program in node.parts["api_front"].values())
    return settings if load_balancer.wanted(settings) or (is_there and endpoint.publisher) else None


def _lacking(node: Node, settings: load_balancer.Settings) -> Pins | None:
    programs = node.parts["api_front"]
    return unpinned([name for name in load_balancer.wanted(settings) if not programs[name]["installed"]]) or None


def _for_bundle(prospect: Prospect, platform: Platform) -> Pins:
    config = prospect.config
    if config.api_vip:
        return unpinned(["keepalived"])
    return unpinned(["haproxy"]) if len(config.masters) > 1 and not config.api_endpoint else {}


LOAD_BALANCER = Concern(
    name="api_front",
    stage=Stage.LOAD_BALANCER,
    node=load_balancer,
    settings=_settings,
    packages=Packages(lacking=_lacking, for_bundle=_for_bundle),
    # The old endpoint must stay until the node has left it.
    needs=ENDPOINT_MOVE,
)
