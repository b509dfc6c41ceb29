"""`provision remove NODE`."""

import dataclasses
from dataclasses import dataclass

from provision.cluster.plugins.module_utils.core.change import Data, some
from provision.cluster.plugins.module_utils.core.consent import REMOVE_NODE
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from provision.cluster.plugins.module_utils.lifecycle import departure
from provision.commands import reset
from provision.commands.converge import hand_over
from provision.engine.acting import Orders, act, consent_for_all, predict, refuse
from provision.engine.observing import observe
from provision.engine.playing import on_the_api
from provision.engine.scope import aliases
from provision.engine.session import Session
from provision.engine.survey import api_down, predict_drains
from provision.findings import Finding
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot, Target
from provision.model.steps import Step
from provision.planning import rollout
from provision.resolve import resolve
from provision.resolve.endpoint import host_of, present


@dataclass(frozen=True)
class Leaver:
    name: str
    address: str
    #: Its entry in env.conf, and what it showed if it answered.
    target: Target | None = None
    node: Node | None = None


def find(given: str, fleet: Snapshot, desired: Desired) -> Leaver | None:
    """By any of its names or addresses. A dead node's name is known only to the cluster."""
    for node in desired.nodes:
        if given in aliases(node):
            return Leaver(node.name, node.ip, node.seen.target, node)
    known = {
        one["name"] or one["address"]: one["address"] for one in (fleet.master.parts["etcd"] if fleet.master else [])
    }
    known |= {name: one["address"] for name, one in fleet.api.get("nodes", {}).items()}
    for name, address in known.items():
        own = [
            one
            for one in fleet.unseen
            if one.entry and {one.alias, one.entry.host, one.config.node_ip} & {name, address}
        ]
        if given in (name, address, *(one.alias for one in own)):
            return Leaver(name, address, next(iter(own), None))
    return None


def _obstacle(leaver: Leaver, fleet: Snapshot, desired: Desired) -> Finding | None:
    master, registered = desired.master, fleet.api.get("nodes", {}).get(leaver.name, {})

    def refusal(message: str, fix: str) -> Finding:
        return Finding("remove-refused", "error", None, message, fix=fix)

    if not (master and master.seen.joined) or master is leaver.node:
        return refusal(
            "No other master holds the cluster.", "Run this where a master is reached, or `provision reset`."
        )
    if "error" in fleet.api:
        return api_down(fleet)
    if leaver.node and reset.is_a_stranger(leaver.node, desired):
        return refusal(f"{leaver.name} belongs to another cluster.", "Check its address in env.conf.")
    if (
        leaver.node
        and registered.get("address", leaver.address) not in (*leaver.node.seen.addresses, "")
        and not leaver.node.seen.joined
    ):
        message = f"The Node {leaver.name} is the machine at {registered['address']}, not the one at {leaver.address}."
        return refusal(message, "Name the one that is to go by its address, and take the other out of env.conf.")
    if host_of(present(fleet)) == leaver.address:
        return refusal("Every node reaches the API at that master's address.", "Run `provision apply`, which moves it.")
    return None


def _plan(
    session: Session, leaver: Leaver, fleet: Snapshot, desired: Desired, master: Node
) -> list[tuple[Step, Orders]]:
    """The Node goes last, since the pod network's credentials go with it."""
    registered, planned = fleet.api["nodes"].get(leaver.name), []
    seat: Data = {"name": leaver.name, "address": leaver.address}
    if registered and registered["ready"]:
        planned += [(step, Orders()) for step in predict_drains(session, desired, [leaver.name])]
    parts: list[tuple[Node | None, Data]] = [
        (master if departure.seat_of(master.parts["etcd"], **seat) else None, {"departure": {"seat": seat}}),
        (leaver.node, reset.settings(leaver.node, desired, REMOVE_NODE) if leaver.node else {}),
        (master if registered else None, {"departure": {"node": leaver.name, "own_workloads": desired.workloads}}),
    ]
    if registered and CONTROL_PLANE in registered["labels"] and "etcd" in master.parts["membership"]["static_pods"]:
        # The snapshot has no members either when etcd did not answer.
        parts[0] = master, parts[0][1]
    for node, settings in parts:
        for step in predict(session, "reset", [(node, settings)]) if node else []:
            planned.append((Step(leaver.name, step.role, step.changes), [(node, settings)] if node else []))
    return planned


def _look(session: Session) -> tuple[Snapshot, Desired, Leaver | None]:
    fleet, desired = observe(session, probe=False)
    leaver = find(session.options.node.lower(), fleet, desired)
    if leaver and leaver.target:
        session.tolerate([] if leaver.node else [leaver.target])
        fleet = dataclasses.replace(fleet, leaving=leaver.target.alias)
        desired = resolve(session.config, fleet)
        leaver = find(session.options.node.lower(), fleet, desired)
    return fleet, desired, leaver


def remove(session: Session) -> None:
    outcome, (fleet, desired, leaver) = session.outcome, _look(session)
    master, errors = desired.master, len(outcome.errors)
    if leaver is None:
        known = some(sorted({*fleet.api.get("nodes", {}), *(node.name for node in desired.nodes)}))
        return refuse(session, "remove-refused", f"The cluster has no node {session.options.node}.", f"It has {known}.")
    if obstacle := _obstacle(leaver, fleet, desired):
        return outcome.findings.append(obstacle)
    assert master
    planned = _plan(session, leaver, fleet, desired, master)
    if len(outcome.errors) > errors or {None, master.name, leaver.name} & {one.node for one in outcome.errors}:
        return None
    if (consent := consent_for_all(session, [step for step, _ in planned])) is None:
        return None
    for step, orders in planned:
        if step.role == "drain":
            went_well = on_the_api(session, desired, {"drain": rollout.drain_settings(desired, [leaver.name])}, consent)
        else:
            went_well = act(session, "reset", orders, consent, leaver.name)
        if not went_well:
            return None
    hand_over(session, master, desired.endpoint)
    if leaver.node is None:
        how = "`provision reset` on it" if session.config.local else f"`provision reset --limit {leaver.address}`"
        outcome.next.append(f"{leaver.name} was not cleaned. Before it is used again, run {how}.")
    if leaver.target:
        outcome.next.append(f"Take {leaver.name} out of env.conf, or `provision apply` adds it again.")
    return None
