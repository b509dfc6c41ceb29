"""Runs the pods of `verify --load` on idle devices, and returns what they print. The driver chooses them."""

from __future__ import annotations

import tempfile
import time
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from ..core.change import Data, Problem
from ..core.system import run, run_in_batches
from ..core.typed import NotRequired, TypedDict
from ..kube import cluster, marks, trial_pods
from ..kube.kinds import annotations_of
from ..kube.kubectl import Access, Kubectl
from ..kube.trial_pods import NAMESPACE, Trial, ended, placed, said
from .verify import is_over, layer_of

_READS_AT_ONCE = 16
#: perftest prints some 65 lines for each port.
_LOG_LINES, _LOG_CHARACTERS = 5000, 512 << 10


class Placement(TypedDict):
    """What a pod that asks for accelerators must tell its scheduler."""

    selector: dict[str, str]
    scheduler: str
    annotations: dict[str, str]


class Pod(TypedDict):
    node: str
    image: str
    #: For bash.
    script: str
    environment: dict[str, str]
    limits: dict[str, int]
    #: By a pattern of resources, how many of them other pods may hold. With more, the node is busy.
    others_may_hold: dict[str, int]
    #: Without it, the pod goes straight to its node.
    placement: NotRequired[Placement]
    host_network: NotRequired[bool]
    shared_memory_gib: NotRequired[int]
    #: Files of the node, which it gets at the same paths and may only read.
    node_files: NotRequired[list[str]]
    #: The folder in which it finds a key pair for SSH. All pods of a step get the same new one.
    keys: NotRequired[str]


class Settings(Access):
    #: The name of this run, by which its pods are found and removed.
    run: str
    #: The nodes to describe. No pod is needed for that.
    survey: NotRequired[list[str]]
    #: A name that no other step of the run has.
    step: NotRequired[str]
    #: The pods of one job run together, or not at all.
    jobs: NotRequired[list[list[Pod]]]
    #: How long a pod may wait for a scheduler, and how long it may take in all.
    placing_seconds: NotRequired[int]
    seconds: NotRequired[int]


class Disk(TypedDict):
    size: int
    free: int


class Tenant(TypedDict):
    """Someone else's pod."""

    #: With its namespace.
    name: str
    #: The devices that it has asked for, by resource.
    held: dict[str, int]


class Survey(TypedDict):
    #: The devices that pods hold, by resource.
    held: dict[str, int]
    #: Those pods and all others, by UID.
    tenants: dict[str, Tenant]
    #: The names of its images. kubelet reports the 50 largest.
    images: list[str]
    #: kubelet's own, and the one that holds images. None where kubelet did not tell.
    node_disk: Disk | None
    image_disk: Disk | None


class Output(TypedDict):
    """What became of one pod."""

    #: Its node has been closed, or other pods hold what it needs, so it did not run.
    is_busy: bool
    log: str
    #: Why it did not end well, in the cluster's words or its own last ones. Empty if it did.
    trouble: str
    #: The part that is to blame for that.
    layer: str


_BUSY: Output = {"is_busy": True, "log": "", "trouble": "", "layer": ""}


def _others_pods(kubectl: Kubectl, run_name: str, node: str) -> list[Data]:
    pods = kubectl.items(cluster.pods_path(node))
    return [pod for pod in pods if pod["metadata"].get("labels", {}).get(trial_pods.LABEL) != run_name]


def _tenant(pod: Data) -> Tenant:
    return {"name": "{namespace}/{name}".format_map(pod["metadata"]), "held": trial_pods.held_by([pod])}


def _disk(statistics: Data) -> Disk | None:
    if "capacityBytes" not in statistics or "availableBytes" not in statistics:
        return None
    return {"size": statistics["capacityBytes"], "free": statistics["availableBytes"]}


def _survey_one(kubectl: Kubectl, run_name: str, node: str) -> Survey:
    status = (kubectl.get(f"/api/v1/nodes/{node}") or {}).get("status", {})
    try:
        statistics = (kubectl.get(f"/api/v1/nodes/{node}/proxy/stats/summary") or {}).get("node", {})
    except Problem:
        statistics = {}
    pods = _others_pods(kubectl, run_name, node)
    return {
        "held": trial_pods.held_by(pods),
        "tenants": {pod["metadata"]["uid"]: _tenant(pod) for pod in pods},
        "images": [name for image in status.get("images", []) for name in image.get("names") or []],
        "node_disk": _disk(statistics.get("fs", {})),
        "image_disk": _disk(statistics.get("runtime", {}).get("imageFs", {})),
    }


def survey(want: Settings) -> dict[str, Survey]:
    """Describe what the nodes have free."""
    kubectl = Kubectl.given(want)
    looks = {node: partial(_survey_one, kubectl, want["run"], node) for node in want["survey"]}
    return run_in_batches(looks, _READS_AT_ONCE)


def _count_held(kubectl: Kubectl, run_name: str, pod: Pod) -> dict[str, int]:
    """Count what other pods hold of each pattern that matters to this one."""
    held = trial_pods.held_by(_others_pods(kubectl, run_name, pod["node"])) if pod["others_may_hold"] else {}
    return {pattern: sum(held[name] for name in held if fnmatch(name, pattern)) for pattern in pod["others_may_hold"]}


