"""The phases of `provision upgrade drivers`."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from provision import features
from provision.checks import accelerators, device_health
from provision.checks.gaps import gaps
from provision.cluster.plugins.module_utils.core.change import Problem, some
from provision.engine import predicting
from provision.engine.driver_turns import Turn
from provision.engine.fetching import fetch, verify_bundle
from provision.engine.phase import Phase, Stop
from provision.engine.rolling import give_up
from provision.engine.run import Run
from provision.findings import Finding
from provision.model.steps import Step, refusal
from provision.planning import driver_upgrades, rollout
from provision.planning.driver_upgrades import Upgrade


@dataclass
class DriversRun(Run):
    #: The nodes that may go ahead.
    upgrades: list[Upgrade] = field(default_factory=list)


class CheckDrivers(Phase[DriversRun]):
    """Find the nodes that run another driver than env.conf names, and refuse those that cannot have theirs now.

    It runs none of precheck's checks, since a driver that is too old for the cluster is one of them.
    """

    title = "Compare the drivers with env.conf"

    def run(self, run: DriversRun) -> None:
        outcome = run.outcome
        if run.api_is_down:
            outcome.add(predicting.api_down(run.fleet))
        upgrades = driver_upgrades.due(run.nodes_in_scope, run.fleet)
        names = {upgrade.name for upgrade in upgrades}
        checks = [accelerators.hung_tools, *(check for vendor in features.VENDORS for check in vendor.upgrade_checks)]
        findings = [finding for check in checks for finding in check(run.fleet, run.desired) if finding.node in names]
        run.session.report([*findings, *(gap for gap in gaps(run.fleet, run.desired) if gap.node in run.scope)])
        run.session.report(self._earlier_faults(run, {one.name for one in upgrades if not one.is_under_way}))
        for upgrade in upgrades:
            outcome.add(
                *driver_upgrades.obstacles(upgrade, run.fleet, run.desired), *self._lacking_reboot(run, upgrade)
            )
            self._fetch(run, upgrade)
        failed = outcome.failed
        run.upgrades = [upgrade for upgrade in upgrades if upgrade.name not in failed]
        if not (upgrades or outcome.errors):
            outcome.next.append("Nothing to change: no node runs another driver than env.conf names.")
        has_no_master = any(target.role == "master" for target in run.fleet.unseen) and not run.fleet.api
        if outcome.has_cluster_error() or has_no_master or not run.upgrades:
            raise Stop

    def _earlier_faults(self, run: Run, names: set[str]) -> Iterator[Finding]:
        """Such a node would fail its test with any driver, and so stop the run for all."""
        for found in [
            *device_health.faults(run.fleet, run.desired),
            *accelerators.missing_devices(run.fleet, run.desired),
        ]:
            if found.node in names:
                fix = f"Its driver was left as it is. Repair it first, or give --skip-check {found.id}."
                yield replace(found, severity="error", fix=fix)

    def _lacking_reboot(self, run: Run, upgrade: Upgrade) -> list[Finding]:
        if not upgrade.needs_reboot or run.options.reboot or predicting.is_this_machine(upgrade.node):
            return []
        message = f"A new {upgrade.vendor.noun} driver runs only after a reboot, so this node was left as it is."
        return [Finding("reboot-required", "error", upgrade.name, message, fix="Run the same command with --reboot.")]

    def _fetch(self, run: Run, upgrade: Upgrade) -> None:
        if not upgrade.needs_install or run.outcome.has_error_on(upgrade.name):
            return
        try:
            files = upgrade.vendor.driver.concern.files(upgrade.settings, [])
            fetch(run.session, files, upgrade.settings, upgrade.node.logins)
        except Problem as problem:
            run.outcome.add(refusal(problem, upgrade.name))


class PlanDrivers(Phase[DriversRun]):
    title = "Plan the upgrade"

    def run(self, run: DriversRun) -> None:
        verify_bundle(run.session)
        errors = len(run.outcome.errors)
        members = [upgrade.name for upgrade in run.upgrades if upgrade.name in run.fleet.registered]
        drains = predicting.drains(run, members)
        if len(run.outcome.errors) > errors:
            raise Stop
        for upgrade in run.upgrades:
            own_drain = [step for step in drains if step.node == upgrade.name]
            run.outcome.steps += [*own_drain, upgrade.step(), *self._reboot(run, upgrade)]

    def _reboot(self, run: Run, upgrade: Upgrade) -> list[Step]:
        if not run.options.reboot or predicting.is_this_machine(upgrade.node):
            return []
        reason = "The new driver runs only then." if upgrade.needs_reboot else "Only if the driver cannot be reloaded."
        return [rollout.reboot(upgrade.node, [reason])]


class UpgradeDrivers(Phase[DriversRun]):
    """Give each batch its turn, and stop at the first that fails."""

    title = "Upgrade the drivers, one node first"

    def run(self, run: DriversRun) -> None:
        waiting = [[one.name for one in batch] for batch in driver_upgrades.batches(run.upgrades, run.options.batch)]
        while waiting:
            batch = waiting.pop(0)
            run.progress.phase(f"Upgrade the driver of {some(batch)}")
            if not Turn(run, batch).take():
                give_up(run, batch, [name for later in waiting for name in later])
                raise Stop
        if not run.outcome.errors:
            run.outcome.next.append("Next: provision verify" if run.fleet.registered else "Next: provision precheck")
