"""`precheck`, `plan`, and the commands that change nodes: `master`, `worker` and `apply`."""

import shlex
import sys

from rich.prompt import Confirm

from provision import inventory, report
from provision import plan as planning
from provision.cluster.plugins.module_utils.change import CONSENT_KINDS
from provision.commands.survey import Survey, changes_in, secrets_for, survey
from provision.desired import Node
from provision.plan import Step
from provision.runner import Event
from provision.session import Session

JOIN_LINE_HOURS = 2


def precheck(session: Session) -> None:
    desired, outcome = survey(session, compare_addons=False).desired, session.outcome
    if desired.gateway:
        chosen = {"kubernetes": desired.release.version, "calico": desired.release.calico}
        outcome.extra["resolved"] = chosen | {"pod_cidr": desired.pod_cidr, "service_cidr": desired.service_cidr}
    if outcome.errors:
        outcome.next.append("Correct the errors above, then run `provision precheck` again.")
        return
    outcome.next.append(
        f"Ready for Kubernetes {desired.release.version} with Calico {desired.release.calico}, "
        f"pods in {desired.pod_cidr} and services in {desired.service_cidr}."
    )
    outcome.next.append(f"Next: provision {'master' if desired.master else 'worker --join LINE'}")


def plan(session: Session) -> None:
    outcome = session.outcome
    outcome.steps = survey(session).steps
    if not outcome.errors:
        outcome.next.append("Next: provision apply" if outcome.steps else "Nothing to change.")


def _consent(session: Session, steps: list[Step]) -> list[str]:
    """Asked once, before anything changes."""
    given = list(CONSENT_KINDS) if session.options.yes else session.options.allow
    asking = [step for step in steps if step.consent - set(given)]
    if asking and sys.stdin.isatty() and session.console.is_terminal:
        report.steps(session.console, "These changes need your consent", asking, diffs=True)
        try:
            if Confirm.ask("Go ahead with them?", default=False, console=session.console):
                return sorted({*given, *(kind for step in asking for kind in step.consent)})
        except EOFError:
            pass
    return given


def _unblocked(session: Session, found: Survey) -> list[Step]:
    """An error on a node blocks that node, and one about the cluster blocks all."""
    failed, master = {finding.node for finding in session.outcome.errors}, found.desired.master
    if None in failed:
        return []
    blocked = [step for step in found.steps if (step.node or (master and master.name)) in failed]
    if master and master.name in failed and "nodes" not in found.fleet.api:
        blocked.append(Step(master.name, "control_plane"))
    stopped = set(map(id, planning.stopped_by(found.steps, blocked)))
    return [step for step in found.steps if id(step) not in stopped]


def _record(session: Session, event: Event, owners: list[str | None]) -> None:
    """Replace the steps that we expected of a role by what it reports."""
    changes, outcome = changes_in(event), session.outcome
    outcome.steps = [step for step in outcome.steps if step.role != event.role or step.node not in owners]
    for owner in owners:
        if own := [change for change in changes if event.role != "labels" or change.target == f"node/{owner}"]:
            outcome.steps.append(Step(owner, event.role, own, "held" if event.result.get("held") else "done"))
            for change in own:
                session.workspace.log(
                    f"{owner or 'cluster'}: {outcome.steps[-1].state}: {change.target}: {change.summary}"
                )


def _play(
    session: Session, found: Survey, playbook: str, due: list[Step], awaited: list[str], consent: list[str]
) -> None:
    """Run the roles of `due`, and no others. The node that talks to the API then waits for `awaited`."""
    desired = found.desired
    labelled = [step.node for step in due if step.node and step.role == "labels"]
    hosts, secrets = {}, {}
    for name, node in inventory.host_names(desired).items():
        roles = {step.role for step in due if step.node == node.name and step.role != "labels"}
        if node is desired.gateway:
            roles |= {step.role for step in due if step.role not in planning.CONCERNS} | (
                {"health"} if awaited else set()
            )
        settings = inventory.role_settings(desired, node, labelled, awaited)
        # The master is always there: workers get their tokens from it.
        if roles or node is desired.master:
            variables = inventory.variables({role: value for role, value in settings.items() if role in roles})
            hosts[name] = node.seen.target, variables | {"provision_consent": consent}
            secrets[name] = secrets_for(session, node)

    def listen(event: Event) -> None:
        if "changes" in event.result and (event.result.get("held") or not event.result["dry_run"]):
            owners = {"labels": labelled, **dict.fromkeys(desired.addons, (None,))}.get(event.role, [event.host])
            _record(session, event, list(owners))

    session.play(playbook, hosts, secrets, listen)


