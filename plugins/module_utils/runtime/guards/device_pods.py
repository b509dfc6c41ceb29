"""The pods to which this node's kubelet has given devices. It needs neither the driver nor the API server."""

from __future__ import annotations

import glob
import json
import os

from ...core import files
from .guard_program import CHECKPOINT

LOGS, CGROUPS = "/var/log/pods", "/sys/fs/cgroup"


def _is_running(uid: str) -> bool:
    """The checkpoint lists a pod until the next allocation, but the pod's cgroup goes when it ends."""
    # systemd's driver writes the uid with underscores. A guaranteed pod is one level higher than the others.
    cgroup = f"*pod{uid.replace('-', '[-_]')}*"
    places = (f"{CGROUPS}/{version}kubepods*/{tier}{cgroup}" for version in ("", "memory/") for tier in ("", "*/"))
    return any(map(glob.glob, places))


def name(uid: str) -> str:
    folders = glob.glob(f"{LOGS}/*_{uid}")
    return "/".join(os.path.basename(folders[0]).split("_")[:2]) if folders else f"the pod with uid {uid}"


def observe() -> list[str]:
    """Each as namespace/name."""
    entries = json.loads(files.peek(CHECKPOINT) or "{}").get("Data", {}).get("PodDeviceEntries") or []
    return sorted({name(entry["PodUID"]) for entry in entries if _is_running(entry["PodUID"])})
