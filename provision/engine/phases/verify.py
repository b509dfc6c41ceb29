"""The phases of `provision verify`. The snapshot settles the layers below a pod, and pods prove the rest."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from provision import features
from provision.checks import accelerators
from provision.cluster.plugins.module_utils.core.change import Data, some
from provision.cluster.plugins.module_utils.inspection import verify
from provision.cluster.plugins.module_utils.inspection.verify import FAILED, NOT_TESTED, PASSED, Result, result
from provision.cluster.plugins.module_utils.runtime.guards import device_guard
from provision.engine.phase import Phase, Stop
from provision.engine.predicting import api_down
from provision.engine.results import Result as Answer
from provision.engine.results import result_of
from provision.engine.run import Run
from provision.features.addons.volcano import VOLCANO
from provision.features.runtime.runtimes import default_runtime
from provision.findings import Finding
from provision.model.desired import Desired, Node
from provision.model.hardware import RESERVATION
from provision.model.snapshot import Snapshot
from provision.model.vendor import Vendor
from provision.resolve import detection
from provision.transport.events import Event

POD_SECONDS = 240
_HOSTNAME = "kubernetes.io/hostname"
#: By the layer that is to blame.
_FIXES = {
    "pci": "Fit a device, or pass one through; or correct ACCELERATOR.",
    "driver": "`provision precheck` says more about the driver.",
    "runtime": "`provision plan` shows whether the runtime's settings have drifted. Else see its journal on the node.",
    "guard": "Run `provision apply`. A cluster that provision did not build needs HARDEN=yes in env.conf first.",
    "plugin": "Run `provision plan`. If it shows nothing, see `kubectl logs` of the device plugin's pod on the node.",
    "scheduler": "Run `provision plan`. If it shows nothing, see `kubectl logs` of that scheduler.",
    "image": "Name an image of BusyBox that the nodes can pull in VERIFY_IMAGE.",
    "dns": "See the pods of CoreDNS, and whether traffic between nodes passes.",
    "network": "See calico-node on both nodes, and any firewall between them.",
    "provisioner": "Run `provision plan`. If it shows nothing, see `kubectl logs` of the provisioner.",
    "volume": "See that the node can mount the volume, and that root may write there.",
    "node": "See `journalctl -u kubelet` there.",
    "kubelet": "See that the masters reach port 10250 of the node, and not through a proxy.",
    "npu-network": "Check NPU_ADDRESSES, the links and the switch. `hccn_tool -i N -tls -g` shows a port's TLS.",
}
ALL_RESERVED = "they are all reserved"
#: The failures that have a finding of their own, by their check and layer.
_FAULTS = {
    ("isolation", "guard"): device_guard.FAULT,
    ("storage", "provisioner"): "storage-provisioner-broken",
    ("hami", "scheduler"): "hami-webhook-unreachable",
    ("volcano", "scheduler"): "volcano-not-scheduling",
}


@dataclass
class VerifyRun(Run):
    results: list[Result] = field(default_factory=list)
    #: Those of `--load`, which words its own findings.
    load_results: list[Result] = field(default_factory=list)


def _obstacle(name: str, vendor: Vendor, fleet: Snapshot, desired: Desired, despite_cordon: bool) -> Result | None:
    """Return the reason why no pod need be tried on an accelerator node, if there is one."""
    hardware, registered, node = desired.hardware[name], fleet.registered[name], desired.node_named(name)
    device = partial(result, "device", name)
    if not hardware.working and node:
        layer, sign = accelerators.missing_layer(node, vendor)
        return device(FAILED, sign, layer)
    if not hardware.working:
        return device(FAILED, "the node reports no working driver", "driver")
    if node and vendor.runtime["name"] not in default_runtime(node):
        return device(FAILED, f"{node.runtime}'s default runtime is not {hardware.vendor}", "runtime")
    if unusable := vendor.obstacle(name, fleet, desired):
        return unusable
    # A closed node must be tested before it may open, and a trial pod only lists its device.
    if holders := [holder for holder in hardware.holders if not (despite_cordon and holder == RESERVATION)]:
        return device(NOT_TESTED, f"held outside Kubernetes by {some(holders)}")
    if registered["cordoned"] and not despite_cordon:
        return device(NOT_TESTED, "it is cordoned")
    if hardware.healthy and len(hardware.reserved) >= hardware.found:
        return device(NOT_TESTED, ALL_RESERVED)
    if not registered["offers"].get(hardware.sure_resource):
        layer = "plugin" if hardware.healthy or hardware.instances else "driver"
        return device(FAILED, f"kubelet offers no {hardware.sure_resource or 'device'}", layer)
    return None


def _device(name: str, vendor: Vendor, fleet: Snapshot, desired: Desired) -> verify.Device:
    """Return how a pod asks for one of a node's accelerators."""
    hardware, registered = desired.hardware[name], fleet.registered[name]
    pod = vendor.device_pod(hardware, registered["labels"], desired.stack)
    limits: dict[str, int] = {}
    for scheduler in desired.schedulers:
        limits.update(vendor.trial_limits.get(scheduler, {}))
    return {
        "resource": hardware.sure_resource,
        "offered": registered["offers"][hardware.sure_resource],
        "files": pod.files,
        "selector": pod.selector | {_HOSTNAME: registered["labels"].get(_HOSTNAME, name)},
        "scheduler": pod.scheduler or "default-scheduler",
        "annotations": pod.annotations,
        "limits": limits,
    }


