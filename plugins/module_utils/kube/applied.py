"""Keeps the settings that were last applied: in a ConfigMap, and on disk for when the API is down."""

from __future__ import annotations

import json
from typing import Dict

from ..core import files
from .kubectl import MANAGER, Kubectl

NAME = "provision-applied"
RECORD = "applied"

#: The ConfigMap's data.
State = Dict[str, str]


def observe() -> State | None:
    """Read this node's copy. None: it has none."""
    return files.load_record(RECORD).get("data")


def store(data: State, in_cluster: bool) -> None:
    """Write this node's copy, and with `in_cluster` first the ConfigMap."""
    if in_cluster:
        metadata = {"name": NAME, "namespace": "kube-system"}
        config_map = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
        options = ("--server-side", f"--field-manager={MANAGER}", "--force-conflicts", "--validate=false")
        kubectl = Kubectl()
        kubectl.await_api()
        kubectl.run("apply", *options, "--filename=-", stdin=json.dumps(config_map))
    files.save_record(RECORD, {"data": data})
