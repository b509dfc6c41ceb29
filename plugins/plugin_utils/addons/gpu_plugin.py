"""Builds the add-on `gpu-plugin`, by editing NVIDIA's device plugin, or HAMi, which replaces it."""

import copy
import json

from ...module_utils.core.change import Data
from ...module_utils.core.typed import NotRequired
from . import extra_schedulers, manifests, placement, upstream
from .settings import Logins, UpstreamSettings

PRESENT = "nvidia.com/gpu.present"
#: A Node's label that says how its GPUs are shared. Its value is a `setting_name`.
SHARING = "provision.cluster/gpu-sharing"
MOST_SHARES = 100


class Settings(UpstreamSettings):
    #: Its containers ask for little CPU and memory.
    small: bool
    #: The cluster's version.
    kubernetes: str
    #: "none", "time-slicing" or "hami".
    sharing: str
    #: How many pods may share one GPU, on a Node that has no number of its own.
    shares: int
    #: For HAMi, by Node, its own number. NVIDIA's plugin goes by the label `SHARING`.
    node_shares: NotRequired[dict[str, int]]
    #: By Node, the indexes of the GPUs that HAMi must not offer.
    reserved: dict[str, list[int]]


def setting_name(shares: int) -> str:
    return f"shares-{shares}" if shares > 1 else "whole"


def _setting(shares: int) -> str:
    slicing = {"sharing": {"timeSlicing": {"resources": [{"name": "nvidia.com/gpu", "replicas": shares}]}}}
    return json.dumps({"version": "v1", **(slicing if shares > 1 else {})})


def _right_to_read_nodes(name: str, namespace: str) -> list[Data]:
    rbac = "rbac.authorization.k8s.io"
    rules = [{"apiGroups": [""], "resources": ["nodes"], "verbs": ["get", "list", "watch"]}]
    binding = {
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
    }
    return [
        {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name, "namespace": namespace}},
        {"apiVersion": f"{rbac}/v1", "kind": "ClusterRole", "metadata": {"name": name}, "rules": rules},
        {"apiVersion": f"{rbac}/v1", "kind": "ClusterRoleBinding", "metadata": {"name": name}, **binding},
    ]


def _chooser(plugin: Data, default: str, mounts: list[Data]) -> Data:
    """Return the init container in which NVIDIA's config-manager picks the setting that the Node's label names."""
    variables = {
        "ONESHOT": "true",
        "SEND_SIGNAL": "false",
        "NODE_LABEL": SHARING,
        "DEFAULT_CONFIG": default,
        "CONFIG_FILE_SRCDIR": "/available-configs",
        "CONFIG_FILE_DST": "/config/config.yaml",
        "NVIDIA_VISIBLE_DEVICES": "void",
    }
    own_node = {"name": "NODE_NAME", "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "spec.nodeName"}}}
    return {
        "name": "config-manager",
        "image": plugin["image"],
        "imagePullPolicy": plugin["imagePullPolicy"],
        "command": ["config-manager"],
        "env": [own_node, *({"name": name, "value": value} for name, value in variables.items())],
        "volumeMounts": mounts,
    }


def _time_slicing(objects: list[Data], daemonset: Data, shares: int) -> None:
    """Have the plugin offer each GPU as many times as its Node's label says, and else `shares` times.

    The ConfigMap has a setting for every number, so a node's can change with no edit to the add-on.
    """
    name, pod = "nvidia-device-plugin-config", daemonset["spec"]["template"]["spec"]
    namespace, account = daemonset["metadata"]["namespace"], "provision-nvidia-device-plugin"
    data = {setting_name(count): _setting(count) for count in range(1, MOST_SHARES + 1)}
    settings = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name, "namespace": namespace},
        "data": data,
    }
    objects[:0] = [settings, *_right_to_read_nodes(account, namespace)]
    plugin = pod["containers"][0]
    mounts = [{"name": "config", "mountPath": "/available-configs"}, {"name": "chosen", "mountPath": "/config"}]
    pod["serviceAccountName"] = account
    pod["initContainers"] = [_chooser(plugin, setting_name(shares), copy.deepcopy(mounts))]
    pod["volumes"] += [{"name": "config", "configMap": {"name": name}}, {"name": "chosen", "emptyDir": {}}]
    plugin["volumeMounts"] += mounts
    manifests.set_variable(plugin, "CONFIG_FILE", "/config/config.yaml")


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
    by_node: dict[str, Data] = {}
    for name, kept in want["reserved"].items():
        by_node.setdefault(name, {})["filterdevices"] = {"uuid": [], "index": kept}
    for name, shares in want.get("node_shares", {}).items():
        by_node.setdefault(name, {})["devicesplitcount"] = shares
    nodes = [{"name": name, **own} for name, own in by_node.items()]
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
