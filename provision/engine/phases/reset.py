"""The phases of `provision reset`."""

from rich.prompt import Prompt

from provision.cluster.plugins.module_utils.core.change import pack, some
from provision.cluster.plugins.module_utils.core.consent import GPU_ACCESS, RESET
from provision.cluster.plugins.module_utils.kubeadm import load_balancer
from provision.cluster.plugins.module_utils.lifecycle import kept_backups
from provision.cluster.plugins.plugin_utils.containerd.containerd_toml import containerd_edit
from provision.engine.acting import Modules, Orders, act, predict
from provision.engine.asking import ask_consent, show_for_consent
from provision.engine.phase import Phase, Stop
from provision.engine.run import Run
from provision.model.desired import Desired, Node
from provision.model.outcome import Outcome
from provision.planning import pod_network
from provision.resolve.endpoint import host_of

_LEFTOVER = "kubeadm-leftover-state"


def modules(node: Node, desired: Desired, kind: str) -> Modules:
    """Return the settings of the module that cleans a node. `kind` is the consent that it asks for."""
    edit = pack(containerd_edit(node.parts["containerd"], None))
    return {"reset": {"settings": {"pod_cidr": desired.pod_cidr, "kind": kind}, "edit": edit}}


def _orders(run: Run, nodes: list[Node]) -> Orders:
    return [(node, modules(node, run.desired, RESET)) for node in nodes]


def _trusts_another(node: Node, authority: str) -> bool:
    return any(trusted != authority for trusted in node.parts["membership"]["authorities"].values())


def is_a_stranger(node: Node, desired: Desired) -> bool:
    """Whether a node trusts another CA than the master's, and so belongs to another cluster."""
    authority = desired.master.parts["membership"]["authorities"].get("ca.crt") if desired.master else None
    return bool(authority and _trusts_another(node, authority))


def _listed_endpoints(desired: Desired) -> set[str]:
    """Return the hosts at which a member of the cluster that env.conf describes would find its API."""
    config = desired.config
    hosts = {entry.host for entry in config.masters} | {master.ip for master in desired.masters}
    return hosts | set(filter(None, [config.api_vip, (config.api_endpoint or "").partition(":")[0]]))


def _belongs_elsewhere(node: Node, desired: Desired, authority: str) -> bool:
    """Whether a node is of another cluster, by its CA.

    When our CA is not known, as after the masters' reset, it goes by where the node looks for its API server.
    """
    if authority:
        return _trusts_another(node, authority)
    member = node.parts["membership"]
    if node.is_master or desired.config.local or not (member["joined"] or member["static_pods"]):
        return False
    servers = {host_of(node.parts["kubelet"]["api_server"]), *load_balancer.balanced_masters(node.parts["api_front"])}
    return bool(member["static_pods"]) or servers.isdisjoint(_listed_endpoints(desired))


class CheckReset(Phase[Run]):
    """Refuse a reset that would harm another cluster, or the rest of this one.

    Most refusals are about the cluster, and so stop the whole reset: half of one removes the evidence.
    """

    title = "Check that only this cluster is affected"

    def run(self, run: Run) -> None:
        session, nodes, limit = run.session, run.nodes_in_scope, run.options.limit
        authority = run.fleet.authority or session.workspace.known_cluster
        strangers = [node.name for node in nodes if _belongs_elsewhere(node, run.desired, authority)]
        if strangers and not limit:
            message = "Some listed nodes belong to another cluster, so nothing is reset."
            fix = "Take them out of env.conf. If one is to be wiped all the same, name it in --limit."
            session.refuse(_LEFTOVER, message, fix, some(strangers))
        silent = [target.alias for target in run.fleet.unseen if target.role == "master"]
        if silent and (not limit or any(node.is_master for node in nodes)):
            message = "A master does not answer, and may still hold the cluster, so nothing is reset."
            fix = "Bring it back, or take it out of MASTERS. To clean only some workers, name them in --limit."
            session.refuse(_LEFTOVER, message, fix, some(silent))
        if not any(node.is_master for node in nodes):
            session.report(pod_network.last_reflectors(run.fleet, run.scope))
        self._protect_etcd(run, [node for node in nodes if node.name not in strangers])

    def _protect_etcd(self, run: Run, nodes: list[Node]) -> None:
        desired = run.desired
        staying = [master.name for master in desired.masters if master.seen.joined and master.name not in run.scope]
        members = [member["address"] for member in desired.master.parts["etcd"]] if desired.master else []
        for node in nodes:
            has_a_seat = "etcd" in node.parts["membership"]["static_pods"] and (node.ip in members or not members)
            if staying and has_a_seat:
                message = f"It is a member of the etcd that {some(staying)} would go on with."
                fix = f"Run `provision remove {node.name}`."
                run.session.refuse("etcd-quorum-at-risk", message, fix, node=node.name)


