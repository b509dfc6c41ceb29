"""Works out why containerd, or its CRI plugin, would refuse its settings, and repairs what has one sure repair.

`containerd config dump` only decodes a file. These rules are those that the plugin applies as it loads.
"""

import re
from collections.abc import Iterator

from ...module_utils.core import owned
from ...module_utils.core.change import Problem
from ...module_utils.linux import daemon
from ...module_utils.linux.named_paths import line_of
from ...module_utils.runtime import cri
from ...module_utils.runtime.containerd_types import Settings, State
from .containerd_layout import DEFAULT_ROOT, RUNC, File, imported, invalid

#: For each fault, the words that lead to its line, and its cause.
Faults = Iterator[tuple[list[str], str]]

#: The first shim. It alone takes `systemd_cgroup`, `no_pivot`, `runtime_engine` and `runtime_root`.
_LINUX_V1 = "io.containerd.runtime.v1.linux"
_DROPPED_IN_2 = (_LINUX_V1, "io.containerd.runc.v1")
_DURATION = re.compile(r"[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+)")
_FLAGS = ("config", "c", "log-level", "l", "address", "a", "root", "state")
#: These two releases give `config_path` a default, and then refuse it beside `mirrors`.
_WITH_A_DEFAULT_FOLDER = ([2, 2, 0], [2, 2, 1])


def _is_1x(state: State, file: File) -> bool:
    """Tell whether containerd 1.x may read this file. One that is yet to be installed may be that old."""
    return state["version"] < [2] and file.layout.version < 3


def _has_an_old_default(state: State, file: File) -> bool:
    """Tell whether the old table `default_runtime` decides the default runtime."""
    return _is_1x(state, file) and bool(file.table(file.layout.old_default).get("runtime_type"))


def _keeps_the_old_default(state: State, want: Settings, file: File) -> bool:
    """Tell whether the old table decides, and does no harm: it has systemd cgroups, and hides no vendor's runtime."""
    table = file.table(file.layout.old_default)
    if table.get("runtime_type") == _LINUX_V1:
        has_systemd_cgroups = file.table(file.layout.runtime).get("systemd_cgroup")
    else:
        has_systemd_cgroups = table.get("options", {}).get("SystemdCgroup")
    return _has_an_old_default(state, file) and bool(has_systemd_cgroups) and not daemon.vendor_runtime(want)


def _default_name(file: File) -> str:
    return file.string(file.layout.default_name) or "runc"


def _default_type(file: File) -> str:
    """Return the default runtime's type on containerd 1.x."""
    in_old_table = file.string([*file.layout.old_default, "runtime_type"])
    return in_old_table or file.string([*file.layout.runtimes, _default_name(file), "runtime_type"]) or RUNC


def _repair(path: list[str], value: object, why: str, fault: str = "containerd-config-invalid") -> owned.Setting:
    return {"path": path, "value": value, "why": why, "fault": fault}


def _repair_the_default(state: State, want: Settings, file: File) -> Iterator[owned.Setting]:
    """Repair a default runtime that would override ours, or that nothing defines."""
    if _keeps_the_old_default(state, want, file):
        return
    layout, vendor, name = file.layout, daemon.vendor_runtime(want), _default_name(file)
    if _has_an_old_default(state, file):
        why = "since that old table overrides default_runtime_name"
        yield _repair([*layout.old_default, "runtime_type"], "", why, vendor.get("fault", "cgroup-driver-mismatch"))
    may_be_defined = name == "runc" or name in file.table(layout.runtimes) or state["imports"]
    if not vendor and not may_be_defined:
        yield _repair(layout.default_name, "runc", f'since no runtime "{name}" is defined')


def _repair_old_shims(state: State, want: Settings, file: File) -> Iterator[owned.Setting]:
    """Move runc and the default runtime to the current shim, unless the first shim works with systemd cgroups."""
    layout, default = file.layout, _default_name(file)
    runtimes = file.table(layout.runtimes)
    if _keeps_the_old_default(state, want, file):
        default_type = _default_type(file)
    else:
        default_type = runtimes.get(default, {}).get("runtime_type")
    has_old_key = _is_1x(state, file) and file.table(layout.runtime).get("systemd_cgroup") is True
    keeps_linux_v1 = has_old_key and default_type == _LINUX_V1 and not daemon.vendor_runtime(want)
    if has_old_key and not keeps_linux_v1:
        why = "since the CRI plugin does not load with it. SystemdCgroup takes its place"
        yield _repair([*layout.runtime, "systemd_cgroup"], False, why)
    for name in dict.fromkeys(("runc", default)):
        key, runtime_type = [*layout.runtimes, name, "runtime_type"], runtimes.get(name, {}).get("runtime_type")
        if runtime_type in _DROPPED_IN_2 and state["version"] >= [2]:
            yield _repair(key, RUNC, f"since containerd 2 has no {runtime_type}")
        elif runtime_type == _LINUX_V1 and not keeps_linux_v1:
            yield _repair(key, RUNC, f"since {runtime_type} does not take SystemdCgroup", "cgroup-driver-mismatch")


