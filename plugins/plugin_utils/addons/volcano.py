"""Our edits to Volcano's manifest, Ascend's or the community's."""

from ...module_utils.core.change import Data
from . import manifests, placement


def edit(objects: list[Data], want: Data) -> None:
    placement.settle(objects, want["small"])
    with manifests.embedded(objects, "volcano-scheduler-configmap", "volcano-scheduler.conf") as conf:
        for section in conf.get("configurations") or []:
            if section["name"] == "init-params":
                section["arguments"]["useClusterInfoManager"] = "false" if want["one_machine"] else "true"
