"""The phases of `provision remove NODE`."""

import dataclasses
from dataclasses import dataclass, field

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.core.consent import REMOVE_NODE
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from provision.cluster.plugins.module_utils.lifecycle import departure
from provision.engine import predicting
from provision.engine.acting import Orders, act, predict
from provision.engine.phase import Phase, Stop
from provision.engine.phases import reset
from provision.engine.playing import drain
from provision.engine.run import Run
from provision.engine.scope import aliases
from provision.findings import Finding
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot, Target
from provision.model.steps import Step
from provision.planning import pod_network
from provision.resolve import resolve
from provision.resolve.endpoint import host_of, present


@dataclass(frozen=True)
class Leaver:
    """The node that is to go."""

    name: str
    address: str
    #: Its entry in env.conf, if it has one.
    target: Target | None = None
    #: What it showed, if it answered.
    node: Node | None = None


@dataclass
class RemoveRun(Run):
    leaver: Leaver = field(init=False)
    #: A master that stays.
    master: Node = field(init=False)
    needs_a_drain: bool = False
    #: What follows the drain. Each is one run of the playbook.
    orders: list[Orders] = field(default_factory=list)


def find(given: str, fleet: Snapshot, desired: Desired) -> Leaver | None:
    """Find a node by any of its names or addresses. A dead node's name is known only to the cluster."""
    for node in desired.nodes:
        if given in aliases(node):
            return Leaver(node.name, node.ip, node.seen.target, node)
    members = fleet.master.parts["etcd"] if fleet.master else []
    addresses = {member["name"] or member["address"]: member["address"] for member in members}
    addresses |= {name: registered["address"] for name, registered in fleet.registered.items()}
    for name, address in addresses.items():
        targets = [
            target
            for target in fleet.unseen
            if target.entry and {target.alias, target.entry.host, target.config.node_ip} & {name, address}
        ]
        if given in (name, address, *(target.alias for target in targets)):
            return Leaver(name, address, targets[0] if targets else None)
    return None


def _refusal(message: str, fix: str) -> Finding:
    return Finding("remove-refused", "error", None, message, fix=fix)


def _obstacle(leaver: Leaver, fleet: Snapshot, desired: Desired) -> Finding | None:
    """Return the reason why the node cannot be removed, if there is one."""
    master, node, registered = desired.master, leaver.node, fleet.registered.get(leaver.name)
    if not (master and master.seen.joined) or master is node:
        fix = "Run this where a master is reached, or `provision reset`."
        return _refusal("No other master holds the cluster.", fix)
    if "error" in fleet.api:
        return predicting.api_down(fleet)
    if node and reset.is_a_stranger(node, desired):
        return _refusal(f"{leaver.name} belongs to another cluster.", "Check its address in env.conf.")
    if node and registered and not node.seen.joined and registered["address"] not in (*node.seen.addresses, ""):
        message = f"The Node {leaver.name} is the machine at {registered['address']}, not the one at {leaver.address}."
        return _refusal(message, "Name the one that is to go by its address, and take the other out of env.conf.")
    if host_of(present(fleet)) == leaver.address:
        fix = "Run `provision apply`, which moves it."
        return _refusal("Every node reaches the API at that master's address.", fix)
    return next(pod_network.last_reflectors(fleet, [leaver.name]), None)


class FindLeaver(Phase[RemoveRun]):
    """Find the node and a master that stays, and check that the cluster can do without the node."""

    title = "Find the node"

    def run(self, run: RemoveRun) -> None:
        leaver = self._find(run)
        if leaver is None:
            known = some(sorted({*run.fleet.registered, *(node.name for node in run.desired.nodes)}))
            run.outcome.add(_refusal(f"The cluster has no node {run.options.node}.", f"It has {known}."))
            raise Stop
        if obstacle := _obstacle(leaver, run.fleet, run.desired):
            run.outcome.add(obstacle)
            raise Stop
        assert run.desired.master
        run.leaver, run.master = leaver, run.desired.master

    def _find(self, run: Run) -> Leaver | None:
        given = run.options.node.lower()
        leaver = find(given, run.fleet, run.desired)
        if not (leaver and leaver.target):
            return leaver
        if leaver.node is None:
            run.session.tolerate([leaver.target])
        # The leaver must not be the master that serves this run.
        run.fleet = dataclasses.replace(run.fleet, leaving=leaver.target.alias)
        run.desired = resolve(run.session.config, run.fleet)
        return find(given, run.fleet, run.desired)


class PlanRemoval(Phase[RemoveRun]):
    """List the steps: drain it, take it out of etcd, clean it, and delete its Node.

    The Node goes last, since the pod network's credentials go with it.
    """

    title = "Plan the removal"

    def run(self, run: RemoveRun) -> None:
        outcome, name = run.outcome, run.leaver.name
        registered, errors = run.fleet.registered.get(name), len(outcome.errors)
        steps = predicting.drains(run, [name]) if registered and registered["ready"] else []
        run.needs_a_drain = bool(steps)
        for orders in self._candidates(run):
            for step in predict(run, "reset", orders):
                steps.append(Step(name, step.role, step.changes))
                run.orders.append(orders)
        if len(outcome.errors) > errors or outcome.has_cluster_error() or outcome.has_error_on(run.master.name, name):
            raise Stop
        outcome.steps = steps

    def _candidates(self, run: RemoveRun) -> list[Orders]:
        leaver, master = run.leaver, run.master
        registered = run.fleet.registered.get(leaver.name)
        has_a_seat = departure.seat_of(master.parts["etcd"], leaver.name, leaver.address)
        # The snapshot has no members either when etcd did not answer.
        is_a_master = registered and CONTROL_PLANE in registered["labels"]
        may_have_a_seat = is_a_master and "etcd" in master.parts["membership"]["static_pods"]
        candidates: list[Orders] = []
        if has_a_seat or may_have_a_seat:
            candidates.append([(master, {"departure": {"seat": {"name": leaver.name, "address": leaver.address}}})])
        if leaver.node:
            candidates.append([(leaver.node, reset.modules(leaver.node, run.desired, REMOVE_NODE))])
        if registered:
            candidates.append([(master, {"departure": {"node": leaver.name, "own_workloads": run.desired.workloads}})])
        return candidates


class DrainLeaver(Phase[RemoveRun]):
    title = "Drain the node"

    def is_needed(self, run: RemoveRun) -> bool:
        return run.needs_a_drain

    def run(self, run: RemoveRun) -> None:
        if not drain(run, [run.leaver.name]):
            raise Stop


class RemoveLeaver(Phase[RemoveRun]):
    title = "Take the node out of the cluster, and clean it"

    def run(self, run: RemoveRun) -> None:
        for orders in run.orders:
            if not act(run, "reset", orders, owner=run.leaver.name):
                raise Stop


class SumUpRemoval(Phase[RemoveRun]):
    """Say what is left for the user to do."""

    title = "Sum up"

    def run(self, run: RemoveRun) -> None:
        leaver, lines = run.leaver, run.outcome.next
        if leaver.node is None:
            is_local = run.session.config.local
            how = "`provision reset` on it" if is_local else f"`provision reset --limit {leaver.address}`"
            lines.append(f"{leaver.name} was not cleaned. Before it is used again, run {how}.")
        if leaver.target:
            lines.append(f"Take {leaver.name} out of env.conf, or `provision apply` adds it again.")
