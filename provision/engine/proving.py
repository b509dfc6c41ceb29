"""Proves that a node's accelerators work while the node is still closed to users, and opens it if they do."""

import dataclasses
import time
from collections.abc import Iterable

from provision import features
from provision.checks import accelerators, device_health
from provision.checks.gaps import gaps
from provision.cluster.plugins.module_utils.inspection.verify import PASSED
from provision.cluster.plugins.module_utils.kube import marks
from provision.engine.observing import observe_again
from provision.engine.phases import verify
from provision.engine.playing import on_the_api, set_marks, wait_for
from provision.engine.run import Run
from provision.features.cluster_roles import PLUGIN_RESTART
from provision.findings import Finding
from provision.model.checks import Check
from provision.model.desired import Node

#: How long a node may take to be Ready and to offer its devices.
SECONDS = 300
_PAUSE = 15
_CHECKS = (
    accelerators.hung_tools,
    accelerators.dead_drivers,
    accelerators.missing_devices,
    device_health.faults,
)


def _as_error(finding: Finding) -> Finding:
    fix = finding.fix or f"End what holds them. To go on without this test, give --skip-check {finding.id}."
    return dataclasses.replace(finding, severity="error", fix=fix)


def _report_as_errors(run: Run, findings: list[Finding]) -> bool:
    """Report what stands in the way of a proof. Return whether nothing does, given --skip-check."""
    errors = len(run.outcome.errors)
    run.session.report(map(_as_error, findings))
    return len(run.outcome.errors) == errors


def _findings(run: Run, names: list[str], checks: Iterable[Check]) -> list[Finding]:
    return [finding for check in checks for finding in check(run.fleet, run.desired) if finding.node in names]


def _is_starting(node: Node) -> bool:
    vendor = features.vendor_of(node.hardware)
    return vendor is not None and vendor.driver.is_starting(vendor.driver_state(node.seen))


def _await_drivers(run: Run, names: list[str]) -> None:
    for _ in range(SECONDS // _PAUSE):
        if not any(_is_starting(node) for node in run.desired.nodes if node.name in names):
            return
        time.sleep(_PAUSE)
        observe_again(run, names)


def drivers_work(run: Run, names: list[str]) -> bool:
    """Judge the latest snapshot: the driver answers, every device is there, and none is at fault."""
    _await_drivers(run, names)
    checks = [*_CHECKS, *(check for vendor in features.VENDORS for check in vendor.status_checks)]
    findings = _findings(run, names, checks)
    findings += [gap for gap in gaps(run.fleet, run.desired) if gap.severity == "error" and gap.node in names]
    silent = {run.session.rows[target.alias].name for target in run.fleet.unseen}
    return _report_as_errors(run, findings) and silent.isdisjoint(names)


def _comes_up(run: Run, names: list[str]) -> bool:
    """Recreate the device plugin's pods, which may have the old driver's libraries, and wait for the devices."""
    desired = run.desired
    if stale := {name: pods for name in names if (pods := desired.plugin_pods.get(name))}:
        on_the_api(run, {PLUGIN_RESTART.name: {"nodes": stale}}, list(stale))
    daemonsets = [name for name, workload in run.fleet.api.get("daemonsets", {}).items() if workload["ours"]]
    devices = {name: resource for name, resource in desired.devices.items() if name in stale}
    return wait_for(
        run, {"nodes": names, "restarted": names, "workloads": daemonsets, "devices": devices, "seconds": SECONDS}
    )


def _passes_vendors_checks(run: Run, names: list[str]) -> bool:
    checks = [check for vendor in features.VENDORS for check in vendor.proof_checks]
    return _report_as_errors(run, _findings(run, names, checks))


def _pods_get_devices(run: Run, names: list[str]) -> bool:
    """Run a pod that asks for a device on each node that has a device plugin, ours or someone else's."""
    desired, registered = run.desired, run.fleet.registered
    with_devices = [name for name in names if name in desired.hardware and desired.hardware[name].vendor]
    offering = {
        name
        for name in with_devices
        if desired.plugin_pods.get(name) or desired.hardware[name].resource in registered[name]["offers"]
    }
    results = verify.try_devices(run, offering) if offering else []
    run.outcome.extra.setdefault("checks", []).extend(results)
    untried = offering - {result["node"] for result in results}
    failed = [result for result in results if result["result"] != PASSED and result["detail"] != verify.ALL_RESERVED]
    findings = [verify.finding(result, desired) for result in failed]
    return _report_as_errors(run, findings) and not untried


def _mark_all(run: Run, names: list[str], key: str, summary: str, *, cordoned: bool) -> bool:
    notes = {name: run.fleet.registered[name]["annotations"].get(key) for name in names}
    return set_marks(
        run, {name: {"key": key, "summary": summary, "note": notes[name], "cordoned": cordoned} for name in names}
    )


def prove(run: Run, names: list[str], key: str) -> bool:
    """Test some Nodes that the mark `key` keeps closed. One that fails gets its cordon back.

    The cordon is off during the test, since not every scheduler lets a pod tolerate it. The mark's taint stays.
    """
    if not (drivers_work(run, names) and _comes_up(run, names)):
        return False
    has_passed = False
    try:
        if _mark_all(run, names, key, "Let a test's pods onto it", cordoned=False):
            observe_again(run, names)
            has_passed = all(test(run, names) for test in (drivers_work, _passes_vendors_checks, _pods_get_devices))
    finally:
        if not has_passed:
            _mark_all(run, names, key, "Cordon it again", cordoned=True)
    return has_passed


def open_to_pods(run: Run, names: list[str], key: str) -> bool:
    """Take a mark off some Nodes. One that has another such mark gets its cordon back."""
    wanted: dict[str, marks.Mark] = {}
    for name in names:
        annotations = run.fleet.registered[name]["annotations"]
        stays_closed = any(other in annotations for other in marks.UNTIL_PROVED if other != key)
        summary = "Lift one of its two marks" if stays_closed else "Open it to pods"
        wanted[name] = {"key": key, "summary": summary, "note": None, "closed": False, "cordoned": stays_closed}
    return set_marks(run, wanted)
