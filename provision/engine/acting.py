"""For the commands of a cluster's later life, whose steps are modules that no role holds."""

from collections.abc import Mapping

from provision.cluster.plugins.module_utils.core.change import Data
from provision.engine.advice import advise_on_holds
from provision.engine.asking import ask_consent
from provision.engine.session import Session
from provision.engine.survey import changes_in, secrets_for
from provision.findings import Finding
from provision.model.desired import Node
from provision.model.steps import State, Step
from provision.transport.runner import Event

#: Nodes, each with the settings of its modules by their names.
Orders = list[tuple[Node, Mapping[str, Data]]]


def refuse(session: Session, id: str, message: str, fix: str, evidence: str = "", node: str | None = None) -> None:
    session.outcome.findings.append(Finding(id, "error", node, message, evidence, fix))


def _play(session: Session, playbook: str, orders: Orders, consent: list[str] | None) -> tuple[list[Step], bool]:
    steps, failures = [], []

    def listen(event: Event) -> None:
        failures.append(event.status in ("failed", "unreachable"))
        if "changes" in event.result:
            state: State = "held" if event.result.get("held") else "planned" if consent is None else "done"
            steps.append(Step(event.host, event.module, changes_in(event), state))

    hosts = {
        node.name: (node.seen.target, {"provision_steps": dict(own), "provision_consent": consent or []})
        for node, own in orders
    }
    if any(own for _, own in orders):
        secrets = {node.name: secrets_for(session, node) for node, _ in orders}
        session.play(playbook, hosts, secrets, listen, check=consent is None)
    return steps, not any(failures)


def predict(session: Session, playbook: str, orders: Orders) -> list[Step]:
    """By the modules' own dry run, for what the snapshot does not show."""
    return [step for step in _play(session, playbook, orders, None)[0] if step.changes]


def act(session: Session, playbook: str, orders: Orders, consent: list[str], owner: str = "") -> bool:
    """False: something failed or was held. `owner` is the node that the changes are about, if not where they ran."""
    reported, went_well = _play(session, playbook, orders, consent)
    outcome = session.outcome
    for step in reported:
        step.node = owner or step.node
        expected = [
            one for one in outcome.steps if (one.node, one.role, one.state) == (step.node, step.role, "planned")
        ]
        place = outcome.steps.index(expected[0]) if expected else len(outcome.steps)
        outcome.steps[place : place + 1] = [step] if step.changes else []
        for change in step.changes:
            session.workspace.log(f"{step.node}: {step.state}: {change.target}: {change.summary}")
    return went_well


def consent_for_all(session: Session, steps: list[Step]) -> list[str] | None:
    """None when any step is held. Half of such a command is worse than none of it, so all then wait."""
    session.outcome.steps = steps
    consent = ask_consent(session, steps)
    if not any(step.consent - set(consent) for step in steps):
        return consent
    for step in steps:
        step.state = "held"
    advise_on_holds(session.outcome)
    return None
