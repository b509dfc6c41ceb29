"""Does the host have what the cluster's programs take for granted: ports, helpers, names and room in the kernel?"""

from collections.abc import Iterator

from provision import catalogue
from provision.checks.host.kernel import assumed
from provision.cluster.plugins.module_utils.host import inotify_limits, sysctl_files
from provision.features.addons.calico import CALICO_NODE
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
def ports(node: Node, desired: Desired) -> Iterator[Finding]:
    if node.seen.joined or node.parts["membership"]["unfinished"]:
        return
    network = node.parts["network"]
    users = {None, node.role, *(["calico"] if CALICO_NODE in desired.workloads else [])}
    for port, entry in catalogue.table("host")["ports"].items():
        elsewhere = entry.get("local") and port in network.get("not_on_loopback", [])
        if entry.get("for") in users and port in network["listening"] and not elsewhere:
            fix = f"Find the program with `ss -ltnp sport = :{port}`, and stop or move it."
            message = f"Port {port}, which {entry['user']} needs, is in use."
            yield finding("warning" if entry.get("optional") else "error", message, fix)


@node_check("host-program-missing")
def programs(node: Node, desired: Desired) -> Iterator[Finding]:
    basics = node.parts.get("basics", {})
    for entry in assumed("programs", node, desired):
        missing = [name for name in entry["names"] if name in basics.get("missing_programs", [])]
        if missing and not (node.seen.joined and entry.get("check")):
            message = f"The install needs {', '.join(missing)}, which is not on the PATH."
            yield finding(blocking(node, entry.get("check", "")), message, f"Install the package {entry['package']}.")
    if not basics.get("kmsg", True):
        yield finding(blocking(node), "kubelet does not start without /dev/kmsg.", "Run `mknod /dev/kmsg c 1 11`.")


@node_check("localhost-unresolved")
def localhost(node: Node, desired: Desired) -> Iterator[Finding]:
    """Calico's health check binds and calls that name, and kubeadm before 1.30.2 calls kubelet by it."""
    addresses = node.parts.get("basics", {}).get("localhost")
    ipv4 = [address for address in addresses or [] if ":" not in address]
    if addresses is not None and ipv4[:1] != ["127.0.0.1"]:
        message = "/etc/hosts does not give 127.0.0.1 for localhost, so health checks by that name fail."
        evidence = f"it gives {', '.join(addresses)}" if addresses else ""
        yield finding(blocking(node), message, "Make `127.0.0.1 localhost` the first line of /etc/hosts.", evidence)


@node_check("resolv-conf-unfit")
def resolver_limits(node: Node, desired: Desired) -> Iterator[Finding]:
    path, network = node.settings["kubelet"]["resolv_conf"], node.parts["network"]
    servers, details = network["resolvers"].get(path, []), network.get("resolver_details", {}).get(path, {})
    fix = "Correct that file, or name another in RESOLV_CONF."
    for number in details.get("empty_servers", []):
        message = f"{path} line {number} is `nameserver` with no address, so kubelet starts no pod."
        yield finding(blocking(node), message, fix)
    if len(servers) > MOST_NAME_SERVERS:
        message = f"{path} names {len(servers)} name servers, and pods get only the first {MOST_NAME_SERVERS}."
        yield finding("warning", message, fix, ", ".join(servers))
    most, domains = (6 if desired.release.minor < 26 else 32) - CLUSTER_DOMAINS, details.get("search", [])
    if len(domains) > most:
        message = f"{path} has {len(domains)} search domains, and pods get only the first {most}."
        yield finding("warning", message, fix, " ".join(domains))


@node_check("iptables-backends-mixed")
def iptables_backends(node: Node, desired: Desired) -> Iterator[Finding]:
    if count := node.parts.get("basics", {}).get("legacy_rules"):
        message = (
            "`iptables` works on nftables, but the legacy tables hold rules too. Calico may choose the wrong ones."
        )
        fix = "Move those rules to `iptables` and reboot. `iptables-legacy-save` lists them."
        yield finding("warning", message, fix, f"{count} legacy rules")


@node_check("br-netfilter-missing")
def forwarding_on_the_link(node: Node, desired: Desired) -> Iterator[Finding]:
    """Turning forwarding on does so for every link, so this shows only where it is on already."""
    closed = node.link in node.parts.get("basics", {}).get("not_forwarding", [])
    if closed and node.parts["host"]["sysctls"][sysctl_files.FORWARDING] == "1":
        key = f"net/ipv4/conf/{node.link}/forwarding"
        fix = f"Run `sysctl -w {key}=1`, and take out whatever sets it to 0."
        yield finding(blocking(node), f"Forwarding is off on {node.link}, so pods get no answers from outside.", fix)


@node_check("inotify-exhausted")
def inotify(node: Node, desired: Desired) -> Iterator[Finding]:
    state = node.parts.get("inotify", {})
    if limit := state.get("exhausted"):
        raised = node.settings["host"].get("inotify") and state["value"] < inotify_limits.LEAST[limit]
        message = f"Root has used up {limit} ({state['value']}), so kubelet and the runtime cannot watch their files."
        evidence = ", ".join(f"{one['name']} (pid {one['pid']}) holds {one['count']}" for one in state["holders"])
        if raised:
            yield finding("warning", message, "`provision apply` raises it.", evidence, repair="auto")
        else:
            more = max(inotify_limits.LEAST[limit], 2 * state["value"])
            fix = f"Stop the program that hoards them, or run `sysctl -w {limit}={more}` and put that in /etc/sysctl.d."
            yield finding(blocking(node), message, f"{fix} Then restart {node.runtime} and kubelet.", evidence)


@node_check("host-limit-reached")
def limits(node: Node, desired: Desired) -> Iterator[Finding]:
    for name, (used, limit) in node.parts.get("limits", {}).items():
        # To conntrack, 0 means no limit.
        if (limit or "conntrack" not in name) and (
            used >= NEARLY * limit or limit - used < SPARE.get(name, LEAST_SPARE)
        ):
            message = f"{name} is {limit}{f' with {used} in use' if used else ''}, which leaves no room for pods."
            yield finding(blocking(node), message, f"Raise it with `sysctl -w {name}=NUMBER`, and in /etc/sysctl.d.")
