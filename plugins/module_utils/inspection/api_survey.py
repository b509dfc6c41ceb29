"""Asks the API server all that `doctor` needs. It stores nothing there: reviews and dry runs are only answered."""

from __future__ import annotations

import json
import re
import time
from functools import partial
from typing import Callable, NamedTuple, cast

from ..core.change import Data, Problem
from ..core.scrub import decisive, scrub
from ..core.system import last_lines, run_parallel
from ..core.typed import TypedDict
from ..kube import trial_pods
from ..kube.client.connections import Request
from ..kube.cluster import METRICS_API
from ..kube.kubectl import Kubectl, failure, ignoring
from . import api_objects, api_webhooks, trial_write
from .api_objects import Pod, Workload

SECONDS, MOST_LOGS, AT_ONCE = 20, 40, 8
LOCAL_PATH = "local-path-provisioner"
_HOOKS = "/apis/admissionregistration.k8s.io/v1"
_LISTS: dict[str, tuple[str, Callable[[Data], object]]] = {
    "nodes": ("/api/v1/nodes", api_objects.node),
    "pods": ("/api/v1/pods?fieldSelector=status.phase!=Succeeded", api_objects.pod),
    "daemonsets": ("/apis/apps/v1/daemonsets", api_objects.workload),
    "deployments": ("/apis/apps/v1/deployments", api_objects.workload),
    "claims": ("/api/v1/persistentvolumeclaims", api_objects.claim),
    "classes": ("/apis/storage.k8s.io/v1/storageclasses", api_objects.storage_class),
    "events": ("/api/v1/events?fieldSelector=type=Warning", api_objects.event),
    "services": ("/api/v1/services", api_objects.service),
    "endpoints": ("/api/v1/endpoints", api_objects.endpoints),
    "mutating webhooks": (f"{_HOOKS}/mutatingwebhookconfigurations", api_objects.hooks),
    "validating webhooks": (f"{_HOOKS}/validatingwebhookconfigurations", api_objects.hooks),
}
_REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
_ITS_OWN = "."


class _Right(NamedTuple):
    verb: str
    resource: str
    group: str = ""
    namespace: str = ""
    name: str = ""


_SCHEDULERS_RIGHTS = (
    _Right("get", "configmaps", namespace="kube-system", name="extension-apiserver-authentication"),
    _Right("list", "pods"),
    _Right("list", "nodes"),
    _Right("create", "pods/binding"),
    _Right("list", "storageclasses", group="storage.k8s.io"),
)
_PROVISIONERS_RIGHTS = (
    _Right("create", "persistentvolumes"),
    _Right("list", "persistentvolumeclaims"),
    _Right("list", "storageclasses", group="storage.k8s.io"),
    _Right("create", "pods", namespace=_ITS_OWN),
)


class ProvisionerSettings(TypedDict):
    #: Those of its ConfigMaps.
    keys: list[str]
    #: The image of its helper pod.
    helper: str


class State(TypedDict, total=False):
    """What the API server said. It has only `error` where that did not answer, and lacks what is `unseen`."""

    error: str
    version: str
    #: Every GROUP/VERSION that it serves.
    served: list[str]
    #: When, in seconds since 1970.
    taken: int
    #: By question, why it got no answer.
    unseen: dict[str, str]
    #: Why the cluster cannot store anything, or "".
    write_refusal: str
    #: Why the metrics API, where there is one, is not available, or "".
    metrics_fault: str
    nodes: list[api_objects.Node]
    pods: list[Pod]
    daemonsets: list[Workload]
    deployments: list[Workload]
    claims: list[api_objects.Claim]
    classes: list[api_objects.StorageClass]
    #: Only the warnings.
    events: list[api_objects.Event]
    webhooks: list[api_webhooks.Webhook]
    #: By pod.
    logs: dict[str, str]
    #: By workload: the rights that it needs and lacks, and a local-path provisioner's settings.
    denied: dict[str, list[str]]
    settings: dict[str, ProvisionerSettings]
    #: By HAMi's webhook, its complaint about a pod that is only tried.
    dry_runs: dict[str, str]


