"""Checks that the programs and files that a runtime's settings name are there."""

import dataclasses
import os
from collections.abc import Iterator

from provision.checks.runtime.settings_files import UNREADABLE, containerds_files, place_of
from provision.cluster.plugins.module_utils.linux import daemon
from provision.cluster.plugins.module_utils.runtime import docker_settings
from provision.cluster.plugins.plugin_utils.containerd.containerd_layout import File
from provision.features.runtime.images import IMAGES
from provision.features.runtime.runtimes import CONTAINERD, DOCKER
from provision.findings import Finding
from provision.model.checks import blocking, node_check
from provision.model.desired import Desired, Node

PROGRAM, FILE = "runtime-program-unusable", "runtime-file-missing"
#: These come with the runtime's package.
_PACKAGED = ("runc", "containerd-shim-runc-v2", "containerd-shim-runc-v1", "containerd-shim-v1-linux")


@dataclasses.dataclass(frozen=True)
class _Named:
    """Something that a runtime's settings name."""

    #: The id of the finding if it is missing.
    fault: str
    name: str
    purpose: str
    #: The file and line that name it.
    place: str
    #: Without it no pod starts.
    is_vital: bool


def _program(node: Node, runtime: str, program: str, default: str, place: str) -> Iterator[_Named]:
    """Yield the program of an OCI runtime, unless this run brings it.

    We install the vendor's runtime, and make it the default in the other's place.
    """
    vendor = daemon.vendor_runtime(DOCKER.get(node) or CONTAINERD.of(node))
    if program in _PACKAGED or runtime == vendor.get("name"):
        return
    is_default = runtime == default and not vendor
    kind = "default runtime" if is_default else "runtime"
    yield _Named(PROGRAM, program, f"the program of the {kind} {runtime}", place, is_default)


def _named_by_docker(node: Node) -> Iterator[_Named]:
    state = DOCKER.state(node)
    document, flags = docker_settings.parse(state["path"], state["text"]), state["flags"]
    default = docker_settings.effective(document, flags)["default-runtime"]
    for runtime, program in docker_settings.runtime_programs(document, flags).items():
        yield from _program(node, runtime, program, default, place_of(state["path"], state["text"], runtime, program))
    for key, path in docker_settings.named_files(document, flags).items():
        yield _Named(FILE, path, f"Docker's {key}", place_of(state["path"], state["text"], key), is_vital=True)


def _pulls_from(node: Node, registry: str) -> bool:
    settings = IMAGES.of(node)
    references = [*settings["images"], *settings.get("pull_from", {}).values()]
    return not node.config.bundle and any(reference.partition("/")[0] == registry for reference in references)


def _named_by_runtimes(node: Node, file: File, default: str) -> Iterator[_Named]:
    for name, runtime in file.table(file.layout.runtimes).items():
        shim = daemon.shim_program(runtime.get("runtime_path") or runtime.get("runtime_type") or "")
        for program in (shim, runtime.get("options", {}).get("BinaryName", "")):
            yield from _program(node, name, program, default, place_of(file.path, file.text, name, program))
        # The CRI plugin reads that of every runtime as it loads.
        spec = runtime.get("base_runtime_spec", "")
        place = place_of(file.path, file.text, spec)
        yield _Named(FILE, spec, f"the base_runtime_spec of {name}", place, is_vital=True)


def _named_for_registries(node: Node, file: File) -> Iterator[_Named]:
    for registry, settings in file.table([*file.layout.registry, "configs"]).items():
        for key, path in settings.get("tls", {}).items():
            place = place_of(file.path, file.text, registry, key)
            yield _Named(FILE, str(path), f"the {key} for {registry}", place, _pulls_from(node, registry))


def _named_for_serving(file: File) -> Iterator[_Named]:
    """Yield the certificates and keys of containerd's own TLS servers."""
    grpc, plugin = file.table(["grpc"]), file.table(file.layout.runtime)
    settings = dict(grpc) if grpc.get("tcp_address") else {}
    if plugin.get("enable_tls_streaming"):
        settings |= plugin.get("x509_key_pair_streaming", {})
    for key, path in settings.items():
        yield _Named(FILE, str(path), f"containerd's {key}", place_of(file.path, file.text, key), is_vital=True)


def _flattened(value: object) -> list[str]:
    """Return the names in a value that may be one name, or lists of them to any depth."""
    if isinstance(value, list):
        return [name for item in value for name in _flattened(item)]
    return [str(value)] if value else []


def _named_in_a_hosts_file(node: Node, file: File) -> Iterator[_Named]:
    folder = os.path.dirname(file.path)
    registry = os.path.basename(folder)
    purpose = f"a certificate or key for {registry}"
    for table in (file.config, *file.table(["host"]).values()):
        for name in _flattened([table.get("ca"), table.get("client")]):
            place = place_of(file.path, file.text, name)
            yield _Named(FILE, os.path.join(folder, name), purpose, place, _pulls_from(node, registry))


def _named_by_containerd(node: Node) -> Iterator[_Named]:
    state = CONTAINERD.state(node)
    files = containerds_files(state)
    default = "runc"
    for file in files:
        default = file.string(file.layout.default_name) or default
    for file in files:
        yield from _named_by_runtimes(node, file, default)
        yield from _named_for_registries(node, file)
        yield from _named_for_serving(file)
    for path, text in state["hosts"].items():
        yield from _named_in_a_hosts_file(node, File.read(path, text))


@node_check(FILE)
def missing_files(node: Node, desired: Desired) -> Iterator[Finding]:
    faults = node.parts[node.runtime]["missing"]
    if not faults:
        return
    try:
        everything = list(_named_by_docker(node) if node.runtime == "docker" else _named_by_containerd(node))
    except UNREADABLE:
        return
    for named in everything:
        if named.name in faults:
            message = f"{named.name}, {named.purpose}, {faults[named.name]}."
            fix = "Put it there, or take out the setting that names it."
            severity = blocking(node) if named.is_vital else "warning"
            yield Finding(named.fault, severity, node.name, message, named.place, fix)
