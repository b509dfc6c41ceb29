"""Builds the add-on `gpu-plugin`, by editing NVIDIA's device plugin, or HAMi, which replaces it."""

import json

from ...module_utils.core.change import Data
from . import extra_schedulers, manifests, placement, upstream
from .settings import Logins, UpstreamSettings

PRESENT = "nvidia.com/gpu.present"


class Settings(UpstreamSettings):
    #: Its containers ask for little CPU and memory.
    small: bool
    #: The cluster's version.
    kubernetes: str
    #: "none", "time-slicing" or "hami".
    sharing: str
    #: How many pods may share one GPU.
    shares: int
    #: By Node, the indexes of the GPUs that HAMi must not offer.
    reserved: dict[str, list[int]]


def _time_slicing(objects: list[Data], daemonset: Data, shares: int) -> None:
    """Have the plugin offer each GPU `shares` times, through a ConfigMap of ours."""
    name, pod = "nvidia-device-plugin-config", daemonset["spec"]["template"]["spec"]
    config = {
        "version": "v1",
        "sharing": {"timeSlicing": {"resources": [{"name": "nvidia.com/gpu", "replicas": shares}]}},
    }
    metadata = {"name": name, "namespace": daemonset["metadata"]["namespace"]}
    data = {"config.yaml": json.dumps(config, indent=1)}
    objects.insert(0, {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
    pod["volumes"].append({"name": "config", "configMap": {"name": name}})
    pod["containers"][0]["volumeMounts"].append({"name": "config", "mountPath": "/config"})
    manifests.set_variable(pod["containers"][0], "CONFIG_FILE", "/config/config.yaml")


def _pass_device_files(container: Data) -> None:
    """Have the plugin name a pod's GPUs to the runtime, so that the pod keeps them when systemd reloads.

    It names only the files that it sees itself, so NVIDIA runs it privileged for this. That also keeps its own access.
    """
    manifests.set_variable(container, "PASS_DEVICE_SPECS", "true")
    container["securityContext"] = {"privileged": True}


def _leave_mig_out(container: Data) -> None:
    """Offer only the instances of a GPU in MIG mode, under their own names. By default it is offered whole."""
    manifests.set_variable(container, "MIG_STRATEGY", "mixed")
    manifests.set_variable(container, "NVIDIA_MIG_MONITOR_DEVICES", "all")


def _keep_hami_from_the_hook(objects: list[Data]) -> None:
    """Keep HAMi's other containers from getting their GPUs through NVIDIA's hook.

    Its one image asks for every GPU, so they would hold up each reload of systemd.
    """
    for container in manifests.containers(objects):
        if container["name"] == "vgpu-monitor":
            container["securityContext"] = {"privileged": True}
        elif container["name"] == "vgpu-scheduler-extender":
            manifests.set_variable(container, "NVIDIA_VISIBLE_DEVICES", "void")


def _configure_hami(objects: list[Data], want: Settings) -> None:
    """Write the scheduler's version, the shares and the reserved GPUs into HAMi's ConfigMaps."""
    with manifests.embedded(objects, "hami-scheduler", "config.yaml") as scheduler:
        scheduler["apiVersion"] = extra_schedulers.api_version(want["kubernetes"])
    with manifests.embedded(objects, "hami-scheduler-device", "device-config.yaml") as devices:
        devices["nvidia"]["deviceSplitCount"] = want["shares"]
    nodes = [{"name": name, "filterdevices": {"uuid": [], "index": kept}} for name, kept in want["reserved"].items()]
    plugin = manifests.find(objects, "ConfigMap", "hami-device-plugin")
    plugin["data"]["config.json"] = json.dumps({"nodeconfig": nodes}, indent=1, sort_keys=True)


def edit(objects: list[Data], want: Settings) -> None:
    placement.settle(objects, want["small"])
    name = "hami-device-plugin" if want["sharing"] == "hami" else "nvidia-device-plugin-daemonset"
    daemonset = manifests.find(objects, "DaemonSet", name)
    placement.as_device_plugin(daemonset, "nvidia", {PRESENT: "true"})
    plugin = daemonset["spec"]["template"]["spec"]["containers"][0]
    _pass_device_files(plugin)
    if want["sharing"] == "hami":
        _configure_hami(objects, want)
        _keep_hami_from_the_hook(objects)
        return
    _leave_mig_out(plugin)
    if want["sharing"] == "time-slicing":
        _time_slicing(objects, daemonset, want["shares"])


def build(want: Settings, logins: Logins) -> list[Data]:
    return upstream.edited(want, logins, edit, want["kubernetes"])
