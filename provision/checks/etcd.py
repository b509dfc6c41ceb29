"""Can etcd take a write, and for how much longer?"""

import shlex
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.kube import etcd, membership
from provision.findings import Finding
from provision.model.checks import check, finding, node_check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot

DEFAULT_QUOTA = 2 << 30
#: The share of the quota from which the database counts as nearly full.
NEARLY_FULL = 0.85


def _own_member(node: Node) -> Data:
    """The one that has told its size. Empty where there is no etcd."""
    return next((member for member in node.parts["etcd"] if "size" in member), {})


def _quota(node: Node) -> int:
    flags = node.parts["membership"]["static_pods"].get("etcd", {}).get("flags", {})
    given = flags.get("quota-backend-bytes", "")
    return int(given) if given.isdigit() and int(given) else DEFAULT_QUOTA


def _usage(node: Node) -> str:
    member = _own_member(node)
    size, used, quota = (f"{number / (1 << 20):.1f} MiB" for number in (member["size"], member["used"], _quota(node)))
    return f"The database on {node.name} takes {size}, of which {used} is in use. Its quota is {quota}."


def _make_room(node: Node, *then: str) -> str:
    """Nodes have no etcdctl, so the commands use the one in etcd's own pod."""
    login = [f"--cacert={etcd.PKI}/ca.crt", f"--cert={etcd.PKI}/server.crt", f"--key={etcd.PKI}/server.key"]
    etcdctl = shlex.join(["kubectl", "-n", "kube-system", "exec", f"etcd-{node.name}", "--", "etcdctl", *login])
    verbs = [f"compact {_own_member(node)['revision']}", "defrag --cluster", *then]
    return (
        f"Run `{etcdctl}` with " + ", then ".join(f"`{verb}`" for verb in verbs) + ". "
        f"If it is still too large, raise --quota-backend-bytes in {membership.MANIFESTS}/etcd.yaml on each master."
    )


@check("etcd-alarm")
def alarms(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """An alarm keeps a node from joining. It must not stand in the way of a member's repairs."""
    master = next((node for node in desired.masters if _own_member(node)), None)
    if master is None:
        return
    raised = dict.fromkeys(_own_member(master).get("stray_alarms", []), "")
    for member in master.parts["etcd"]:
        raised |= dict.fromkeys(member.get("alarms", []), member["name"] or member["address"])
    for alarm, name in raised.items():
        whose = f" for {name}" if name else ""
        message = f"etcd has raised its {alarm} alarm{whose}, so the cluster cannot take a write."
        if alarm == "NOSPACE":
            yield finding("warning", message, _make_room(master, "alarm disarm"), _usage(master))
        else:
            which = "that master" if name else "any master that differs in `etcdctl endpoint hashkv --cluster`"
            fix = f"Replace {which} with `provision remove {name or 'NAME'}`, and run `etcdctl alarm disarm`."
            yield finding("warning", message, f"{fix} Or `provision restore` a backup.")
    for node in desired.nodes:
        if raised and not node.seen.joined:
            message = f"It cannot join while etcd's {' and '.join(raised)} alarm is raised."
            yield finding("error", message, "Clear the alarm first.", node=node.name)


@node_check("etcd-nearly-full")
def room(node: Node, desired: Desired) -> Iterator[Finding]:
    member = _own_member(node)
    alarmed = any(one.get("alarms") or one.get("stray_alarms") for one in node.parts["etcd"])
    if member and not alarmed and member["size"] >= NEARLY_FULL * _quota(node):
        message = "etcd is near its quota. There it stops taking writes."
        yield finding("warning", message, _make_room(node), _usage(node))
