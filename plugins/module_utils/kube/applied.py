"""Keeps the settings that were last applied: in a ConfigMap, and on disk for when the API cannot give that."""

from __future__ import annotations

import json

from ..core import files
from ..core.change import Data
from .kubectl import MANAGER, Kubectl

NAME = "provision-applied"
RECORD = "applied"


def observe() -> Data | None:
    """This node's copy of the ConfigMap's data."""
    return files.load_record(RECORD).get("data")


def store(data: dict[str, str], in_cluster: bool) -> None:
    if in_cluster:
        item = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": NAME, "namespace": "kube-system"}}
        options = ("--server-side", f"--field-manager={MANAGER}", "--force-conflicts", "--validate=false")
        kubectl = Kubectl()
        kubectl.await_api()
        kubectl.run("apply", *options, "--filename=-", stdin=json.dumps({**item, "data": data}))
    files.save_record(RECORD, {"data": data})
