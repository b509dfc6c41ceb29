"""Reads and edits the cluster's settings as kubeadm stores them. It makes each further or upgraded master from them."""

from __future__ import annotations

import json
from typing import Callable

from ..core import yaml_text
from ..core.change import Data, Problem
from ..kube.kubectl import Kubectl

PATH = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config"
KEY = "ClusterConfiguration"


def read(kubectl: Kubectl) -> Data:
    """Return the stored ClusterConfiguration."""
    text = (kubectl.get(PATH, 15) or {}).get("data", {}).get(KEY)
    config = yaml_text.mapping(text)
    if not config:
        fix = "Correct it with `kubectl -n kube-system edit configmap kubeadm-config`."
        raise Problem("control-plane-incomplete", f"The ConfigMap kubeadm-config has no readable {KEY}.", fix=fix)
    return config


def edit(kubectl: Kubectl, change: Callable[[Data], Data]) -> None:
    """Store what `change` makes of the settings, if that differs."""
    stored = read(kubectl)
    config = change(stored)
    if config == stored:
        return
    # The patch goes through standard input, since the settings may hold a proxy's login.
    patch = json.dumps({"data": {KEY: yaml_text.dump(config)}})
    options = ["--namespace=kube-system", "--type=merge", "--patch-file=/dev/stdin"]
    kubectl.run("patch", "configmap", "kubeadm-config", *options, stdin=patch)
