"""Will the cluster last: are its certificates far from their end, and do the masters back it up?"""

import time
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.kubeadm import encryption
from provision.cluster.plugins.module_utils.lifecycle import backup, kept_backups, upkeep, upkeep_jobs
from provision.features.hardening import ON_REQUEST
from provision.findings import Finding
from provision.model import certificates
from provision.model.checks import check, finding, node_check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot

#: One daily backup may be missed.
OLD_DAYS = 2


@node_check(certificates.FINDING)
def ending(node: Node, desired: Desired) -> Iterator[Finding]:
    """Never an error here, which would stand in the way of the node's repairs."""
    if node.seen.joined:
        for ending in certificates.near_their_end(certificates.listing([node])):
            yield finding("warning", ending.message, ending.fix, ending.evidence)


@check("upkeep-off")
def unscheduled(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    if lacking := [node.name for node in desired.masters if node.seen.joined and "upkeep" not in node.settings]:
        message = "provision neither backs up this adopted cluster each day nor renews its certificates."
        yield finding("warning", message, ON_REQUEST, some(lacking))


@node_check("upkeep-failed")
def failing(node: Node, desired: Desired) -> Iterator[Finding]:
    if "upkeep" not in node.settings or not upkeep.is_installed(state := node.parts["upkeep"]):
        return
    for job, own in state["jobs"].items():
        service = upkeep.unit(job, "service")
        if own["failure"]:
            fix = f"Correct what the evidence names. To try again at once, run `systemctl start {service}` there."
            yield finding("warning", f"The {upkeep.PURPOSES[job]} has failed.", fix, own["failure"])
        if not own["armed"]:
            message = f"The timer for the {upkeep.PURPOSES[job]} is off."
            yield finding("warning", message, "`provision apply` repairs this.", repair="auto")


@node_check("backup-old")
def old(node: Node, desired: Desired) -> Iterator[Finding]:
    member, now = node.parts["membership"], node.parts["clock"][1]
    if "upkeep" not in node.settings or not node.seen.joined:
        return
    state, service = node.parts["upkeep"], upkeep.unit(upkeep_jobs.BACKUP, "service")
    newest = kept_backups.newest(state["backups"], member["authorities"].get("ca.crt", ""), now)
    if not backup.is_possible(member):
        message = "It makes no backups, since its etcd or its authority's key is elsewhere."
        yield finding("info", message, "Back the cluster up with the tool that built it.")
    elif not upkeep.is_installed(state):
        message = "It makes no daily backup yet, and does not renew its certificates."
        yield finding("warning", message, "`provision apply` repairs this.", repair="auto")
    elif not newest or now - newest["taken"] > OLD_DAYS * kept_backups.DAY:
        fix = f"Run `systemctl start {service}` there. If that fails, `journalctl -u {service}` says why."
        if newest:
            day, age = time.strftime("%Y-%m-%d", time.gmtime(newest["taken"])), now - newest["taken"]
            message = f"Its newest backup is {age // kept_backups.DAY:.0f} days old, from {day}."
            yield finding("warning", message, fix, newest["path"])
        else:
            yield finding("warning", f"It has no daily backup of this cluster in {kept_backups.FOLDER}.", fix)


@node_check("backup-incomplete")
def without_the_key(node: Node, desired: Desired) -> Iterator[Finding]:
    flags = node.parts["membership"]["static_pods"].get("kube-apiserver", {}).get("flags", {})
    path = flags.get(encryption.FLAG)
    if "upkeep" in node.settings and path and not path.startswith("/etc/kubernetes/"):
        message = "Its daily backups lack the file that encrypts Secrets, which is outside /etc/kubernetes."
        yield finding("warning", message, "Move it there. Until then, keep a copy yourself.", path)
