"""The phase of `verify --html` that lists the servers, with their hardware, drivers and firmware."""

from collections.abc import Iterator

from provision import features
from provision.cluster.plugins.module_utils.host import rdma_ports
from provision.cluster.plugins.module_utils.inspection import server_info
from provision.cluster.plugins.module_utils.kube import cluster
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from provision.engine.phase import Phase, Stop
from provision.engine.results import result_of
from provision.engine.run import Run
from provision.engine.scope import LIMIT_FAULT
from provision.features import fabric
from provision.features.vendors.device_health import unfit
from provision.model.desired import Node
from provision.model.document import Accelerator, Coverage, FabricPort, Server
from provision.model.hardware import Hardware
from provision.model.outcome import Row
from provision.output.acceptance import page
from provision.store.cluster_identity import cluster_name
from provision.supply import proxies
from provision.transport.events import Event

_NOT_ASKED: server_info.State = {"machine": server_info.UNKNOWN_MACHINE, "nameplates": [], "unread": []}
_NO_VERSIONS: cluster.Versions = {"system": "", "kernel": "", "kubelet": "", "runtime": ""}
_FROM_AFAR = "Its hardware and firmware were not read: in local mode, only the API server tells of it"


def _accelerators(node: Node, info: server_info.State) -> Iterator[Accelerator]:
    vendor = features.vendor_of(node.hardware)
    if vendor is None:
        return
    driver = vendor.driver_state(node.seen)
    plates = {plate["index"]: plate for plate in info["nameplates"]}
    signs = {device.index: "; ".join(device.signs) for device in unfit(driver)}
    for device in driver["devices"]:
        index, plate = device["index"], plates.get(device["index"])
        is_sound = device["healthy"] or index in node.hardware.mig
        yield {
            "index": index,
            "product": device["name"],
            "bus": plate["bus"] if plate else "",
            "serial": plate["serial"] if plate else "",
            "firmware": plate["firmware"] if plate else "",
            "memory_mib": device.get("memory_mib", 0),
            "fault": signs.get(index) or ("" if is_sound else device["health"]),
        }


def _ports(node: Node) -> Iterator[FabricPort]:
    of_the_fabric = {port["name"]: port for port in fabric.fabric_ports(node)}
    for name, port in ({port["name"]: port for port in fabric.ports_of(node)} | of_the_fabric).items():
        yield {
            "name": name,
            "link": port["link_layer"],
            "model": port["model"],
            "state": port["state"] or "in an unknown state",
            "up": port["state"] == rdma_ports.ACTIVE,
            "in_fabric": name in of_the_fabric,
            "rate": port["rate"] if port["state"] in rdma_ports.LINKED else 0,
            "mtu": port["mtu"],
            "firmware": port["firmware"],
        }


def _rows(run: Run) -> Iterator[Row]:
    """Yield a row for each machine of env.conf, under its Node's name, and for each further Node."""
    unlisted = dict(run.fleet.registered)
    for row in run.outcome.rows:
        # A node that does not answer is known only by the address that env.conf gives it.
        at_its_address = (name for name in unlisted if row.unreachable and unlisted[name]["address"] == row.address)
        name = row.name if row.name in unlisted else next(at_its_address, row.name)
        unlisted.pop(name, None)
        yield Row(name, row.address, row.role, unreachable=row.unreachable)
    for name, registered in unlisted.items():
        yield Row(name, registered["address"], "master" if CONTROL_PLANE in registered["labels"] else "worker")


def _coverage(run: Run, row: Row) -> Coverage:
    if row.name in run.desired.left_alone:
        return "maintenance"
    if row.name in run.scope:
        return "included"
    if run.desired.node_named(row.name) or (run.desired.config.local and run.options.limit):
        return "left-out"
    return "unreachable" if row.unreachable or row.name not in run.fleet.registered else "unlisted"


def _as_the_api_tells(run: Run, row: Row) -> Server:
    registered, hardware = run.fleet.registered.get(row.name), run.desired.hardware.get(row.name, Hardware())
    return {
        "name": row.name,
        "address": row.address,
        "role": row.role,
        "coverage": _coverage(run, row),
        **(cluster.versions(registered) if registered else _NO_VERSIONS),
        **server_info.UNKNOWN_MACHINE,
        "architecture": "",
        "threads": 0,
        "memory_mib": 0,
        "product": hardware.product,
        "driver": hardware.driver,
        "found": hardware.found,
        "missing": [],
        "accelerators": [],
        "ports": [],
        "unread": [_FROM_AFAR] if row.name in run.scope else [],
    }


def _as_seen_from_inside(server: Server, node: Node, info: server_info.State) -> Server:
    facts, lost = node.parts["facts"], [gap["message"] for gap in node.parts.get("gaps", []) if gap["lost"]]
    return {
        **server,
        **info["machine"],
        "system": node.seen.versions["system"],
        "kernel": node.seen.versions["kernel"],
        "architecture": facts["machine"],
        "threads": facts["cpus"],
        "memory_mib": facts["memory_kib"] // 1024,
        "missing": list(node.standing.missing),
        "accelerators": list(_accelerators(node, info)),
        "ports": list(_ports(node)),
        "unread": [*lost, *info["unread"]],
    }


class DescribeServers(Phase[Run]):
    """Fill in the report that `--html` has begun. It comes before the trials, which a dead API server would stop."""

    title = "Read the servers' serial numbers and firmware"

    def is_needed(self, run: Run) -> bool:
        return "report" in run.outcome.extra

    def run(self, run: Run) -> None:
        if any(error.id == LIMIT_FAULT for error in run.outcome.errors):
            # A slip of the finger must not replace an earlier report.
            del run.outcome.extra["report"]
            raise Stop
        report, running = run.outcome.extra["report"], run.fleet.running
        configs = [run.session.config, *(node.config for node in run.desired.nodes)]
        run.outcome.secret_urls = [url for config in configs for url in proxies.secrets(config).values()]
        report["cluster"], report["endpoint"] = cluster_name(run.fleet.authority), run.desired.endpoint
        report["kubernetes"] = running.version if running else ""
        if run.options.verify.html:
            # It says that the run has not finished, and is what stays if the run is killed.
            page.write(run.outcome, run.options.verify.html)
        answers = self._ask(run)
        for row in _rows(run):
            server, node = _as_the_api_tells(run, row), run.desired.node_named(row.name)
            info = answers.get(row.name, _NOT_ASKED)
            report["servers"].append(_as_seen_from_inside(server, node, info) if node else server)

    def _ask(self, run: Run) -> dict[str, server_info.State]:
        """Return what the nodes within --limit say. A vendor's tool that has just failed or hung is not run again."""
        answers: dict[str, server_info.State] = {}

        def listen(event: Event) -> None:
            if info := result_of(event).get("server"):
                answers[event.host] = info

        hosts = {
            node.name: (node.seen.target, {"provision_vendor": node.hardware.vendor if node.hardware.working else ""})
            for node in run.nodes_in_scope
        }
        if hosts:
            run.session.play("server_info", hosts, {}, listen)
        return answers
