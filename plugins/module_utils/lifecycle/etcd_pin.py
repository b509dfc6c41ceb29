"""Keeps the tag of etcd in kubeadm's stored configuration in step with an upgrade.

A cluster whose kubeadm would choose an unsound etcd is founded with `etcd.local.imageTag`. kubeadm obeys that for ever,
so it has to go when a later release brings a sound etcd of its own.
"""

from __future__ import annotations

from ..core.change import Data
from ..core.typed import TypedDict
from ..kube.kubectl import Kubectl
from ..kubeadm import kubeadm_config


class Pin(TypedDict):
    #: The tag that we pin.
    tag: str
    #: The coming release still needs it.
    wanted: bool


def config_for(config: Data, tag: str, wanted: bool) -> Data:
    """Return a ClusterConfiguration with or without our tag. Someone else's tag stays, as does an external etcd."""
    local = config.get("etcd", {}).get("local")
    if local is None or local.get("imageTag", tag) != tag:
        return config
    others = {key: value for key, value in local.items() if key != "imageTag"}
    return {**config, "etcd": {"local": {**others, "imageTag": tag} if wanted else others}}


def settle(kubectl: Kubectl, pin: Pin) -> None:
    """Put our tag into the stored configuration, or take it out, as the coming release needs."""
    kubeadm_config.edit(kubectl, lambda config: config_for(config, pin["tag"], pin["wanted"]))