def _repair_the_default_folder(state: State, file: File) -> Iterator[owned.Setting]:
    if state["version"] in _WITH_A_DEFAULT_FOLDER and file.layout.version >= 3:
        registry = file.table(file.layout.registry)
        if registry.get("mirrors") and not registry.get("config_path"):
            yield _repair([*file.layout.registry, "config_path"], "", "since its default cannot be set beside mirrors")


def repairs(state: State, want: Settings, file: File) -> list[owned.Setting]:
    """Return the settings that make the operator's file load, and ours take effect. `file` has none of ours in it."""
    return [
        *_repair_the_default(state, want, file),
        *_repair_old_shims(state, want, file),
        *_repair_the_default_folder(state, file),
    ]


def _newest_file_version(version: list[int]) -> int:
    if version >= [2, 3]:
        return 4
    return 3 if version >= [2] else 2


def _is_elsewhere(state: State, address: str) -> bool:
    """Tell whether kubelet would miss this socket. A CRI plugin that has answered us is within its reach."""
    return address.removeprefix("/var") != cri.SOCKET and not state["live"]


def _daemon(state: State, file: File) -> Faults:
    """Find the faults for which containerd itself does not start, or is out of kubelet's reach."""
    version, config = file.layout.version, file.config
    newest = _newest_file_version(state["version"])
    if state["version"] and version > newest:
        yield ["version"], f"this containerd reads files up to version {newest}, not {version}"
    plugins = [*config.get("disabled_plugins", []), *config.get("required_plugins", [])]
    if state["version"] < [2]:
        plugins += config.get("plugins", {})
    needs_full_names = config.get("version", 1) > 1
    for name in plugins:
        if needs_full_names and "." not in name:
            yield ["version", name], f"a file of version {version} needs a full name, io.containerd.*, for {name}"
    if (config.get("root") or DEFAULT_ROOT) == (config.get("state") or "/run/containerd"):
        yield ["state"], "root and state must be different folders"
    address = file.string(["grpc", "address"]) or file.string(["plugins", "io.containerd.server.v1.grpc", "address"])
    if address and _is_elsewhere(state, address):
        yield [address], f"containerd would listen on {address}, and kubelet looks for it on {cri.SOCKET}"


def _runtimes(state: State, file: File) -> Faults:
    plugin, runtimes = file.table(file.layout.runtime), file.table(file.layout.runtimes)
    for name, runtime in runtimes.items():
        key = "privileged_without_host_devices"
        if runtime.get(f"{key}_all_devices_allowed") and not runtime.get(key) and state["version"] >= [1, 7]:
            yield [name, f"{key}_all_devices_allowed"], f"{key}_all_devices_allowed needs {key}"
    cni = plugin.get("cni", {}) if file.layout.version >= 3 and state["version"] >= [2, 1] else {}
    if cni.get("bin_dir") and cni.get("bin_dirs") not in (None, [], ["/opt/cni/bin"]):
        yield ["bin_dir"], "bin_dir and bin_dirs exclude each other"
    if not _is_1x(state, file):
        return
    for key, table in (("systemd_cgroup", plugin), ("no_pivot", plugin.get("containerd", {}))):
        if table.get(key) and _default_type(file) != _LINUX_V1:
            yield [key], f"{key} works only with {_LINUX_V1}"
    for name, runtime in runtimes.items():
        for key in ("runtime_engine", "runtime_root"):
            if runtime.get(key) and runtime.get("runtime_type") != _LINUX_V1:
                yield [name, key], f"{key} works only with {_LINUX_V1}"
    if "untrusted" in runtimes and plugin["containerd"].get("untrusted_workload_runtime", {}).get("runtime_type"):
        yield ["untrusted_workload_runtime"], "untrusted_workload_runtime and runtimes.untrusted exclude each other"


def _registries(state: State, file: File) -> Faults:
    registry = file.table(file.layout.registry)
    has_tls = _is_1x(state, file) and any("tls" in host for host in registry.get("configs", {}).values())
    if not (registry.get("mirrors") or has_tls):
        return
    older = "mirrors" if registry.get("mirrors") else "tls"
    if registry.get("config_path"):
        line = line_of(file.text, "config_path")
        yield [older], f"{older} and config_path (line {line}) exclude each other, so keep only one"
    elif state["version"] in _WITH_A_DEFAULT_FOLDER and file.layout.version < 3:
        yield [older], "containerd 2.2.0 and 2.2.1 take no mirrors in a file of this version, and 2.2.2 does again"


