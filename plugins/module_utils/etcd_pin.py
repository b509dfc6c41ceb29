"""Keeps the tag of etcd in kubeadm's stored configuration in step with an upgrade.

A cluster whose kubeadm would choose an unsound etcd is founded with `etcd.local.imageTag`. kubeadm obeys that for ever,
so it has to go when a later release brings a sound etcd of its own.
"""

from __future__ import annotations

import json
import re

from . import cluster
from .change import Data
from .kubectl import Kubectl

# kubeadm stores the configuration in one layout, with `dataDir` always present.
_LOCAL_ETCD = re.compile(r"^etcd:\n  local:\n((?:    .*\n)+)", re.M)


def edited(stored: str, tag: str, wanted: bool) -> str:
    """A ClusterConfiguration with or without our tag. Someone else's tag stays, as does an external etcd."""
    section = _LOCAL_ETCD.search(stored)
    if not section:
        return stored
    ours = f"    imageTag: {tag}\n"
    fields = section.group(1).replace(ours, "")
    if wanted and not re.search(r"^    imageTag:", fields, re.M):
        fields = section.group(1) if ours in section.group(1) else fields + ours
    return stored[: section.start(1)] + fields + stored[section.end(1) :]


def settle(kubectl: Kubectl, pin: Data) -> None:
    """`pin` has our `tag`, and whether the coming release still needs it, as `wanted`."""
    stored = (kubectl.get(cluster.KUBEADM_CONFIG) or {}).get("data", {}).get("ClusterConfiguration", "")
    text = edited(stored, pin["tag"], pin["wanted"])
    if text != stored:
        patch = json.dumps({"data": {"ClusterConfiguration": text}})
        kubectl.run("patch", "configmap/kubeadm-config", "--namespace=kube-system", "--type=merge", f"--patch={patch}")
