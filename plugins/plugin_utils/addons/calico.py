"""Builds the add-on `calico`, the pod network, by editing Calico's manifest."""

from ...module_utils.core.change import Data
from . import manifests, upstream
from .settings import Logins, UpstreamSettings


class Settings(UpstreamSettings):
    pod_cidr: str
    #: How each node finds its own address, as Calico's IP_AUTODETECTION_METHOD.
    autodetection: str
    #: With 0, Calico works it out.
    mtu: int


def edit(objects: list[Data], want: Settings) -> None:
    template = manifests.find(objects, "DaemonSet", "calico-node")["spec"]["template"]
    container = template["spec"]["containers"][0]
    manifests.set_variable(container, "CALICO_IPV4POOL_CIDR", want["pod_cidr"])
    manifests.set_variable(container, "IP_AUTODETECTION_METHOD", want["autodetection"])
    if want["mtu"]:
        manifests.find(objects, "ConfigMap", "calico-config")["data"]["veth_mtu"] = str(want["mtu"])
        # The pods read that ConfigMap only as they start.
        template["metadata"].setdefault("annotations", {})["provision.cluster/mtu"] = str(want["mtu"])


def build(want: Settings, logins: Logins) -> list[Data]:
    return upstream.edited(want, logins, edit)