def _unfit_nodes(fleet: Snapshot, desired: Desired, names: set[str]) -> list[Result]:
    """Return the failures of the nodes that are not Ready, or whose vendor is in doubt."""
    results = []
    for name in sorted(names):
        registered, node = fleet.registered.get(name), desired.node_named(name)
        if not (registered and registered["ready"]):
            results.append(
                result("node", name, FAILED, registered["why"] if registered else "it has not joined", "node")
            )
        elif node and len(detection.vendors(node.seen, node.config)) > 1:
            results.append(result("device", name, FAILED, "it has devices of more than one vendor", "pci"))
    return results


def trials(
    fleet: Snapshot, desired: Desired, names: set[str], despite_cordon: bool = False
) -> tuple[verify.Settings, list[Result]]:
    """Return the settings of the verify module, and the results that need no pod."""
    ready = sorted(name for name, registered in fleet.registered.items() if name in names and registered["ready"])
    devices, isolation, obstacles = {}, [], []
    for name in ready:
        vendor = features.vendor_of(desired.hardware[name]) if name in desired.hardware else None
        if vendor is None:
            continue
        if obstacle := _obstacle(name, vendor, fleet, desired, despite_cordon):
            obstacles.append(obstacle)
        else:
            devices[name] = _device(name, vendor, fleet, desired)
        # The trial of isolation needs no free device, but proves nothing where no pod could get one.
        if not obstacle or obstacle["result"] != FAILED:
            isolation.append(name)
    settings: verify.Settings = {
        "run": secrets.token_hex(3),
        "image": desired.verify_image,
        "seconds": POD_SECONDS,
        "nodes": ready,
        "devices": devices,
        "isolation": isolation,
        "volcano": VOLCANO.name in desired.schedulers or bool(VOLCANO.running(fleet)),
        "hami": "hami" in desired.schedulers,
    }
    results, storage_class = _unfit_nodes(fleet, desired, names), desired.storage.class_name
    if storage_class in fleet.api.get("storage_classes", {}):
        settings["storage_class"] = storage_class
    elif storage_class:
        results.append(result("storage", None, FAILED, f"there is no storage class {storage_class}", "provisioner"))
    return settings, results + obstacles


def _device_fault(failure: Result, desired: Desired) -> str | None:
    vendor, layer = features.vendor_of(desired.hardware[str(failure["node"])]), failure["layer"]
    if vendor is None:
        return "accelerator-unknown" if layer == "pci" else None
    return {"pci": vendor.driver.fault, "driver": vendor.driver.fault, "runtime": vendor.runtime["fault"]}.get(layer)


