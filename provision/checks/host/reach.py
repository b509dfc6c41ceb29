"""Checks that no firewall and no missing route keeps a node from the rest of the cluster."""

from collections.abc import Iterator

from provision.cluster.plugins.module_utils.host import firewall
from provision.cluster.plugins.module_utils.kubeadm.kubeadm import API_PORT
from provision.features.host.firewall import FIREWALL
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node


def _will_open_ports(master: Node | None) -> bool:
    return master is not None and bool(firewall.diff(FIREWALL.state(master), FIREWALL.of(master)))


@node_check("firewall-blocks-cluster")
def firewalls(node: Node, desired: Desired) -> Iterator[Finding]:
    state = FIREWALL.state(node)
    if state.get("drops_input"):
        message = "iptables drops incoming traffic by default, and neither ufw nor firewalld manages it."
        ports = ", ".join(map(str, [API_PORT, *FIREWALL.of(node)["ports"]]))
        fix = f"Allow TCP {ports}, IP protocol 4 and the pod range between the nodes."
        yield finding("warning", message, fix)
    if state.get("dormant"):
        fix = "Disable it, or start it and run this again to have the cluster's ports opened."
        yield finding("warning", "firewalld is stopped, but it will start at the next boot.", fix)
    error = node.parts["network"]["master_error"]
    if error and not _will_open_ports(desired.master):
        fix = "Open that port on the master, and in any firewall between the two."
        yield finding(blocking(node), "It cannot reach the master's port 6443.", fix, error)


@node_check("default-route-missing")
def no_default_route(node: Node, desired: Desired) -> Iterator[Finding]:
    if not any(route["to"] == "default" for route in node.parts["network"]["routes"]):
        fix = f"Add one, even if it leads nowhere: `ip route add default dev {node.link}`."
        yield finding("warning", "It has no default route, so it cannot reach the cluster's service addresses.", fix)
