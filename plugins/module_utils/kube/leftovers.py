"""What lies in the folders of kubeadm, etcd and kubelet before a node joins."""

from __future__ import annotations

import contextlib
import os
import re

from ..core import files
from ..core.change import Data

ETCD, KUBERNETES, KUBELET = "/var/lib/etcd", "/etc/kubernetes", "/var/lib/kubelet"
#: Every new ext4 file system has it.
LOST_AND_FOUND = "lost+found"


def _names(folder: str) -> list[str]:
    with contextlib.suppress(OSError):
        return sorted(os.listdir(folder))[:50]
    return []


def _policies() -> dict[str, str]:
    """That of each resource manager's saved state. kubelet does not start with another one."""
    texts = {name: files.peek(f"{KUBELET}/{name}_manager_state") or "" for name in ("cpu", "memory")}
    return {name: "".join(re.findall(r'"policyName": *"(\w+)"', text)) for name, text in texts.items() if text}


def observe() -> Data:
    folders = [ETCD, KUBERNETES, f"{KUBERNETES}/manifests", f"{KUBERNETES}/pki", f"{KUBELET}/pki"]
    return {"names": {folder: _names(folder) for folder in folders}, "policies": _policies()}


def overlooked(joining: bool) -> list[str]:
    """kubeadm's checks that would stop at what does no harm. Precheck has judged the static pods."""
    checks = ["DirAvailable--var-lib-etcd"] if _names(ETCD) == [LOST_AND_FOUND] else []
    return checks + (["DirAvailable--etc-kubernetes-manifests"] if joining else [])
