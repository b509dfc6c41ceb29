"""Is each machine fit to be a node?"""

import shlex
from collections import defaultdict
from collections.abc import Iterator

from provision import catalogue
from provision.catalogue import os_release
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.host import firewall
from provision.cluster.plugins.module_utils.runtime import images
from provision.findings import Finding
from provision.model.checks import blocking, check, finding, node_check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot

GIB = 1 << 30
DISK_LIMIT = 0.85
#: Roughly what the runtime, the packages and the unpacked images take.
INSTALL_SIZE = 3 * GIB


@node_check("system-unsupported")
def systems(node: Node, desired: Desired) -> Iterator[Finding]:
    facts, table = node.parts["facts"], catalogue.table("systems")
    name, system = facts["os"].get("PRETTY_NAME", "An unknown system"), catalogue.system(facts["os"])
    known = "; ".join(f"{key} {', '.join(entry['versions'])}" for key, entry in table["systems"].items())
    if os_release.is_too_old(facts["os"], table):
        message = f"{name} is of RHEL 7's age, and cannot take the packages that are built for RHEL 8."
        yield finding(blocking(node), message, f"Use one of: {known}.")
    elif system is None:
        yield finding("error", f"{name} is not supported.", f"Use one of: {known}.")
    elif not system.tested:
        message = f"{name} is not a listed system, and is treated as {system.name} {system.version}."
        yield finding("warning", message, f"Listed: {known}.")
    if system and not facts["package_manager"]:
        yield finding(
            blocking(node), "It has neither its family's apt-get nor dnf.", "Install dnf, as in `yum install dnf`."
        )
    if facts["machine"] not in table["architectures"]:
        yield finding("error", f"There are no packages for a {facts['machine']} CPU.", "Use an x86-64 or arm64 server.")
    if not facts["systemd"]:
        yield finding(
            "error", "systemd does not run this machine.", "Use a server or virtual machine that boots with it."
        )


@node_check("kernel-unsupported")
def kernels(node: Node, desired: Desired) -> Iterator[Finding]:
    facts, release = node.parts["facts"], desired.release
    if version_of(facts["kernel"]) < version_of(release.kernel):
        message = f"Kubernetes {release.version} needs kernel {release.kernel}, and this is {facts['kernel']}."
        yield finding(blocking(node, "SystemVerification"), message, "Upgrade the kernel, or change K8S_VERSION.")
    if release.needs_cgroup_v2 and not facts["cgroup_v2"]:
        message = f"It uses cgroup v1, which Kubernetes {release.version} accepts only because we tell it to."
        yield finding(
            "warning", message, "Boot with systemd.unified_cgroup_hierarchy=1 before a later release drops it."
        )


@node_check("system-unsupported")
def old_cpus(node: Node, desired: Desired) -> Iterator[Finding]:
    calico = desired.release.calico
    needs_v2 = version_of(calico) >= version_of(catalogue.table("calico")["x86_64_v2_from"])
    is_ours = "calico" in desired.candidates and not node.config.calico_manifest
    if needs_v2 and is_ours and node.parts["facts"].get("cpu_is_x86_64_v1"):
        message = f"Its CPU lacks x86-64-v2, which Calico {calico} needs."
        yield finding(blocking(node), message, "Give a virtual machine the CPU type `host`, or set K8S_VERSION=1.33.")


@node_check("master-too-small")
def master_size(node: Node, desired: Desired) -> Iterator[Finding]:
    facts = node.parts["facts"]
    for name, has, needs, unit in (
        ("NumCPU", facts["cpus"], 2, "CPUs"),
        ("Mem", facts["memory_kib"] >> 10, 1700, "MB"),
    ):
        if node.is_master and has < needs and not node.seen.joined:
            fix = "" if node.ignores(name) else f"Give it more, or add {name} to KUBEADM_IGNORE_PREFLIGHT."
            yield finding(
                blocking(node, name), f"kubeadm wants {needs} {unit} on a master, and this one has {has}.", fix
            )


def _is_installed(node: Node) -> bool:
    """Whether the packages and images take their room already, as after a run that failed in kubeadm."""
    if node.seen.joined:
        return True
    has_images = "images" in node.parts and not images.lacking(node.parts["images"], node.settings["images"])
    return node.seen.has_packages and has_images


@node_check("disk-pressure-image-gc")
def disks(node: Node, desired: Desired) -> Iterator[Finding]:
    store = node.config.data_dir or "/var/lib/containerd"
    if node.runtime == "docker" and (node.parts["docker"]["version"] or not node.config.data_dir):
        store = node.parts["docker"]["data_root"]
    full: dict[str, list[str]] = defaultdict(list)
    for path, disk in node.parts["disks"].items():
        coming = INSTALL_SIZE if path == store and not _is_installed(node) else 0
        used = 1 - (disk["free"] - coming) / (disk["size"] or 1)
        if used >= DISK_LIMIT:
            full[f"{min(used, 1):.0%} full{' after the install' if coming else ''}"].append(path)
        elif disk["inodes"] and disk["free_inodes"] < 0.05 * disk["inodes"]:
            full["almost out of inodes"].append(path)
    if full:
        yield finding(
            blocking(node),
            f"A disk is too full. From {DISK_LIMIT:.0%}, kubelet deletes images and evicts pods.",
            "Free some space, or set DATA_DIR to a folder on a larger disk.",
            "; ".join(f"{', '.join(paths)}: {state}" for state, paths in full.items()),
        )


