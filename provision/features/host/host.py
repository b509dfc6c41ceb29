"""Swap, kernel modules, sysctls, certificate authorities and SELinux."""

from provision.cluster.plugins.module_utils.host import host
from provision.model.cluster_settings import ClusterSettings
from provision.model.concern import Concern
from provision.model.desired import Node
from provision.model.stages import Stage
from provision.supply.downloads import ca_bundle

#: The kernel starts to drop neighbours at 512 entries, and a node's 110 pods take two each.
_NEIGHBOURS_ABOVE_NODES = 250


def _settings(node: Node, cluster: ClusterSettings) -> host.Settings:
    settings: host.Settings = {
        "ca_bundle": ca_bundle(node.config),
        "selinux": node.config.selinux,
        "inotify": bool(node.hardware.vendor),
    }
    if cluster.fleet.node_count(cluster.config) > _NEIGHBOURS_ABOVE_NODES:
        settings["neighbours"] = True
    return settings


HOST = Concern(name="host", stage=Stage.HOST, node=host, settings=_settings, keys=("CA_BUNDLE",))
