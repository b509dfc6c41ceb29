"""Runs the roles of some steps, and notes what they report."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing

from provision import features
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.kube import health, marks
from provision.engine.results import changes_in, has_failed, result_of, state_after
from provision.engine.run import Run
from provision.engine.session import Session
from provision.features.cluster_roles import DRAIN, HEALTH, MARKS, NodeObjectRole
from provision.model.desired import Node, RoleSettings
from provision.model.stages import ENDPOINT_MOVE, Stage
from provision.model.steps import Step
from provision.planning import rollout
from provision.transport import inventory
from provision.transport.events import Event

#: How long an API server may take to start.
API_SECONDS = 300


def secrets_for(session: Session, node: Node) -> Data:
    """Return the variables of a node that must stay out of the inventory."""
    join = {"provision_join_line": session.options.join} if session.options.join else {}
    return {"provision_logins": node.logins, **join}


class _Reports:
    """Replaces the steps that we expected of roles by what they report, once their play has ended or been cut short."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._steps: list[Step] = []
        #: By node and role, what was reported last. It may have no changes.
        self._latest: dict[tuple[str | None, str], Step] = {}

    def add(self, event: Event, owners: Sequence[str | None]) -> None:
        """Take what a role reports. `owners` are the nodes that it worked for."""
        reported = changes_in(event)
        by_target = defaultdict(list)
        for change in reported:
            by_target[change.target].append(change)
        serves_many_nodes = isinstance(features.by_name().get(event.role), NodeObjectRole)
        for owner in owners:
            changes = by_target[f"node/{owner}"] if serves_many_nodes else list(reported)
            step = self._latest[owner, event.role] = Step(owner, event.role, changes, state_after(event))
            if changes:
                self._steps.append(step)
                self._session.log_changes(step)

    def _stands(self, step: Step) -> bool:
        return step.state == "done" or self._latest.get((step.node, step.role), step) is step

    def close(self) -> None:
        outcome = self._session.outcome
        outcome.steps = list(filter(self._stands, [*outcome.steps, *self._steps]))


def _may_join_at_once(run: Run, due: list[Step]) -> bool:
    """Whether each worker may join once it is prepared. Not while the way to a running API server is changing."""
    serving = {node.name for node in run.desired.masters if node.seen.joined}
    return not any(step.node in serving and features.stage_of(step.role) in ENDPOINT_MOVE for step in due)


def play(run: Run, playbook: str, due: list[Step], awaited: Sequence[str] = ()) -> None:
    """Do as `run_roles` does, but spare Ansible's start when there is nothing to do."""
    if due or awaited:
        run_roles(run, playbook, due, awaited)


def run_roles(run: Run, playbook: str, due: list[Step], awaited: Sequence[str] = ()) -> None:
    """Run the roles of `due`, and no others. The node that talks to the API then waits for `awaited` to be Ready."""
    session, desired, concerns = run.session, run.desired, features.concern_names()
    nodes_by_role = {
        role: [step.node for step in due if step.node and step.role == role]
        for role in features.names_in(Stage.LABELS, Stage.DEVICES)
    }
    through_the_api = {step.role for step in due if step.role not in concerns}
    if awaited:
        through_the_api.add(HEALTH.name)
    shared = {
        "provision_consent": run.consent,
        # Every role has something to do, so none needs to look first.
        "provision_planned": True,
        "provision_joins_at_once": _may_join_at_once(run, due),
    }
    roles_by_node = defaultdict(set)
    for step in due:
        if step.role in concerns:
            roles_by_node[step.node].add(step.role)
    hosts, secrets = {}, {}
    for name, node in inventory.host_names(desired).items():
        roles = roles_by_node[node.name] | (through_the_api if node is desired.gateway else set())
        # The master is always there: workers get their tokens from it.
        if roles or node is desired.master:
            settings = inventory.role_settings(desired, node, nodes_by_role, awaited)
            variables = inventory.variables({role: settings[role] for role in settings if role in roles})
            hosts[name] = node.seen.target, variables | shared
            secrets[name] = secrets_for(session, node)

    def owners_of(event: Event) -> Sequence[str | None]:
        return [None] if event.role in desired.addons else nodes_by_role.get(event.role, [event.host])

    def listen(event: Event) -> None:
        result = result_of(event)
        if "changes" in result and (result.get("held") or not result["dry_run"]):
            reports.add(event, owners_of(event))

    with closing(_Reports(session)) as reports:
        session.play(playbook, hosts, secrets, listen)


def on_the_api(run: Run, settings: Mapping[str, RoleSettings], names: Sequence[str]) -> bool:
    """Run some of the cluster's roles for the Nodes `names`. Return False when one failed or was held."""
    gateway = run.desired.gateway
    failures = []

    def listen(event: Event) -> None:
        failures.append(has_failed(event))
        if "changes" in result_of(event):
            reports.add(event, names)

    if gateway:
        variables = inventory.variables(settings) | {"provision_consent": run.consent}
        with closing(_Reports(run.session)) as reports:
            run.session.play("cluster", {gateway.name: (gateway.seen.target, variables)}, {}, listen)
    return not any(failures)


def drain(run: Run, names: list[str]) -> bool:
    """Drain some Nodes. Return False when that failed or was held."""
    return on_the_api(run, {DRAIN.name: rollout.drain_settings(run.desired, names)}, names)


def set_marks(run: Run, wanted: Mapping[str, marks.Mark]) -> bool:
    """Put some Nodes' marks on or take them off. Return False when that failed."""
    return not wanted or on_the_api(run, {MARKS.name: {"nodes": dict(wanted)}}, list(wanted))


def wait_for(run: Run, wanted: health.Settings) -> bool:
    """Wait for the API server, and for the Nodes and workloads that `wanted` names. Return whether they came up."""
    return on_the_api(run, {HEALTH.name: wanted}, wanted["nodes"])
