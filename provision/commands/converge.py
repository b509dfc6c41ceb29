"""`master`, `worker` and `apply`."""

import shlex
import sys

from rich.prompt import Confirm

from provision import gates, inventory, report
from provision.cluster.plugins.module_utils.change import CONSENT_KINDS
from provision.commands.advice import JOIN_LINE_HOURS, advise
from provision.commands.survey import Survey, changes_in, secrets_for, survey
from provision.desired import Desired, Node
from provision.plan import CONCERNS, DRIVERS, ON_NODE_OBJECTS, Step
from provision.runner import Event
from provision.session import Session

_FIRST = ("host", "bundle_packages", *DRIVERS)


def ask_consent(session: Session, steps: list[Step]) -> list[str]:
    """Asked once, before anything changes."""
    given = list(CONSENT_KINDS) if session.options.yes else session.options.allow
    asking = [step for step in steps if step.due and step.consent - set(given)]
    if asking and sys.stdin.isatty() and session.console.is_terminal:
        report.steps(session.console, "These changes need your consent", asking, diffs=True)
        try:
            if Confirm.ask("Go ahead with them?", default=False, console=session.console):
                return sorted({*given, *(kind for step in asking for kind in step.consent)})
        except EOFError:
            pass
    return given


def _record(session: Session, event: Event, owners: list[str | None]) -> None:
    """Replace the steps that we expected of a role by what it reports."""
    changes, outcome = changes_in(event), session.outcome
    outcome.steps = [
        step for step in outcome.steps if step.state == "done" or step.role != event.role or step.node not in owners
    ]
    for owner in owners:
        if own := [
            change for change in changes if event.role not in ON_NODE_OBJECTS or change.target == f"node/{owner}"
        ]:
            outcome.steps.append(Step(owner, event.role, own, "held" if event.result.get("held") else "done"))
            for change in own:
                session.workspace.log(
                    f"{owner or 'cluster'}: {outcome.steps[-1].state}: {change.target}: {change.summary}"
                )


def _play(
    session: Session, desired: Desired, playbook: str, due: list[Step], awaited: list[str], consent: list[str]
) -> None:
    """Run the roles of `due`, and no others. The node that talks to the API then waits for `awaited`."""
    chosen = {role: [step.node for step in due if step.node and step.role == role] for role in ON_NODE_OBJECTS}
    hosts, secrets = {}, {}
    for name, node in inventory.host_names(desired).items():
        roles = {step.role for step in due if step.node == node.name and step.role in CONCERNS}
        if node is desired.gateway:
            roles |= {step.role for step in due if step.role not in CONCERNS} | ({"health"} if awaited else set())
        settings = inventory.role_settings(desired, node, chosen, awaited)
        # The master is always there: workers get their tokens from it.
        if roles or node is desired.master:
            variables = inventory.variables({role: value for role, value in settings.items() if role in roles})
            hosts[name] = node.seen.target, variables | {"provision_consent": consent}
            secrets[name] = secrets_for(session, node)

    def listen(event: Event) -> None:
        if "changes" in event.result and (event.result.get("held") or not event.result["dry_run"]):
            owners = {**chosen, **dict.fromkeys(desired.addons, (None,))}.get(event.role, [event.host])
            _record(session, event, list(owners))

    session.play(playbook, hosts, secrets, listen)


def _hand_over(session: Session, master: Node) -> None:
    """Fetch the kubeconfig if ours is not current, and for `master` a join line."""
    workspace, outcome = session.workspace, session.outcome
    request = {
        "provision_token_lifetime": f"{JOIN_LINE_HOURS}h" if session.options.command == "master" else "",
        "provision_fetch_kubeconfig": not workspace.has_kubeconfig(master.seen["membership"]["admin"]),
    }

    def listen(event: Event) -> None:
        if event.result.get("kubeconfig"):
            workspace.store("kubeconfig", event.result["kubeconfig"])
        if event.result.get("join_line"):
            outcome.extra["join"] = event.result["join_line"]

    if any(request.values()):
        session.play("access", {master.name: (master.seen.target, request)}, {}, listen)
    if workspace.kubeconfig.exists():
        path = workspace.offer_kubeconfig()
        outcome.extra["kubeconfig"] = str(path)
        ours = f"Your ~/.kube/config was left alone. For kubectl: export KUBECONFIG={shlex.quote(str(path))}"
        outcome.next.append(ours if path == workspace.kubeconfig else f"kubectl finds the cluster through {path}.")


def _after_drivers(session: Session, found: Survey, consent: list[str], surveyed: slice) -> Survey:
    """Only a driver shows what the hardware is, so those are installed first and the nodes looked at again.

    `surveyed` is the part of the findings that the new look replaces.
    """
    outcome = session.outcome
    nodes = {step.node for step in outcome.steps if step.due and step.role in DRIVERS}
    due = [step for step in outcome.steps if step.due and step.node in nodes and step.role in _FIRST]
    if not due:
        return found
    _play(session, found.desired, "nodes", due, [], consent)
    done = [step for step in outcome.steps if step.state == "done"]
    del outcome.findings[surveyed]
    found = survey(session)
    outcome.steps = done + found.steps
    gates.block(outcome.steps, outcome.errors, found.fleet, found.desired)
    gates.close(outcome.steps, outcome.errors, consent, found.fleet, found.desired)
    return found


def converge(session: Session) -> None:
    outcome, earlier = session.outcome, len(session.outcome.findings)
    found = survey(session)
    outcome.steps = found.steps
    gates.block(outcome.steps, outcome.errors, found.fleet, found.desired)
    consent = ask_consent(session, outcome.steps)
    gates.close(outcome.steps, outcome.errors, consent, found.fleet, found.desired)
    found = _after_drivers(session, found, consent, slice(earlier, len(outcome.findings)))
    fleet, desired = found.fleet, found.desired
    if desired.gateway:
        session.workspace.store("inventory.yml", inventory.dump(inventory.resolved(desired)))
    if due := [step for step in outcome.steps if step.due and step.role in (*CONCERNS, "calico")]:
        _play(session, desired, "nodes", due, [], consent)

    # Labels, the add-ons that follow them, and the wait are only for the nodes that got this far.
    gates.close(outcome.steps, outcome.errors, consent, fleet, desired)
    due = [step for step in outcome.steps if step.due and step.role not in (*CONCERNS, "calico")]
    awaited = sorted(gates.awaited(outcome.steps, outcome.errors, fleet, desired) & found.scope)
    # What goes wrong from here on may be any node's fault, and looking into it takes a kubeconfig.
    master = desired.master
    master_is_sound = not {None, master and master.name} & {finding.node for finding in outcome.errors}
    if due or awaited:
        _play(session, desired, "cluster", due, awaited, consent)

    if master and master.name in gates.members(outcome.steps, desired) and master_is_sound:
        _hand_over(session, master)
    advise(outcome, desired)
