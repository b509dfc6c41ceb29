"""Checks that our settings will still hold after a reboot or a reload.

The `host` role repairs what it can. These checks name the rest.
"""

from collections.abc import Iterator

from provision.cluster.plugins.module_utils.host import host, sysctl_files
from provision.features.host.host import HOST
from provision.findings import Finding
from provision.model.checks import finding, node_check
from provision.model.desired import Desired, Node

_TAKE_OUT = "Take that setting out."
#: By what is undone: the consequence, and the fix.
_EFFECTS = {
    "swap": ("may turn swap on again, and kubelet does not start with it", _TAKE_OUT),
    "sysctl": ("undoes a sysctl that provision sets, so pods would lose their network", _TAKE_OUT),
    "module": ("keeps a kernel module that the cluster needs from staying loaded", _TAKE_OUT),
    "selinux": ("makes SELinux enforce again", "Take that setting out, or set SELINUX=keep."),
    "firewall": (
        "drops traffic whenever the stored firewall rules are loaded",
        "Allow TCP 6443, 10250, 179 and 5473, IP protocol 4 and the pod range there, between the nodes.",
    ),
    "flush": (
        "deletes the rules of kube-proxy and Calico whenever nftables reloads",
        "Flush only your own tables there.",
    ),
}


def _manages_selinux(node: Node) -> bool:
    return node.config.selinux != "keep" and bool(HOST.state(node)["selinux"]["mode"])


@node_check(host.OVERRIDDEN)
def overrides(node: Node, desired: Desired) -> Iterator[Finding]:
    for override in node.parts.get("later", []):
        if override["undoes"] == "selinux" and not _manages_selinux(node):
            continue
        effect, fix = _EFFECTS[override["undoes"]]
        yield finding("warning", f"{override['place']} {effect}.", fix, override["words"])


@node_check(host.OVERRIDDEN)
def sysctl_files_that_we_cannot_edit(node: Node, desired: Desired) -> Iterator[Finding]:
    rules = host.sysctl_rules(HOST.of(node))
    for file in HOST.state(node).get("sysctl_files", []):
        if file["editable"]:
            continue
        for number in sysctl_files.overriding(file, rules):
            message = f"{file['path']} line {number} is read after provision's sysctl file, and undoes it."
            fix = f"Copy it to /etc/sysctl.d/{file['name']} without that line, or change what writes it."
            line = file["text"].split("\n")[number - 1]
            yield finding("warning", message, fix, line.strip())
