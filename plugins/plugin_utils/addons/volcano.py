"""Builds the add-on `volcano`, a batch scheduler, by editing Ascend's manifest or the community's."""

from ...module_utils.core.change import Data
from . import manifests, placement, upstream
from .settings import Logins, UpstreamSettings


class Settings(UpstreamSettings):
    #: Its containers ask for little CPU and memory.
    small: bool
    #: The cluster is a single machine, so the scheduler does without MindCluster's ClusterD.
    one_machine: bool


def edit(objects: list[Data], want: Settings) -> None:
    placement.settle(objects, want["small"])
    with manifests.embedded(objects, "volcano-scheduler-configmap", "volcano-scheduler.conf") as configuration:
        for section in configuration.get("configurations") or []:
            if section["name"] == "init-params":
                section["arguments"]["useClusterInfoManager"] = "false" if want["one_machine"] else "true"


def build(want: Settings, logins: Logins) -> list[Data]:
    return upstream.edited(want, logins, edit)
