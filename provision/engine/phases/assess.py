"""The phases that change nothing: observe the nodes, check them, and plan."""

import dataclasses
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from provision import features
from provision.checks.sources import shell_proxy
from provision.engine import comparing, fetching, predicting, scope
from provision.engine.left_out import name_what_is_left_out
from provision.engine.observing import observe
from provision.engine.phase import Phase, run_phases
from provision.engine.remembering import hold_what_was_dropped
from provision.engine.run import Run
from provision.findings import Finding
from provision.model.stages import Stage
from provision.model.steps import Step
from provision.planning import pod_network
from provision.planning.precheck import run_checks
from provision.planning.repairs import repairs

R = TypeVar("R", bound=Run)


@dataclass(frozen=True)
class Observe(Phase[Run]):
    """Take a snapshot of the nodes, and settle what is desired of them. It replaces any earlier one."""

    title = "Observe the nodes"
    assesses = True
    #: Also test the sources of packages and images, as a command that may install something must.
    probe: bool = True

    def run(self, run: Run) -> None:
        run.outcome.observed.clear()
        run.addons, run.planned, run.awaited, run.late_errors = [], [], [], []
        run.fleet, run.desired = observe(run.session, self.probe)
        if self.probe:
            run.fleet, run.desired = fetching.try_typha(run.session, run.fleet, run.desired)
        scope.refuse_unknown_names(run)
        run.scope = scope.nodes_within(run, run.options.limit)


class Check(Phase[Run]):
    """Predict what would go wrong. Without a master that answers, too little is known of the cluster for that."""

    title = "Check the nodes and the cluster"
    assesses = True

    def is_needed(self, run: Run) -> bool:
        return run.desired.gateway is not None

    def run(self, run: Run) -> None:
        run.session.report([*run_checks(run.fleet, run.desired), *shell_proxy(run.desired, os.environ)])


def _plan_the_nodes(run: Run) -> list[Step]:
    run.addons = scope.addons_within(run, run.options.limit)
    steps = predicting.steps_in_scope(run)
    predicting.check_endpoint_move(run, steps)
    return steps + predicting.following_the_endpoint(run)


def _silent_api(run: Run, steps: list[Step]) -> Iterator[Finding]:
    if run.api_is_down:
        masters = {node.name for node in run.desired.masters}
        repairing = [step for step in steps if step.node in masters and features.stage_of(step.role) != Stage.UPKEEP]
        yield predicting.api_down(run.fleet, being_repaired=bool(repairing))


def _no_cluster_to_join(run: Run) -> Iterator[Finding]:
    master = run.desired.master
    if master and not master.seen.joined and master.name not in run.scope and not run.api_is_down:
        message, fix = "There is no cluster to join yet.", "Run `provision master` first."
        yield Finding("control-plane-missing", "error", None, message, fix=fix)


def _taken_for_a_worker(run: Run) -> Iterator[Finding]:
    """Warn when a machine's role is a guess. A mistyped HOST_IP on a master looks just like a worker's."""
    node = run.desired.gateway
    was_told = run.options.traits.only_role == "worker" or run.options.join
    if node and not (node.is_master or node.seen.joined or was_told):
        message = f"HOST_IP {node.config.host_ip} is not this machine's, so this machine is taken for a worker."
        fix = f"If it is the master, set HOST_IP to {node.ip}."
        yield Finding("node-ip-wrong", "warning", node.name, message, fix=fix)


class Plan(Phase[Run]):
    """List every step that would bring the nodes and the cluster to what is desired, and fetch the files for them."""

    title = "Plan the changes"
    assesses = True

    def run(self, run: Run) -> None:
        steps = self._steps(run) if run.desired.gateway else []
        run.outcome.steps = run.outcome.steps_in("done") + steps
        if not run.addons:
            # This run will not bring the add-ons up to date, so it cannot wait for what they do.
            run.desired = dataclasses.replace(run.desired, devices={}, schedulers=[], leniency={})

    def _steps(self, run: Run) -> list[Step]:
        steps = _plan_the_nodes(run)
        fetching.verify_bundle_for(run.session, steps)
        run.planned = predicting.with_drains(run, steps + predicting.reboots(run))
        run.session.report(repairs(run.planned))
        run.session.report([*_silent_api(run, run.planned), *_no_cluster_to_join(run), *_taken_for_a_worker(run)])
        steps = run.planned + comparing.addon_steps(run, run.addons)
        steps += predicting.on_node_objects(run, steps)
        hold_what_was_dropped(run, steps)
        pod_network.hold(steps, run.fleet, run.desired)
        if run.options.limit:
            name_what_is_left_out(run)
        return steps


class Rehearse(Phase[Run]):
    """Find what planning would find wrong, without keeping the steps. It asks the nodes nothing further."""

    title = "Check what an install would need"
    assesses = True

    def is_needed(self, run: Run) -> bool:
        return run.desired.gateway is not None

    def run(self, run: Run) -> None:
        steps = _plan_the_nodes(run)
        fetching.verify_bundle(run.session)
        run.session.report([*repairs(steps), *_silent_api(run, steps), *_taken_for_a_worker(run)])
        comparing.check_addons(run, run.addons)
        hold_what_was_dropped(run, steps + predicting.on_node_objects(run, steps))


ASSESS: Sequence[Phase[Run]] = [Observe(), Check(), Plan()]


def assess_again(run: R, assessment: Sequence[Phase[R]] = ASSESS) -> None:
    """Plan afresh after steps that change what the nodes show. The consent that was given still holds."""
    run_phases(assessment, run)
    run.block_failed()
    run.close_gates()