def _ask(kubectl: Kubectl, path: str) -> Data:
    """Read a path that every cluster has, so that its absence is a failure."""
    answer = kubectl.get(path, SECONDS)
    if answer is None:
        raise _not_found(path)
    return answer


def _list(kubectl: Kubectl, path: str, cut_down: Callable[[Data], object]) -> list[object]:
    listing = kubectl.listing(path, cut_down, SECONDS)
    if listing.version is None:
        raise _not_found(path)
    return listing.summaries


def _not_found(path: str) -> Problem:
    return failure("get", f"Error from server (NotFound): {path}")


def _last_words(problem: Problem) -> str:
    return scrub(last_lines(problem.details["evidence"], 1))


def _gather(questions: dict[str, Callable[[], object]], unseen: dict[str, str]) -> Data:
    """Ask a few questions at a time. One that fails is noted in `unseen`, and the rest go on."""

    def ask(name: str) -> object:
        try:
            return questions[name]()
        except Problem as problem:
            unseen[name] = _last_words(problem)
            return None

    names = list(questions)
    answers = {}
    for start in range(0, len(names), AT_ONCE):
        answers.update(run_parallel({name: partial(ask, name) for name in names[start : start + AT_ONCE]}))
    return {name: answer for name, answer in answers.items() if answer is not None}


def _log(kubectl: Kubectl, pod: Pod) -> str:
    """Return the telling lines of a pod's first container in trouble."""
    namespace, name = pod["key"].split("/")
    troubled = [container["name"] for container in pod["containers"] if container["reason"] != "PodInitializing"]
    choice = f"--container={troubled[0]}" if troubled else "--all-containers"
    command = ("logs", name, f"--namespace={namespace}", "--tail=200", "--limit-bytes=200000", choice)
    done = kubectl.attempt(*command, timeout=10)
    # After a crash it is the last run's log that tells why.
    if not done.stdout.strip() and any(container["restarts"] for container in pod["containers"]):
        done = kubectl.attempt(*command, "--previous", timeout=10)
    return decisive(scrub(done.stdout), 8)


def _has_a_telling_log(pod: Pod) -> bool:
    """Tell whether a pod is an extra scheduler, or has a container that has crashed or that runs and is not ready."""
    is_extra_scheduler = pod["schedules"] and not pod["labels"].get("tier")
    has_run_badly = any(container["last_exit"] or not container["reason"] for container in pod["containers"])
    return is_extra_scheduler or has_run_badly


def _worth_reading(pods: list[Pod], nodes: list[api_objects.Node], asked: str) -> list[Pod]:
    """Choose the pods whose logs to read: one of each workload and state, the system's first."""
    # A node that is not Ready would only keep us waiting.
    ready = {node["key"] for node in nodes if node["ready"]}
    candidates = [pod for pod in pods if pod["node"] in ready and (pod["key"] == asked or _has_a_telling_log(pod))]
    candidates.sort(key=lambda pod: (pod["key"] != asked, not pod["key"].startswith("kube-system/")))
    examples: dict[tuple[str, str], Pod] = {}
    for pod in candidates:
        exits = "".join(container["last_exit"] for container in pod["containers"])
        examples.setdefault((pod["owner"], exits), pod)
    return list(examples.values())[:MOST_LOGS]


def _is_allowed(kubectl: Kubectl, workload: Workload, right: _Right) -> bool:
    namespace = workload["key"].split("/")[0]
    attributes = dict(zip(("resource", "subresource"), right.resource.split("/")))
    attributes.update(verb=right.verb, group=right.group, name=right.name)
    attributes["namespace"] = namespace if right.namespace == _ITS_OWN else right.namespace
    spec = {
        "user": f"system:serviceaccount:{namespace}:{workload['account']}",
        "groups": ["system:serviceaccounts", f"system:serviceaccounts:{namespace}", "system:authenticated"],
        "resourceAttributes": attributes,
    }
    review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": spec}
    answer = kubectl.send(Request("POST", _REVIEWS, json.dumps(review)), SECONDS)
    return bool(json.loads(answer)["status"]["allowed"])


def _denied(kubectl: Kubectl, workload: Workload, rights: tuple[_Right, ...]) -> list[str]:
    """List those of these rights that a workload's account lacks."""
    lacking = [right for right in rights if not _is_allowed(kubectl, workload, right)]
    return [f"{right.verb} {right.resource} {right.name}".strip() for right in lacking]


