"""The part of a command that only looks: snapshot, checks, and the list of what would change."""

import dataclasses
import os
from collections.abc import Collection
from dataclasses import dataclass

from provision import features
from provision.checks import run_checks
from provision.checks.sources import shell_proxy
from provision.cluster.plugins.module_utils.core import unfinished
from provision.cluster.plugins.module_utils.core.change import Change, Data, Problem, some
from provision.engine.comparing import addon_steps
from provision.engine.fetching import fetch, verify_bundle
from provision.engine.left_out import name_what_is_left_out
from provision.engine.observing import observe
from provision.engine.remembering import hold_what_was_dropped
from provision.engine.scope import addon_roles, scope
from provision.engine.session import Session
from provision.findings import Finding
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.model.stages import ENDPOINT_MOVE, Stage
from provision.model.steps import Step, refusal
from provision.planning import plan, rollout
from provision.planning.repairs import repairs
from provision.resolve import endpoint
from provision.transport import inventory
from provision.transport.runner import Event

#: What the accelerator add-ons need on the master.
_HOSTING = (Stage.ADDON_HOST, Stage.IMAGES)


@dataclass
class Survey:
    fleet: Snapshot
    desired: Desired
    #: The Nodes that this command may change.
    scope: set[str]
    steps: list[Step]
    #: The workloads that a rollout waits for between its batches, if not all of ours.
    vital: list[str] | None = None
    #: The add-ons that this command may change.
    addons: list[str] = dataclasses.field(default_factory=list)


def api_down(fleet: Snapshot, being_repaired: bool = False) -> Finding:
    message, evidence = "The API server does not answer.", fleet.api["error"]
    if being_repaired:
        return Finding(
            "api-server-down", "warning", None, message, evidence, "The master's changes should bring it back.", "auto"
        )
    fix = "On the master, see `journalctl -u kubelet` and the logs under /var/log/pods/kube-system_*."
    return Finding("api-server-down", "error", None, message, evidence, fix)


def changes_in(event: Event) -> list[Change]:
    return [Change(**change) for change in event.result.get("changes", [])]


def secrets_for(session: Session, node: Node) -> Data:
    join = {"provision_join_line": session.options.join} if session.options.join else {}
    return {"provision_logins": node.logins, **join}


def _cluster_findings(session: Session, survey: Survey) -> list[Finding]:
    fleet, master = survey.fleet, survey.desired.master
    if master is None and not session.config.local:
        # Its own finding says why. Without it, the cluster's version and ranges are unknown.
        return []
    if "error" in fleet.api:
        masters = {node.name for node in survey.desired.masters}
        return [api_down(fleet, any(step.node in masters and step.role != "upkeep" for step in survey.steps))]
    if master and not master.seen.joined and master.name not in survey.scope and session.options.command != "precheck":
        return [
            Finding(
                "control-plane-missing",
                "error",
                None,
                "There is no cluster to join yet.",
                fix="Run `provision master` first.",
            )
        ]
    return []


def _assumed_role(session: Session, desired: Desired) -> list[Finding]:
    """A mistyped HOST_IP on a master looks just like a worker's, unless the command says which it is."""
    node, options = desired.gateway, session.options
    if not node or node.is_master or node.seen.joined or options.command == "worker" or options.join:
        return []
    message = f"HOST_IP {node.config.host_ip} is not this machine's, so this machine is taken for a worker."
    return [
        Finding("node-ip-wrong", "warning", node.name, message, fix=f"If it is the master, set HOST_IP to {node.ip}.")
    ]


def node_steps(session: Session, node: Node, only: Collection[str] | None = None) -> list[Step]:
    """A node's steps, with the files that they will copy fetched now, while nothing has changed."""
    steps, refusals = plan.for_node(node, only)
    # A worker on its own is prepared even before it has a join line.
    waiting = session.config.local and session.options.join is None
    steps = [step for step in steps if not (waiting and step.role == "join")]
    try:
        for step in steps:
            fetch(session, plan.files_of(step, node), node.settings[step.role], node.logins)
    except Problem as problem:
        refusals.append(refusal(problem, node.name))
    session.outcome.findings += refusals
    return steps


