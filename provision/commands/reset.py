"""`provision reset`."""

from rich.prompt import Prompt

from provision.cluster.plugins.module_utils.core.change import Data, pack, some
from provision.cluster.plugins.module_utils.core.consent import GPU_ACCESS, RESET
from provision.cluster.plugins.module_utils.kubeadm import load_balancer
from provision.cluster.plugins.module_utils.lifecycle import kept_backups
from provision.cluster.plugins.plugin_utils.containerd.containerd_toml import containerd_edit
from provision.engine.acting import act, predict, refuse
from provision.engine.asking import ask_consent
from provision.engine.observing import observe
from provision.engine.scope import scope
from provision.engine.session import Session
from provision.model.desired import Desired, Node
from provision.model.outcome import Outcome
from provision.model.snapshot import Snapshot
from provision.output import report
from provision.resolve.endpoint import host_of


def settings(node: Node, desired: Desired, kind: str) -> Data:
    edit = pack(containerd_edit(node.parts["containerd"], None))
    return {"reset": {"settings": {"pod_cidr": desired.pod_cidr, "kind": kind}, "edit": edit}}


def is_a_stranger(node: Node, desired: Desired) -> bool:
    ours = desired.master and desired.master.parts["membership"]["authorities"].get("ca.crt")
    return bool(ours and set(node.parts["membership"]["authorities"].values()) - {ours})


def _listed_endpoints(desired: Desired) -> set[str]:
    """The hosts at which a member of the cluster that env.conf describes would find its API."""
    config = desired.config
    hosts = {entry.host for entry in config.masters} | {node.ip for node in desired.masters}
    return hosts | set(filter(None, [config.api_vip, (config.api_endpoint or "").partition(":")[0]]))


def _belongs_elsewhere(node: Node, desired: Desired, ours: str) -> bool:
    """By its CA. When nothing tells ours, as after the masters' reset, by where it looks for its API server."""
    member = node.parts["membership"]
    if ours:
        return bool(set(member["authorities"].values()) - {ours})
    if node.is_master or desired.config.local or not (member["joined"] or member["static_pods"]):
        return False
    servers = {host_of(node.parts["kubelet"]["api_server"]), *load_balancer.balanced(node.parts["api_front"])}
    return bool(member["static_pods"]) or servers.isdisjoint(_listed_endpoints(desired))


def _refuse_harm(session: Session, fleet: Snapshot, desired: Desired, nodes: list[Node]) -> None:
    """Each refusal is about the cluster, and so stops the whole reset: half of one removes the evidence."""
    ours, limit = fleet.authority or session.workspace.known_cluster, session.options.limit
    strangers = [node.name for node in nodes if _belongs_elsewhere(node, desired, ours)]
    if strangers and not limit:
        message = "Some listed nodes belong to another cluster, so nothing is reset."
        fix = "Take them out of env.conf. If one is to be wiped all the same, name it in --limit."
        refuse(session, "kubeadm-leftover-state", message, fix, some(strangers))
    silent = [target.alias for target in fleet.unseen if target.role == "master"]
    if silent and (not limit or any(node.is_master for node in nodes)):
        message = "A master does not answer, and may still hold the cluster, so nothing is reset."
        fix = "Bring it back, or take it out of MASTERS. To clean only some workers, name them in --limit."
        refuse(session, "kubeadm-leftover-state", message, fix, some(silent))
    staying = [node.name for node in desired.masters if node.seen.joined and node not in nodes]
    members = [one["address"] for one in (desired.master.parts["etcd"] if desired.master else [])]
    for node in nodes:
        has_a_seat = "etcd" in node.parts["membership"]["static_pods"] and (node.ip in members or not members)
        if staying and has_a_seat and node.name not in strangers:
            message = f"It is a member of the etcd that {some(staying)} would go on with."
            refuse(session, "etcd-quorum-at-risk", message, f"Run `provision remove {node.name}`.", node=node.name)


def _confirmed(session: Session, name: str) -> bool:
    if not session.may_ask:
        return session.options.yes
    report.steps(session.console, "This cannot be undone", session.outcome.steps, diffs=True)
    try:
        return Prompt.ask(f"To go ahead, type the cluster's name, {name}", console=session.console).strip() == name
    except EOFError:
        return False


def _consent(session: Session, name: str) -> list[str] | None:
    """None when the reset is held."""
    outcome = session.outcome
    consent = [RESET, *ask_consent(session, outcome.steps)]
    if GPU_ACCESS not in consent and any(GPU_ACCESS in step.consent for step in outcome.steps):
        outcome.next.append(f"Stop the containers that would lose their GPUs, or run this with --allow {GPU_ACCESS}.")
    elif not _confirmed(session, name):
        outcome.next.append("To go ahead, run this again with --yes, or on a terminal.")
    else:
        return consent
    for step in outcome.steps:
        step.state = "held"
    return None


def _name_last_backups(outcome: Outcome) -> None:
    done = [(step.node, change) for step in outcome.steps if step.state == "done" for change in step.changes]
    left = [(node, change) for node, change in done if change.target.startswith(f"{kept_backups.FOLDER}/")]
    outcome.extra["last_backups"] = [{"node": node, "path": change.target} for node, change in left]
    for node, change in left:
        outcome.next.append(f"{node}:{change.target}: {change.summary}")
    if left:
        outcome.next.append(f"{kept_backups.FOLDER} holds every secret of the cluster, and is yours to delete.")


def reset(session: Session) -> None:
    fleet, desired = observe(session, probe=False)
    outcome, names = session.outcome, scope(session, fleet, desired)
    nodes = [node for node in desired.nodes if node.name in names]
    _refuse_harm(session, fleet, desired, nodes)
    outcome.steps = predict(session, "reset", [(node, settings(node, desired, RESET)) for node in nodes])
    failed, planned = {finding.node for finding in outcome.errors}, {step.node for step in outcome.steps}
    if failed & {None, *(node.name for node in nodes if node.is_master)}:
        return
    due = [node for node in nodes if node.name in planned - failed]
    if not due:
        outcome.next += [] if failed else ["Nothing to change."]
    elif consent := _consent(session, (desired.masters or desired.nodes)[0].name):
        # Workers first: their pods' addresses are released through the API.
        for role in ("worker", "master"):
            act(session, "reset", [(one, settings(one, desired, RESET)) for one in due if one.role == role], consent)
        done = {step.node for step in outcome.steps if step.state == "done"}
        bare = [node for node in desired.masters if node.name in done or not node.parts["membership"]["authorities"]]
        if len(bare) == max(len(session.config.masters), 1):
            session.workspace.forget_cluster(fleet.authority)
        _name_last_backups(outcome)
        outcome.next.append("Packages, images, drivers and the data of volumes are still there.")
