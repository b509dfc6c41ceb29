"""`provision verify`. The snapshot settles the layers below a pod, and pods prove the rest."""

import secrets
from collections.abc import Mapping
from functools import partial

from provision import features
from provision.checks import accelerators
from provision.cluster.plugins.module_utils.core.change import Data, some
from provision.cluster.plugins.module_utils.inspection.verify import FAILED, NOT_TESTED, PASSED, result
from provision.cluster.plugins.module_utils.runtime.guards import device_guard
from provision.engine.observing import observe
from provision.engine.scope import scope
from provision.engine.session import Session
from provision.engine.survey import api_down
from provision.features.addons.volcano import VOLCANO
from provision.features.runtime.runtimes import default_runtime
from provision.findings import Finding
from provision.model.desired import Desired, Node
from provision.model.snapshot import Snapshot
from provision.resolve import detection
from provision.transport.runner import Event

POD_SECONDS = 240
_HOSTNAME = "kubernetes.io/hostname"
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


def _obstacle(name: str, fleet: Snapshot, desired: Desired) -> Data | None:
    """Why no pod need be tried on an accelerator node."""
    hardware, registered = desired.hardware[name], fleet.api["nodes"][name]
    node = next((node for node in desired.nodes if node.name == name), None)
    vendor = features.vendor_of(hardware)
    assert vendor
    if not hardware.working:
        layer, sign = (
            accelerators.missing_layer(node, vendor) if node else ("driver", "the node reports no working driver")
        )
        return result("device", name, FAILED, sign, layer)
    if node and vendor.runtime["name"] not in default_runtime(node):
        return result("device", name, FAILED, f"{node.runtime}'s default runtime is not {hardware.vendor}", "runtime")
    if unusable := vendor.obstacle(name, fleet, desired):
        return unusable
    if hardware.holders or registered["cordoned"]:
        why = f"held outside Kubernetes by {some(list(hardware.holders))}" if hardware.holders else "it is cordoned"
        return result("device", name, NOT_TESTED, why)
    if hardware.healthy and len(hardware.reserved) >= hardware.found:
        return result("device", name, NOT_TESTED, "they are all reserved")
    if not registered["offers"].get(hardware.resource):
        layer = "plugin" if hardware.healthy else "driver"
        return result("device", name, FAILED, f"kubelet offers no {hardware.resource or 'device'}", layer)
    return None


def _device(name: str, fleet: Snapshot, desired: Desired) -> Data:
    hardware, registered = desired.hardware[name], fleet.api["nodes"][name]
    vendor = features.vendor_of(hardware)
    assert vendor
    pod = vendor.device_pod(hardware, registered["labels"], desired.stack)
    return {
        "resource": hardware.resource,
        "offered": registered["offers"][hardware.resource],
        "files": pod.files,
        "selector": pod.selector | {_HOSTNAME: registered["labels"].get(_HOSTNAME, name)},
        "scheduler": pod.scheduler or "default-scheduler",
        "annotations": pod.annotations,
        "limits": {
            key: value for name in desired.schedulers for key, value in vendor.trial_limits.get(name, {}).items()
        },
    }


def trials(fleet: Snapshot, desired: Desired, names: set[str]) -> tuple[Data, list[Data]]:
    """The settings of the verify module, and the results that need no pod."""
    registered = fleet.api["nodes"]
    ready = sorted(name for name in names if registered.get(name, {}).get("ready"))
    results = [
        result("node", name, FAILED, registered[name]["why"] if name in registered else "it has not joined", "node")
        for name in sorted(names - set(ready))
    ]
    doubtful = [one.name for one in desired.nodes if len(detection.vendors(one.seen, one.config)) > 1]
    results += [
        result("device", name, FAILED, "it has devices of more than one vendor", "pci")
        for name in ready
        if name in doubtful
    ]
    equipped = [name for name in ready if name in desired.hardware and desired.hardware[name].vendor]
    obstacles = {name: _obstacle(name, fleet, desired) for name in equipped}
    settings = {
        "image": desired.verify_image,
        "seconds": POD_SECONDS,
        "nodes": ready,
        "devices": {name: _device(name, fleet, desired) for name, obstacle in obstacles.items() if not obstacle},
        # That pod needs no free device, but proves nothing where no pod could get one.
        "isolation": [name for name, obstacle in obstacles.items() if not obstacle or obstacle["result"] != FAILED],
        "volcano": "volcano" in desired.schedulers or bool(VOLCANO.running(fleet)),
        "hami": "hami" in desired.schedulers,
    }
    if (name := desired.storage.class_name) in fleet.api.get("storage_classes", {}):
        settings["storage_class"] = name
    elif name:
        results.append(result("storage", None, FAILED, f"there is no storage class {name}", "provisioner"))
    return settings, results + list(filter(None, obstacles.values()))