def _following_the_endpoint(session: Session, survey: Survey) -> list[Step]:
    """A move takes every member along, so `master` changes workers too. kube-proxy would fail on one left out."""
    fleet, desired = survey.fleet, survey.desired
    moves = any(plan.moves_the_endpoint(step) for step in survey.steps)
    others = [node for node in desired.nodes if node.name not in survey.scope and node.seen.joined]
    reached = {node.name for node in desired.nodes} - {node.name for node in others if session.options.limit}
    left_out = sorted(set(fleet.api.get("nodes", {})) - reached) if moves else []
    if left_out:
        message = f"The API endpoint must move to {desired.endpoint}, and this run does not reach every node."
        fix = "List them all in env.conf, bring them up or `provision remove` them, and leave out --limit."
        session.report([Finding("api-move-blocked", "error", None, message, some(left_out), fix)])
    joining = any(step.role in ("join", "api_address") for step in survey.steps)
    if joining and not moves and fleet.api.get("nodes") and endpoint.present(fleet) not in ("", desired.endpoint):
        message = f"The API endpoint must first move from {endpoint.present(fleet)} to {desired.endpoint}."
        session.report([Finding("api-move-blocked", "error", None, message, fix="Run `provision apply`.")])
    follow = [] if session.options.limit or session.options.command != "master" else others
    return [step for node in follow for step in node_steps(session, node, features.names_in(*ENDPOINT_MOVE))]


def _reboots(session: Session, survey: Survey) -> list[Step]:
    steps, done = [], {step.node for step in session.outcome.steps if step.role == "reboot" and step.state == "done"}
    for node in survey.desired.nodes if session.options.reboot else []:
        reasons = rollout.reboot_reasons(node, session.outcome.findings)
        if not reasons or node.name in done or node.name not in survey.scope:
            continue
        if node.parts["facts"]["boot_id"] == unfinished.boot_id():
            message, fix = "provision runs on this machine, and cannot reboot it.", "Reboot it, then run this again."
            session.report([Finding("reboot-required", "warning", node.name, message, " ".join(reasons), fix)])
        else:
            steps.append(rollout.reboot(node, reasons))
            session.outcome.findings[:] = rollout.awaiting_reboot(node, session.outcome.findings)
    return steps


def predict_drains(session: Session, desired: Desired, names: list[str]) -> list[Step]:
    """Only now are the pods listed: few runs need them, and a large cluster has many."""
    master = desired.master
    steps: list[Step] = []

    def listen(event: Event) -> None:
        steps.extend(Step(change.target.partition("/")[2], "drain", [change]) for change in changes_in(event))

    if master and names:
        variables = inventory.variables({"drain": rollout.drain_settings(desired, names)})
        session.play("cluster", {master.name: (master.seen.target, variables)}, {}, listen, check=True)
    return steps


def with_drains(session: Session, survey: Survey) -> list[Step]:
    drains = predict_drains(session, survey.desired, rollout.to_drain(survey.fleet, survey.steps))
    return [*drains, *survey.steps, *rollout.uncordons(survey.fleet, survey.scope, drains)]


def survey(session: Session, compare_addons: bool = True) -> Survey:
    fleet, desired = observe(session, probe=True)
    found = Survey(fleet, desired, scope(session, fleet, desired), [])
    if desired.gateway is None:
        return found
    session.report([*run_checks(fleet, desired), *shell_proxy(desired, os.environ)])
    roles = found.addons = addon_roles(session, desired, session.options.limit)
    for node in desired.nodes:
        if node.name in found.scope or (roles and node.is_master and node.seen.joined):
            found.steps += node_steps(session, node, None if node.name in found.scope else features.names_in(*_HOSTING))
    found.steps += _following_the_endpoint(session, found)
    verify_bundle(session, found.steps)
    found.steps += _reboots(session, found)
    found.steps = with_drains(session, found) if compare_addons else found.steps
    session.report([*repairs(found.steps), *_cluster_findings(session, found), *_assumed_role(session, desired)])
    found.steps += addon_steps(session, fleet, desired, roles, compare_addons)
    # While the API server is down, no Node is known to lack its labels.
    if "error" not in fleet.api and (desired.master or desired.gateway.seen.joined or session.options.join):
        found.steps += plan.for_labels(fleet, desired, found.scope)
        found.steps += list(plan.for_devices(fleet, desired, found.scope, found.steps))
    hold_what_was_dropped(session, fleet, desired, found.steps)
    if session.options.limit and compare_addons:
        name_what_is_left_out(session, fleet, desired, found.scope)
    if not roles:
        # This run will not bring the add-ons up to date, so it cannot wait for what they do.
        found.desired = dataclasses.replace(desired, devices={}, schedulers=[])
    return found
