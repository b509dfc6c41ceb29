"""Does the running kernel have what kubeadm, kubelet, kube-proxy and Calico need?"""

from collections.abc import Iterator

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Data, some
from provision.features.addons.calico import CALICO_NODE
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node


def assumed(table: str, node: Node, desired: Desired) -> list[Data]:
    """The entries of a table in the catalogue's host.yml that apply to this node and release."""
    cgroup, minor = 2 if node.parts["facts"]["cgroup_v2"] else 1, desired.release.minor
    return [
        entry
        for entry in catalogue.table("host")[table]
        if entry.get("cgroup", cgroup) == cgroup and entry.get("from", minor) <= minor < entry.get("before", minor + 1)
    ]


def _lacking(table: str, present: list[str], node: Node, desired: Desired) -> list[str]:
    names = [name for entry in assumed(table, node, desired) for name in entry["names"]]
    return [name for name in names if set(name.split("|")).isdisjoint(present)]


@node_check("cgroup-controller-missing")
def controllers(node: Node, desired: Desired) -> Iterator[Finding]:
    kernel = node.parts.get("kernel")
    if kernel and (missing := _lacking("controllers", kernel["controllers"], node, desired)):
        switches = " ".join(kernel["disabled_controllers"])
        fix = f"Take {switches} off the kernel's command line" if switches else "Mount them, or boot a kernel with them"
        message = f"kubelet needs the cgroup controllers {', '.join(missing)}, which this node does not offer."
        yield finding(blocking(node), message, f"{fix}, and reboot.", switches)


@node_check("kernel-unsupported")
def build_options(node: Node, desired: Desired) -> Iterator[Finding]:
    """Only kubeadm's preflight reads them, so a member needs none, nor a node on which that test is off."""
    kernel = node.parts.get("kernel")
    member = node.settings.get("join") or node.settings.get("control_plane") or {}
    excused = node.ignores("SystemVerification") or "SystemVerification" in member.get("ignore_preflight", [])
    if not kernel or node.seen.joined or excused:
        return
    path, release = kernel["options"]["path"], node.parts["facts"]["kernel"]
    skip = "or add SystemVerification to KUBEADM_IGNORE_PREFLIGHT."
    if not path and not kernel["modules"]["configs"]["on_disk"]:
        message = f"kubeadm reads the kernel's build options, and there is no /boot/config-{release}."
        yield finding("error", message, f"Install that kernel's package again, {skip}")
    elif path and (missing := _lacking("kernel_options", kernel["options"]["on"], node, desired)):
        names = ", ".join(f"CONFIG_{name.partition('|')[0]}" for name in missing)
        yield finding(
            "error", f"kubeadm wants a kernel built with {names}.", f"Boot your system's own kernel, {skip}", path
        )


def _wanted_modules(node: Node, desired: Desired) -> Iterator[tuple[str, str, Data]]:
    """Each module's name, user and state. Of several that would do, the one that is furthest along."""
    states = node.parts["kernel"]["modules"]
    for entry in assumed("modules", node, desired):
        for choice in entry["names"] if entry["user"] != "Calico" or CALICO_NODE in desired.workloads else []:
            name = max(choice.split("|"), key=lambda name: (states[name]["present"], states[name]["on_disk"]))
            present = states[name]["present"] or name in node.parts["host"]["modules"]
            yield name, entry["user"], states[name] | {"present": present}


@node_check("kernel-module-unavailable")
def modules(node: Node, desired: Desired) -> Iterator[Finding]:
    kernel, release = node.parts.get("kernel"), node.parts["facts"]["kernel"]
    # Nothing lists what a kernel without modules has built in.
    if not kernel or not kernel["modular"]:
        return
    wanted = list(_wanted_modules(node, desired))
    unloaded = [name for name, _, state in wanted if not state["present"]]
    absent = [f"{name} (for {user})" for name, user, state in wanted if name in unloaded and not state["on_disk"]]
    if unloaded and not kernel["has_modules"]:
        message = f"The modules of the running kernel are gone from /lib/modules/{release}."
        fix = "If the kernel was updated, reboot into the new one. Else install this one's package again."
        yield finding(blocking(node), message, fix, f"not loaded: {some(unloaded, 8)}")
    elif unloaded and kernel["loading_disabled"]:
        message = "kernel.modules_disabled is 1, so no further module can be loaded."
        fix = "List these in /etc/modules-load.d, or take that sysctl out. Then reboot."
        yield finding(blocking(node), message, fix, some(unloaded))
    elif absent:
        fix = f"Install the kernel's further modules: kernel-modules-extra, or linux-modules-extra-{release}."
        yield finding(blocking(node), f"Kernel {release} lacks the modules {some(absent, 8)}.", fix)
    said = set()
    for name, user, state in wanted:
        for ban in [ban for ban in state["bans"] if ban["place"] not in said]:
            said.add(ban["place"])
            loads_now = state["present"] or (ban["soft"] and user == "provision")
            when = " after a reboot" if loads_now else ""
            message = (
                f"{'The cluster' if user == 'provision' else user} needs the module {name}, which may not load{when}."
            )
            yield finding("warning" if loads_now else blocking(node), message, "Take that ban out.", ban["place"])
