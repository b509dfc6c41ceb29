"""A node's accelerators, as far as the cluster needs to know them."""

import re
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from provision import catalogue
from provision.cluster.plugins.plugin_utils.addons.gpu_plugin import PRESENT

NPU_WORKER = "workerselector"
GPU_RESOURCE, GPU_COUNT = "nvidia.com/gpu", "nvidia.com/gpu.count"


def _label_value(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text, flags=re.ASCII)[:63].strip("-._")


@dataclass(frozen=True)
class Standing:
    """How a node's accelerators compare with those that it has served."""

    #: It has served some, and this look could not tell their state. Nothing that follows from them may change.
    unknown: bool = False
    #: The devices that it has had and no longer shows.
    missing: tuple[str, ...] = ()


class Hardware(BaseModel):
    """A worker in local mode reports this through its Node, so it is validated."""

    model_config = ConfigDict(frozen=True)

    vendor: Literal["", "ascend", "nvidia"] = ""
    #: Ascend's family, as the catalogue names it.
    chip: str = ""
    product: str = ""
    found: int = 0
    healthy: int = 0
    memory_mib: int = 0
    driver: str = ""
    #: The vendor's tool lists devices.
    working: bool = False
    server_type: str = ""
    inference: bool = False
    #: Those outside Kubernetes who hold a device that the plugin would offer.
    holders: tuple[str, ...] = ()
    reserved: tuple[int, ...] = ()
    #: The GPUs in MIG mode. None of them counts as healthy, since a pod cannot use it whole.
    mig: tuple[int, ...] = ()
    #: What the device plugin has to mount: the node's runtime, and kubelet's folder if that is not the usual one.
    runtime: Literal["docker", "containerd"] = "containerd"
    kubelet_dir: str = Field(default="", pattern=r"^(/[\w.+-]+)*/?$")

    @property
    def known(self) -> bool:
        return self.vendor == "nvidia" or (self.vendor == "ascend" and self.chip in catalogue.chips())

    @property
    def usable(self) -> bool:
        return self.known and self.working

    @property
    def resource(self) -> str:
        if not self.known:
            return ""
        return GPU_RESOURCE if self.vendor == "nvidia" else str(catalogue.chips()[self.chip]["resource"])

    @property
    def plugin_label(self) -> str:
        """The label that brings the device plugin to the node."""
        return PRESENT if self.vendor == "nvidia" else NPU_WORKER

    def labels(self, with_noded: bool = False) -> dict[str, str]:
        if not self.known:
            return {}
        if self.vendor == "nvidia":
            found = {"product": self.product, "count": self.found, "memory": self.memory_mib}
            labels = {PRESENT: "true"} | {f"nvidia.com/gpu.{key}": str(value or "") for key, value in found.items()}
        else:
            labels = {
                NPU_WORKER: "dls-worker-node",
                "accelerator": catalogue.chips()[self.chip]["label"],
                "accelerator-type": self.server_type,
                "server-usage": "infer" if self.inference else "",
                "nodeDEnable": "on" if with_noded else "",
            }
        return {key: _label_value(value) for key, value in labels.items() if value}