def _types(state: State, file: File) -> Faults:
    """Find values of the wrong type, by their keys' names, for a containerd that is not there yet to be asked."""
    if state["version"]:
        return
    layout = file.layout
    tables = [[], ["grpc"], layout.runtime, layout.images, [*layout.runtime, "containerd"], [*layout.runtime, "cni"]]
    for key, value in (pair for path in tables for pair in file.table(path).items()):
        if re.match("(en|dis)able_|discard_|systemd_cgroup", key) and not isinstance(value, bool):
            yield [key], f"{key} must be true or false, without quotes"
        elif re.fullmatch(r"max_\w+|oom_score|[ug]id", key) and (isinstance(value, bool) or not isinstance(value, int)):
            yield [key], f"{key} must be a number, without quotes"


def _durations(state: State, file: File) -> Faults:
    layout = file.layout
    values = {**file.table(layout.runtime), **file.table(layout.images), **file.table(["timeouts"])}
    keys = ["stream_idle_timeout", *file.table(["timeouts"])]
    if state["version"] >= [1, 7]:
        keys += ["image_pull_progress_timeout", "drain_exec_sync_io_timeout"]
    for key in keys:
        if values.get(key) and not (isinstance(values[key], str) and _DURATION.fullmatch(values[key])):
            yield [key], f'{key} must be a time in quotes, such as "5m0s"'


def _check_flags(state: State) -> None:
    address = (state["flags"].get("address") or state["flags"].get("a") or [cri.SOCKET])[-1]
    causes = [f"it has no flag --{flag}" for flag in state["flags"] if flag not in _FLAGS]
    if _is_elsewhere(state, address):
        causes.append(f"it would listen on {address}, and kubelet looks for it on {cri.SOCKET}")
    if causes:
        fix = "Correct the flag in the file that `systemctl cat containerd` shows it in."
        raise Problem("runtime-flag-invalid", f"containerd would not work with its unit's flags: {causes[0]}.", "", fix)


def _check_imports(state: State, main: File, imports: list[File]) -> None:
    """Raise if an imported file would override a setting that we need.

    containerd 1.x takes the last file's CRI table whole. Later ones merge the tables, key by key.
    """
    replaces_all = _is_1x(state, main)
    with_cri = [file for file in imports if file.table(file.layout.runtime) or file.table(file.layout.images)]
    default = _default_name(main)
    default_has_a_program = bool(main.string([*main.layout.runtimes, default, "options", "BinaryName"]))
    for file in with_cri[-1:] if replaces_all else with_cri:
        layout = file.layout
        selected = file.string(layout.default_name) or ("runc" if replaces_all else default)
        # Each key's path, the value that we need, and containerd's own.
        needed: list[tuple[list[str], object, object]] = [
            ([*layout.runtimes, selected, "options", "SystemdCgroup"], True, False)
        ]
        if default_has_a_program:
            needed.append((layout.default_name, default, "runc"))
        # Where pods run, the pause image that it names has been found.
        if not state["pods"]:
            needed.append((layout.pause, main.string(main.layout.pause), ""))
        for path, value, built_in in needed:
            if_unset = built_in if replaces_all else value
            if owned.lookup(file.config, path, if_unset) != value:
                how = "replaces all CRI settings on containerd 1.x" if replaces_all else "has the last word"
                line = line_of(file.text, layout.runtime[-1] if replaces_all else path[-1])
                raise Problem(
                    "containerd-import-overrides",
                    f"The imported {file.path} {how}, so our {path[-1]} would not load.",
                    f"{file.path}, line {line}",
                    f"Move that file's settings into {main.path}, and stop importing it.",
                )


def check(state: State, main: File) -> None:
    """Raise the first reason why containerd would not serve kubelet from this config.toml, which has our settings."""
    _check_flags(state)
    absent = [file["path"] for file in state["imports"] if file["text"] is None]
    if absent:
        line = line_of(main.text, "imports")
        raise invalid(main.path, f"line {line}: it imports {absent[0]}, which does not exist")
    imports = imported(state)
    for file in [main, *imports]:
        for rule in (_daemon, _types, _runtimes, _registries, _durations):
            for words, cause in rule(state, file):
                raise invalid(file.path, f"line {line_of(file.text, *words)}: {cause}")
    _check_imports(state, main, imports)
    # Our edit takes that name out of the file.
    is_repaired = 'invalid disabled plugin URI "cri"' in state["rejection"].replace("\\", "")
    if state["rejection"] and not is_repaired:
        raise invalid(main.path, f"containerd says: {state['rejection']}")