@node_check("data-mount-absent")
def absent_mounts(node: Node, desired: Desired) -> Iterator[Finding]:
    """Any local disk may hold the cluster that a master seems to lack."""
    founding = node.is_master and not node.seen.joined
    for mount in node.parts.get("absent_mounts", []):
        if mount["holds"] or (founding and not mount["remote"]):
            holds = f"It holds {', '.join(mount['holds'])}." if mount["holds"] else "An earlier cluster may be on it."
            fix = f"Run `mount {shlex.quote(mount['point'])}`. If it is gone for good, take it out of /etc/fstab."
            yield finding("error", f"/etc/fstab lists {mount['point']}, which is not mounted. {holds}", fix)


@node_check("hostname-uppercase")
def hostnames(node: Node, desired: Desired) -> Iterator[Finding]:
    hostname = node.parts["facts"]["hostname"]
    if hostname != node.name and not node.seen.joined and not node.seen.target.given_name:
        message = f"The hostname {hostname} is not a valid node name, so the node registers as {node.name}."
        yield finding("warning", message, "Nothing. The hostname stays as it is.", repair="auto")


def _shared(nodes: list[Node], values: list[str]) -> Iterator[tuple[str, list[Node]]]:
    holders: dict[str, list[Node]] = defaultdict(list)
    for node, value in zip(nodes, values, strict=True):
        holders[value].append(node)
    return ((value, group) for value, group in holders.items() if value and len(group) > 1)


@check("node-identity-duplicate")
def duplicate_identities(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    nodes = desired.nodes
    rename = (
        "Name it with --node-name." if desired.config.local else "Name each in env.conf, as in npu-02=198.51.100.22."
    )
    for name, group in _shared(nodes, [node.name for node in nodes]):
        evidence = ", ".join(node.ip for node in group)
        yield finding("error", f"{len(group)} machines would register as {name}.", rename, evidence, name)
    macs = [
        next((link["mac"] for link in node.parts["network"]["links"] if link["name"] == node.link), "")
        for node in nodes
    ]
    for what, values, fix in (
        (
            "machine-id",
            [node.parts["facts"]["machine_id"] for node in nodes],
            "Empty /etc/machine-id on the clones and reboot.",
        ),
        ("product UUID", [node.parts["facts"]["product_uuid"] for node in nodes], "Give each virtual machine its own."),
        ("MAC address", macs, "Give each network card its own."),
    ):
        for value, group in _shared(nodes, values):
            message = f"{', '.join(node.name for node in group)} have the same {what}, as cloned machines do."
            yield finding("warning", message, fix, value)
    for node in nodes:
        holder = fleet.api.get("nodes", {}).get(node.name, {}).get("address")
        holder = holder or (fleet.invitation and fleet.invitation.name_holder)
        if holder and not node.seen.joined and holder not in node.seen.addresses:
            fix = f"{rename} If that machine is gone for good, `kubectl delete node {node.name}` instead."
            yield finding("error", f"The name {node.name} is taken by the node at {holder}.", fix, node=node.name)


@node_check("firewall-blocks-cluster")
def firewalls(node: Node, desired: Desired) -> Iterator[Finding]:
    if node.parts["firewall"].get("drops_input"):
        fix = "Allow TCP 6443, 10250 and 179, IP protocol 4 and the pod range between the nodes."
        yield finding(
            "warning", "iptables drops incoming traffic by default, and neither ufw nor firewalld manages it.", fix
        )
    if node.parts["firewall"].get("dormant"):
        fix = "Disable it, or start it and run this again to have the cluster's ports opened."
        yield finding("warning", "firewalld is stopped, but it will start at the next boot.", fix)
    error, master = node.parts["network"]["master_error"], desired.master
    # A firewall that we are about to open explains it.
    if error and not (master and firewall.diff(master.parts["firewall"], master.settings["firewall"])):
        fix = "Open that port on the master, and in any firewall between the two."
        yield finding(blocking(node), "It cannot reach the master's port 6443.", fix, error)


@node_check("default-route-missing")
def default_routes(node: Node, desired: Desired) -> Iterator[Finding]:
    if not any(route["to"] == "default" for route in node.parts["network"]["routes"]):
        fix = f"Add one, even if it leads nowhere: `ip route add default dev {node.link}`."
        yield finding("warning", "It has no default route, so it cannot reach the cluster's service addresses.", fix)
