"""The phases of `provision kubeconfig`, which gives, lists and ends colleagues' access."""

import secrets
import shlex
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypedDict, cast

from provision.checks import colleagues
from provision.cluster.plugins.module_utils.core.change import Change, Data, some
from provision.cluster.plugins.module_utils.kube.grants import fabric, grant, revocation, tokens
from provision.cluster.plugins.module_utils.kube.grants.holders import Holder
from provision.engine.acting import act
from provision.engine.phase import Phase, Stop
from provision.engine.predicting import answering_master
from provision.engine.results import changes_in, has_failed
from provision.engine.run import Run
from provision.findings import Finding
from provision.model.desired import Node
from provision.model.document import AccessEntry, AccessState
from provision.model.steps import Step
from provision.output.report import moment
from provision.store import kubeconfig_file
from provision.transport.events import Event

DEFAULT_DAYS = 30
DAY = 86400
#: A token that is this much shorter than was asked for has not been cut short: clocks differ, and requests take time.
_SLACK_SECONDS = 600


class _Answers(TypedDict, total=False):
    """What this command's modules return."""

    holders: list[Holder]
    grant: grant.State
    issued: tokens.Issued
    revoked: revocation.State


@dataclass
class AccessRun(Run):
    # FindApi
    master: Node = field(init=False)

    # PlanGrant
    want: grant.Settings = field(init=False)
    found: grant.State = field(init=False)


def _ask(run: AccessRun, playbook: str, request: Mapping[str, object], **more_variables: str) -> _Answers:
    """Run a playbook on the master and return its results. Changes count as the cluster's. A failure ends the run."""
    answers: Data = {}
    failures = []

    def listen(event: Event) -> None:
        failures.append(has_failed(event))
        answers.update(event.result)
        if changes := changes_in(event):
            _note_as_done(run, event.module, changes)

    variables = {"provision_request": request, **more_variables}
    run.session.play(playbook, {run.master.name: (run.master.seen.target, variables)}, {}, listen)
    if any(failures):
        raise Stop
    return cast(_Answers, answers)


def _note_as_done(run: Run, role: str, changes: list[Change]) -> None:
    step = Step(None, role, changes, "done")
    run.outcome.steps.append(step)
    run.session.log_changes(step)


class LeaveOutWorkers(Phase[Run]):
    """Keep to the masters, so that a worker that is down delays nothing."""

    title = "Choose the masters"

    def run(self, run: Run) -> None:
        run.session.leave_out_workers()


class FindApi(Phase[AccessRun]):
    """End the command unless a master's API server answers. One is enough."""

    title = "Check the API server"

    def run(self, run: AccessRun) -> None:
        master = answering_master(run)
        if not master or run.outcome.has_cluster_error() or run.outcome.has_error_on(master.name):
            raise Stop
        run.master = master


def _state_of(holder: Holder) -> AccessState:
    if not (holder["bound"] and holder["expires"]):
        return "incomplete"
    return "active" if holder["expires"] > time.time() else "expired"


def _entry(holder: Holder) -> AccessEntry:
    return {
        "name": holder["name"],
        "namespace": holder["namespace"],
        "devices": colleagues.device_limits(holder),
        "rdma": fabric.is_allowed(holder["limits"]),
        "expires": holder["expires"],
        "state": _state_of(holder),
    }


class ListAccess(Phase[AccessRun]):
    """List who has access and until when, and warn of limits that no longer hold."""

    title = "List who has access"

    def run(self, run: AccessRun) -> None:
        holders = _ask(run, "grants", {})["holders"]
        run.outcome.extra["access"] = list(map(_entry, holders))
        active = [holder for holder in holders if _state_of(holder) == "active"]
        run.session.report(colleagues.lapsed_limits(active, run.fleet))
        if not holders:
            run.outcome.next.append("No one has been given access. To do so: provision kubeconfig NAME --namespace NS")


class PlanGrant(Phase[AccessRun]):
    """Refuse a namespace that cannot hold a colleague in, and list the objects that are due."""

    title = "Check the namespace"

    def run(self, run: AccessRun) -> None:
        asked = run.options.grant
        run.want = {
            "name": asked.name,
            "namespace": asked.namespace,
            "resources": colleagues.device_resources(run.fleet),
            "devices": asked.devices,
            "rdma_resources": colleagues.rdma_resources(run.fleet),
            "rdma": asked.rdma,
        }
        run.outcome.add(*colleagues.addons_within(asked.namespace, run.fleet))
        if run.outcome.has_cluster_error():
            raise Stop
        run.found = _ask(run, "grants", run.want)["grant"]
        changes, contents = grant.diff(run.found, run.want), run.found["contents"]
        run.session.report(colleagues.wider_rights(asked, contents))
        if run.outcome.has_cluster_error():
            raise Stop
        run.session.report(colleagues.over_the_quota(asked.namespace, contents, grant.limits(run.found, run.want)))
        run.session.report(colleagues.holding_refused_ports(asked, contents, grant.rdma_limits(run.found, run.want)))
        if changes:
            run.outcome.steps.append(Step(run.master.name, "grant", changes))


