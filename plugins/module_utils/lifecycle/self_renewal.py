"""Lets a master renew its own certificates, with no controller, once they are due and it is its turn."""

from __future__ import annotations

import contextlib
import os
import time

from ..core import files
from ..core.change import Data, Problem, some
from ..core.system import run, version_of, wait_until
from ..kube import certificates, etcd, kubeconfigs, membership
from ..kube.kubeconfigs import ADMIN, KUBELET
from ..kube.kubectl import Kubectl
from ..kubeadm import api_restart, kubeadm
from ..linux import systemd
from ..runtime import pod_containers
from . import kubeconfig_copies, notes, renewal, renewal_lease

DAY = 86400
#: A certificate is due this many days before its end. kubelet renews its own by 36 days before, so it is
#: helped only once it has failed to.
DUE_DAYS, KUBELET_DUE_DAYS = 90, 20
#: From here on a renewal waits only for its turn.
URGENT_DAYS = 7
#: From here on an API server that stays down no longer keeps the master from renewing.
LAST_DAYS = 1
#: This record lasts from just before new files are written until the pods run on them. It has the earlier `end`.
NOTE = "self_renewal"
SECONDS = 600
_KUBELETS = (renewal.CURRENT, KUBELET)
_SIGNED = {
    "ca": ("apiserver", "apiserver-kubelet-client"),
    "front-proxy-ca": ("front-proxy-client",),
    "etcd/ca": ("apiserver-etcd-client", "etcd/server", "etcd/peer", "etcd/healthcheck-client"),
}
#: What can be renewed here, each with its authority.
_AUTHORITY_OF = {
    **{f"{kubeadm.PKI}/{name}.crt": authority for authority, names in _SIGNED.items() for name in names},
    **{f"/etc/kubernetes/{name}.conf": "ca" for name in ("admin", "super-admin", "controller-manager", "scheduler")},
    **dict.fromkeys(_KUBELETS, "ca"),
}


def days_left(certificate: str, now: float) -> float:
    """Count the days to a certificate's end. One that a clock far ahead has issued is not valid yet, and gives -1."""
    start, end = certificates.validity(certificate)
    return (end - now) / DAY if start <= now + 3600 else -1


def due() -> dict[str, float]:
    """Return the days left of each certificate that is due. One whose authority is kept elsewhere never is."""
    days_by_path, now = {}, time.time()
    for path, text in certificates.observe().items():
        if path in _AUTHORITY_OF and os.path.exists(f"{kubeadm.PKI}/{_AUTHORITY_OF[path]}.key"):
            days = days_left(text, now)
            if days < (KUBELET_DUE_DAYS if path in _KUBELETS else DUE_DAYS):
                days_by_path[path] = days
    return days_by_path


def is_needed() -> bool:
    return bool(due() or files.load_record(NOTE))


def _postponed(why: str, evidence: str = "") -> Problem:
    return Problem("upkeep-failed", f"The renewal waits, since {why}.", evidence)


def _require_authorities(paths: list[str]) -> None:
    """Refuse unless the authority of each of these certificates is valid."""
    for path in sorted({f"{kubeadm.PKI}/{_AUTHORITY_OF[path]}.crt" for path in paths}):
        if days_left(files.read(path) or "", time.time()) < 0:
            message = f"By this master's clock, the authority {path} is not valid, so it cannot sign."
            raise Problem("renewal-impossible", message)


def _require_calm() -> None:
    """Postpone the renewal while someone may be at work on this master."""
    if notes.is_upgrading() or files.load_record(notes.RUNTIME_MOVE) or files.load_record(api_restart.NOTE):
        raise _postponed("an upgrade or a restart of this master is half done")
    if not systemd.unit("kubelet")["active"]:
        raise _postponed("kubelet is not running")


def _is_ready(node: Data) -> bool:
    conditions = node["status"].get("conditions", [])
    return any(condition["type"] == "Ready" and condition["status"] == "True" for condition in conditions)


def _down(kubectl: Kubectl) -> list[str]:
    """Name the parts of the control plane that are down. A restart beside them could cost etcd its quorum."""
    masters = kubectl.items(api_restart.MASTERS)
    if len(masters) < 2:
        return []
    parts = [node["metadata"]["name"] for node in masters if not _is_ready(node)]
    members = etcd.with_health(etcd.members()) if etcd.is_here() else []
    parts += [f"etcd on {member['name'] or member['address']}" for member in members if not member["healthy"]]
    if api_restart.count_servers(kubectl) < len(masters):
        parts.append("an API server")
    return parts


