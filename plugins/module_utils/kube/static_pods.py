"""Reads the manifests of kubeadm's static pods, and summarises them without their secrets."""

from __future__ import annotations

import re
from typing import Mapping

from ..core import yaml_text
from ..core.change import Data
from ..core.logins import redact
from ..core.typed import NotRequired, TypedDict
from ..linux import systemd


class StaticPod(TypedDict):
    """The parts of a manifest that may leave the node."""

    image: str
    #: The last value of each flag, by its name without dashes. Logins are hidden.
    flags: dict[str, str]
    #: The names of the proxy variables that it sets.
    proxy_variables: list[str]


class ClusterSettings(TypedDict):
    """What a master's static pods show of the cluster. It has every key, or none."""

    version: NotRequired[str]
    pod_cidr: NotRequired[str]
    service_cidr: NotRequired[str]
    image_repository: NotRequired[str]
    #: The tag of etcd's image.
    etcd: NotRequired[str]


def container(pod: Data) -> Data:
    """Return a pod's first container, which is the only one in kubeadm's pods. A damaged manifest has an empty one."""
    spec = pod.get("spec")
    containers = spec.get("containers") if isinstance(spec, dict) else None
    first = containers[0] if containers and isinstance(containers, list) else None
    return first if isinstance(first, dict) else {}


def flags(pod: Data) -> dict[str, list[str]]:
    """Return all the values of each flag on the container's command line."""
    main = container(pod)
    return systemd.flags([str(word) for key in ("command", "args") for word in main.get(key) or []])


def summary(manifest: str | None) -> StaticPod:
    """Summarise a manifest's text. A missing or damaged one gives empty fields."""
    pod = yaml_text.mapping(manifest)
    main = container(pod)
    variables = map(str, yaml_text.find(main.get("env"), "name"))
    return {
        "image": str(main.get("image") or ""),
        "flags": {name: redact(values[-1]) for name, values in flags(pod).items()},
        "proxy_variables": [name for name in variables if re.fullmatch("(?i)https?_proxy", name)],
    }


def _first_range(pod: StaticPod, flag: str) -> str:
    """Return the first address range of a flag, which has two in a dual-stack cluster."""
    return pod["flags"].get(flag, "").split(",")[0]


def cluster_settings(pods: Mapping[str, StaticPod]) -> ClusterSettings:
    """Read the cluster's version, ranges and images from a master's pods. It is empty without an API server."""
    absent: StaticPod = {"image": "", "flags": {}, "proxy_variables": []}
    api_server = pods.get("kube-apiserver", absent)
    image = re.fullmatch(r"(?P<repository>.*)/[^/:]+:v(?P<version>\d+\.\d+\.\d+).*", api_server["image"])
    if not image:
        return {}
    etcd_image = pods.get("etcd", absent)["image"].partition("@")[0]
    return {
        "version": image["version"],
        "pod_cidr": _first_range(pods.get("kube-controller-manager", absent), "cluster-cidr"),
        "service_cidr": _first_range(api_server, "service-cluster-ip-range"),
        "image_repository": image["repository"],
        "etcd": etcd_image.rpartition(":")[2],
    }
