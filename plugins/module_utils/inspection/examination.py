"""Reads what `doctor` needs beyond the snapshot: failing services, certificates, mounts and an unfinished join."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from functools import partial
from typing import Any, Callable

from ..core import files
from ..core.scrub import decisive, scrub
from ..core.system import attempt, run_parallel
from ..core.typed import NotRequired, TypedDict
from ..kube import certificates
from ..kube.kubeconfigs import ADMIN
from ..kube.kubectl import Kubectl
from ..linux import systemd
from . import api_survey

MOUNT_SECONDS = 10
_REMOTE = re.compile(r"nfs|cifs|smb|ceph|fuse|lustre|gpfs|glusterfs|beegfs|9p")
#: The static pods whose logs tell why an API server does not answer.
_API_PODS = ("etcd", "kube-apiserver")


class Request(TypedDict):
    services: list[str]
    #: Survey the cluster from this node.
    api: bool
    #: A pod whose log is wanted in any case, or "".
    pod: str


class Service(TypedDict):
    active: bool
    #: The lines that tell why it is not.
    log: str


class State(TypedDict):
    services: dict[str, Service]
    hung_mounts: list[str]
    certificates: certificates.State
    #: kubelet's complaint, where a join was left with a token that no longer works.
    rejected_token: str
    cluster: NotRequired[api_survey.State]
    #: By static pod. Empty while the API server answers.
    control_plane_logs: NotRequired[dict[str, str]]


def _service(name: str) -> Service:
    if systemd.stays_up(name):
        return {"active": True, "log": ""}
    options = ("--boot", "--lines=60", "--output=cat", "--no-pager")
    log = attempt("journalctl", f"_SYSTEMD_UNIT={name}.service", *options).stdout
    return {"active": False, "log": decisive(scrub(log), 3)}


def _await_answer(folder: str) -> None:
    """Return once a filesystem answers. An error is an answer too."""
    with contextlib.suppress(OSError):
        os.statvfs(folder)


def _hung_mounts() -> list[str]:
    rows = [line.split() for line in (files.read("/proc/mounts") or "").splitlines()]
    folders = [row[1].replace("\\040", " ") for row in rows if _REMOTE.match(row[2]) and row[2] != "fusectl"]
    answered = run_parallel({folder: partial(_await_answer, folder) for folder in folders}, MOUNT_SECONDS)
    return [folder for folder in folders if folder not in answered]


def _static_pod_log(name: str) -> str:
    logs = sorted(glob.glob(f"/var/log/pods/kube-system_{name}-*/{name}/*.log"), key=os.path.getmtime)
    tail = attempt("tail", "--lines=60", logs[-1]).stdout if logs else ""
    without_prefixes = re.sub(r"(?m)^\S+ std(out|err) [FP] ", "", tail)
    return decisive(scrub(without_prefixes), 2)


def _rejected_token() -> str:
    """Return what kubelet says of its token. A join that stopped at its bootstrap file leaves it asking for ever."""
    if os.path.exists("/etc/kubernetes/kubelet.conf") or not os.path.exists("/etc/kubernetes/bootstrap-kubelet.conf"):
        return ""
    return scrub(systemd.complaint("kubelet", "Unauthorized"))


def take(request: Request) -> State:
    jobs: dict[str, Callable[[], Any]] = {name: partial(_service, name) for name in request["services"]}
    jobs.update(hung_mounts=_hung_mounts, certificates=certificates.observe)
    results = run_parallel(jobs)
    state: State = {
        "services": {name: results[name] for name in request["services"]},
        "hung_mounts": results["hung_mounts"],
        "certificates": results["certificates"],
        "rejected_token": _rejected_token(),
    }
    if request["api"] and os.path.exists(ADMIN):
        state["cluster"] = api_survey.take(Kubectl(), request["pod"], on_master=True)
        is_down = "error" in state["cluster"]
        state["control_plane_logs"] = {name: _static_pod_log(name) for name in _API_PODS} if is_down else {}
    return state
