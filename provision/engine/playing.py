"""Runs the roles of some steps, and notes what they report."""

from provision import features
from provision.cluster.plugins.module_utils.core.change import Data
from provision.engine.session import Session
from provision.engine.survey import changes_in, secrets_for
from provision.features.cluster_roles import NodeObjectRole
from provision.model.desired import Desired
from provision.model.stages import ENDPOINT_MOVE, MEMBERSHIP, Stage
from provision.model.steps import Step
from provision.transport import inventory
from provision.transport.runner import Event


def _record(session: Session, event: Event, owners: list[str | None]) -> None:
    """Replace the steps that we expected of a role by what it reports."""
    changes, outcome = changes_in(event), session.outcome
    outcome.steps = [
        step for step in outcome.steps if step.state == "done" or step.role != event.role or step.node not in owners
    ]
    for owner in owners:
        if own := [
            change
            for change in changes
            if not isinstance(features.by_name().get(event.role), NodeObjectRole) or change.target == f"node/{owner}"
        ]:
            outcome.steps.append(Step(owner, event.role, own, "held" if event.result.get("held") else "done"))
            for change in own:
                session.workspace.log(
                    f"{owner or 'cluster'}: {outcome.steps[-1].state}: {change.target}: {change.summary}"
                )


def play(
    session: Session, desired: Desired, playbook: str, due: list[Step], awaited: list[str], consent: list[str]
) -> None:
    """Run the roles of `due`, and no others. The node that talks to the API then waits for `awaited`."""
    chosen = {
        role: [step.node for step in due if step.node and step.role == role]
        for role in features.names_in(Stage.LABELS, Stage.DEVICES)
    }
    hosts, secrets, concerns = {}, {}, features.concern_names()
    masters = {node.name for node in desired.masters}
    at_once = not any(
        step.node in masters and features.stage_of(step.role) in (*MEMBERSHIP, *ENDPOINT_MOVE) for step in due
    )
    for name, node in inventory.host_names(desired).items():
        roles = {step.role for step in due if step.node == node.name and step.role in concerns}
        if node is desired.gateway:
            roles |= {step.role for step in due if step.role not in concerns} | ({"health"} if awaited else set())
        settings = inventory.role_settings(desired, node, chosen, awaited)
        # The master is always there: workers get their tokens from it.
        if roles or node is desired.master:
            variables = inventory.variables({role: value for role, value in settings.items() if role in roles})
            hosts[name] = (
                node.seen.target,
                variables | {"provision_consent": consent, "provision_joins_at_once": at_once},
            )
            secrets[name] = secrets_for(session, node)

    def listen(event: Event) -> None:
        if "changes" in event.result and (event.result.get("held") or not event.result["dry_run"]):
            owners = {**chosen, **dict.fromkeys(desired.addons, (None,))}.get(event.role, [event.host])
            _record(session, event, list(owners))

    session.play(playbook, hosts, secrets, listen)


def on_the_api(session: Session, desired: Desired, settings: dict[str, Data], consent: list[str]) -> bool:
    """Run some of the cluster's roles with these settings. False: one failed or was held."""
    gateway, failures = desired.gateway, []

    def listen(event: Event) -> None:
        failures.append(event.status in ("failed", "unreachable"))
        if "changes" in event.result:
            _record(session, event, settings[event.role]["nodes"])

    if gateway:
        variables = inventory.variables(settings) | {"provision_consent": consent}
        session.play("cluster", {gateway.name: (gateway.seen.target, variables)}, {}, listen)
    return not any(failures)
