"""An add-on's API objects: applied server-side, compared by a dry run, and pruned when no longer wanted."""

from __future__ import annotations

import json

from .change import ADDON_RESTART, Change, Data, some, text_diff
from .kubectl import Kubectl, failure

MANAGER = "provision"
FORMAT = "1"
# The server checks what it applies. kubectl's own check would first have it build and send the schema of every CRD.
_APPLY = (
    "apply",
    "--server-side",
    f"--field-manager={MANAGER}",
    "--force-conflicts",
    "--validate=false",
    "--filename=-",
)
# Other objects need these first. Deleting one would take other people's objects with it.
_FOUNDATIONS = ("Namespace", "CustomResourceDefinition")
_NEVER_PRUNED = (*_FOUNDATIONS, "PersistentVolume", "PersistentVolumeClaim")
_WORKLOADS = ("DaemonSet", "Deployment")
_UNKNOWN_KIND = ("no matches for kind", "resource mapping not found", "ensure CRDs are installed")


def identity(item: Data) -> str:
    metadata = item["metadata"]
    return " ".join([item["kind"], "/".join(filter(None, [metadata.get("namespace"), metadata["name"]]))])


def _reference(item: Data) -> Data:
    metadata = {key: item["metadata"][key] for key in ("name", "namespace") if key in item["metadata"]}
    return {"apiVersion": item["apiVersion"], "kind": item["kind"], "metadata": metadata}


def _stream(items: list[Data]) -> str:
    return "\n".join(map(json.dumps, items))


def _comparable(output: str) -> dict[str, Data]:
    """kubectl's output by identity, less what the server changes by itself."""
    printed = json.loads(output) if output.strip() else {"items": []}
    found = {}
    for item in printed.get("items", [printed]):
        conditions = item.pop("status", {}).get("conditions") or []
        if item["kind"] == "Job" and any(condition["type"] == "Failed" for condition in conditions):
            item["failed"] = True
        for key in ("managedFields", "resourceVersion", "generation"):
            item["metadata"].pop(key, None)
        annotations = item["metadata"].pop("annotations", {})
        kept = {key: value for key, value in annotations.items() if not key.startswith(("deprecated.", "kubectl."))}
        found[identity(item)] = {**item, "metadata": {**item["metadata"], "annotations": kept}}
    return found


def _fetch(kubectl: Kubectl, items: list[Data]) -> dict[str, Data]:
    references = _stream([_reference(item) for item in items])
    done = kubectl.attempt("get", "--filename=-", "--output=json", "--ignore-not-found", stdin=references, timeout=300)
    if done.returncode and not any(text in done.stderr for text in _UNKNOWN_KIND):
        raise failure("get", done.stderr)
    return _comparable(done.stdout)


def _ledger(name: str, references: list[Data]) -> Data:
    """The ConfigMap that lists which objects are ours."""
    metadata = {"name": f"provision-{name}", "namespace": "kube-system"}
    data = {"format": FORMAT, "objects": json.dumps(references, sort_keys=True)}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def _as_wanted(item: Data, live: Data) -> bool:
    """For a CRD, which is large and slow to dry-run: every part that we give is there, as we give it."""
    parts = [(item["spec"], live["spec"])]
    parts += [(item["metadata"].get(key) or {}, live["metadata"].get(key, {})) for key in ("labels", "annotations")]
    # The server leaves out what is false.
    return all(value == found.get(key, False) for ours, found in parts for key, value in ours.items())


def _needs_dry_run(item: Data, live: Data) -> bool:
    """A Job's pods cannot be edited, so the server would refuse."""
    return item["kind"] != "Job" and not (item["kind"] == "CustomResourceDefinition" and _as_wanted(item, live))


def observe(want: Data) -> Data:
    kubectl, ledger = Kubectl.given(want), _ledger(want["name"], [])
    if not kubectl.await_api():
        return unobserved()
    live = _fetch(kubectl, [ledger, *want["objects"]])
    listed = json.loads(live[identity(ledger)]["data"]["objects"]) if identity(ledger) in live else []
    existing = [item for item in want["objects"] if identity(item) in live]
    existing = [item for item in existing if _needs_dry_run(item, live[identity(item)])]
    predicted = kubectl.run(*_APPLY, "--dry-run=server", "--output=json", stdin=_stream(existing)) if existing else ""
    return {"live": live, "predicted": _comparable(predicted), "listed": listed}


def unobserved() -> Data:
    """The state of a cluster that does not exist yet."""
    return {"live": {}, "predicted": {}, "listed": []}


def _update(name: str, live: Data, predicted: Data) -> Change:
    before, after = (json.dumps(item, indent=1, sort_keys=True) for item in (live, predicted))
    shown = "" if live["kind"] == "Secret" else "\n".join(text_diff(before, after).splitlines()[:60])
    restarts = live.get("spec", {}).get("template") != predicted.get("spec", {}).get("template")
    summary = "Update it, which restarts its pods" if restarts else "Update it"
    return Change(name, summary, shown, [ADDON_RESTART] if restarts else [], step=("apply", [name]))