def _provisioner_settings(kubectl: Kubectl, workload: Workload) -> ProvisionerSettings:
    namespace = workload["key"].split("/")[0]
    data: dict[str, str] = {}
    for name in workload["config_maps"]:
        data.update((kubectl.get(f"/api/v1/namespaces/{namespace}/configmaps/{name}") or {}).get("data", {}))
    image = re.search(r"image: *(\S+)", data.get("helperPod.yaml", ""))
    return {"keys": sorted(data), "helper": image.group(1) if image else ""}


def _follow_up_questions(kubectl: Kubectl, state: State, asked: str) -> dict[str, Callable[[], object]]:
    """Return the questions that the lists raise. Each is named by its key in `State`, and its object."""
    questions: dict[str, Callable[[], object]] = {}
    for pod in _worth_reading(state.get("pods", []), state.get("nodes", []), asked):
        questions[f"logs {pod['key']}"] = partial(_log, kubectl, pod)
    a_claim_waits = not all(claim["bound"] for claim in state.get("claims", []))
    for workload in state.get("deployments", []):
        if workload["schedules"]:
            questions[f"denied {workload['key']}"] = partial(_denied, kubectl, workload, _SCHEDULERS_RIGHTS)
        elif a_claim_waits and any(LOCAL_PATH in image for image in workload["images"]):
            questions[f"denied {workload['key']}"] = partial(_denied, kubectl, workload, _PROVISIONERS_RIGHTS)
            questions[f"settings {workload['key']}"] = partial(_provisioner_settings, kubectl, workload)
    for hook in state["webhooks"]:
        if "hami" in hook["name"]:
            questions[f"dry_runs {hook['name']}"] = lambda: scrub(trial_pods.hami_complaint(kubectl, "busybox"))
    return questions


def _metrics_fault(kubectl: Kubectl) -> str:
    service = _ask(kubectl, "/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.metrics.k8s.io")
    for condition in service.get("status", {}).get("conditions", []):
        if condition["type"] == "Available" and condition["status"] != "True":
            return scrub(f"{condition.get('reason')}: {condition.get('message')}")
    return ""


def _require_etcd(kubectl: Kubectl) -> None:
    """Raise unless the API server can read a stored object. It knows its version and its groups without etcd."""
    with ignoring("Forbidden"):
        kubectl.send(Request("GET", "/api/v1/namespaces/kube-system"), SECONDS / 2)


def take(kubectl: Kubectl, asked: str, on_master: bool) -> State:
    """Survey the cluster. `asked` names a pod whose log is wanted in any case."""
    try:
        version = _ask(kubectl, "/version")["gitVersion"]
        groups = _ask(kubectl, "/apis")["groups"]
        _require_etcd(kubectl)
    except Problem as problem:
        return {"error": _last_words(problem)}
    unseen: dict[str, str] = {}
    lists = {name: partial(_list, kubectl, path, cut_down) for name, (path, cut_down) in _LISTS.items()}
    served = [entry["groupVersion"] for group in groups for entry in group["versions"]]
    of_metrics = {"metrics_fault": partial(_metrics_fault, kubectl)} if METRICS_API in served else {}
    answers = _gather({"write_refusal": partial(trial_write.refusal, kubectl), **of_metrics, **lists}, unseen)

    # These four lists serve only to examine the webhooks, and do not leave the node.
    services, endpoints = answers.pop("services", None), answers.pop("endpoints", None)
    configurations = answers.pop("mutating webhooks", []) + answers.pop("validating webhooks", [])
    hooks = [hook for configuration in configurations for hook in configuration]
    can_examine = services is not None and endpoints is not None
    answers["webhooks"] = api_webhooks.examine(hooks, services, endpoints, on_master) if can_examine else []

    state = cast(State, answers)
    for question, answer in _gather(_follow_up_questions(kubectl, state, asked), unseen).items():
        key, about = question.split()
        answers.setdefault(key, {})[about] = answer
    return {**state, "version": version, "served": served, "unseen": unseen, "taken": int(time.time())}
