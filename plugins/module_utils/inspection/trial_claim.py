"""Makes the storage trial of `provision verify`: a claim must bind, and a pod must write to it."""

from __future__ import annotations

from ..core.change import Data
from ..kube.cluster import VOLUMES
from ..kube.kubectl import Kubectl
from ..kube.trial_pods import NAMESPACE, Trial

POD = "storage"
_WRITE = "echo hello > /data/trial && grep -q hello /data/trial"


def risk(kubectl: Kubectl, name: str) -> str:
    """Say why a claim of that class could not be taken back without a trace, or return "" if it can."""
    if (kubectl.get(f"/apis/storage.k8s.io/v1/storageclasses/{name}") or {}).get("reclaimPolicy") == "Retain":
        return f"the class {name} would retain the trial's volume"

    def if_free(volume: Data) -> str | None:
        is_free = volume["spec"].get("storageClassName") == name and not volume["spec"].get("claimRef")
        return volume["metadata"]["name"] if is_free else None

    free = kubectl.summaries(VOLUMES, if_free)
    return f"the claim could take the free volume {free[0]}" if free else ""


def items(trial: Trial, name: str, nodes: list[str]) -> list[Data]:
    """Return the claim and its pod.

    The scheduler must place the pod, or a class that waits for its first consumer would wait for ever.
    """
    size = {"requests": {"storage": "1Mi"}}
    claim = {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": trial.name, "namespace": NAMESPACE, "labels": trial.labels},
        "spec": {"storageClassName": name, "accessModes": ["ReadWriteOnce"], "resources": size},
    }
    terms = [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]} for node in nodes]
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": trial.name}}]
    pod = trial.pod(POD, _WRITE, affinity=affinity, volumes=volumes)
    pod["spec"]["containers"][0]["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
    return [claim, pod]


def outcome(kubectl: Kubectl, trial: Trial) -> tuple[bool, str]:
    """Return whether the claim is bound, and the last event about what is still due: the claim, or else its pod."""
    claim = kubectl.get(f"/api/v1/namespaces/{NAMESPACE}/persistentvolumeclaims/{trial.name}") or {}
    bound = claim.get("status", {}).get("phase") == "Bound"
    name = f"{trial.name}-{POD}" if bound else trial.name
    events = kubectl.items(f"/api/v1/namespaces/{NAMESPACE}/events?fieldSelector=involvedObject.name={name}")
    events.sort(key=lambda event: (event.get("type") == "Warning", event.get("lastTimestamp") or ""))
    return bound, events[-1].get("message", "")[-400:] if events else ""
