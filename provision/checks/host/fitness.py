"""Checks that each machine's system, kernel, CPU and memory suit a node."""

from collections.abc import Iterator

from provision import catalogue
from provision.catalogue import os_release
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.features.addons.calico import CALICO
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node

#: What kubeadm's preflight asks of a master.
_MASTER_CPUS = 2
_MASTER_MEGABYTES = 1700


@node_check("system-unsupported")
def unsupported_system(node: Node, desired: Desired) -> Iterator[Finding]:
    facts, table = node.parts["facts"], catalogue.table("systems")
    name = facts["os"].get("PRETTY_NAME", "An unknown system")
    system = catalogue.system(facts["os"])
    listed = "; ".join(f"{key} {', '.join(entry['versions'])}" for key, entry in table["systems"].items())
    if os_release.is_too_old(facts["os"], table):
        message = f"{name} is as old as RHEL 7, and cannot take the packages, which are built for RHEL 8."
        yield finding(blocking(node), message, f"Use one of: {listed}.")
    elif system is None:
        yield finding("error", f"{name} is not supported.", f"Use one of: {listed}.")
    elif not system.tested:
        message = f"{name} is not a listed system, and is treated as {system.name} {system.version}."
        yield finding("warning", message, f"If that fails, use one of: {listed}.")
    if system and not facts["package_manager"]:
        message = "Its system's package manager, apt-get or dnf, is not installed."
        yield finding(blocking(node), message, "Install dnf, as in `yum install dnf`.")
    if facts["machine"] not in table["architectures"]:
        yield finding("error", f"There are no packages for a {facts['machine']} CPU.", "Use an x86-64 or arm64 server.")
    if not facts["systemd"]:
        fix = "Use a server or virtual machine that boots with systemd."
        yield finding("error", "systemd does not run this machine.", fix)


@node_check("kernel-unsupported")
def old_kernel(node: Node, desired: Desired) -> Iterator[Finding]:
    facts, release = node.parts["facts"], desired.release
    if version_of(facts["kernel"]) < version_of(release.kernel):
        message = f"Kubernetes {release.version} needs kernel {release.kernel}, and this is {facts['kernel']}."
        yield finding(blocking(node, "SystemVerification"), message, "Upgrade the kernel, or change K8S_VERSION.")
    if release.needs_cgroup_v2 and not facts["cgroup_v2"]:
        message = f"It uses cgroup v1, which Kubernetes {release.version} accepts only because provision tells it to."
        fix = "Boot with systemd.unified_cgroup_hierarchy=1 before a later release drops cgroup v1."
        yield finding("warning", message, fix)


@node_check("system-unsupported")
def old_cpu(node: Node, desired: Desired) -> Iterator[Finding]:
    version = desired.release.calico
    needs_v2 = version_of(version) >= version_of(catalogue.table("calico")["x86_64_v2_from"])
    gets_that_version = CALICO.name in desired.candidates and not node.config.calico_manifest
    if needs_v2 and gets_that_version and node.parts["facts"].get("cpu_is_x86_64_v1"):
        message = f"Its CPU lacks x86-64-v2, which Calico {version} needs."
        yield finding(blocking(node), message, "Give a virtual machine the CPU type `host`, or set K8S_VERSION=1.33.")


@node_check("master-too-small")
def small_master(node: Node, desired: Desired) -> Iterator[Finding]:
    if not node.is_master or node.seen.joined:
        return
    facts = node.parts["facts"]
    sizes = (
        ("NumCPU", facts["cpus"], _MASTER_CPUS, "CPUs"),
        ("Mem", facts["memory_kib"] // 1024, _MASTER_MEGABYTES, "MB"),
    )
    for preflight, present, needed, unit in sizes:
        if present < needed:
            message = f"kubeadm wants {needed} {unit} on a master, and this one has {present}."
            fix = "" if node.ignores(preflight) else f"Give it more, or add {preflight} to KUBEADM_IGNORE_PREFLIGHT."
            yield finding(blocking(node, preflight), message, fix)
