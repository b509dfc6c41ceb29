"""The trials of `provision verify`: DNS, traffic, logs and exec, devices and their isolation, Volcano and storage."""

from __future__ import annotations

from ..core.change import Data
from ..kube import trial_pods
from ..kube.kubectl import Kubectl
from ..kube.trial_pods import Trial, ended, placed, said
from . import trial_claim, trial_isolation, trial_streams

PASSED, FAILED, NOT_TESTED = "passed", "failed", "not tested"
_PORT = 8080
_SERVE = f"""echo {trial_streams.WORD}
mkdir /tmp/www && echo hello > /tmp/www/index.html && exec httpd -f -p {_PORT} -h /tmp/www"""
_NO_DNS, _NO_TRAFFIC = 16, 32
# Each is tried three times: rules for a new pod take a moment to reach every node.
_ASK = f"""
try() {{ timeout 15 "$@" || timeout 15 "$@" || timeout 15 "$@"; }} > /tmp/said 2>&1
status=0
try nslookup kubernetes.default.svc.cluster.local || {{ status=$((status + {_NO_DNS})); tail -n 2 /tmp/said; }}
[ -z "$peer" ] || try wget -q -O - "http://$peer:{_PORT}/" || {{ status=$((status + {_NO_TRAFFIC})); cat /tmp/said; }}
exit $status
"""


def result(check: str, node: str | None, outcome: str, detail: str = "", layer: str = "") -> Data:
    return {"check": check, "node": node, "result": outcome, "layer": layer, "detail": detail}


def _state(pod: Data, name: str) -> Data:
    containers = pod["status"].get("containerStatuses")
    return dict(containers[0]["state"].get(name, {})) if containers else {}


def _lacks_image(pod: Data) -> bool:
    return _state(pod, "waiting").get("reason") in ("ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")


def _over(pod: Data) -> bool:
    return ended(pod) or _lacks_image(pod)


def layer_of(pod: Data) -> str:
    """Where a pod that did not do its job got stuck."""
    if not placed(pod):
        return "scheduler"
    reason = pod["status"].get("reason", "")
    if reason == "UnexpectedAdmissionError" or (reason.startswith("OutOf") and "/" in reason):
        return "plugin"
    return "image" if _lacks_image(pod) or _state(pod, "waiting").get("reason") == "ErrImagePull" else "runtime"


def devices_in_use(pods: list[Data], node: str, resource: str) -> int:
    return sum(
        int(container.get("resources", {}).get("limits", {}).get(resource, 0))
        for pod in pods
        if pod["spec"].get("nodeName") == node and not ended(pod)
        for container in pod["spec"]["containers"]
    )


def judge_device(node: str, pod: Data, in_use: int) -> Data:
    if pod["status"].get("phase") == "Succeeded":
        return result("device", node, PASSED, said(pod))
    if in_use and not placed(pod):
        return result("device", node, NOT_TESTED, f"pods use {in_use}, and the scheduler found no room beside them")
    return result("device", node, FAILED, said(pod), layer_of(pod))


def judge_isolation(node: str, pod: Data) -> Data:
    if pod["status"].get("phase") == "Succeeded":
        return result("isolation", node, PASSED, said(pod))
    has_too_much = _state(pod, "terminated").get("exitCode") == trial_isolation.SEES_SOMETHING
    return result("isolation", node, FAILED, said(pod), "guard" if has_too_much else layer_of(pod))


def judge_network(node: str, pod: Data, peer: str) -> list[Data]:
    code = _state(pod, "terminated").get("exitCode", -1)
    if code & ~(_NO_DNS | _NO_TRAFFIC):
        return [result("pod", node, FAILED, said(pod), layer_of(pod))]
    found = [result("dns", node, FAILED, said(pod), "dns") if code & _NO_DNS else result("dns", node, PASSED)]
    if peer and code & _NO_TRAFFIC:
        return [*found, result("traffic", node, FAILED, f"to {peer}: {said(pod)}", "network")]
    return [*found, result("traffic", node, PASSED, f"to {peer}")] if peer else found


def judge_streams(node: str, logs: str, command: str) -> list[Data]:
    """Judge the complaints about logs and exec. Where logs come through, kubelet is not what stops an exec."""
    layer = "kubelet" if logs else "runtime"
    return [
        result("logs", node, FAILED, logs, layer) if logs else result("logs", node, PASSED),
        result("exec", node, FAILED, command, layer) if command else result("exec", node, PASSED),
    ]


def judge_storage(name: str, pod: Data, bound: bool, event: str) -> Data:
    if pod["status"].get("phase") == "Succeeded":
        return result("storage", None, PASSED, f"a pod on {pod['spec']['nodeName']} wrote to a claim of {name}")
    if not bound:
        return result("storage", None, FAILED, f"a claim of {name} did not bind: {event or said(pod)}", "provisioner")
    layer = "image" if layer_of(pod) == "image" else "volume"
    return result("storage", None, FAILED, said(pod) if ended(pod) else event or said(pod), layer)


