"""Works out the steps of a run on the nodes. `planning` has the pure part, and this adds what needs the session."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial

from provision import features
from provision.cluster.plugins.module_utils.core import unfinished
from provision.cluster.plugins.module_utils.core.change import Problem, some
from provision.engine.fetching import fetch
from provision.engine.results import changes_in
from provision.engine.run import Run
from provision.engine.session import Session
from provision.features.cluster_roles import DRAIN, REBOOT
from provision.features.vendors.device_health import UNHEALTHY
from provision.findings import Finding
from provision.model.desired import Node
from provision.model.snapshot import Snapshot
from provision.model.stages import ENDPOINT_MOVE, Stage
from provision.model.steps import Step, refusal
from provision.planning import fault_marks, plan, rollout
from provision.resolve import endpoint
from provision.transport import inventory
from provision.transport.events import Event


def api_down(fleet: Snapshot, being_repaired: bool = False) -> Finding:
    """Return the finding for an API server that does not answer. It is no error while steps are due to repair it."""
    message, evidence = "The API server does not answer.", fleet.api["error"]
    if being_repaired:
        fix = "The master's changes should bring it back."
        return Finding("api-server-down", "warning", None, message, evidence, fix, "auto")
    fix = "On the master, see `journalctl -u kubelet` and the logs under /var/log/pods/kube-system_*."
    return Finding("api-server-down", "error", None, message, evidence, fix)


def answering_master(run: Run) -> Node | None:
    """Return a master whose API server answers, and excuse the silent nodes. Without one, report why."""
    fleet, master = run.fleet, run.desired.master
    if run.api_is_down:
        run.outcome.add(api_down(fleet))
        return None
    if not (master and fleet.api and fleet.running):
        fix = "In local mode, run this on the master."
        run.session.refuse("control-plane-missing", "No master that answers has a cluster.", fix)
        return None
    run.session.tolerate(fleet.unseen)
    return master


def node_steps(session: Session, node: Node, only: Collection[str] | None = None) -> list[Step]:
    """Return a node's steps, for all roles or `only` some. Their files are fetched now, while nothing has changed."""
    steps, refusals = plan.for_node(node, only)
    if session.config.local and session.options.join is None:
        # A worker on its own is prepared even before it has a join line.
        steps = [step for step in steps if features.stage_of(step.role) != Stage.JOIN]
    try:
        for step in steps:
            fetch(session, plan.files_of(step, node), node.settings[step.role], node.logins)
    except Problem as problem:
        refusals.append(refusal(problem, node.name))
    session.outcome.add(*refusals)
    return steps


def steps_in_scope(run: Run) -> list[Step]:
    """Return the steps of the nodes in scope, and those by which a master outside it hosts the run's add-ons."""
    steps = []
    for node in run.desired.nodes:
        if node.name in run.scope:
            steps += node_steps(run.session, node)
        elif run.addons and node.is_master and node.seen.joined:
            steps += node_steps(run.session, node, features.names_in(Stage.ADDON_HOST, Stage.IMAGES))
    return steps


def _members_out_of_scope(run: Run) -> list[Node]:
    return [node for node in run.desired.nodes if node.name not in run.scope and node.seen.joined]


def check_endpoint_move(run: Run, steps: list[Step]) -> None:
    """Refuse a move of the API's endpoint that misses a member, and a join that would come before the move.

    kube-proxy would fail on a member that is left out.
    """
    fleet, wanted = run.fleet, run.desired.endpoint
    if any(map(plan.moves_the_endpoint, steps)):
        reached = {node.name for node in run.desired.nodes}
        if run.options.limit:
            reached -= {node.name for node in _members_out_of_scope(run)}
        if missed := sorted(set(fleet.registered) - reached):
            message = f"The API endpoint must move to {wanted}, and this run does not reach every node."
            fix = "List them all in env.conf, bring them up or `provision remove` them, and leave out --limit."
            run.session.report([Finding("api-move-blocked", "error", None, message, some(missed), fix)])
        return
    uses_the_endpoint = any(features.stage_of(step.role) in (Stage.JOIN, Stage.ENDPOINT) for step in steps)
    if uses_the_endpoint and fleet.registered and endpoint.present(fleet) not in ("", wanted):
        message = f"The API endpoint must first move from {endpoint.present(fleet)} to {wanted}."
        run.session.report([Finding("api-move-blocked", "error", None, message, fix="Run `provision apply`.")])