def _change_nodes(session: Session, found: Survey, steps: list[Step], consent: list[str]) -> None:
    """Each node's own roles. Calico goes with the master's, so that it starts while workers join."""
    due = [step for step in steps if step.state == "planned" and step.role in (*planning.CONCERNS, "calico")]
    if due:
        _play(session, found, session.options.command, due, [], consent)


def _change_cluster(session: Session, found: Survey, steps: list[Step], consent: list[str]) -> None:
    """Labels, add-ons and the wait for readiness, for the nodes that got through their own roles."""
    outcome, desired, gateway = session.outcome, found.desired, found.desired.gateway
    failed = {finding.node for finding in outcome.errors}
    outside = {step.node for step in outcome.steps if step.role in planning.MEMBERSHIP and step.state != "done"}
    if None in failed or not gateway or gateway.name in outside or not _is_member(session, gateway):
        return
    # With the API down, we could not tell what is due until now.
    if "error" in found.fleet.api and gateway.name in failed:
        return
    left = set(map(id, outcome.steps))
    due = [
        step
        for step in steps
        if id(step) in left and step.state == "planned" and step.role not in (*planning.CONCERNS, "calico")
    ]
    due = [step for step in due if step.node not in outside and (step.node or gateway.name) not in failed]
    touched = {step.node for step in [*due, *outcome.steps] if step.state != "held"}
    held = {step.node for step in outcome.steps if step.state == "held"}
    ready = {name for name, node in found.fleet.api.get("nodes", {}).items() if node["ready"]}
    members = {node.name for node in desired.nodes} & found.scope - outside - failed - held
    awaited = sorted(name for name in members if touched & {name, None} or name not in ready)
    if due or awaited:
        _play(session, found, "cluster", due, awaited, consent)


def _is_member(session: Session, node: Node) -> bool:
    done = [step for step in session.outcome.steps if step.node == node.name and step.state == "done"]
    return node.seen.joined or any(step.role in planning.MEMBERSHIP for step in done)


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


def _advise(session: Session, found: Survey) -> None:
    outcome, command, gateway = session.outcome, session.options.command, found.desired.gateway
    kinds = sorted({kind for step in outcome.steps if step.state == "held" for kind in step.consent})
    if line := outcome.extra.get("join"):
        outcome.next.append(f"To add a server by hand within {JOIN_LINE_HOURS} hours, run there:")
        outcome.next.append(f"  provision worker --join {shlex.quote(line)}")
    if kinds:
        outcome.next.append(f"To go ahead with what is held: provision {command} --allow {','.join(kinds)}")
    if outcome.errors:
        outcome.next.append(f"Correct the errors above, then run `provision {command}` again.")
    elif kinds or not gateway:
        return
    elif gateway.role == "worker" and not _is_member(session, gateway):
        outcome.next.append(
            "This node is prepared. Next: run `provision master` on the master, and here the line that it prints."
        )
    elif gateway.role == "worker" and any(step.role == "labels" for step in outcome.steps):
        outcome.next.append("Next: run `provision master` on the master again. It labels this node.")
    elif command == "master" and any(not node.seen.joined for node in found.desired.nodes if node.role == "worker"):
        outcome.next.append("Next: provision worker")
    else:
        outcome.next.append("Next: provision status" if outcome.steps else "Nothing to change.")


def converge(session: Session) -> None:
    found = survey(session)
    session.outcome.steps = list(found.steps)
    steps = _unblocked(session, found)
    consent = _consent(session, steps)
    planning.hold(steps, consent)
    _change_nodes(session, found, steps, consent)
    _change_cluster(session, found, steps, consent)
    master = found.desired.master
    if (
        master
        and _is_member(session, master)
        and not {None, master.name} & {one.node for one in session.outcome.errors}
    ):
        _hand_over(session, master)
    _advise(session, found)
