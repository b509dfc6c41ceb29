"""An add-on's API objects: applied server-side, compared by a dry run, and pruned when no longer wanted."""

from __future__ import annotations

import json

from .change import ADDON_RESTART, Change, Data, some, text_diff
from .kubectl import Kubectl, failure

MANAGER = "provision"
FORMAT = "1"
_APPLY = ("apply", "--server-side", f"--field-manager={MANAGER}", "--force-conflicts", "--filename=-")
# Other objects need these first. Deleting one would take other people's objects with it.
_FOUNDATIONS = ("Namespace", "CustomResourceDefinition")
_NEVER_PRUNED = (*_FOUNDATIONS, "PersistentVolume", "PersistentVolumeClaim")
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
        item.pop("status", None)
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


def observe(want: Data) -> Data:
    kubectl, ledger = Kubectl.given(want), _ledger(want["name"], [])
    if not kubectl.await_api():
        return unobserved()
    live = _fetch(kubectl, [ledger, *want["objects"]])
    listed = json.loads(live[identity(ledger)]["data"]["objects"]) if identity(ledger) in live else []
    existing = [item for item in want["objects"] if identity(item) in live]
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


def diff(state: Data, want: Data) -> list[Change]:
    live, changes = state["live"], []
    missing = [name for name in map(identity, want["objects"]) if name not in live]
    if missing:
        summary = f"Create {len(missing)} objects" if len(missing) > 3 else f"Create {some(missing)}"
        changes.append(Change(want["name"], summary, step=("apply", missing)))
    changes += [_update(name, live[name], item) for name, item in state["predicted"].items() if item != live[name]]
    for item in _outdated(state, want):
        consent = [ADDON_RESTART] if item["kind"] in ("DaemonSet", "Deployment") else []
        changes.append(Change(identity(item), "Delete it", consent=consent, step=("delete", [])))
    if not changes and state["listed"] != _prunable(want):
        changes.append(Change(want["name"], "Record which objects are ours", step=("record", [])))
    return changes


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    kubectl, outdated = Kubectl.given(want), _outdated(state, want)
    names = {name for change in changes for name in change.step[1]}
    due = [item for item in want["objects"] if identity(item) in names]
    first = [item for item in due if item["kind"] in _FOUNDATIONS]
    kubectl.run(*_APPLY, stdin=_stream([_ledger(want["name"], _prunable(want) + outdated), *first]))
    if outdated:
        kubectl.run("delete", "--filename=-", "--ignore-not-found", stdin=_stream(outdated))
        kubectl.run(*_APPLY, stdin=_stream([_ledger(want["name"], _prunable(want))]))
    rest = [item for item in due if item["kind"] not in _FOUNDATIONS]
    used = {(item["apiVersion"].split("/")[0], item["kind"]) for item in rest}
    for item in first:
        if (item.get("spec", {}).get("group"), item.get("spec", {}).get("names", {}).get("kind")) in used:
            kubectl.run("wait", "--for=condition=Established", f"crd/{item['metadata']['name']}", "--timeout=120s")
    if rest:
        kubectl.run(*_APPLY, stdin=_stream(rest))
