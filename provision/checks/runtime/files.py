"""Checks that the programs, files, folders and snapshotters that a runtime's settings name are there."""

import dataclasses
import os
from collections.abc import Iterator

from provision.cluster.plugins.module_utils.core import owned
from provision.cluster.plugins.module_utils.core.change import Data, Problem
from provision.cluster.plugins.module_utils.linux import daemon
from provision.cluster.plugins.module_utils.linux.named_paths import line_of
from provision.cluster.plugins.module_utils.runtime import docker_settings
from provision.cluster.plugins.plugin_utils.containerd.containerd_layout import File, imported
from provision.findings import Finding
from provision.model.checks import blocking, finding, node_check
from provision.model.desired import Desired, Node

PROGRAM, FILE = "runtime-program-unusable", "runtime-file-missing"
CNI_SETTINGS = "/etc/cni/net.d"
_SNAPSHOTTERS = ("overlayfs", "native", "btrfs", "zfs", "devmapper", "aufs", "blockfile", "erofs")
#: These come with the runtime's package.
_PACKAGED = ("runc", "containerd-shim-runc-v2", "containerd-shim-runc-v1", "containerd-shim-v1-linux")
#: What stops the reading of a file. The role's own refusal names it.
_UNREADABLE = (Problem, owned.WrongType, AttributeError, TypeError)


@dataclasses.dataclass(frozen=True)
class _Named:
    """Something that a runtime's settings name."""

    id: str
    name: str
    purpose: str
    #: The file and line that name it.
    place: str
    #: Without it no pod starts.
    is_vital: bool


def _place(path: str, text: str | None, *words: str) -> str:
    return f"{path}, line {line_of(text, *words)}" if words[0] in (text or "") else "the flags of its unit"


def _program(node: Node, runtime: str, program: str, default: str, place: str) -> Iterator[_Named]:
    """We install the vendor's runtime, and make it the default in the other's place."""
    vendor = daemon.vendor_runtime(node.settings[node.runtime])
    is_default = runtime == default and not vendor
    if program not in _PACKAGED and runtime != vendor.get("name"):
        purpose = f"the program of the {'default ' * is_default}runtime {runtime}"
        yield _Named(PROGRAM, program, purpose, place, is_default)


def _named_by_docker(node: Node, state: Data) -> Iterator[_Named]:
    document, flags = docker_settings.parse(state["path"], state["text"]), state["flags"]
    default = docker_settings.effective(document, flags)["default-runtime"]
    for runtime, program in docker_settings.runtime_programs(document, flags).items():
        yield from _program(node, runtime, program, default, _place(state["path"], state["text"], runtime, program))
    for key, path in docker_settings.named_files(document, flags).items():
        yield _Named(FILE, path, f"Docker's {key}", _place(state["path"], state["text"], key), True)


def _containerds_files(state: Data) -> list[File]:
    return [File.read(state["path"], state["text"]), *imported(state)]


def _pulls_from(node: Node, registry: str) -> bool:
    wanted = node.settings["images"]
    hosts = {image.partition("/")[0] for image in [*wanted["images"], *wanted["pull_from"].values()]}
    return not node.config.bundle and registry in hosts


def _named_in_a_config(node: Node, file: File, default: str) -> Iterator[_Named]:
    for name, runtime in file.table(file.layout.runtimes).items():
        shim = daemon.shim_program(runtime.get("runtime_path") or runtime.get("runtime_type") or "")
        for program in (shim, runtime.get("options", {}).get("BinaryName", "")):
            yield from _program(node, name, program, default, _place(file.path, file.text, name, program))
        # The CRI plugin reads every runtime's as it loads.
        spec = runtime.get("base_runtime_spec", "")
        yield _Named(FILE, spec, f"the base_runtime_spec of {name}", _place(file.path, file.text, spec), True)
    for registry, settings in file.table([*file.layout.registry, "configs"]).items():
        for key, path in settings.get("tls", {}).items():
            place = _place(file.path, file.text, registry, key)
            yield _Named(FILE, str(path), f"the {key} for {registry}", place, _pulls_from(node, registry))
    grpc, plugin = file.table(["grpc"]), file.table(file.layout.runtime)
    served = {**(grpc if grpc.get("tcp_address") else {})}
    served |= plugin.get("x509_key_pair_streaming", {}) if plugin.get("enable_tls_streaming") else {}
    for key, path in served.items():
        yield _Named(FILE, str(path), f"containerd's {key}", _place(file.path, file.text, key), True)