def _require_the_others() -> None:
    """Postpone the renewal unless the other masters are up. The one before this may have only just come back."""
    kubectl = Kubectl()
    if not wait_until(lambda: not _down(kubectl), 90, 5):
        raise _postponed("another part of the control plane is down", some(_down(kubectl)))


def _take_turn(name: str, days: float) -> bool:
    """Take the Lease. Return False if the API stays out of reach, and this master must renew all the same."""
    refusals: list[Problem] = []

    def is_taken() -> bool:
        try:
            renewal_lease.take(name)
        except Problem as problem:
            if problem.details["id"] == "node-locked":
                raise
            refusals.append(problem)
            return False
        return True

    # A renewal that was cut short may itself be why the API server is down.
    cannot_wait = days < LAST_DAYS or bool(files.load_record(NOTE))
    if days < 0:
        patience = 0
    elif cannot_wait:
        # Another master's restart can hold the API up for a while, and must not pass for its being down.
        patience = SECONDS
    else:
        patience = 60
    if wait_until(is_taken, patience, 10):
        return True
    if not cannot_wait:
        raise _postponed("the API server does not give it its turn", refusals[-1].details["evidence"])
    return False


def _identity(name: str) -> renewal.Request:
    """Describe this master for kubeadm.

    Any runtime will do: given one, kubeadm looks for none, and it calls none to sign a certificate.
    """
    version = ".".join(map(str, version_of(kubeadm.call("version", "--output=short"))))
    address = kubeconfigs.own_api_server().partition(":")[0]
    return {"version": version, "name": name, "node": name, "address": address, "runtime": "containerd"}


def _renew_kubelet(identity: renewal.Request) -> None:
    renewal.give_to_kubelet(renewal.issue_for_kubelet(identity))
    # Not `systemd.restart`: no one is here to consent to a reload, which can take containers' GPUs.
    run("systemctl", "restart", "kubelet", timeout=300)


def _renew_files(identity: renewal.Request, days: float) -> None:
    """Renew the control plane's files, and make sure that none of them is still due."""
    files.save_record(NOTE, {"end": time.time() + days * DAY})
    renewal.renew_control_plane(identity)
    unchanged = [path for path in due() if path not in _KUBELETS]
    if unchanged:
        raise Problem("renewal-impossible", "kubeadm left certificates as they were.", some(unchanged))


def _restart_pods(names: list[str]) -> None:
    pod_containers.stop_control_plane()
    files.save_record(NOTE, {})
    kubectl = Kubectl()

    def missing() -> list[str]:
        return [name for name in names if not pod_containers.component_runs(name)]

    if not wait_until(lambda: not (kubectl.complaint(15) or missing()), SECONDS, 2):
        message = f"The certificates are new, but the control plane was not back within {SECONDS} seconds."
        raise Problem("api-server-down", message, kubectl.complaint(15) or f"Not running: {some(missing())}")


def _renew(member: membership.State, name: str, paths: list[str], days: float) -> None:
    """Renew the certificates at these paths, and restart what uses them."""
    identity = _identity(name)
    needs_a_restart = any(path not in _KUBELETS for path in paths) or bool(files.load_record(NOTE))
    if needs_a_restart:
        _renew_files(identity, days)
    if any(path in _KUBELETS for path in paths):
        _renew_kubelet(identity)
    if needs_a_restart:
        if not systemd.unit("kubelet")["active"]:
            raise _postponed("kubelet is not running, and would not start the control plane again")
        _restart_pods(list(member["static_pods"]))


def renew() -> str:
    """Renew what is due, and say what was done. The step's lock is held."""
    member, left = membership.observe(), due()
    if not is_needed():
        return "Nothing is due."
    name = member["name"] or os.uname().nodename.lower()
    note = files.load_record(NOTE)
    # After a renewal that was cut short the files are new, but the pods still run on the earlier certificates.
    days_in_pods = [(note["end"] - time.time()) / DAY] if note else []
    days = min([*left.values(), *days_in_pods])
    _require_authorities(list(left))
    if days > URGENT_DAYS:
        _require_calm()
    has_the_lease = _take_turn(name, days)
    earlier_admin = files.read(ADMIN) or ""
    try:
        if has_the_lease and days > URGENT_DAYS:
            _require_the_others()
        _renew(member, name, list(left), days)
    finally:
        # A Lease that this master cannot give back runs out.
        with contextlib.suppress(Problem):
            renewal_lease.release(name)
        kubeconfig_copies.follow(earlier_admin, files.read(ADMIN) or "")
    return "Renewed the certificates."
