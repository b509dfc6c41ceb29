"""The phases of `provision status`."""

import dataclasses

from provision import features
from provision.checks import accelerators, device_health
from provision.checks.cluster import readiness
from provision.checks.gaps import gaps, with_failed_looks
from provision.checks.masters import silent_servers
from provision.cluster.plugins.module_utils.kube import cluster, marks
from provision.cluster.plugins.module_utils.kube.cluster import RegisteredNode
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from provision.engine.phase import Phase
from provision.engine.predicting import api_down
from provision.engine.run import Run
from provision.features.fabric.plugin import unoffered_ports
from provision.features.fabric.port_checks import faulty_ports
from provision.findings import Finding
from provision.model.document import NodeStatus
from provision.model.hardware import Hardware
from provision.model.outcome import Row

_CHECKS = (
    readiness,
    silent_servers,
    gaps,
    accelerators.hung_tools,
    accelerators.dead_drivers,
    accelerators.missing_devices,
    accelerators.unfinished_upgrades,
    device_health.lesser_faults,
    device_health.unexplained,
    faulty_ports,
    unoffered_ports,
)
#: These are no obstacle to a run, so they are only warnings there. But a node that has one is not well.
_GRAVE = ("node-not-ready", "api-server-down")
_MARKS = {marks.DEVICE_FAULT: "device fault", marks.MAINTENANCE: "maintenance", marks.DRIVER_UPGRADE: "driver upgrade"}
_UNREGISTERED = "not registered"


def _of_a_node(registered: RegisteredNode) -> NodeStatus:
    state, versions = "Ready" if registered["ready"] else "NotReady", cluster.versions(registered)
    closed_for = [word for key, word in _MARKS.items() if key in registered["taints"]]
    return {
        "state": ", ".join([state, *(["cordoned"] if registered["cordoned"] else []), *closed_for]),
        "version": versions["kubelet"],
        "runtime": versions["runtime"],
    }


def _without_a_node(run: Run, row: Row) -> NodeStatus:
    """Return the status of a machine for which the API shows no Node."""
    node = run.desired.node_named(row.name)
    if row.unreachable:
        return {"state": "unknown"}
    if not (node and node.seen.joined):
        return {"state": "not joined"}
    return {"state": _UNREGISTERED if "nodes" in run.fleet.api else "unknown"}


def _of_devices(hardware: Hardware, registered: RegisteredNode | None) -> NodeStatus:
    if not hardware.vendor:
        return {}
    offers = registered["offers"] if registered else {}
    return {
        "accelerator": hardware.product or f"{hardware.vendor} {hardware.chip}".strip(),
        "driver": hardware.driver if hardware.working else "unavailable",
        "found": hardware.found,
        "healthy": hardware.fit_for_pods,
        "allocatable": hardware.offered_in(offers),
    }


class ListStatus(Phase[Run]):
    """Fill in a row for each node and each add-on, also for the Nodes that env.conf does not list."""

    title = "List the nodes and add-ons"

    def run(self, run: Run) -> None:
        outcome, unlisted = run.outcome, dict(run.fleet.registered)
        by_address = {registered["address"]: name for name, registered in reversed(unlisted.items())}
        for row in outcome.rows:
            # A node that does not answer is known only by the address that env.conf gives it.
            name = next((name for name in (row.name, by_address.get(row.address)) if name in unlisted), None)
            row.details = _of_a_node(unlisted.pop(name)) if name else _without_a_node(run, row)
        for name, registered in unlisted.items():
            role = "master" if CONTROL_PLANE in registered["labels"] else "worker"
            outcome.rows.append(Row(name, registered["address"], role, details=_of_a_node(registered)))
        for row in outcome.rows:
            hardware = run.desired.hardware.get(row.name, Hardware())
            row.details.update(_of_devices(hardware, run.fleet.registered.get(row.name)))
        outcome.extra["addons"] = [
            {"name": name, "ready": workload["ready"], "wanted": workload["wanted"], "image": workload["image"]}
            for name, workload in run.fleet.workloads.items()
            if workload["ours"] or name in run.desired.workloads
        ]


class CheckHealth(Phase[Run]):
    """Run the checks that tell whether the nodes and their accelerators work now."""

    title = "Check their health"

    def run(self, run: Run) -> None:
        checks = [*_CHECKS, *(check for vendor in features.VENDORS for check in vendor.status_checks)]
        grave = [*_GRAVE, *(fault for vendor in features.VENDORS for fault in vendor.driver.faults)]
        findings = [
            dataclasses.replace(finding, severity="error") if finding.id in grave else finding
            for check in checks
            for finding in check(run.fleet, run.desired)
        ]
        findings = [*device_health.as_errors(run.fleet, run.desired), *with_failed_looks(findings, run.desired)]
        for row in run.outcome.rows:
            if row.details["state"] == _UNREGISTERED:
                message = "It has joined, but the cluster has no Node for it."
                fix = "`provision apply` registers it again."
                findings.append(Finding("node-not-registered", "error", row.name, message, fix=fix))
        if run.api_is_down:
            findings.append(api_down(run.fleet))
        run.session.report(findings)
        if not run.fleet.api and not run.outcome.errors:
            run.outcome.next.append("There is no cluster yet. Next: provision precheck")
