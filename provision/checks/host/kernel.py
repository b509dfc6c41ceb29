"""Checks that the running kernel has what kubeadm, kubelet, kube-proxy and Calico need."""

from collections.abc import Iterator
from dataclasses import dataclass

from provision.catalogue.tables import AssumptionKind
from provision.checks.host.requirements import gets_calico, requirements
from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.linux import kernel
from provision.features.host.host import HOST
from provision.features.kubernetes.membership import CONTROL_PLANE, JOIN
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node

_PREFLIGHT = "SystemVerification"
#: Two values of `user` among the modules in host.yml.
_CALICO, _PROVISION = "Calico", "provision"


@dataclass(frozen=True)
class _Module:
    name: str
    #: The program that needs it.
    user: str
    is_loaded: bool
    is_on_disk: bool
    bans: list[kernel.Ban]


def _lacking(table: AssumptionKind, present: list[str], node: Node, desired: Desired) -> list[str]:
    choices = [choice for entry in requirements(table, node, desired) for choice in entry["names"]]
    return [choice for choice in choices if not any(name in present for name in choice.split("|"))]


@node_check("cgroup-controller-missing")
def missing_controllers(node: Node, desired: Desired) -> Iterator[Finding]:
    state = node.parts.get("kernel")
    if state and (missing := _lacking("controllers", state["controllers"], node, desired)):
        switches = " ".join(state["disabled_controllers"])
        fix = f"Take {switches} off the kernel's command line" if switches else "Mount them, or boot a kernel with them"
        message = f"kubelet needs the cgroup controllers {', '.join(missing)}, which this node does not offer."
        yield finding(blocking(node), message, f"{fix}, and reboot.", switches)


def _skips_the_preflight(node: Node) -> bool:
    member = JOIN.get(node) or CONTROL_PLANE.get(node)
    return node.ignores(_PREFLIGHT) or (member is not None and _PREFLIGHT in member["ignore_preflight"])


@node_check("kernel-unsupported")
def missing_build_options(node: Node, desired: Desired) -> Iterator[Finding]:
    """Report build options that kubeadm's preflight would miss. Nothing else reads them, so a member needs none."""
    state = node.parts.get("kernel")
    if not state or node.seen.joined or _skips_the_preflight(node):
        return
    path, release = state["options"]["path"], node.parts["facts"]["kernel"]
    or_skip = f"or add {_PREFLIGHT} to KUBEADM_IGNORE_PREFLIGHT."
    if not path and not state["modules"]["configs"]["on_disk"]:
        message = f"kubeadm reads the kernel's build options, and there is no /boot/config-{release}."
        yield finding("error", message, f"Install that kernel's package again, {or_skip}")
    elif path and (missing := _lacking("kernel_options", state["options"]["on"], node, desired)):
        names = ", ".join(f"CONFIG_{choice.partition('|')[0]}" for choice in missing)
        message = f"kubeadm wants a kernel built with {names}."
        yield finding("error", message, f"Boot your system's own kernel, {or_skip}", path)


def _wanted_modules(node: Node, desired: Desired) -> Iterator[_Module]:
    """Yield the modules that the node needs. Of several that would do, it is the one that is furthest along."""
    states = node.parts["kernel"]["modules"]
    for entry in requirements("modules", node, desired):
        if entry["user"] == _CALICO and not gets_calico(desired):
            continue
        for choice in entry["names"]:
            name = max(choice.split("|"), key=lambda name: (states[name]["present"], states[name]["on_disk"]))
            is_loaded = states[name]["present"] or name in HOST.state(node)["modules"]
            yield _Module(name, entry["user"], is_loaded, states[name]["on_disk"], states[name]["bans"])


def _unloadable(node: Node, state: kernel.State, modules: list[_Module]) -> Iterator[Finding]:
    release = node.parts["facts"]["kernel"]
    unloaded = [module for module in modules if not module.is_loaded]
    if not unloaded:
        return
    names = [module.name for module in unloaded]
    absent = [f"{module.name} (for {module.user})" for module in unloaded if not module.is_on_disk]
    if not state["has_modules"]:
        message = f"The modules of the running kernel are gone from /lib/modules/{release}."
        fix = "If the kernel was updated, reboot into the new one. Otherwise install this one's package again."
        yield finding(blocking(node), message, fix, f"not loaded: {some(names, 8)}")
    elif state["loading_disabled"]:
        message = "kernel.modules_disabled is 1, so no further module can be loaded."
        fix = "List these in /etc/modules-load.d, or take that sysctl out. Then reboot."
        yield finding(blocking(node), message, fix, some(names))
    elif absent:
        fix = f"Install the kernel's further modules: kernel-modules-extra, or linux-modules-extra-{release}."
        yield finding(blocking(node), f"Kernel {release} lacks the modules {some(absent, 8)}.", fix)


def _banned(node: Node, modules: list[_Module]) -> Iterator[Finding]:
    """Yield one finding for each place that bans a module."""
    reported: set[str] = set()
    for module in modules:
        is_loaded_by_us = module.user == _PROVISION
        user = "The cluster" if is_loaded_by_us else module.user
        for ban in module.bans:
            if ban["place"] in reported:
                continue
            reported.add(ban["place"])
            # A soft ban does not stop a module that is loaded by name.
            loads_now = module.is_loaded or (ban["soft"] and is_loaded_by_us)
            when = " after a reboot" if loads_now else ""
            message = f"{user} needs the module {module.name}, which may not load{when}."
            yield finding("warning" if loads_now else blocking(node), message, "Take that ban out.", ban["place"])


@node_check("kernel-module-unavailable")
def unavailable_modules(node: Node, desired: Desired) -> Iterator[Finding]:
    state = node.parts.get("kernel")
    # Nothing lists what a kernel without modules has built in.
    if not state or not state["modular"]:
        return
    modules = list(_wanted_modules(node, desired))
    yield from _unloadable(node, state, modules)
    yield from _banned(node, modules)
