"""Lists the pods to which this node's kubelet has given devices.

It needs neither the driver nor the API server.
"""

from __future__ import annotations

import glob
import json
import os
from typing import List

from ...core import files
from .guard_program import CHECKPOINT

LOGS = "/var/log/pods"
CGROUPS = "/sys/fs/cgroup"

#: Each pod as namespace/name.
State = List[str]


def _is_running(uid: str) -> bool:
    """Tell by its cgroup whether a pod runs. The checkpoint goes on listing it until the next allocation."""
    # systemd's driver writes the uid with underscores.
    cgroup = f"*pod{uid.replace('-', '[-_]')}*"
    # These are the places of cgroup v2 and v1. A guaranteed pod is one level higher than the others.
    roots = (f"{CGROUPS}/kubepods*", f"{CGROUPS}/memory/kubepods*")
    return any(glob.glob(f"{root}/{cgroup}") or glob.glob(f"{root}/*/{cgroup}") for root in roots)


def name(uid: str) -> str:
    """Return a pod's namespace/name, from the folder NAMESPACE_NAME_UID in which kubelet keeps its logs."""
    folders = glob.glob(f"{LOGS}/*_{uid}")
    return "/".join(os.path.basename(folders[0]).split("_")[:2]) if folders else f"the pod with uid {uid}"


def observe() -> State:
    checkpoint = json.loads(files.peek(CHECKPOINT) or "{}")
    entries = checkpoint.get("Data", {}).get("PodDeviceEntries") or []
    return sorted({name(entry["PodUID"]) for entry in entries if _is_running(entry["PodUID"])})
