"""Checks for what the cluster's programs take for granted: ports, helpers, names and room in the kernel."""

from collections.abc import Iterator

from provision import catalogue
from provision.checks.host.requirements import is_for, requirements
from provision.cluster.plugins.module_utils.host import raised_limits, sysctl_files
from provision.features.host.host import HOST
from provision.features.kubernetes.kubelet import KUBELET
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node

#: From this share of a limit on, it counts as reached. So does one with less than SPARE to go.
NEARLY = 0.95
SPARE = {"kernel.pid_max": 300, "kernel.threads-max": 300, "fs.file-max": 1000}
LEAST_SPARE = 10
MOST_NAME_SERVERS = 3
#: A pod's search list starts with this many domains of the cluster's.
CLUSTER_DOMAINS = 3


@node_check("port-in-use")
def busy_ports(node: Node, desired: Desired) -> Iterator[Finding]:
    if node.seen.joined or node.parts["membership"]["unfinished"]:
        return
    network = node.parts["network"]
    for port, entry in catalogue.table("host")["ports"].items():
        # A program that binds only loopback does not mind a listener on another address.
        can_share = entry.get("local") and port in network.get("not_on_loopback", [])
        if port in network["listening"] and not can_share and is_for(entry.get("for"), node, desired):
            message = f"Port {port}, which {entry['user']} needs, is in use."
            fix = f"Find the program with `ss -ltnp sport = :{port}`, and stop or move it."
            yield finding("warning" if entry.get("optional") else "error", message, fix)


@node_check("host-program-missing")
def missing_programs(node: Node, desired: Desired) -> Iterator[Finding]:
    basics = node.parts.get("basics")
    if not basics:
        return
    for entry in requirements("programs", node, desired):
        missing = [name for name in entry["names"] if name in basics["missing_programs"]]
        preflight = entry.get("check", "")
        # A member has passed kubeadm's preflight.
        if missing and not (preflight and node.seen.joined):
            message = f"The install needs {', '.join(missing)}, which is not on the PATH."
            yield finding(blocking(node, preflight), message, f"Install the package {entry['package']}.")
    if not basics["kmsg"]:
        yield finding(blocking(node), "kubelet does not start without /dev/kmsg.", "Run `mknod /dev/kmsg c 1 11`.")


@node_check("localhost-unresolved")
def localhost(node: Node, desired: Desired) -> Iterator[Finding]:
    """Report a `localhost` that is not 127.0.0.1.

    Calico's health check binds and calls that name, and kubeadm before 1.30.2 calls kubelet by it.
    """
    basics = node.parts.get("basics")
    if not basics:
        return
    addresses = basics["localhost"]
    first_ipv4 = next((address for address in addresses if ":" not in address), None)
    if first_ipv4 != "127.0.0.1":
        message = "/etc/hosts does not give 127.0.0.1 for localhost, so health checks by that name fail."
        evidence = f"it gives {', '.join(addresses)}" if addresses else ""
        yield finding(blocking(node), message, "Make `127.0.0.1 localhost` the first line of /etc/hosts.", evidence)


@node_check("resolv-conf-unfit")
def resolver_limits(node: Node, desired: Desired) -> Iterator[Finding]:
    path, network = KUBELET.of(node)["resolv_conf"], node.parts["network"]
    servers = network["resolvers"].get(path, [])
    details = network.get("resolver_details", {}).get(path) or {"search": [], "empty_servers": []}
    fix = "Correct that file, or name another in RESOLV_CONF."
    for number in details["empty_servers"]:
        message = f"{path} line {number} is `nameserver` with no address, so kubelet starts no pod."
        yield finding(blocking(node), message, fix)
    if len(servers) > MOST_NAME_SERVERS:
        message = f"{path} names {len(servers)} name servers, and pods get only the first {MOST_NAME_SERVERS}."
        yield finding("warning", message, fix, ", ".join(servers))
    kubelets_limit = 6 if desired.release.minor < 26 else 32
    most_domains = kubelets_limit - CLUSTER_DOMAINS
    domains = details["search"]
    if len(domains) > most_domains:
        message = f"{path} has {len(domains)} search domains, and pods get only the first {most_domains}."
        yield finding("warning", message, fix, " ".join(domains))


@node_check("iptables-backends-mixed")
def mixed_iptables_backends(node: Node, desired: Desired) -> Iterator[Finding]:
    basics = node.parts.get("basics")
    if basics and basics["legacy_rules"]:
        message = "`iptables` uses nftables, but the legacy tables hold rules too. Calico may choose the wrong ones."
        fix = "Move those rules to `iptables` and reboot. `iptables-legacy-save` lists them."
        yield finding("warning", message, fix, f"{basics['legacy_rules']} legacy rules")


@node_check("br-netfilter-missing")
def link_without_forwarding(node: Node, desired: Desired) -> Iterator[Finding]:
    """Report that the node's own link does not forward, where the host does.

    Where the host does not, `apply` turns forwarding on, and that does so for every link.
    """
    basics = node.parts.get("basics")
    is_off = basics is not None and node.link in basics["not_forwarding"]
    if is_off and HOST.state(node)["sysctls"][sysctl_files.FORWARDING] == "1":
        fix = f"Run `sysctl -w net/ipv4/conf/{node.link}/forwarding=1`, and take out whatever sets it to 0."
        yield finding(blocking(node), f"Forwarding is off on {node.link}, so pods get no answers from outside.", fix)


@node_check("inotify-exhausted")
def exhausted_inotify(node: Node, desired: Desired) -> Iterator[Finding]:
    state = node.parts.get("inotify")
    if not state or not state["exhausted"]:
        return
    limit, value = state["exhausted"], state["value"] or 0
    least = raised_limits.INOTIFY.least[limit]
    message = f"Root has used up {limit} ({value}), so kubelet and the runtime cannot watch their files."
    holders = ", ".join(
        f"{holder['name']} (pid {holder['pid']}) holds {holder['count']}" for holder in state["holders"]
    )
    if HOST.of(node).get("inotify") and value < least:
        yield finding("warning", message, "`provision apply` raises it.", holders, repair="auto")
        return
    fix = (
        f"Stop the program that hoards them, or run `sysctl -w {limit}={max(least, 2 * value)}` and put that in "
        f"/etc/sysctl.d. Then restart {node.runtime} and kubelet."
    )
    yield finding(blocking(node), message, fix, holders)


def _is_reached(name: str, used: int, limit: int) -> bool:
    if limit == 0 and "conntrack" in name:
        # To conntrack, 0 means no limit.
        return False
    return used >= NEARLY * limit or limit - used < SPARE.get(name, LEAST_SPARE)


@node_check("host-limit-reached")
def reached_limits(node: Node, desired: Desired) -> Iterator[Finding]:
    for name, (used, limit) in node.parts.get("limits", {}).items():
        if _is_reached(name, used, limit):
            in_use = f" with {used} in use" if used else ""
            message = f"{name} is {limit}{in_use}, which leaves no room for pods."
            yield finding(blocking(node), message, f"Raise it with `sysctl -w {name}=NUMBER`, and in /etc/sysctl.d.")
