"""Asks the API server all that `doctor` needs. It stores nothing there: reviews and dry runs are only answered."""

from __future__ import annotations

import base64
import json
import re
import socket
import ssl
import time
import urllib.parse
from functools import partial
from typing import Any, Callable

from ..core.change import Data, Problem
from ..core.scrub import decisive, scrub
from ..core.system import last_lines, run_parallel
from ..kube import trial_pods
from ..kube.kubectl import Kubectl, failure
from . import api_objects, trial_write

SECONDS, MOST_LOGS, AT_ONCE = 20, 40, 8
LOCAL_PATH = "local-path-provisioner"
_HOOKS = "/apis/admissionregistration.k8s.io/v1"
_LISTS: dict[str, tuple[str, Callable[[Data], Data]]] = {
    "nodes": ("/api/v1/nodes?", api_objects.node),
    "pods": ("/api/v1/pods?fieldSelector=status.phase!=Succeeded&", api_objects.pod),
    "daemonsets": ("/apis/apps/v1/daemonsets?", api_objects.workload),
    "deployments": ("/apis/apps/v1/deployments?", api_objects.workload),
    "claims": ("/api/v1/persistentvolumeclaims?", api_objects.claim),
    "classes": ("/apis/storage.k8s.io/v1/storageclasses?", api_objects.storage_class),
    "events": ("/api/v1/events?fieldSelector=type=Warning&", api_objects.event),
    "services": ("/api/v1/services?", api_objects.service),
    "endpoints": ("/api/v1/endpoints?", api_objects.endpoints),
    "mutating webhooks": (f"{_HOOKS}/mutatingwebhookconfigurations?", api_objects.webhooks),
    "validating webhooks": (f"{_HOOKS}/validatingwebhookconfigurations?", api_objects.webhooks),
}
#: What each kind of component must be allowed: verb, group, resource, namespace ("." for its own) and name.
_RIGHTS = {
    "scheduler": (
        ("get", "", "configmaps", "kube-system", "extension-apiserver-authentication"),
        ("list", "", "pods", "", ""),
        ("list", "", "nodes", "", ""),
        ("create", "", "pods/binding", "", ""),
        ("list", "storage.k8s.io", "storageclasses", "", ""),
    ),
    "provisioner": (
        ("create", "", "persistentvolumes", "", ""),
        ("list", "", "persistentvolumeclaims", "", ""),
        ("list", "storage.k8s.io", "storageclasses", "", ""),
        ("create", "", "pods", ".", ""),
    ),
}


def _ask(kubectl: Kubectl, path: str) -> Any:
    done = kubectl.attempt("get", "--raw", path, timeout=SECONDS)
    if done.returncode:
        raise failure("get", done.stderr)
    return json.loads(done.stdout)


def _listed(kubectl: Kubectl, path: str, cut: Callable[[Data], Data]) -> list[Data]:
    """In pages, so that a large cluster is never in memory whole."""
    found: list[Data] = []
    place = ""
    while True:
        page = _ask(kubectl, f"{path}limit=1000&continue={urllib.parse.quote(place)}")
        found += map(cut, page["items"] or [])
        place = page["metadata"].get("continue")
        if not place:
            return found


def _gather(jobs: dict[str, Callable[[], Any]], unseen: Data) -> Data:
    """What cannot be had is noted, and the rest goes on."""

    def tolerant(name: str) -> Any:
        try:
            return jobs[name]()
        except Problem as problem:
            unseen[name] = scrub(last_lines(problem.details["evidence"], 1))
            return None

    names, found = list(jobs), {}
    for start in range(0, len(names), AT_ONCE):
        found.update(run_parallel({name: partial(tolerant, name) for name in names[start : start + AT_ONCE]}))
    return {name: value for name, value in found.items() if value is not None}


def _log(kubectl: Kubectl, pod: Data) -> str:
    """That of its first container in trouble. After a crash it is the last run's that tells why."""
    namespace, name = pod["key"].split("/")
    chosen = [f"--container={one['name']}" for one in pod["containers"] if one["reason"] != "PodInitializing"][:1]
    command = (
        "logs",
        name,
        f"--namespace={namespace}",
        "--tail=200",
        "--limit-bytes=200000",
        *(chosen or ["--all-containers"]),
    )
    done = kubectl.attempt(*command, timeout=10)
    if not done.stdout.strip() and any(one["restarts"] for one in pod["containers"]):
        done = kubectl.attempt(*command, "--previous", timeout=10)
    return decisive(scrub(done.stdout), 8)


def _worth_reading(pods: list[Data], nodes: list[Data], asked: str) -> list[Data]:
    """One pod of each workload and state, the system's first. A node that is not Ready would only keep us waiting."""
    live = {node["key"] for node in nodes if node["ready"]}
    ran = [
        pod
        for pod in pods
        if pod["node"] in live
        if pod["key"] == asked
        or (pod["schedules"] and not pod["labels"].get("tier"))
        or any(one["last_exit"] or not one["reason"] for one in pod["containers"])
    ]
    ran.sort(key=lambda pod: (pod["key"] != asked, not pod["key"].startswith("kube-system/")))
    first: dict[tuple[str, str], Data] = {}
    for pod in ran:
        first.setdefault((pod["owner"], "".join(one["last_exit"] for one in pod["containers"])), pod)
    return list(first.values())[:MOST_LOGS]


