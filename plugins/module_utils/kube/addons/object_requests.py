"""Reads, dry-runs, applies and deletes API objects, many in one call.

Reads and dry runs go over HTTPS, or through kubectl for a kubeconfig that only it can use: see `Kubectl`.
"""

from __future__ import annotations

import json
import re
import subprocess

from ...core.change import Data, Problem
from .. import kinds
from ..client import watches
from ..client.connections import Request
from ..kinds import identity, reference
from ..kubectl import MANAGER, Kubectl, failure

# The server checks what it applies. kubectl's own check would first have it build and send the schema of every CRD.
# Conflicts are forced because `taken_fields` has already left out whatever must stay as it is.
_APPLY = (
    "apply",
    "--server-side",
    f"--field-manager={MANAGER}",
    "--force-conflicts",
    "--validate=false",
    "--filename=-",
)
_APPLY_PATCH = "application/apply-patch+yaml"
_DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
_GET = ("get", "--filename=-", "--output=json", "--ignore-not-found", "--show-managed-fields")
#: What the server says while something that was applied a moment ago is still starting.
STARTING = ("failed calling webhook", "error looking up service account")
_UNKNOWN_KIND = ("no matches for kind", "resource mapping not found", "ensure CRDs are installed")
#: Lines that are no failure. Some releases of kubectl add the second kind while metrics-server is down.
_ASIDE = re.compile(r"^Warning|couldn't get resource list for metrics\.k8s\.io/")


def _stream(items: list[Data]) -> str:
    return "\n".join(map(json.dumps, items))


def _listed(output: str) -> list[Data]:
    """Parse kubectl's output, which is nothing, one object or a List."""
    printed = json.loads(output) if output.strip() else {"items": []}
    return list(printed.get("items", [printed]))


def _check_but_for_unknown_kinds(verb: str, done: subprocess.CompletedProcess[str]) -> None:
    """Raise kubectl's failure, unless it only met kinds that the server lacks: those have no objects."""
    complaints = [line for line in done.stderr.splitlines() if not _ASIDE.search(line)]
    unknown_kinds = [line for line in complaints if any(text in line for text in _UNKNOWN_KIND)]
    if done.returncode and not (complaints and complaints == unknown_kinds):
        raise failure(verb, done.stderr)


def fetch(kubectl: Kubectl, items: list[Data]) -> dict[str, Data]:
    """Read those of the objects that exist, by identity."""
    if kubectl.is_direct:
        existing = list(filter(None, (kubectl.get(path, 300) for path in kinds.paths(kubectl, items))))
    else:
        done = kubectl.attempt(*_GET, stdin=_stream(list(map(reference, items))), timeout=300)
        _check_but_for_unknown_kinds("get", done)
        existing = _listed(done.stdout)
    return {identity(item): item for item in existing}


def _as_applied(kubectl: Kubectl, items: list[Data]) -> list[Data]:
    if not kubectl.is_direct:
        return _listed(kubectl.run(*_APPLY, "--dry-run=server", "--output=json", stdin=_stream(items)))
    options = f"?dryRun=All&force=true&fieldManager={MANAGER}&fieldValidation=Ignore"
    bodies = {path + options: json.dumps(item) for path, item in kinds.paths(kubectl, items).items()}
    return [json.loads(kubectl.send(Request("PATCH", path, body, _APPLY_PATCH), 300)) for path, body in bodies.items()]


def dry_run(kubectl: Kubectl, items: list[Data], excuses: tuple[str, ...] = ()) -> dict[str, Data] | None:
    """Return the objects as applying would leave them, by identity. None: the server refused with an excuse."""
    try:
        return {identity(item): item for item in _as_applied(kubectl, items)} if items else {}
    except Problem as problem:
        if any(text in problem.details["evidence"] for text in excuses):
            return None
        raise


def apply(kubectl: Kubectl, items: list[Data]) -> None:
    kubectl.run(*_APPLY, stdin=_stream(items))


def try_apply(kubectl: Kubectl, items: list[Data]) -> str:
    """Apply them, or return the refusal of a server that waits for something to start. Any other is raised."""
    done = kubectl.attempt(*_APPLY, stdin=_stream(items), timeout=300)
    if done.returncode and not any(text in done.stderr for text in STARTING):
        raise failure("apply", done.stderr)
    return done.stderr if done.returncode else ""


def delete(kubectl: Kubectl, items: list[Data]) -> None:
    references = _stream(list(map(reference, items)))
    done = kubectl.attempt("delete", "--filename=-", "--ignore-not-found", stdin=references, timeout=300)
    _check_but_for_unknown_kinds("delete", done)


def _conditions(item: Data) -> list[Data]:
    return item.get("status", {}).get("conditions") or []


def _await_established(kubectl: Kubectl, name: str) -> None:
    """Wait until the server serves a CRD. `kubectl wait` fails at once on a new one, whose conditions are null."""
    mirror = watches.Mirror(kubectl, watches.only(_DEFINITIONS, [name]), _conditions)

    def is_established() -> bool:
        return any((one["type"], one["status"]) == ("Established", "True") for one in mirror.objects.get(name, []))

    if not watches.wait([mirror], is_established, 120):
        reasons = "; ".join(condition.get("message", "") for condition in mirror.objects.get(name, []))
        raise failure("apply", f"The server has not begun to serve {name}. {reasons}")


def await_definitions(kubectl: Kubectl, definitions: list[Data], items: list[Data]) -> None:
    """Wait until the server serves those of the CRDs that one of the items needs."""
    used = {(item["apiVersion"].split("/")[0], item["kind"]) for item in items}
    for definition in definitions:
        spec, name = definition.get("spec", {}), definition["metadata"]["name"]
        if (spec.get("group"), spec.get("names", {}).get("kind")) in used:
            _await_established(kubectl, name)


def restart(kubectl: Kubectl, workloads: list[Data], after: list[Data]) -> None:
    """Restart the workloads, once the Jobs among `after` are complete."""
    jobs = [reference(item) for item in after if kinds.of(item) == "Job"]
    if jobs:
        kubectl.run("wait", "--for=condition=Complete", "--filename=-", "--timeout=280s", stdin=_stream(jobs))
    for item in workloads:
        name, namespace = f"{item['kind']}/{item['metadata']['name']}", item["metadata"]["namespace"]
        kubectl.run("rollout", "restart", name, f"--namespace={namespace}")
