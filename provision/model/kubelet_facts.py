"""Reads from a snapshot what a node's kubelet is set to."""

import functools

import yaml

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.kubeadm.kubelet import State
from provision.cluster.plugins.module_utils.lifecycle import runtime_move
from provision.config import Config
from provision.model.snapshot import Runtime, Seen


def kubelet_config(kubelet: State) -> Data:
    """Return the keys of kubelet's file. A damaged file has none. Nodes with the same file share them."""
    return _keys_in(kubelet["config"] or "")


@functools.lru_cache(maxsize=256)
def _keys_in(text: str) -> Data:
    try:
        config = yaml.safe_load(text)
    except yaml.YAMLError:
        return {}
    return config if isinstance(config, dict) else {}


def kubelet_setting(kubelet: State, flag: str, key: str) -> str:
    """Return the value that kubelet starts with: its flag, else the key in its file."""
    given = kubelet["next_flags"].get(flag)
    return str(given[-1] if given else kubelet_config(kubelet).get(key) or "")


def runtime_endpoint(kubelet: State) -> str:
    """Return the socket of kubelet's runtime, or "dockershim"."""
    if runtime_move.on_dockershim(kubelet["next_flags"]):
        return "dockershim"
    return kubelet_setting(kubelet, "container-runtime-endpoint", "containerRuntimeEndpoint")


def runtime_of(kubelet: State) -> Runtime | None:
    """Return the runtime that a joined kubelet uses."""
    if not kubelet["next_flags"]:
        return None
    return "docker" if "docker" in runtime_endpoint(kubelet) else "containerd"


def kubelet_dir(seen: Seen, config: Config) -> str:
    """Return kubelet's folder, or "" for the usual one. It holds pods' volumes, so it never moves after a join."""
    if not seen.joined:
        return f"{config.data_dir}/kubelet" if config.data_dir else ""
    kubelet = seen.parts["kubelet"]
    flags = kubelet["running_flags"] or kubelet["next_flags"]
    return flags.get("root-dir", [""])[-1]
