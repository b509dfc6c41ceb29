"""Runs short-lived pods that prove something about a cluster. They evict nothing, and carry a label for removal."""

from __future__ import annotations

import contextlib
import json
import time
from typing import Callable, Iterable, Iterator

from ..core.change import Data
from . import amounts
from .client import watches
from .kubectl import Kubectl

LABEL = "provision.cluster/trial"
EXPIRES = "provision.cluster/trial-expires"
NAMESPACE = "kube-system"
#: A pod ends by itself after this long, should nobody be left to remove it.
LIFETIME = 1800
#: So many in a row end a wait. A few are no more than a change of etcd's leader.
_MOST_FAILED_READS = 20
_KINDS = "pods,priorityclasses,persistentvolumeclaims,secrets"


def _delete(kubectl: Kubectl, selector: str) -> None:
    selection = (_KINDS, f"--selector={selector}", f"--namespace={NAMESPACE}")
    kubectl.run("delete", *selection, "--ignore-not-found", "--wait=false")


def remove(kubectl: Kubectl, run: str) -> None:
    """Delete all that one run has made."""
    _delete(kubectl, f"{LABEL}={run}")


def remove_expired(kubectl: Kubectl) -> None:
    """Delete what was left by a run that lost the API server, or its power."""
    _delete(kubectl, f"{EXPIRES}<{time.time():.0f}")


def ended(pod: Data) -> bool:
    return pod["status"].get("phase") in ("Succeeded", "Failed")


def placed(pod: Data) -> bool:
    """Tell whether a pod has been given a node."""
    return bool(pod["spec"].get("nodeName"))


def held_by(pods: Iterable[Data]) -> dict[str, int]:
    """Count the devices that some pods hold, by resource."""
    held: dict[str, int] = {}
    for pod in pods:
        for container in [] if ended(pod) else pod["spec"]["containers"] + pod["spec"].get("initContainers", []):
            for resource, quantity in container.get("resources", {}).get("limits", {}).items():
                if "/" in resource:
                    held[resource] = held.get(resource, 0) + amounts.parse(resource, quantity)
    return held


def said(pod: Data) -> str:
    """Return a pod's own last words, or else what the cluster says about it."""
    status = pod["status"]
    states = [state for container in status.get("containerStatuses", []) for state in container["state"].values()]
    unmet = [condition for condition in status.get("conditions", []) if condition["status"] != "True"]
    words = [part.get("message") or part.get("reason") for part in [status, *states, *unmet]]
    silence = "it did not finish in time" if placed(pod) else "no scheduler has looked at it"
    return str(next(filter(None, words), silence)).strip()[-400:]


def _without_managers(pod: Data) -> Data:
    """Leave out the larger half of a pod, which says who has set each field."""
    return {**pod, "metadata": {key: value for key, value in pod["metadata"].items() if key != "managedFields"}}


class Trial:
    """Makes and watches the pods of one run."""

    def __init__(self, kubectl: Kubectl, run: str, image: str) -> None:
        self._kubectl, self._run, self._image = kubectl, run, image
        self.labels = {LABEL: run, EXPIRES: f"{time.time() + LIFETIME:.0f}"}
        self.name = f"provision-trial-{run}"

    def pod(self, name: str, script: str = "", limits: Data | None = None, **spec: object) -> Data:
        """Describe a pod that runs a shell script, or else its image's own command. `spec` overrides our fields."""
        container = {
            "name": "trial",
            "image": self._image,
            "imagePullPolicy": "IfNotPresent",
            "resources": {"limits": limits or {}},
            "terminationMessagePolicy": "FallbackToLogsOnError",
            **({"command": ["sh", "-c", script]} if script else {}),
        }
        settings = {
            "containers": [container],
            "restartPolicy": "Never",
            "activeDeadlineSeconds": LIFETIME,
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": False,
            "priorityClassName": self.name,
            "tolerations": [{"operator": "Exists"}],
        }
        metadata = {"name": f"{self.name}-{name}", "namespace": NAMESPACE, "labels": self.labels}
        return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {**settings, **spec}}

    def create(self, items: list[Data]) -> None:
        if items:
            self._kubectl.run("create", "--validate=false", "--filename=-", stdin="\n".join(map(json.dumps, items)))

    def watch(self, goals: dict[str, Callable[[Data], object]], seconds: float) -> dict[str, Data]:
        """Wait until each pod has reached its goal or the time is up, and return the pods by their short names."""
        pods: dict[str, Data] = {}
        path = f"/api/v1/namespaces/{NAMESPACE}/pods?labelSelector={LABEL}={self._run}"
        mirror = watches.Mirror(self._kubectl, path, _without_managers)

        def reached() -> bool:
            now = {name[len(self.name) + 1 :]: pod for name, pod in mirror.objects.items()}
            pods.update(now)
            return all(name not in now or goal(now[name]) for name, goal in goals.items())

        watches.wait([mirror], reached, seconds, _MOST_FAILED_READS)
        gone = {"spec": {}, "status": {"message": "the pod was deleted"}}
        return {name: pods.get(name, gone) for name in goals}


@contextlib.contextmanager
def trial(kubectl: Kubectl, run: str, image: str) -> Iterator[Trial]:
    """Give a Trial whose pods preempt no others, and delete all that it has made afterwards."""
    running = Trial(kubectl, run, image)
    priority = {
        "apiVersion": "scheduling.k8s.io/v1",
        "kind": "PriorityClass",
        "metadata": {"name": running.name, "labels": running.labels},
        "value": 0,
        "preemptionPolicy": "Never",
    }
    try:
        running.create([priority])
        yield running
    finally:
        remove(kubectl, run)


def hami_complaint(kubectl: Kubectl, image: str) -> str:
    """Say why HAMi's webhook does not work. The text is empty when it does.

    The webhook fails open, so running pods prove nothing: a pod must come back with HAMi's scheduler.
    """
    container = {"name": "trial", "image": image, "resources": {"limits": {"nvidia.com/gpu": 1}}}
    metadata = {"generateName": "provision-trial-", "namespace": NAMESPACE}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [container]}}
    options = ("--validate=false", "--dry-run=server", "--output=jsonpath={.spec.schedulerName}")
    done = kubectl.attempt("create", "--filename=-", *options, stdin=json.dumps(pod))
    if done.returncode:
        return done.stderr.strip()
    return "" if done.stdout == "hami-scheduler" else f"a pod that asks for a GPU keeps the scheduler {done.stdout}"