def _denied(kubectl: Kubectl, workload: Data, kind: str) -> list[str]:
    own, found = workload["key"].split("/")[0], []
    groups = ["system:serviceaccounts", f"system:serviceaccounts:{own}", "system:authenticated"]
    for verb, group, resource, namespace, name in _RIGHTS[kind]:
        what = dict(zip(("resource", "subresource"), resource.split("/")))
        what.update(verb=verb, group=group, namespace=own if namespace == "." else namespace, name=name)
        spec = {
            "user": f"system:serviceaccount:{own}:{workload['account']}",
            "groups": groups,
            "resourceAttributes": what,
        }
        review = {"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": spec}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        answer = kubectl.run("create", "--raw", path, "--filename=-", stdin=json.dumps(review), timeout=SECONDS)
        if not json.loads(answer)["status"]["allowed"]:
            found.append(f"{verb} {resource} {name}".strip())
    return found


def _handshake(address: str, port: int, host: str, authority: str) -> Data:
    """As the API server would, from its machine. No request is sent."""
    try:
        context = ssl.create_default_context(cadata=base64.b64decode(authority).decode() or None)
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    except (ValueError, ssl.SSLError) as error:
        return {"certificate": f"its caBundle cannot be read: {error}"}
    try:
        with socket.create_connection((address, port), 5) as link, context.wrap_socket(link, server_hostname=host):
            return {}
    except ssl.SSLCertVerificationError as error:
        return {"certificate": error.verify_message}
    except OSError as error:
        return {"path": f"{address}:{port}: {error}"}


def _webhooks(found: Data, on_master: bool) -> list[Data]:
    services, ready = ({one["key"]: one for one in found.pop(name, [])} for name in ("services", "endpoints"))
    listed = found.pop("mutating webhooks", []) + found.pop("validating webhooks", [])
    hooks, jobs = [hook for item in listed for hook in item["hooks"]], {}
    for hook in hooks:
        service, authority = services.get(hook["service"], {}), hook.pop("authority")
        names = [port.get("name", "") for port in service.get("ports", []) if port["port"] == hook["port"]]
        ends = [one for one in ready.get(hook["service"], {}).get("ready", []) if one["name"] in names]
        hook.update(backends=service.get("selector", {}), endpoints=len(ends), test=f"{hook['service']} {authority}")
        if ends and on_master:
            host = "{1}.{0}.svc".format(*hook["service"].split("/"))
            jobs[hook["test"]] = partial(_handshake, ends[0]["address"], ends[0]["port"], host, authority)
    results = run_parallel(jobs)
    return [{**results.get(hook.pop("test"), {}), **hook} for hook in hooks]


def _settings_of(kubectl: Kubectl, workload: Data) -> Data:
    """Which of the local-path provisioner's settings exist, and the helper's image."""
    data: Data = {}
    for name in workload["config_maps"]:
        path = f"/api/v1/namespaces/{workload['key'].split('/')[0]}/configmaps/{name}"
        data.update((kubectl.get(path) or {}).get("data", {}))
    return {"keys": sorted(data), "helper": "".join(re.findall(r"image: *(\S+)", data.get("helperPod.yaml", ""))[:1])}


def _follow_up(kubectl: Kubectl, found: Data, asked: str) -> dict[str, Callable[[], Any]]:
    jobs: dict[str, Callable[[], Any]] = {}
    for pod in _worth_reading(found.get("pods", []), found.get("nodes", []), asked):
        jobs[f"logs {pod['key']}"] = partial(_log, kubectl, pod)
    waiting = not all(claim["bound"] for claim in found.get("claims", []))
    for workload in found.get("deployments", []):
        if workload["schedules"]:
            jobs[f"denied {workload['key']}"] = partial(_denied, kubectl, workload, "scheduler")
        elif waiting and any(LOCAL_PATH in image for image in workload["images"]):
            jobs[f"denied {workload['key']}"] = partial(_denied, kubectl, workload, "provisioner")
            jobs[f"settings {workload['key']}"] = partial(_settings_of, kubectl, workload)
    for hook in found["webhooks"]:
        if "hami" in hook["name"]:
            jobs[f"dry_runs {hook['name']}"] = lambda: scrub(trial_pods.hami_complaint(kubectl, "busybox"))
    return jobs


def take(kubectl: Kubectl, asked: str, on_master: bool) -> Data:
    """`asked` names a pod whose log is wanted in any case."""
    try:
        version = _ask(kubectl, "/version")["gitVersion"]
        groups = _ask(kubectl, "/apis")["groups"]
        # Those two it knows without etcd.
        stored = kubectl.attempt("get", "--raw", "/api/v1/namespaces/kube-system", timeout=SECONDS / 2)
        if stored.returncode and "(Forbidden)" not in stored.stderr:
            raise failure("get", stored.stderr)
    except Problem as problem:
        return {"error": scrub(last_lines(problem.details["evidence"], 1))}
    unseen: Data = {}
    lists = {name: partial(_listed, kubectl, *how) for name, how in _LISTS.items()}
    found = _gather({"write_refusal": partial(trial_write.refusal, kubectl), **lists}, unseen)
    blind = {"services", "endpoints"} & set(unseen)
    found["webhooks"] = [hook for hook in _webhooks(found, on_master) if not blind]
    for job, result in _gather(_follow_up(kubectl, found, asked), unseen).items():
        found.setdefault(job.split()[0], {})[job.split()[1]] = result
    served = [one["groupVersion"] for group in groups for one in group["versions"]]
    return {**found, "version": version, "served": served, "unseen": unseen, "taken": int(time.time())}
