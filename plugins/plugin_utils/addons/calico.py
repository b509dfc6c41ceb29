"""Our edits to Calico's manifest."""

from ...module_utils.core.change import Data
from . import manifests


def edit(objects: list[Data], want: Data) -> None:
    template = manifests.find(objects, "DaemonSet", "calico-node")["spec"]["template"]
    node = template["spec"]["containers"][0]
    manifests.set_variable(node, "CALICO_IPV4POOL_CIDR", want["pod_cidr"])
    manifests.set_variable(node, "IP_AUTODETECTION_METHOD", want["autodetection"])
    if want["mtu"]:
        manifests.find(objects, "ConfigMap", "calico-config")["data"]["veth_mtu"] = str(want["mtu"])
        # The pods read that ConfigMap only as they start.
        template["metadata"].setdefault("annotations", {})["provision.cluster/mtu"] = str(want["mtu"])