def _outdated(state: Data, want: Data) -> list[Data]:
    wanted = set(map(identity, want["objects"]))
    return [item for item in state["listed"] if identity(item) not in wanted]


def _prunable(want: Data) -> list[Data]:
    return [_reference(item) for item in want["objects"] if item["kind"] not in _NEVER_PRUNED]


def _images(job: Data) -> list[str]:
    return [container["image"] for container in job["spec"]["template"]["spec"]["containers"]]


def _mounts(workload: Data, names: set[str]) -> bool:
    volumes = workload["spec"]["template"]["spec"].get("volumes") or []
    mounted = [volume["configMap"]["name"] for volume in volumes if "configMap" in volume]
    return any(f"ConfigMap {workload['metadata']['namespace']}/{name}" in names for name in mounted)


def _consequences(live: Data, want: Data, changes: list[Change]) -> list[Change]:
    """Programs read their ConfigMap as they start, and a new webhook gets its certificate from a Job or a new pod."""
    due = {name for change in changes for name in change.step[1]}
    restarting = {change.target for change in changes if change.consent}
    new_webhook = any("WebhookConfiguration " in name and name not in live for name in due)
    jobs, restarts = [], []
    for name, item in ((identity(item), item) for item in want["objects"] if identity(item) in live):
        if item["kind"] == "Job":
            failed = live[name].get("failed")
            if new_webhook or failed or _images(item) != _images(live[name]):
                jobs.append(Change(name, "Run it again", step=("rerun", [name])))
        elif item["kind"] in _WORKLOADS and name not in restarting:
            secret = any("secret" in volume for volume in item["spec"]["template"]["spec"].get("volumes") or [])
            if _mounts(item, due) or (new_webhook and secret):
                restarts.append(Change(name, "Restart it, so that it reads its settings", step=("restart", [])))
    return jobs + restarts


def diff(state: Data, want: Data) -> list[Change]:
    live, changes = state["live"], []
    missing = [name for name in map(identity, want["objects"]) if name not in live]
    if missing:
        summary = f"Create {len(missing)} objects" if len(missing) > 3 else f"Create {some(missing)}"
        changes.append(Change(want["name"], summary, step=("apply", missing)))
    changes += [_update(name, live[name], item) for name, item in state["predicted"].items() if item != live[name]]
    changes += _consequences(live, want, changes)
    for item in _outdated(state, want):
        consent = [ADDON_RESTART] if item["kind"] in _WORKLOADS else []
        changes.append(Change(identity(item), "Delete it", consent=consent, step=("delete", [])))
    if not changes and state["listed"] != _prunable(want):
        changes.append(Change(want["name"], "Record which objects are ours", step=("record", [])))
    return changes


def _restart(kubectl: Kubectl, workloads: list[Data], applied: list[Data]) -> None:
    jobs = [_reference(item) for item in applied if item["kind"] == "Job"]
    if jobs:
        kubectl.run("wait", "--for=condition=Complete", "--filename=-", "--timeout=280s", stdin=_stream(jobs))
    for item in workloads:
        name, namespace = f"{item['kind']}/{item['metadata']['name']}", item["metadata"]["namespace"]
        kubectl.run("rollout", "restart", name, f"--namespace={namespace}")


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    kubectl, outdated = Kubectl.given(want), _outdated(state, want)
    names = {name for change in changes for name in change.step[1]}
    due = [item for item in want["objects"] if identity(item) in names]
    first = [item for item in due if item["kind"] in _FOUNDATIONS]
    kubectl.run(*_APPLY, stdin=_stream([_ledger(want["name"], _prunable(want) + outdated), *first]))
    reruns, restarts = (
        [change.target for change in changes if change.step[0] == step] for step in ("rerun", "restart")
    )
    doomed = outdated + [item for item in due if identity(item) in reruns]
    if doomed:
        kubectl.run("delete", "--filename=-", "--ignore-not-found", stdin=_stream(doomed))
        kubectl.run(*_APPLY, stdin=_stream([_ledger(want["name"], _prunable(want))]))
    rest = [item for item in due if item["kind"] not in _FOUNDATIONS]
    used = {(item["apiVersion"].split("/")[0], item["kind"]) for item in rest}
    for item in first:
        if (item.get("spec", {}).get("group"), item.get("spec", {}).get("names", {}).get("kind")) in used:
            kubectl.run("wait", "--for=condition=Established", f"crd/{item['metadata']['name']}", "--timeout=120s")
    if rest:
        kubectl.run(*_APPLY, stdin=_stream(rest))
    if restarts:
        _restart(kubectl, [item for item in want["objects"] if identity(item) in restarts], rest)
