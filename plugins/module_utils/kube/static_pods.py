"""What a static pod's manifest says, cut down to what may leave the node."""

from __future__ import annotations

import re

from ..core import yaml_text
from ..core.change import Data
from ..core.logins import redact
from ..linux import systemd


def container(pod: Data) -> Data:
    """The first one, which is the only one in kubeadm's pods."""
    spec = pod.get("spec")
    listed = spec.get("containers") if isinstance(spec, dict) else None
    return listed[0] if listed and isinstance(listed, list) and isinstance(listed[0], dict) else {}


def flags(pod: Data) -> dict[str, list[str]]:
    own = container(pod)
    return systemd.flags([str(word) for key in ("command", "args") for word in own.get(key) or []])


def summary(manifest: str | None) -> Data:
    pod = yaml_text.mapping(manifest)
    own = container(pod)
    variables = map(str, yaml_text.find(own.get("env"), "name"))
    return {
        "image": str(own.get("image") or ""),
        "flags": {name: redact(values[-1]) for name, values in flags(pod).items()},
        "proxy_variables": [name for name in variables if re.fullmatch("(?i)https?_proxy", name)],
    }


def cluster_settings(pods: Data) -> dict[str, str]:
    """The version, ranges and images that the summaries of a master's pods show. Empty without an API server."""
    image = re.fullmatch(r"(.*)/[^/:]+:v(\d+\.\d+\.\d+).*", pods.get("kube-apiserver", {}).get("image", ""))
    if not image:
        return {}
    return {
        "version": image[2],
        "pod_cidr": pods.get("kube-controller-manager", {}).get("flags", {}).get("cluster-cidr", "").split(",")[0],
        "service_cidr": pods["kube-apiserver"]["flags"].get("service-cluster-ip-range", "").split(",")[0],
        "image_repository": image[1],
        "etcd": pods.get("etcd", {}).get("image", "").partition("@")[0].rpartition(":")[2],
    }