def _storage(kubectl: Kubectl, trial: Trial, want: Data) -> Data:
    name = want["storage_class"]
    risk = trial_claim.risk(kubectl, name)
    if risk:
        return result("storage", None, NOT_TESTED, risk)
    trial.create(trial_claim.items(trial, name, want["nodes"]))
    pod = trial.watch({trial_claim.POD: _over}, want["seconds"])[trial_claim.POD]
    return judge_storage(name, pod, *trial_claim.outcome(kubectl, trial))


def _device_pod(trial: Trial, name: str, device: Data) -> Data:
    """It asks for one device, and must see that one and no other."""
    script = f"""set -- $(ls {device["files"]}[0-9]* 2> /dev/null)
    echo "it asked for one device and sees ${{*:-none}}" > /dev/termination-log; [ $# = 1 ]"""
    placement = {"nodeSelector": device["selector"], "schedulerName": device["scheduler"]}
    pod = trial.pod(name, script, {device["resource"]: 1, **device["limits"]}, **placement)
    pod["metadata"]["annotations"] = device["annotations"]
    return pod


def _network(kubectl: Kubectl, trial: Trial, nodes: list[str], seconds: int) -> list[Data]:
    """Each node asks the next one, in a ring. The pods that listen also serve to try logs and exec."""
    listeners = {f"listen-{number}": node for number, node in enumerate(nodes)}
    trial.create([trial.pod(name, _SERVE, nodeName=node) for name, node in listeners.items()])
    pods = trial.watch(dict.fromkeys(listeners, lambda pod: _state(pod, "running") or _over(pod)), seconds)
    addresses = {
        node: pods[name]["status"]["podIP"] for name, node in listeners.items() if _state(pods[name], "running")
    }
    stuck = [(node, pods[name]) for name, node in listeners.items() if node not in addresses]
    found = [result("pod", node, FAILED, said(pod), layer_of(pod)) for node, pod in stuck]
    ring = list(addresses)
    peers = {node: peer if peer != node else "" for node, peer in zip(ring, ring[1:] + ring[:1])}
    askers = {f"ask-{number}": node for number, node in enumerate(ring)}
    trial.create(
        [
            trial.pod(name, f"peer={addresses.get(peers[node], '')}{_ASK}", nodeName=node)
            for name, node in askers.items()
        ]
    )
    running = {node: pods[name]["metadata"]["name"] for name, node in listeners.items() if node in addresses}
    pods = trial.watch(dict.fromkeys(askers, _over), seconds)
    for node, complaints in trial_streams.complaints(kubectl, running).items():
        found += judge_streams(node, *complaints)
    return found + [one for name, node in askers.items() for one in judge_network(node, pods[name], peers[node])]


def _busy(kubectl: Kubectl, devices: dict[str, Data]) -> dict[str, int]:
    return {
        node: devices_in_use(
            kubectl.items(f"/api/v1/pods?fieldSelector=spec.nodeName={node}"), node, device["resource"]
        )
        for node, device in devices.items()
    }


def run(want: Data) -> list[Data]:
    kubectl, devices, seconds = Kubectl.given(want), want["devices"], want["seconds"]
    trial_pods.remove_expired(kubectl)
    in_use = _busy(kubectl, devices)
    free = {f"device-{number}": node for number, node in enumerate(devices) if in_use[node] < devices[node]["offered"]}
    found = [result("device", node, NOT_TESTED, "pods use them all") for node in devices if node not in free.values()]
    if want["hami"]:
        complaint = trial_pods.hami_complaint(kubectl, want["image"])
        found.append(
            result("hami", None, FAILED, complaint, "scheduler") if complaint else result("hami", None, PASSED)
        )
    with trial_pods.trial(kubectl, want["run"], want["image"]) as trial:
        greedy = {f"isolation-{number}": node for number, node in enumerate(want.get("isolation", []))}
        batch = {"volcano": placed} if want["volcano"] else {}
        trial.create(
            [_device_pod(trial, name, devices[node]) for name, node in free.items()]
            + [trial_isolation.pod(trial, name, node) for name, node in greedy.items()]
            + [trial.pod(name, "true", schedulerName="volcano") for name in batch]
        )
        found += _network(kubectl, trial, want["nodes"], seconds)
        if want.get("storage_class") and want["nodes"]:
            found.append(_storage(kubectl, trial, want))
        pods = trial.watch({**dict.fromkeys([*free, *greedy], _over), **batch}, seconds)
    found += [judge_device(node, pods[name], in_use[node]) for name, node in free.items()]
    found += [judge_isolation(node, pods[name]) for name, node in greedy.items()]
    for pod in (pods[name] for name in batch):
        passed = result("volcano", None, PASSED, f"it placed a pod on {pod['spec'].get('nodeName')}")
        found.append(passed if placed(pod) else result("volcano", None, FAILED, said(pod), "scheduler"))
    return found