def _flat(value: object) -> list[str]:
    return [name for item in value for name in _flat(item)] if isinstance(value, list) else [str(value or "")]


def _named_in_a_hosts_file(node: Node, file: File) -> Iterator[_Named]:
    folder = os.path.dirname(file.path)
    registry = os.path.basename(folder)
    for table in (file.config, *file.table(["host"]).values()):
        for name in filter(None, _flat([table.get("ca"), table.get("client")])):
            place = _place(file.path, file.text, name)
            purpose = f"a certificate or key for {registry}"
            yield _Named(FILE, os.path.join(folder, name), purpose, place, _pulls_from(node, registry))


def _named_by_containerd(node: Node, state: Data) -> Iterator[_Named]:
    files = _containerds_files(state)
    default = [*filter(None, ["runc", *(file.string(file.layout.default_name) for file in files)])][-1]
    for file in files:
        yield from _named_in_a_config(node, file, default)
    for path, text in state["hosts"].items():
        yield from _named_in_a_hosts_file(node, File.read(path, text))


@node_check(FILE)
def missing(node: Node, desired: Desired) -> Iterator[Finding]:
    state = node.parts[node.runtime]
    if not state["missing"]:
        return
    try:
        named = list((_named_by_docker if node.runtime == "docker" else _named_by_containerd)(node, state))
    except _UNREADABLE:
        return
    for one in (one for one in named if one.name in state["missing"]):
        message = f"{one.name}, {one.purpose}, {state['missing'][one.name]}."
        fix = "Put it there, or take out the setting that names it."
        problem = finding(blocking(node) if one.is_vital else "warning", message, fix, one.place)
        yield dataclasses.replace(problem, id=one.id)


def _snapshotter_fault(state: Data, files: list[File], name: str) -> str:
    """A running containerd has tried each snapshotter, with the settings that it started with."""
    tried = state["snapshotters"]
    configured = [f"{key}" for file in files for key in (*file.table(["plugins"]), *file.table(["proxy_plugins"]))]
    has_settings = name in configured or f"io.containerd.snapshotter.v1.{name}" in configured
    if name in tried:
        return "" if has_settings and state["newer_than_daemon"] else tried[name]
    is_built_in = not tried and name in _SNAPSHOTTERS
    is_a_proxy = any(name in file.table(["proxy_plugins"]) for file in files)
    return "" if is_built_in or is_a_proxy else "containerd has none of that name"


def _last(files: list[File], key: str) -> tuple[str, str]:
    """The value that counts of `snapshotter` or `conf_dir`, and its place."""
    for file in reversed(files):
        path = file.layout.snapshotter if key == "snapshotter" else [*file.layout.runtime, "cni", key]
        if value := file.string(path):
            return value, _place(file.path, file.text, path[-2], key, value)
    return "", ""


@node_check("containerd-config-invalid")
def snapshotter_and_cni(node: Node, desired: Desired) -> Iterator[Finding]:
    state = node.parts["containerd"]
    if node.runtime != "containerd":
        return
    try:
        # Parsing is slow, and most files name neither.
        has_either = state["imports"] or any(key in (state["text"] or "") for key in ("snapshotter", "conf_dir"))
        files = _containerds_files(state) if has_either else []
        (snapshotter, place), (folder, folder_place) = _last(files, "snapshotter"), _last(files, "conf_dir")
        fault = _snapshotter_fault(state, files, snapshotter or "overlayfs")
    except _UNREADABLE:
        return
    if fault:
        message = f"containerd cannot keep images with the snapshotter {snapshotter or 'overlayfs'}: {fault}."
        yield finding(
            blocking(node), message, "Name one that `ctr plugins list` shows as ok, or remove the cause.", place
        )
    if folder and os.path.normpath(folder) != CNI_SETTINGS and not state["pods"]:
        message = f"containerd looks for the pod network's settings in {folder}, and Calico writes to {CNI_SETTINGS}."
        yield finding(blocking(node), message, "Take conf_dir out.", folder_place)
