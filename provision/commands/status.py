"""`provision status`."""

import dataclasses

from provision import features
from provision.checks import accelerators
from provision.checks.cluster import readiness
from provision.checks.gaps import gaps, with_failed_looks
from provision.checks.masters import silent_servers
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from provision.engine.observing import observe
from provision.engine.session import Session
from provision.engine.survey import api_down
from provision.findings import Finding
from provision.model.hardware import Hardware
from provision.model.outcome import Row

_CHECKS = (
    readiness,
    silent_servers,
    gaps,
    accelerators.hung_tools,
    accelerators.dead_drivers,
    accelerators.missing_devices,
    accelerators.health,
)
#: To a run these are no obstacle. A node that has one is not well, though.
_GRAVE = ("node-not-ready", "api-server-down")
_UNREGISTERED = "not registered"


def _unregistered(rows: list[Row]) -> list[Finding]:
    message, fix = "It has joined, but the cluster has no Node for it.", "`provision apply` registers it again."
    lost = [row for row in rows if row.details["state"] == _UNREGISTERED]
    return [Finding("node-not-registered", "error", row.name, message, fix=fix) for row in lost]


def _details(registered: Data) -> Data:
    state = ("Ready" if registered["ready"] else "NotReady") + (", cordoned" if registered["cordoned"] else "")
    info = registered["info"]
    runtime = info.get("containerRuntimeVersion", "").replace("://", " ")
    return {"state": state, "version": info.get("kubeletVersion", "").lstrip("v"), "runtime": runtime}


def _devices(hardware: Hardware, offers: dict[str, int]) -> Data:
    if not hardware.vendor:
        return {}
    return {
        "accelerator": hardware.product or f"{hardware.vendor} {hardware.chip}".strip(),
        "driver": hardware.driver if hardware.working else "unavailable",
        "found": hardware.found,
        "healthy": hardware.healthy,
        "allocatable": offers.get(hardware.resource, 0),
    }


def status(session: Session) -> None:
    fleet, desired = observe(session, probe=False)
    outcome, registered = session.outcome, dict(fleet.api.get("nodes", {}))
    joined = {node.name for node in desired.nodes if node.seen.joined}
    for row in outcome.rows:
        # A node that does not answer is known only by the address that env.conf gives it.
        name = next(
            (name for name, node in registered.items() if name == row.name or node["address"] == row.address), ""
        )
        if name:
            row.details = _details(registered.pop(name))
        else:
            known = "nodes" in fleet.api and not row.unreachable
            lost = _UNREGISTERED if known else "unknown"
            row.details = {"state": lost if row.name in joined or row.unreachable else "not joined"}
    for name, node in registered.items():
        role = "master" if CONTROL_PLANE in node["labels"] else "worker"
        outcome.rows.append(Row(name, node["address"], role, details=_details(node)))
    for row in outcome.rows:
        offers = fleet.api.get("nodes", {}).get(row.name, {}).get("offers", {})
        row.details |= _devices(desired.hardware.get(row.name, Hardware()), offers)
    outcome.extra["addons"] = [
        {"name": name, **{key: workload[key] for key in ("ready", "wanted", "image")}}
        for kind in ("daemonsets", "deployments")
        for name, workload in fleet.api.get(kind, {}).items()
        if workload["ours"] or name in desired.workloads
    ]
    checks = [*_CHECKS, *(check for vendor in features.VENDORS for check in vendor.status_checks)]
    grave = [*_GRAVE, *(fault for vendor in features.VENDORS for fault in vendor.driver.faults)]
    found = [finding for check in checks for finding in check(fleet, desired)]
    found = [dataclasses.replace(one, severity="error") if one.id in grave else one for one in found]
    session.report(with_failed_looks(found, desired) + _unregistered(outcome.rows))
    session.report([api_down(fleet)] if "error" in fleet.api else [])
    if not fleet.api and not outcome.errors:
        outcome.next.append("There is no cluster yet. Next: provision precheck")
