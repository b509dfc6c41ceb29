"""What `doctor` reads on a node beyond the snapshot: failing services, certificates, mounts and an unfinished join."""

from __future__ import annotations

import glob
import os
import re
from functools import partial

from ..core import files
from ..core.change import Data
from ..core.scrub import decisive, scrub
from ..core.system import attempt, run_parallel
from ..kube import certificates, membership
from ..kube.kubeconfigs import ADMIN
from ..kube.kubectl import Kubectl
from ..linux import systemd
from . import api_survey

MOUNT_SECONDS = 10
_REMOTE = re.compile(r"nfs|cifs|smb|ceph|fuse|lustre|gpfs|glusterfs|beegfs|9p")


def _service(name: str) -> Data:
    if systemd.stays_up(name):
        return {"active": True, "log": ""}
    options = ("--boot", "--lines=60", "--output=cat", "--no-pager")
    log = attempt("journalctl", f"_SYSTEMD_UNIT={name}.service", *options).stdout
    return {"active": False, "log": decisive(scrub(log), 3)}


def _answers(folder: str) -> bool:
    try:
        return bool(os.statvfs(folder))
    except OSError:
        return True


def _hung_mounts() -> list[str]:
    rows = [line.split() for line in (files.read("/proc/mounts") or "").splitlines()]
    folders = [row[1].replace("\\040", " ") for row in rows if _REMOTE.match(row[2]) and row[2] != "fusectl"]
    answered = run_parallel({folder: partial(_answers, folder) for folder in folders}, MOUNT_SECONDS)
    return [folder for folder in folders if folder not in answered]


def _static_pod_log(name: str) -> str:
    logs = sorted(glob.glob(f"/var/log/pods/kube-system_{name}-*/{name}/*.log"), key=os.path.getmtime)
    tail = attempt("tail", "--lines=60", logs[-1]).stdout if logs else ""
    return decisive(scrub(re.sub(r"(?m)^\S+ std(out|err) [FP] ", "", tail)), 2)


def _rejected_token() -> str:
    """A join that got as far as its bootstrap file leaves kubelet asking with that token for ever."""
    if os.path.exists("/etc/kubernetes/kubelet.conf") or not os.path.exists("/etc/kubernetes/bootstrap-kubelet.conf"):
        return ""
    return scrub(systemd.complaint("kubelet", "Unauthorized"))


def take(request: Data) -> Data:
    jobs: Data = {name: partial(_service, name) for name in request["services"]}
    found = run_parallel({**jobs, "hung_mounts": _hung_mounts, "certificates": certificates.observe})
    found["services"] = {name: found.pop(name) for name in request["services"]}
    found["rejected_token"] = _rejected_token()
    if request["api"] and os.path.exists(ADMIN):
        found["cluster"] = api_survey.take(Kubectl(), request["pod"], on_master=True)
        names = membership.COMPONENTS[:2] if "error" in found["cluster"] else ()
        found["control_plane_logs"] = {name: _static_pod_log(name) for name in names}
    return found
