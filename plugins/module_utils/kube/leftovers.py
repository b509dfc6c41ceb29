"""Lists what lies in the folders of kubeadm, etcd and kubelet before a node joins."""

from __future__ import annotations

import contextlib
import os
import re

from ..core import files
from ..core.typed import TypedDict

ETCD, KUBERNETES, KUBELET = "/var/lib/etcd", "/etc/kubernetes", "/var/lib/kubelet"
#: Every new ext4 file system has it.
LOST_AND_FOUND = "lost+found"
_MOST_NAMES = 50


class State(TypedDict):
    #: The first entries of each folder, by its path.
    names: dict[str, list[str]]
    #: The policy in the saved state of kubelet's "cpu" and "memory" managers. kubelet does not start with another.
    policies: dict[str, str]


def _names(folder: str) -> list[str]:
    with contextlib.suppress(OSError):
        return sorted(os.listdir(folder))[:_MOST_NAMES]
    return []


def _policies() -> dict[str, str]:
    texts = {name: files.peek(f"{KUBELET}/{name}_manager_state") or "" for name in ("cpu", "memory")}
    return {name: "".join(re.findall(r'"policyName": *"(\w+)"', text)) for name, text in texts.items() if text}


def observe() -> State:
    folders = [ETCD, KUBERNETES, f"{KUBERNETES}/manifests", f"{KUBERNETES}/pki", f"{KUBELET}/pki"]
    return {"names": {folder: _names(folder) for folder in folders}, "policies": _policies()}


def overlooked(joining: bool) -> list[str]:
    """Name the preflight checks that kubeadm should ignore, since they would stop at something harmless."""
    checks = []
    if _names(ETCD) == [LOST_AND_FOUND]:
        checks.append("DirAvailable--var-lib-etcd")
    if joining:
        # Our own precheck has judged the static pods.
        checks.append("DirAvailable--etc-kubernetes-manifests")
    return checks