def finding(trial: Result, desired: Desired) -> Finding:
    """Return the finding for a trial that has not passed."""
    check, layer, node, detail = trial["check"], trial["layer"], trial["node"], trial["detail"]
    if trial["result"] == NOT_TESTED and check == "storage":
        return Finding("storage-not-tested", "info", None, "No claim was tried.", detail)
    if trial["result"] == NOT_TESTED:
        return Finding("device-not-tested", "info", node, "Its devices were not tested.", detail)
    known = _device_fault(trial, desired) if check == "device" else _FAULTS.get((check, layer))
    id = trial.get("fault") or known or f"verify-{check}-failed"
    return Finding(id, "error", node, f"The {check} check failed, in the layer: {layer}.", detail, _FIXES[layer])


def play_with_pods(run: Run, playbook: str, variables: Data, run_name: str) -> Answer:
    """Have the master run short-lived pods, and return its answer. They are removed even when the user interrupts."""
    answer: Answer = {}

    def play(playbook: str, variables: Data) -> None:
        if master := run.desired.master:
            hosts = {master.name: (master.seen.target, variables)}
            run.session.play(playbook, hosts, {}, lambda event: answer.update(result_of(event)))

    try:
        play(playbook, variables)
    except KeyboardInterrupt:
        play("verify", {"provision_trials": {"run": run_name}, "provision_clean_only": True})
        raise
    return answer


def _run_pods(run: Run, settings: verify.Settings) -> list[Result]:
    variables = {"provision_trials": settings, "provision_clean_only": False}
    return play_with_pods(run, "verify", variables, settings["run"]).get("checks", [])


def try_devices(run: Run, names: set[str]) -> list[Result]:
    """Run only the pod that asks for a device, on Nodes that are closed to other pods. DNS may have nowhere to run."""
    settings, results = trials(run.fleet, run.desired, names, despite_cordon=True)
    settings.update({"nodes": [], "isolation": [], "volcano": False, "hami": False})
    results = [trial for trial in results if trial["node"]]
    return results + (_run_pods(run, settings) if settings["devices"] else [])


class TryPods(Phase[VerifyRun]):
    title = "Try the cluster with pods"

    def run(self, run: VerifyRun) -> None:
        master = run.desired.master
        if run.api_is_down:
            run.outcome.add(api_down(run.fleet))
            raise Stop
        if not (master and run.fleet.api):
            fix = "Run `provision master` first. In local mode, run `provision verify` on the master."
            run.session.refuse("control-plane-missing", "No master has a cluster.", fix)
            raise Stop
        settings, run.results = trials(run.fleet, run.desired, run.scope)
        run.results += _run_pods(run, settings)


class TryDevices(Phase[VerifyRun]):
    """Run the trials that the vendors declare, which work on the nodes themselves."""

    title = "Run the vendors' own trials"

    def is_needed(self, run: VerifyRun) -> bool:
        return any(node.hardware.vendor for node in run.nodes_in_scope)

    def run(self, run: VerifyRun) -> None:
        for vendor in features.VENDORS:
            run.results += vendor.trials(run.nodes_in_scope, partial(self._ask, run))

    def _ask(self, run: Run, playbook: str, orders: list[tuple[Node, Mapping[str, object]]]) -> dict[str, Data]:
        """Run a playbook on some nodes, and return the result of each that ended well. Its vendor knows the type."""
        answers: dict[str, Data] = {}

        def listen(event: Event) -> None:
            if event.module and event.status == "ok":
                answers[event.host] = event.result

        if orders:
            hosts = {node.name: (node.seen.target, dict(variables)) for node, variables in orders}
            run.session.play(playbook, hosts, {}, listen)
        return answers


class SumUpTrials(Phase[VerifyRun]):
    title = "Sum up"

    def run(self, run: VerifyRun) -> None:
        def by_node_with_the_cluster_last(trial: Result) -> tuple[bool, str, str]:
            return trial["node"] is None, trial["node"] or "", trial["check"]

        run.outcome.extra["checks"] = sorted(run.results + run.load_results, key=by_node_with_the_cluster_last)
        run.session.report(finding(trial, run.desired) for trial in run.results if trial["result"] != PASSED)
