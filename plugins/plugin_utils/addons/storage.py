"""Builds the add-on `storage`, by editing the manifests of local-path-provisioner or csi-driver-nfs."""

import json

from ...module_utils.core.change import Data
from ...module_utils.core.typed import NotRequired, TypedDict
from ...module_utils.kube.cluster import DEFAULT_CLASS
from . import manifests, placement, upstream
from .settings import Logins, UpstreamSettings

HELPER = "busybox"
KUBELET_DIR = "/var/lib/kubelet"


#: The key `class` is "default", "plain", or "none" where someone else has a StorageClass of that name.
_Class = TypedDict("_Class", {"class": str})


class Settings(UpstreamSettings, _Class):
    #: "local-path", "nfs" or "none".
    kind: str
    #: For local-path: the folder on each node that holds the volumes.
    path: NotRequired[str]
    #: For NFS: the export, and kubelet's folder if that is not the usual one.
    server: NotRequired[str]
    share: NotRequired[str]
    kubelet_dir: NotRequired[str]


def _local_path(objects: list[Data], want: Settings) -> None:
    """Set the folder of the volumes, and the image of the pod that makes and deletes them."""
    with manifests.embedded(objects, "local-path-config", "helperPod.yaml") as helper:
        helper["spec"]["containers"][0]["image"] = want["images"][HELPER]
    data = manifests.find(objects, "ConfigMap", "local-path-config")["data"]
    config = json.loads(data["config.json"])
    config["nodePathMap"][0]["paths"] = [want["path"]]
    data["config.json"] = json.dumps(config, indent=1)


def _move_kubelet_dir(objects: list[Data], folder: str) -> None:
    """Move every path under kubelet's usual folder.

    kubelet names paths to the driver as the host has them, so they move inside the driver's containers too.
    """
    pods = [item["spec"]["template"]["spec"] for item in manifests.workloads(objects)]
    places = [(volume["hostPath"], "path") for pod in pods for volume in pod["volumes"] if "hostPath" in volume]
    for container in manifests.containers(objects):
        places += [(mount, "mountPath") for mount in container["volumeMounts"]]
        places += [(variable, "value") for variable in container.get("env", []) if "value" in variable]
    for holder, key in places:
        if holder[key].startswith(f"{KUBELET_DIR}/"):
            holder[key] = folder + holder[key].removeprefix(KUBELET_DIR)


def _nfs(objects: list[Data], want: Settings) -> None:
    """Set the export, and kubelet's folder."""
    storage_class = manifests.find(objects, "StorageClass", "nfs-csi")
    storage_class["parameters"] = {"server": want["server"], "share": want["share"]}
    _move_kubelet_dir(objects, want.get("kubelet_dir") or KUBELET_DIR)


def edit(objects: list[Data], want: Settings) -> None:
    placement.settle(objects, small=False)
    if want["kind"] == "nfs":
        _nfs(objects, want)
    else:
        _local_path(objects, want)
    for item in [item for item in objects if item["kind"] == "StorageClass"]:
        item["metadata"]["annotations"] = {DEFAULT_CLASS[0]: "true" if want["class"] == "default" else "false"}
        if want["class"] == "none":
            objects.remove(item)


def build(want: Settings, logins: Logins) -> list[Data]:
    return upstream.edited(want, logins, edit)
