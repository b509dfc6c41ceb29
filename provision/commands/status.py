"""`provision status`."""

from provision.checks import accelerators
from provision.checks.cluster import readiness
from provision.cluster.plugins.module_utils.change import Data
from provision.cluster.plugins.module_utils.labels import CONTROL_PLANE
from provision.commands.survey import api_down
from provision.hardware import Hardware
from provision.observing import observe
from provision.outcome import Row
from provision.session import Session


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
            lost = "not registered" if known else "unknown"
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
    checks = (
        readiness,
        accelerators.hung_tools,
        accelerators.nvidia_drivers,
        accelerators.ascend_drivers,
        accelerators.mismatches,
        accelerators.health,
    )
    session.report([finding for check in checks for finding in check(fleet, desired)])
    session.report([api_down(fleet)] if "error" in fleet.api else [])
    if not fleet.api and not outcome.errors:
        outcome.next.append("There is no cluster yet. Next: provision precheck")
