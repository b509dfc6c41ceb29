"""Our edits to Calico's manifest."""

from pathlib import Path

from ..module_utils.change import Data
from . import manifests


def calico_objects(manifest: Path, want: Data) -> list[Data]:
    objects = manifests.load(manifest)
    manifests.rename_images(objects, want["images"])
    template = manifests.find(objects, "DaemonSet", "calico-node")["spec"]["template"]
    node = template["spec"]["containers"][0]
    manifests.set_variable(node, "CALICO_IPV4POOL_CIDR", want["pod_cidr"])
    manifests.set_variable(node, "IP_AUTODETECTION_METHOD", want["autodetection"])
    if want["mtu"]:
        manifests.find(objects, "ConfigMap", "calico-config")["data"]["veth_mtu"] = str(want["mtu"])
        # The pods read that ConfigMap only as they start.
        template["metadata"].setdefault("annotations", {})["provision.cluster/mtu"] = str(want["mtu"])
    return objects
