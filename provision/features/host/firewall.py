"""The cluster's ports in a node's ufw or firewalld."""

import re

from provision.cluster.plugins.module_utils.host import firewall
from provision.cluster.plugins.module_utils.kubeadm import kubeadm
from provision.features.addons import typha
from provision.model.cluster_settings import ClusterSettings
from provision.model.concern import Concern, Demands
from provision.model.desired import Node
from provision.model.stages import Stage

BGP_PORT = 179


def _needs_typhas_port(node: Node, cluster: ClusterSettings) -> bool:
    """Once open it stays so, since a run that cannot ask the API server does not see Typha."""
    was_opened = any(re.search(rf"port\W+{typha.PORT}\b", rule) for rule in node.parts["firewall"]["record"])
    return was_opened or typha.may_run_on(node, cluster.typha_replicas)


def _settings(node: Node, cluster: ClusterSettings, demands: Demands) -> firewall.Settings:
    ports = [kubeadm.KUBELET_PORT, BGP_PORT]
    if _needs_typhas_port(node, cluster):
        ports.append(typha.PORT)
    if node.is_master and cluster.peers.several_masters:
        ports += kubeadm.ETCD_PORTS
    settings: firewall.Settings = {
        "interface": node.link,
        "peers": cluster.peers.subnets + cluster.peers.strays,
        "pod_cidr": cluster.pod_cidr,
        "public_ports": [kubeadm.API_PORT] if node.is_master else [],
        "ports": ports,
    }
    if node.is_master and cluster.endpoint.floating:
        settings["vrrp"] = True
    if demands.udp_ports:
        settings["udp_ports"] = demands.udp_ports
    return settings


FIREWALL = Concern(name="firewall", stage=Stage.FIREWALL, node=firewall, settings_for_demands=_settings)