def _due(run: Run) -> list[Node]:
    """Return the nodes that have something to clean, and no error."""
    due = {step.node for step in run.outcome.steps} - run.outcome.failed
    return [node for node in run.nodes_in_scope if node.name in due]


class PlanReset(Phase[Run]):
    """Ask each node what a reset would take off it. An error on a master ends the command."""

    title = "Plan the reset"

    def run(self, run: Run) -> None:
        outcome = run.outcome
        outcome.steps = predict(run, "reset", _orders(run, run.nodes_in_scope))
        masters = [node.name for node in run.nodes_in_scope if node.is_master]
        if not (outcome.steps or outcome.errors):
            outcome.next.append("Nothing to change.")
        if outcome.has_cluster_error() or outcome.has_error_on(*masters) or not _due(run):
            raise Stop


class ConfirmReset(Phase[Run]):
    """Go on only with --yes, or once the user has typed the cluster's name."""

    title = "Check consent"

    def run(self, run: Run) -> None:
        outcome = run.outcome
        run.consent = [RESET, *ask_consent(run.session, outcome.steps)]
        if GPU_ACCESS not in run.consent and any(GPU_ACCESS in step.consent for step in outcome.steps):
            advice = f"Stop the containers that would lose their GPUs, or run this with --allow {GPU_ACCESS}."
        elif not self._is_confirmed(run):
            advice = "To go ahead, run this again with --yes, or on a terminal."
        else:
            return
        outcome.next.append(advice)
        for step in outcome.steps:
            step.state = "held"
        raise Stop

    def _is_confirmed(self, run: Run) -> bool:
        if not run.session.may_ask:
            return run.options.yes
        console, name = run.session.console, (run.desired.masters or run.desired.nodes)[0].name
        show_for_consent(run.session, "This cannot be undone", run.outcome.steps)
        try:
            return Prompt.ask(f"To go ahead, type the cluster's name, {name}", console=console).strip() == name
        except EOFError:
            return False


class ResetNodes(Phase[Run]):
    """Clean the workers, and then the masters. The addresses of the workers' pods are released through the API."""

    title = "Reset the nodes"

    def run(self, run: Run) -> None:
        due = _due(run)
        act(run, "reset", _orders(run, [node for node in due if not node.is_master]))
        act(run, "reset", _orders(run, [node for node in due if node.is_master]))
        if self._cluster_is_gone(run):
            run.session.workspace.forget_cluster(run.fleet.authority)
        _name_last_backups(run.outcome)
        run.outcome.next.append("Packages, images, drivers and the data of volumes are still there.")

    def _cluster_is_gone(self, run: Run) -> bool:
        cleaned = {step.node for step in run.outcome.steps_in("done")}
        masters = run.desired.masters
        bare = [node for node in masters if node.name in cleaned or not node.parts["membership"]["authorities"]]
        # In local mode, MASTERS lists none.
        return len(bare) == max(len(run.session.config.masters), 1)


def _name_last_backups(outcome: Outcome) -> None:
    """Say where the masters have left their last backups."""
    backups = outcome.extra.setdefault("last_backups", [])
    for step in outcome.steps_in("done"):
        for change in step.changes:
            if change.target.startswith(f"{kept_backups.FOLDER}/"):
                backups.append({"node": step.node, "path": change.target})
                outcome.next.append(f"{step.node}:{change.target}: {change.summary}")
    if backups:
        outcome.next.append(f"{kept_backups.FOLDER} holds every secret of the cluster, and is yours to delete.")