def following_the_endpoint(run: Run) -> list[Step]:
    """Return the workers' steps in a move of the endpoint, which even a command for masters must take along."""
    if run.options.limit or run.options.traits.only_role != "master":
        return []
    roles = features.names_in(*ENDPOINT_MOVE)
    return [step for node in _members_out_of_scope(run) for step in node_steps(run.session, node, roles)]


def is_this_machine(node: Node) -> bool:
    return node.parts["facts"]["boot_id"] == unfinished.boot_id()


def _reboot(run: Run, node: Node, findings: list[Finding]) -> list[Step]:
    reasons = rollout.reboot_reasons(node, findings)
    if not reasons:
        return []
    if is_this_machine(node):
        message, fix = "provision runs on this machine, and cannot reboot it.", "Reboot it, then run this again."
        run.session.report([Finding("reboot-required", "warning", node.name, message, " ".join(reasons), fix)])
        return []
    return [rollout.reboot(node, reasons)]


def reboots(run: Run) -> list[Step]:
    """Return the reboots that are due, given --reboot. A command reboots no node twice."""
    if not run.options.reboot:
        return []
    rebooted = {step.node for step in run.outcome.steps_in("done") if step.role == REBOOT.name}
    by_node = defaultdict(list)
    for finding in run.outcome.all_findings:
        by_node[finding.node].append(finding)
    nodes = [node for node in run.nodes_in_scope if node.name not in rebooted]
    steps = [step for node in nodes for step in _reboot(run, node, by_node[node.name])]
    run.outcome.revise(partial(rollout.awaiting_reboot, {step.node for step in steps}))
    return steps


def drains(run: Run, names: list[str]) -> list[Step]:
    """Predict the drains of some Nodes. Only now are pods listed: few runs need them, and a large cluster has many."""
    master = run.desired.master
    steps: list[Step] = []

    def listen(event: Event) -> None:
        for change in changes_in(event):
            steps.append(Step(change.target.partition("/")[2], DRAIN.name, [change]))

    if master and names:
        variables = inventory.variables({DRAIN.name: rollout.drain_settings(run.desired, names)})
        run.session.play("cluster", {master.name: (master.seen.target, variables)}, {}, listen, check=True)
    return steps


def with_drains(run: Run, steps: list[Step]) -> list[Step]:
    """Return the steps between the drains and the uncordons of the nodes whose pods they stop."""
    draining = drains(run, rollout.to_drain(run.fleet, steps))
    return [*draining, *steps, *rollout.uncordons(run.fleet, run.scope, draining)]


def on_node_objects(run: Run, earlier: list[Step]) -> list[Step]:
    """Return the steps for the Nodes' labels and devices. While the API server is down, none is known to be due."""
    gateway = run.desired.gateway
    reaches_the_api = run.desired.master or (gateway and gateway.seen.joined) or run.options.join
    if run.api_is_down or not reaches_the_api:
        return []
    labels = list(plan.for_labels(run.fleet, run.desired, run.scope))
    return [*_marks_for_faults(run), *labels, *plan.for_devices(run.fleet, run.desired, run.scope, earlier)]


def _marks_for_faults(run: Run) -> list[Step]:
    failed = {error.node for error in run.outcome.errors}
    marking = fault_marks.choose(run.fleet, run.desired, run.scope, failed, UNHEALTHY in run.options.skip_check)
    run.marks = marking.marks
    run.session.report(marking.findings())
    return marking.steps()
