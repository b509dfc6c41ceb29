"""Runs the trials of `provision verify`: DNS, traffic, logs and exec, devices and isolation, Volcano and storage."""

from __future__ import annotations

from typing import Iterable

from ..core.change import Data
from ..core.typed import NotRequired, TypedDict
from ..kube import cluster, trial_pods
from ..kube.kubectl import Access, Kubectl
from ..kube.trial_pods import Trial, ended, placed, said
from . import trial_claim, trial_isolation, trial_streams

PASSED, FAILED, NOT_TESTED = "passed", "failed", "not tested"
_PORT = 8080
_SERVE = f"""echo {trial_streams.WORD}
mkdir /tmp/www && echo hello > /tmp/www/index.html && exec httpd -f -p {_PORT} -h /tmp/www"""
#: The bits of an asking pod's exit status.
_NO_DNS, _NO_TRAFFIC = 16, 32
# Each is tried three times: rules for a new pod take a moment to reach every node.
_ASK = f"""
try() {{ timeout 15 "$@" || timeout 15 "$@" || timeout 15 "$@"; }} > /tmp/said 2>&1
status=0
try nslookup kubernetes.default.svc.cluster.local || {{ status=$((status + {_NO_DNS})); tail -n 2 /tmp/said; }}
[ -z "$peer" ] || try wget -q -O - "http://$peer:{_PORT}/" || {{ status=$((status + {_NO_TRAFFIC})); cat /tmp/said; }}
exit $status
"""


class Device(TypedDict):
    """How a pod asks for one of a node's accelerators."""

    resource: str
    #: How many the node offers.
    offered: int
    #: The path of a device's file, without its number.
    files: str
    selector: dict[str, str]
    scheduler: str
    annotations: dict[str, str]
    #: Further limits of the pod.
    limits: dict[str, int]


class Settings(Access):
    #: The name of this run, by which its pods are found and removed.
    run: str
    image: str
    #: How long a pod may take.
    seconds: int
    #: The nodes that are Ready.
    nodes: list[str]
    #: By node.
    devices: dict[str, Device]
    #: The nodes on which to try to get devices without asking for them.
    isolation: NotRequired[list[str]]
    volcano: bool
    hami: bool
    storage_class: NotRequired[str]


class Result(TypedDict):
    check: str
    #: None for a check of the whole cluster.
    node: str | None
    #: `PASSED`, `FAILED` or `NOT_TESTED`.
    result: str
    #: The part that is to blame for a failure.
    layer: str
    detail: str
    #: The id of the finding, where the driver knows the cause.
    fault: NotRequired[str]


def result(check: str, node: str | None, outcome: str, detail: str = "", layer: str = "") -> Result:
    return {"check": check, "node": node, "result": outcome, "layer": layer, "detail": detail}


def _state(pod: Data, name: str) -> Data:
    """Return the details of the first container's state, if that is the named one."""
    containers = pod["status"].get("containerStatuses")
    return dict(containers[0]["state"].get(name, {})) if containers else {}


def _lacks_image(pod: Data) -> bool:
    return _state(pod, "waiting").get("reason") in ("ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")


def is_over(pod: Data) -> bool:
    return ended(pod) or _lacks_image(pod)


def layer_of(pod: Data) -> str:
    """Say where a pod that did not do its job got stuck."""
    if not placed(pod):
        return "scheduler"
    reason = pod["status"].get("reason", "")
    if reason == "UnexpectedAdmissionError" or (reason.startswith("OutOf") and "/" in reason):
        return "plugin"
    return "image" if _lacks_image(pod) or _state(pod, "waiting").get("reason") == "ErrImagePull" else "runtime"


def devices_in_use(pods: list[Data], node: str, resource: str) -> int:
    return trial_pods.held_by(pod for pod in pods if pod["spec"].get("nodeName") == node).get(resource, 0)


