"""The proxy of the daemon that pulls images."""

import hashlib

from provision.cluster.plugins.module_utils.linux import proxy
from provision.model.cluster_settings import ClusterSettings
from provision.model.concern import Concern, Demands
from provision.model.desired import Node
from provision.model.stages import RUNTIME_READY, Stage
from provision.supply import proxies
from provision.supply.downloads import ca_bundle


def _settings(node: Node, cluster: ClusterSettings, demands: Demands) -> proxy.Settings:
    networks = [*cluster.peers.subnets, cluster.pod_cidr, cluster.service_cidr]
    variables = proxies.for_node(node, networks, demands.direct_hosts)
    authorities = ca_bundle(node.config)
    return {
        "daemon": node.runtime,
        "ca_checksum": authorities and hashlib.sha256(authorities.encode()).hexdigest(),
        "proxy": variables,
        "direct": demands.direct_hosts if variables else [],
    }


PROXY = Concern(
    name="proxy",
    stage=Stage.RUNTIME,
    node=proxy,
    settings_for_demands=_settings,
    needs=RUNTIME_READY,
    keys=("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "CA_BUNDLE"),
)
