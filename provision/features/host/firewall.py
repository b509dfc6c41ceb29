"""The cluster's ports in a node's ufw or firewalld."""

from provision.cluster.plugins.module_utils.host import firewall
from provision.cluster.plugins.module_utils.kubeadm import kubeadm
from provision.model.cluster_settings import ClusterSettings
from provision.model.concern import Concern, Demands
from provision.model.desired import Node
from provision.model.stages import Stage

BGP_PORT = 179


def _settings(node: Node, cluster: ClusterSettings, demands: Demands) -> firewall.Settings:
    ports = [kubeadm.KUBELET_PORT, BGP_PORT]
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