class Grant(Phase[AccessRun]):
    """Put the namespace's limits into force, and then give the rights."""

    title = "Limit the namespace, and give the rights"

    def is_needed(self, run: AccessRun) -> bool:
        return bool(run.outcome.pending)

    def run(self, run: AccessRun) -> None:
        if not act(run, "grant", [(run.master, {"grant": run.want})]):
            raise Stop


def _cut_short(days: int, issued: tokens.Issued) -> list[Finding]:
    if issued["seconds"] + _SLACK_SECONDS >= days * DAY:
        return []
    message = f"The API server granted {issued['seconds'] / 3600:.0f} hours, in place of {days * 24}."
    fix = "Run this again before then, or raise the API server's --service-account-max-token-expiration."
    return [Finding("access-shortened", "warning", None, message, fix=fix)]


def _advice(run: AccessRun, issued: tokens.Issued) -> list[str]:
    """Return the lines that say what the file allows, and what to do with it."""
    name, namespace, path = run.want["name"], run.want["namespace"], kubeconfig_file.path_for(run.options.grant)
    limits, level = grant.describe(grant.limits(run.found, run.want)), grant.level(run.found, run.want)
    holders = run.found["holders"]
    others = [holder["name"] for holder in holders if holder["namespace"] == namespace and holder["name"] != name]
    earlier = max((holder["expires"] for holder in holders if holder["name"] == name), default=0)
    lines = [
        f"{path} lets {name} work in {namespace} until {moment(issued['expires'])}, at https://{issued['server']}.",
        f"Pods there may use {limits} at once, under Pod Security's {level}.",
    ]
    if fabric.is_allowed(grant.rdma_limits(run.found, run.want)):
        lines.append("They may also use the RDMA ports, whose traffic no NetworkPolicy sees. --no-rdma ends that.")
    if others:
        lines.append(f"{name} shares that quota, and all that is in {namespace}, with {some(others)}.")
    if earlier > time.time():
        lines.append(f"Earlier files for {name} go on working, the last of them until {moment(earlier)}.")
    if not run.found["has_policies"]:
        lines.append(f"Before Kubernetes 1.30, {name} cannot create Services, and can put pods on any node.")
    return [
        *lines,
        f"The file is a secret. Hand it over, for use as: export KUBECONFIG={shlex.quote(path.name)}",
        f"To end the access: provision kubeconfig {name} --revoke",
    ]


class WriteKubeconfig(Phase[AccessRun]):
    """Get a new token, and write the file that holds it."""

    title = "Write the kubeconfig"

    def run(self, run: AccessRun) -> None:
        asked, fetched = run.options.grant, run.session.scratch_folder() / "token"
        days, path = asked.days or DEFAULT_DAYS, kubeconfig_file.path_for(asked)
        request: tokens.Settings = {"name": asked.name, "seconds": days * DAY, "file": f"token-{secrets.token_hex(4)}"}
        issued = _ask(run, "grant_token", request, provision_destination=str(fetched))["issued"]
        kubeconfig_file.write(asked, issued, fetched.read_text(encoding="utf-8"), moment(issued["expires"]))
        _note_as_done(run, "kubeconfig", [Change(str(path), f"Write a kubeconfig for {asked.name}")])
        run.outcome.extra["granted"] = {
            "name": asked.name,
            "namespace": asked.namespace,
            "devices": grant.limits(run.found, run.want),
            "rdma": fabric.is_allowed(grant.rdma_limits(run.found, run.want)),
            "expires": issued["expires"],
            "state": "active",
            "path": str(path),
            "server": f"https://{issued['server']}",
        }
        run.session.report(_cut_short(days, issued))
        run.outcome.next += _advice(run, issued)


class Revoke(Phase[AccessRun]):
    """Make every kubeconfig of one holder stop working."""

    title = "End the access"

    def run(self, run: AccessRun) -> None:
        asked = run.options.grant
        request: revocation.Settings = {"name": asked.name, "namespace": asked.namespace}
        left = _ask(run, "revocation", request)["revoked"]
        run.outcome.next.append(f"No kubeconfig of {asked.name}'s works any more.")
        if left["pods"]:
            pods = some(left["pods"], 8)
            run.outcome.next.append(f"The pods in {left['namespace']} go on, with any shell that is open: {pods}")