def _ask(session: Session, playbook: str, orders: list[tuple[Node, Mapping[str, object]]]) -> dict[str, Data]:
    """Run a vendor's trial on some nodes, and return the result of each that ended well."""
    answers: dict[str, Data] = {}

    def listen(event: Event) -> None:
        if event.module and event.status == "ok":
            answers[event.host] = event.result

    if orders:
        session.play(playbook, {node.name: (node.seen.target, dict(given)) for node, given in orders}, {}, listen)
    return answers


def _run_pods(session: Session, master: Node, settings: Data) -> list[Data]:
    results: list[Data] = []

    def play(clean_only: bool) -> None:
        hosts = {master.name: (master.seen.target, {"provision_trials": settings, "provision_clean_only": clean_only})}
        session.play("verify", hosts, {}, lambda event: results.extend(event.result.get("checks", [])))

    try:
        play(clean_only=False)
    except KeyboardInterrupt:
        play(clean_only=True)
        raise
    return results


def finding(one: Data, desired: Desired) -> Finding:
    layer, vendor = (
        one["layer"],
        features.vendor_of(desired.hardware[one["node"]]) if one["check"] == "device" else None,
    )
    if one["result"] == NOT_TESTED and one["check"] == "storage":
        return Finding("storage-not-tested", "info", None, "No claim was tried.", one["detail"])
    if one["result"] == NOT_TESTED:
        return Finding("device-not-tested", "info", one["node"], "Its devices were not tested.", one["detail"])
    ids = {
        ("device", "pci"): vendor.driver.fault if vendor else "accelerator-unknown",
        ("device", "driver"): vendor.driver.fault if vendor else None,
        ("device", "runtime"): vendor.runtime["fault"] if vendor else None,
        ("isolation", "guard"): device_guard.FAULT,
        ("storage", "provisioner"): "storage-provisioner-broken",
        ("hami", "scheduler"): "hami-webhook-unreachable",
        ("volcano", "scheduler"): "volcano-not-scheduling",
    }
    id = one.get("fault") or ids.get((one["check"], layer))
    message = f"The {one['check']} check failed, in the layer: {layer}."
    return Finding(id or f"verify-{one['check']}-failed", "error", one["node"], message, one["detail"], _FIXES[layer])


def verify(session: Session) -> None:
    fleet, desired = observe(session, probe=False)
    outcome, master = session.outcome, desired.master
    if "error" in fleet.api:
        outcome.findings.append(api_down(fleet))
    elif not (master and fleet.api):
        fix = "Run `provision master` first. In local mode, run `provision verify` on the master."
        outcome.findings.append(Finding("control-plane-missing", "error", None, "No master has a cluster.", fix=fix))
    else:
        names = scope(session, fleet, desired)
        settings, results = trials(fleet, desired, names)
        nodes = [node for node in desired.nodes if node.name in names]
        results += _run_pods(session, master, settings | {"run": secrets.token_hex(3)})
        results += [one for vendor in features.VENDORS for one in vendor.trials(nodes, partial(_ask, session))]
        outcome.extra["checks"] = sorted(results, key=lambda one: (one["node"] is None, one["node"], one["check"]))
        session.report([finding(one, desired) for one in results if one["result"] != PASSED])
