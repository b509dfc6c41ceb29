"""Takes and releases the Lease that a master holds while it renews its certificates, so that no two do at once."""

from __future__ import annotations

import json
import time

from ..core.change import Data, Problem
from ..kube import leases, timestamps
from ..kube.kubectl import Kubectl

NAME = "provision-renewal"
PATH = f"/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/{NAME}"
#: The renewal's unit has the same time limit, so the Lease cannot run out under its holder.
SECONDS = 3 * 3600


def holder(lease: Data | None, now: float) -> str:
    """Say who holds the Lease. No one does once it has run out, or if a clock more than a day ahead has dated it."""
    spec = (lease or {}).get("spec", {})
    if not (spec.get("holderIdentity") and spec.get("renewTime")):
        return ""
    age = leases.age(spec, now)
    return str(spec["holderIdentity"]) if -86400 < age < spec.get("leaseDurationSeconds", SECONDS) else ""


def _taken(by: str) -> Problem:
    return Problem("node-locked", f"{by} is renewing its certificates.")


def _write(kubectl: Kubectl, observed: Data | None, spec: Data) -> None:
    """Write the Lease. The API server refuses that if someone has made or changed it since it was `observed`."""
    metadata = {"name": NAME, "namespace": "kube-system"}
    if observed:
        metadata["resourceVersion"] = observed["metadata"]["resourceVersion"]
    lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec}
    try:
        kubectl.run("replace" if observed else "create", "--validate=false", "--filename=-", stdin=json.dumps(lease))
    except Problem as problem:
        if any(f"({reason})" in problem.details["evidence"] for reason in ("Conflict", "AlreadyExists")):
            raise _taken("Another master") from problem
        raise


def take(name: str) -> None:
    """Take the Lease for the master with this name, or raise `node-locked` while another holds it."""
    kubectl = Kubectl()
    observed = kubectl.get(PATH)
    other = holder(observed, time.time())
    if other not in ("", name):
        raise _taken(other)
    now = f"{time.strftime(timestamps.FORMAT, time.gmtime(time.time()))}.000000Z"
    _write(kubectl, observed, {"holderIdentity": name, "leaseDurationSeconds": SECONDS, "renewTime": now})


def release(name: str) -> None:
    """Give the Lease back, if the master with this name holds it."""
    kubectl = Kubectl()
    observed = kubectl.get(PATH)
    if holder(observed, time.time()) == name:
        _write(kubectl, observed, {})