def judge_device(node: str, pod: Data, in_use: int) -> Result:
    if pod["status"].get("phase") == "Succeeded":
        return result("device", node, PASSED, said(pod))
    if in_use and not placed(pod):
        return result("device", node, NOT_TESTED, f"pods use {in_use}, and the scheduler found no room beside them")
    return result("device", node, FAILED, said(pod), layer_of(pod))


def judge_isolation(node: str, pod: Data) -> Result:
    if pod["status"].get("phase") == "Succeeded":
        return result("isolation", node, PASSED, said(pod))
    has_too_much = _state(pod, "terminated").get("exitCode") == trial_isolation.SEES_SOMETHING
    return result("isolation", node, FAILED, said(pod), "guard" if has_too_much else layer_of(pod))


def judge_network(node: str, pod: Data, peer: str) -> list[Result]:
    """Judge a pod that looked up a name, and asked its `peer` node for a page."""
    status = _state(pod, "terminated").get("exitCode", -1)
    if status not in (0, _NO_DNS, _NO_TRAFFIC, _NO_DNS | _NO_TRAFFIC):
        return [result("pod", node, FAILED, said(pod), layer_of(pod))]
    dns = result("dns", node, FAILED, said(pod), "dns") if status & _NO_DNS else result("dns", node, PASSED)
    if not peer:
        return [dns]
    if status & _NO_TRAFFIC:
        return [dns, result("traffic", node, FAILED, f"to {peer}: {said(pod)}", "network")]
    return [dns, result("traffic", node, PASSED, f"to {peer}")]


def judge_streams(node: str, logs: str, command: str) -> list[Result]:
    """Judge the complaints about logs and exec. Where logs come through, kubelet is not what stops an exec."""
    layer = "kubelet" if logs else "runtime"
    return [
        result("logs", node, FAILED, logs, layer) if logs else result("logs", node, PASSED),
        result("exec", node, FAILED, command, layer) if command else result("exec", node, PASSED),
    ]


def judge_storage(name: str, pod: Data, bound: bool, event: str) -> Result:
    if pod["status"].get("phase") == "Succeeded":
        return result("storage", None, PASSED, f"a pod on {pod['spec']['nodeName']} wrote to a claim of {name}")
    if not bound:
        return result("storage", None, FAILED, f"a claim of {name} did not bind: {event or said(pod)}", "provisioner")
    layer = "image" if layer_of(pod) == "image" else "volume"
    return result("storage", None, FAILED, said(pod) if ended(pod) else event or said(pod), layer)


def _judge_volcano(pod: Data) -> Result:
    if placed(pod):
        return result("volcano", None, PASSED, f"it placed a pod on {pod['spec'].get('nodeName')}")
    return result("volcano", None, FAILED, said(pod), "scheduler")


def _try_hami(kubectl: Kubectl, image: str) -> Result:
    complaint = trial_pods.hami_complaint(kubectl, image)
    return result("hami", None, FAILED, complaint, "scheduler") if complaint else result("hami", None, PASSED)


def _try_storage(kubectl: Kubectl, trial: Trial, want: Settings) -> Result:
    name = want["storage_class"]
    risk = trial_claim.risk(kubectl, name)
    if risk:
        return result("storage", None, NOT_TESTED, risk)
    trial.create(trial_claim.items(trial, name, want["nodes"]))
    pod = trial.watch({trial_claim.POD: is_over}, want["seconds"])[trial_claim.POD]
    return judge_storage(name, pod, *trial_claim.outcome(kubectl, trial))


def _device_pod(trial: Trial, name: str, device: Device) -> Data:
    """Return a pod that asks for one device, and must see that one and no other."""
    script = f"""set -- $(ls {device["files"]}[0-9]* 2> /dev/null)
    echo "it asked for one device and sees ${{*:-none}}" > /dev/termination-log; [ $# = 1 ]"""
    placement = {"nodeSelector": device["selector"], "schedulerName": device["scheduler"]}
    pod = trial.pod(name, script, {device["resource"]: 1, **device["limits"]}, **placement)
    pod["metadata"]["annotations"] = device["annotations"]
    return pod


