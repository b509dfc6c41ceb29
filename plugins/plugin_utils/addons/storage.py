"""Our edits to the manifests of local-path-provisioner and csi-driver-nfs."""

import json

from ...module_utils.core.change import Data
from ...module_utils.kube.cluster import DEFAULT_CLASS
from . import manifests, placement

HELPER = "busybox"
KUBELET_DIR = "/var/lib/kubelet"


def _local_path(objects: list[Data], want: Data) -> None:
    with manifests.embedded(objects, "local-path-config", "helperPod.yaml") as helper:
        helper["spec"]["containers"][0]["image"] = want["images"][HELPER]
    data = manifests.find(objects, "ConfigMap", "local-path-config")["data"]
    config = json.loads(data["config.json"])
    config["nodePathMap"][0]["paths"] = [want["path"]]
    data["config.json"] = json.dumps(config, indent=1)


def _nfs(objects: list[Data], want: Data) -> None:
    """kubelet names paths to the driver as the host has them, so they move inside its containers too."""
    manifests.find(objects, "StorageClass", "nfs-csi")["parameters"] = {key: want[key] for key in ("server", "share")}
    volumes = [one for item in manifests.workloads(objects) for one in item["spec"]["template"]["spec"]["volumes"]]
    places = [(volume["hostPath"], "path") for volume in volumes if "hostPath" in volume]
    for container in manifests.containers(objects):
        places += [(mount, "mountPath") for mount in container["volumeMounts"]]
        places += [(variable, "value") for variable in container.get("env", []) if "value" in variable]
    for holder, key in places:
        if holder[key].startswith(f"{KUBELET_DIR}/"):
            holder[key] = (want.get("kubelet_dir") or KUBELET_DIR) + holder[key].removeprefix(KUBELET_DIR)


def edit(objects: list[Data], want: Data) -> None:
    placement.settle(objects, small=False)
    (_nfs if want["kind"] == "nfs" else _local_path)(objects, want)
    for item in [item for item in objects if item["kind"] == "StorageClass"]:
        item["metadata"]["annotations"] = {DEFAULT_CLASS[0]: "true" if want["class"] == "default" else "false"}
        if want["class"] == "none":
            objects.remove(item)
