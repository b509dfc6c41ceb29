"""Runs modules that no role holds. They are the steps of `reset`, `remove`, `restore`, `upgrade` and `certs renew`."""

from collections import defaultdict
from collections.abc import Mapping

from provision.engine.playing import secrets_for
from provision.engine.results import changes_in, has_failed, result_of, state_after
from provision.engine.run import Run
from provision.model.desired import Node
from provision.model.outcome import Outcome
from provision.model.steps import Step
from provision.transport.events import Event

#: The settings of some modules, by their names in a playbook.
Modules = Mapping[str, Mapping[str, object]]
#: Nodes, each with the modules to run on it.
Orders = list[tuple[Node, Modules]]


def _play(run: Run, playbook: str, orders: Orders, dry_run: bool) -> tuple[list[Step], bool]:
    """Return the steps that the modules report, and whether none of them failed or was held."""
    steps, failures = [], []

    def listen(event: Event) -> None:
        failures.append(has_failed(event))
        if "changes" in result_of(event):
            step = Step(event.host, event.module, changes_in(event), state_after(event))
            if dry_run and step.state == "done":
                step.state = "planned"
            steps.append(step)

    if any(modules for _, modules in orders):
        consent = [] if dry_run else run.consent
        hosts = {
            node.name: (node.seen.target, {"provision_steps": dict(modules), "provision_consent": consent})
            for node, modules in orders
        }
        secrets = {node.name: secrets_for(run.session, node) for node, _ in orders}
        run.session.play(playbook, hosts, secrets, listen, check=dry_run)
    return steps, not any(failures)


def predict(run: Run, playbook: str, orders: Orders) -> list[Step]:
    """Return the steps that the modules' own dry run finds, for what the snapshot does not show."""
    steps, _ = _play(run, playbook, orders, dry_run=True)
    return [step for step in steps if step.changes]


def _replace_the_planned(outcome: Outcome, reported: list[Step]) -> None:
    """Put each reported step in the place of the one that was planned for it. One that changed nothing is dropped."""
    places = defaultdict(list)
    for place, step in enumerate(outcome.steps):
        if step.state == "planned":
            places[step.node, step.role].append(place)
    steps: list[Step | None] = [*outcome.steps]
    for step in reported:
        if planned := places[step.node, step.role]:
            steps[planned.pop(0)] = step if step.changes else None
        elif step.changes:
            steps.append(step)
    outcome.steps[:] = filter(None, steps)


def act(run: Run, playbook: str, orders: Orders, owner: str = "") -> bool:
    """Run the modules. Return False when one failed or was held.

    `owner` is the node that the changes are about, if that is not the one where they ran.
    """
    reported, went_well = _play(run, playbook, orders, dry_run=False)
    for step in reported:
        step.node = owner or step.node
        run.session.log_changes(step)
    _replace_the_planned(run.outcome, reported)
    return went_well