def _numbered(prefix: str, nodes: Iterable[str]) -> dict[str, str]:
    """Make up a pod's name for each node, and return the nodes by those names."""
    return {f"{prefix}-{number}": node for number, node in enumerate(nodes)}


def _start_listeners(trial: Trial, nodes: list[str], seconds: int) -> dict[str, Data]:
    """Start a web server on each node, and return the pods by node once each runs or has failed."""
    listeners = _numbered("listen", nodes)
    trial.create([trial.pod(name, _SERVE, nodeName=node) for name, node in listeners.items()])
    pods = trial.watch(dict.fromkeys(listeners, lambda pod: _state(pod, "running") or is_over(pod)), seconds)
    return {node: pods[name] for name, node in listeners.items()}


def _try_network(kubectl: Kubectl, trial: Trial, nodes: list[str], seconds: int) -> list[Result]:
    """Have each node ask the next one, in a ring. The pods that listen also serve to try logs and exec."""
    listeners = _start_listeners(trial, nodes, seconds)
    ring = [node for node in nodes if _state(listeners[node], "running")]
    stuck = {node: pod for node, pod in listeners.items() if node not in ring}
    results = [result("pod", node, FAILED, said(pod), layer_of(pod)) for node, pod in stuck.items()]

    peers = dict(zip(ring, ring[1:] + ring[:1])) if len(ring) > 1 else {}
    addresses = {node: listeners[peer]["status"]["podIP"] for node, peer in peers.items()}
    askers = _numbered("ask", ring)
    scripts = {node: f"peer={addresses.get(node, '')}{_ASK}" for node in ring}
    trial.create([trial.pod(name, scripts[node], nodeName=node) for name, node in askers.items()])
    pods = trial.watch(dict.fromkeys(askers, is_over), seconds)

    running = {node: listeners[node]["metadata"]["name"] for node in ring}
    for node, (logs, command) in trial_streams.complaints(kubectl, running).items():
        results += judge_streams(node, logs, command)
    for name, node in askers.items():
        results += judge_network(node, pods[name], peers.get(node, ""))
    return results


def _count_in_use(kubectl: Kubectl, node: str, device: Device) -> int:
    pods = kubectl.items(cluster.pods_path(node))
    return devices_in_use(pods, node, device["resource"])


def run(want: Settings) -> list[Result]:
    """Run every trial, and remove its pods again."""
    kubectl, devices = Kubectl.given(want), want["devices"]
    trial_pods.remove_expired(kubectl)
    in_use = {node: _count_in_use(kubectl, node, device) for node, device in devices.items()}
    full = [node for node, device in devices.items() if in_use[node] >= device["offered"]]
    results = [result("device", node, NOT_TESTED, "pods use them all") for node in full]
    if want["hami"]:
        results.append(_try_hami(kubectl, want["image"]))

    device_pods = {name: node for name, node in _numbered("device", devices).items() if node not in full}
    greedy_pods = _numbered("isolation", want.get("isolation", []))
    volcano_goals = {"volcano": placed} if want["volcano"] else {}
    with trial_pods.trial(kubectl, want["run"], want["image"]) as trial:
        # These run while the network and the storage are tried.
        trial.create(
            [_device_pod(trial, name, devices[node]) for name, node in device_pods.items()]
            + [trial_isolation.pod(trial, name, node) for name, node in greedy_pods.items()]
            + [trial.pod(name, "true", schedulerName="volcano") for name in volcano_goals]
        )
        results += _try_network(kubectl, trial, want["nodes"], want["seconds"])
        if want.get("storage_class") and want["nodes"]:
            results.append(_try_storage(kubectl, trial, want))
        goals = dict.fromkeys([*device_pods, *greedy_pods], is_over)
        pods = trial.watch({**goals, **volcano_goals}, want["seconds"])
    results += [judge_device(node, pods[name], in_use[node]) for name, node in device_pods.items()]
    results += [judge_isolation(node, pods[name]) for name, node in greedy_pods.items()]
    return results + [_judge_volcano(pods[name]) for name in volcano_goals]
