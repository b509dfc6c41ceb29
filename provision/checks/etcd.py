"""Checks that etcd can take a write, and is not about to stop."""

import shlex
from collections.abc import Iterator

from provision.checks.control_plane import flags_of
from provision.cluster.plugins.module_utils.kube import etcd, membership
from provision.findings import Finding
from provision.model.checks import check, finding, node_check
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot

DEFAULT_QUOTA = 2 << 30
#: The share of the quota from which the database counts as nearly full.
NEARLY_FULL = 0.85


def _local_member(node: Node) -> etcd.Member | None:
    """Return the member that runs on this node. It is the only one that has told its size."""
    return next((member for member in node.parts["etcd"] if "size" in member), None)


def _quota(node: Node) -> int:
    given = flags_of("etcd", node.seen).get("quota-backend-bytes", "")
    return int(given) if given.isdigit() and int(given) else DEFAULT_QUOTA


def _usage(node: Node, member: etcd.Member) -> str:
    size, used, quota = (f"{number / (1 << 20):.1f} MiB" for number in (member["size"], member["used"], _quota(node)))
    return f"The database on {node.name} takes {size}, of which {used} is in use. Its quota is {quota}."


def _how_to_make_room(node: Node, member: etcd.Member, *last_commands: str) -> str:
    """Return the fix for a full database. Nodes have no etcdctl, so it uses the one in etcd's own pod."""
    login = [f"--cacert={etcd.PKI}/ca.crt", f"--cert={etcd.PKI}/server.crt", f"--key={etcd.PKI}/server.key"]
    etcdctl = shlex.join(["kubectl", "-n", "kube-system", "exec", f"etcd-{node.name}", "--", "etcdctl", *login])
    commands = [f"compact {member['revision']}", "defrag --cluster", *last_commands]
    in_turn = ", then ".join(f"`{command}`" for command in commands)
    return (
        f"Run `{etcdctl}` with {in_turn}. "
        f"If it is still too large, raise --quota-backend-bytes in {membership.MANIFESTS}/etcd.yaml on each master."
    )


def _how_to_replace(name: str) -> str:
    which = "that master" if name else "any master that differs in `etcdctl endpoint hashkv --cluster`"
    return (
        f"Replace {which} with `provision remove {name or 'NAME'}`, and run `etcdctl alarm disarm`. "
        "Or `provision restore` a backup."
    )


def _raised_alarms(master: Node, local: etcd.Member) -> dict[str, str]:
    """Return each alarm with the name of its member, or with "" where it names none that is known."""
    raised = dict.fromkeys(local.get("stray_alarms", []), "")
    for member in master.parts["etcd"]:
        for alarm in member.get("alarms", []):
            raised[alarm] = member["name"] or member["address"]
    return raised


@check("etcd-alarm")
def alarms(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    """Report etcd's alarms. They are errors only for nodes that would join: a member's repairs must go on."""
    master = next((node for node in desired.masters if _local_member(node)), None)
    local = _local_member(master) if master else None
    if master is None or local is None:
        return
    raised = _raised_alarms(master, local)
    for alarm, name in raised.items():
        whose = f" for {name}" if name else ""
        message = f"etcd has raised its {alarm} alarm{whose}, so the cluster cannot take a write."
        if alarm == "NOSPACE":
            yield finding("warning", message, _how_to_make_room(master, local, "alarm disarm"), _usage(master, local))
        else:
            yield finding("warning", message, _how_to_replace(name))
    for node in desired.nodes:
        if raised and not node.seen.joined:
            message = f"It cannot join while etcd's {' and '.join(raised)} alarm is raised."
            yield finding("error", message, "Clear the alarm first.", node=node.name)


@node_check("etcd-nearly-full")
def nearly_full(node: Node, desired: Desired) -> Iterator[Finding]:
    local = _local_member(node)
    has_an_alarm = any(member.get("alarms") or member.get("stray_alarms") for member in node.parts["etcd"])
    if local and not has_an_alarm and local["size"] >= NEARLY_FULL * _quota(node):
        message = "etcd is near its quota, at which it stops taking writes."
        yield finding("warning", message, _how_to_make_room(node, local), _usage(node, local))
