"""Will our settings still hold after a reboot or a reload? The `host` role repairs what it can; this names the rest."""

from collections.abc import Iterator

from provision.cluster.plugins.module_utils.host import host, sysctl_files
from provision.findings import Finding
from provision.model.checks import finding, node_check
from provision.model.desired import Desired, Node

_TAKE_OUT = "Take that setting out."
#: By what is undone: the consequence, and the fix.
_EFFECTS = {
    "swap": ("may turn swap on again, and kubelet does not start with it", _TAKE_OUT),
    "sysctl": ("keeps a sysctl of ours from lasting, so pods would lose their network", _TAKE_OUT),
    "module": ("keeps a kernel module of ours from staying loaded", _TAKE_OUT),
    "selinux": ("makes SELinux enforce again", "Take that setting out, or set SELINUX=keep."),
    "firewall": (
        "drops traffic whenever the stored firewall rules are loaded",
        "Allow TCP 6443, 10250 and 179, IP protocol 4 and the pod range there, between the nodes.",
    ),
    "flush": (
        "deletes the rules of kube-proxy and Calico whenever nftables reloads",
        "Flush only your own tables there.",
    ),
}


@node_check(host.OVERRIDDEN)
def undone_later(node: Node, desired: Desired) -> Iterator[Finding]:
    for one in node.parts.get("later", []):
        effect, fix = _EFFECTS[one["undoes"]]
        if one["undoes"] != "selinux" or (node.config.selinux != "keep" and node.parts["host"]["selinux"]["mode"]):
            yield finding("warning", f"{one['place']} {effect}.", fix, one["words"])
    rules = host.sysctl_rules(node.settings["host"])
    for file in node.parts["host"].get("sysctl_files", []):
        for number in [] if file["editable"] else sysctl_files.overriding(file, rules):
            message = f"{file['path']} line {number} is read after our sysctl file, and undoes it."
            fix = f"Copy it to /etc/sysctl.d/{file['name']} without that line, or change what writes it."
            yield finding("warning", message, fix, file["text"].split("\n")[number - 1].strip())
