"""Checks that containerd's snapshotter and CRI plugin work, and that it will find the pod network."""

import os
import re
from collections.abc import Callable, Iterator

from provision.checks.runtime.settings_files import UNREADABLE, containerds_files, place_of
from provision.cluster.plugins.module_utils.runtime import containerd
from provision.cluster.plugins.plugin_utils.containerd.containerd_layout import File, Layout
from provision.features.runtime.runtimes import CONTAINERD
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node

CNI_SETTINGS = "/etc/cni/net.d"
_BUILT_IN_SNAPSHOTTERS = ("overlayfs", "native", "btrfs", "zfs", "devmapper", "aufs", "blockfile", "erofs")


def _snapshotter_fault(state: containerd.State, files: list[File], name: str) -> str:
    """Return why a snapshotter will not work, or "".

    A running containerd has tried each one, with the settings that it started with.
    """
    tried = state["snapshotters"]
    proxies = [plugin for file in files for plugin in file.table(["proxy_plugins"])]
    configured = proxies + [plugin for file in files for plugin in file.table(["plugins"])]
    if name in tried:
        has_settings = name in configured or f"io.containerd.snapshotter.v1.{name}" in configured
        may_be_cured = has_settings and state["newer_than_daemon"]
        return "" if may_be_cured else tried[name]
    is_built_in = not tried and name in _BUILT_IN_SNAPSHOTTERS
    return "" if is_built_in or name in proxies else "containerd has none of that name"


def _setting(files: list[File], keys_in: Callable[[Layout], list[str]]) -> tuple[str, str]:
    """Return the value that counts for a setting, and its place. Both are empty if no file has it."""
    for file in reversed(files):
        keys = keys_in(file.layout)
        if value := file.string(keys):
            return value, place_of(file.path, file.text, *keys[-2:], value)
    return "", ""


@node_check("containerd-config-invalid")
def snapshotter_and_cni(node: Node, desired: Desired) -> Iterator[Finding]:
    if node.runtime != "containerd":
        return
    state = CONTAINERD.state(node)
    # Parsing is slow, and most files name neither.
    may_name_either = state["imports"] or any(key in (state["text"] or "") for key in ("snapshotter", "conf_dir"))
    try:
        files = containerds_files(state) if may_name_either else []
        snapshotter, snapshotter_place = _setting(files, lambda layout: layout.snapshotter)
        folder, folder_place = _setting(files, lambda layout: [*layout.runtime, "cni", "conf_dir"])
        snapshotter = snapshotter or "overlayfs"
        fault = _snapshotter_fault(state, files, snapshotter)
    except UNREADABLE:
        return
    if fault:
        message = f"containerd cannot keep images with the snapshotter {snapshotter}: {fault}."
        fix = "Name one that `ctr plugins list` shows as ok, or remove the cause."
        yield finding(blocking(node), message, fix, snapshotter_place)
    if folder and os.path.normpath(folder) != CNI_SETTINGS and not state["pods"]:
        message = f"containerd looks for the pod network's settings in {folder}, and Calico writes to {CNI_SETTINGS}."
        yield finding(blocking(node), message, "Take conf_dir out.", folder_place)


@node_check("cri-plugin-failed")
def failed_cri_plugin(node: Node, desired: Desired) -> Iterator[Finding]:
    """Warn of a CRI plugin that did not load.

    The run restarts containerd, and what that cannot cure has an error of its own.
    """
    state = CONTAINERD.state(node)
    reason = state["cri_failure"]
    if node.runtime != "containerd" or not reason:
        return
    if clash := re.search(r"`([\w.]+)` cannot be set when `(\w+)`", reason):
        first, second = clash.groups()
        message = f"containerd's CRI plugin did not load, since {first} and {second} exclude each other."
        fix = f"Keep only one of them in {state['path']}. If provision set {second}, `provision apply` takes it out."
    elif "too many open files" in reason and re.search("inotify|fsnotify", reason):
        message = "containerd's CRI plugin did not load, since no inotify instance was left: too many open files."
        fix = "Stop what holds them or raise fs.inotify.max_user_instances, then run `provision apply`."
    else:
        message = f"containerd's CRI plugin did not load: {reason}."
        fix = "Remove the cause, then run `provision apply`."
    yield finding("warning", message, fix, reason)