def _is_busy(kubectl: Kubectl, run_name: str, pod: Pod) -> bool:
    """Tell whether a node has been closed, or other pods have taken what this one would load."""
    item = kubectl.get(f"/api/v1/nodes/{pod['node']}")
    if item is None or item.get("spec", {}).get("unschedulable") or set(marks.ALL) & set(annotations_of(item)):
        return True
    held = _count_held(kubectl, run_name, pod)
    return any(held[pattern] > most for pattern, most in pod["others_may_hold"].items())


def _literal(text: str) -> str:
    """Keep kubelet from expanding `$(NAME)` in a command or a variable."""
    return text.replace("$", "$$")


def manifest(trial: Trial, name: str, pod: Pod, secret: str) -> Data:
    placement = pod.get("placement")
    where: Data = {"nodeName": pod["node"]}
    if placement:
        where = {"nodeSelector": placement["selector"], "schedulerName": placement["scheduler"]}
    described = trial.pod(name, limits=pod["limits"], hostNetwork=pod.get("host_network", False), **where)
    described["metadata"]["annotations"] = placement["annotations"] if placement else {}

    volumes: dict[str, Data] = {}
    if "shared_memory_gib" in pod:
        in_memory = {"medium": "Memory", "sizeLimit": f"{pod['shared_memory_gib']}Gi"}
        volumes["/dev/shm"] = {"name": "memory", "emptyDir": in_memory}
    if "keys" in pod:
        volumes[pod["keys"]] = {"name": "keys", "secret": {"secretName": secret, "defaultMode": 0o400}}
    for index, path in enumerate(pod.get("node_files", [])):
        volumes[path] = {"name": f"file-{index}", "hostPath": {"path": path, "type": "File"}}
    described["spec"]["volumes"] = list(volumes.values())
    described["spec"]["containers"][0].update(
        image=pod["image"],
        command=["bash", "-c", _literal(pod["script"])],
        env=[{"name": key, "value": _literal(value)} for key, value in pod["environment"].items()],
        # RDMA pins its buffers in memory.
        securityContext={"runAsUser": 0, "capabilities": {"add": ["IPC_LOCK"]}},
        volumeMounts=[
            {"name": volume["name"], "mountPath": path, "readOnly": "emptyDir" not in volume}
            for path, volume in volumes.items()
        ],
    )
    return described


def _key_pair(trial: Trial, name: str) -> Data:
    """Return a Secret with a new key pair. No machine but this step's pods ever accepts it."""
    with tempfile.TemporaryDirectory(prefix="provision-load-") as folder:
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", name, "-f", f"{folder}/id")
        files = {file: Path(folder, file).read_text() for file in ("id", "id.pub")}
    metadata = {"name": name, "namespace": NAMESPACE, "labels": trial.labels}
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": files}


def _output(kubectl: Kubectl, run_name: str, pod: Pod, live: Data) -> Output:
    phase = live["status"].get("phase")
    if not placed(live) and any(_count_held(kubectl, run_name, pod).values()):
        return _BUSY
    output: Output = {"is_busy": False, "log": "", "trouble": "", "layer": ""}
    if phase != "Succeeded":
        output.update({"trouble": said(live), "layer": layer_of(live)})
    if phase == "Running" or (ended(live) and output["layer"] != "plugin"):
        path = f"/api/v1/namespaces/{NAMESPACE}/pods/{live['metadata']['name']}/log?tailLines={_LOG_LINES}"
        try:
            output["log"] = (kubectl.text(path) or "")[-_LOG_CHARACTERS:]
        except Problem as problem:
            output["trouble"] = output["trouble"] or f"its log cannot be read: {problem.details['evidence']}"
    return output


def run_jobs(want: Settings) -> list[list[Output]]:
    """Run all jobs at once, except those with a pod on a busy node. Return the output of each pod."""
    kubectl, run_name = Kubectl.given(want), want["run"]
    jobs = [
        {f"{want['step']}-{number}-{index}": pod for index, pod in enumerate(job)}
        for number, job in enumerate(want["jobs"])
    ]
    looks = {name: partial(_is_busy, kubectl, run_name, pod) for job in jobs for name, pod in job.items()}
    busy = run_in_batches(looks, _READS_AT_ONCE)
    pods = {name: pod for job in jobs if not any(busy[name] for name in job) for name, pod in job.items()}
    given_up_at = time.monotonic() + want["placing_seconds"]

    def is_settled(live: Data) -> bool:
        return is_over(live) or (not placed(live) and time.monotonic() > given_up_at)

    with trial_pods.trial(kubectl, run_name, "") as trial:
        secret = f"{trial.name}-{want['step']}"
        keys = [_key_pair(trial, secret)] if any("keys" in pod for pod in pods.values()) else []
        trial.create(keys + [manifest(trial, name, pod, secret) for name, pod in pods.items()])
        live = trial.watch(dict.fromkeys(pods, is_settled), want["seconds"])
        reads = {name: partial(_output, kubectl, run_name, pod, live[name]) for name, pod in pods.items()}
        outputs = run_in_batches(reads, _READS_AT_ONCE)
    return [[outputs.get(name, _BUSY) for name in job] for job in jobs]
