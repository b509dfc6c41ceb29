"""Works out why containerd, or its CRI plugin, would refuse its settings, and repairs what has one sure repair.

`containerd config dump` only decodes a file. These rules are those that the plugin applies as it loads.
Each yields the words that lead to the line at fault, and the cause.
"""

import re
from collections.abc import Iterator

from ...module_utils.core import owned
from ...module_utils.core.change import Data, Problem
from ...module_utils.linux import daemon
from ...module_utils.linux.named_paths import line_of
from ...module_utils.runtime import cri
from .containerd_layout import DEFAULT_ROOT, RUNC, File, imported, invalid

Faults = Iterator[tuple[list[str], str]]

#: The first shim. It alone takes `systemd_cgroup`, `no_pivot`, `runtime_engine` and `runtime_root`.
_LINUX_V1 = "io.containerd.runtime.v1.linux"
_DROPPED_IN_2 = (_LINUX_V1, "io.containerd.runc.v1")
_DURATION = re.compile(r"[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|ms|s|m|h))+)")
_FLAGS = ("config", "c", "log-level", "l", "address", "a", "root", "state")
#: These two releases give `config_path` a default, and then refuse it beside `mirrors`.
_WITH_A_DEFAULT_FOLDER = ([2, 2, 0], [2, 2, 1])


def _is_1x(state: Data, file: File) -> bool:
    """One that is yet to be installed may be."""
    return bool(state["version"] < [2]) and file.layout.version < 3


def keeps_the_old_default(state: Data, want: Data, file: File) -> bool:
    """Whether the old table decides, and does no harm: it has systemd cgroups, and hides no vendor's runtime."""
    table = file.table(file.layout.old_default)
    with_systemd = table.get("options", {}).get("SystemdCgroup")
    if table.get("runtime_type") == _LINUX_V1:
        with_systemd = file.table(file.layout.runtime).get("systemd_cgroup")
    return bool(_is_1x(state, file) and table.get("runtime_type") and with_systemd and not daemon.vendor_runtime(want))


def _default_type(file: File) -> str:
    named = [*file.layout.runtimes, file.string(file.layout.default_name) or "runc", "runtime_type"]
    return file.string([*file.layout.old_default, "runtime_type"]) or file.string(named) or RUNC


def _repair(path: list[str], value: object, why: str, fault: str = "containerd-config-invalid") -> Data:
    return {"path": path, "value": value, "why": why, "fault": fault}


def repairs(state: Data, want: Data, theirs: File) -> list[Data]:
    """The settings that make the operator's file load, and ours take effect. `theirs` has none of ours in it."""
    layout, vendor = theirs.layout, daemon.vendor_runtime(want)
    runtimes, name = theirs.table(layout.runtimes), theirs.string(layout.default_name) or "runc"
    settings, keeps_old = [], keeps_the_old_default(state, want, theirs)
    if _is_1x(state, theirs) and theirs.table(layout.old_default).get("runtime_type") and not keeps_old:
        why = "since that old table overrides default_runtime_name"
        fault = vendor.get("fault", "cgroup-driver-mismatch")
        settings.append(_repair([*layout.old_default, "runtime_type"], "", why, fault))
    if not (vendor or keeps_old or state["imports"] or name in ("runc", *runtimes)):
        settings.append(_repair(layout.default_name, "runc", f'since no runtime "{name}" is defined'))

    has_old_key = _is_1x(state, theirs) and theirs.table(layout.runtime).get("systemd_cgroup") is True
    kind = _default_type(theirs) if keeps_old else runtimes.get(name, {}).get("runtime_type")
    keeps_linux_v1 = has_old_key and kind == _LINUX_V1 and not vendor
    if has_old_key and not keeps_linux_v1:
        why = "since the CRI plugin does not load with it. SystemdCgroup takes its place"
        settings.append(_repair([*layout.runtime, "systemd_cgroup"], False, why))
    for one in dict.fromkeys(("runc", name)):
        kind = runtimes.get(one, {}).get("runtime_type")
        if kind in _DROPPED_IN_2 and state["version"] >= [2]:
            settings.append(_repair([*layout.runtimes, one, "runtime_type"], RUNC, f"since containerd 2 has no {kind}"))
        elif kind == _LINUX_V1 and not keeps_linux_v1:
            why = f"since {kind} does not take SystemdCgroup"
            settings.append(_repair([*layout.runtimes, one, "runtime_type"], RUNC, why, "cgroup-driver-mismatch"))
    if state["version"] in _WITH_A_DEFAULT_FOLDER and layout.version >= 3:
        registry = theirs.table(layout.registry)
        if registry.get("mirrors") and not registry.get("config_path"):
            why = "since its default cannot be set beside mirrors"
            settings.append(_repair([*layout.registry, "config_path"], "", why))
    return settings


def _daemon(state: Data, file: File) -> Faults:
    version, config = file.layout.version, file.config
    newest = 4 if state["version"] >= [2, 3] else 3 if state["version"] >= [2] else 2
    if state["version"] and version > newest:
        yield ["version"], f"this containerd reads files up to version {newest}, not {version}"
    short = [name for key in ("disabled_plugins", "required_plugins") for name in config.get(key, [])]
    short += config.get("plugins", {}) if state["version"] < [2] else []
    for name in short if config.get("version", 1) > 1 else ():
        if "." not in name:
            yield ["version", name], f"a file of version {version} needs a full name, io.containerd.*, for {name}"
    if (config.get("root") or DEFAULT_ROOT) == (config.get("state") or "/run/containerd"):
        yield ["state"], "root and state must be different folders"
    address = file.string(["grpc", "address"]) or file.string(["plugins", "io.containerd.server.v1.grpc", "address"])
    if address and address.removeprefix("/var") != cri.SOCKET and not state["live"]:
        yield [address], f"containerd would listen on {address}, and kubelet looks for it on {cri.SOCKET}"


def _runtimes(state: Data, file: File) -> Faults:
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


def _registries(state: Data, file: File) -> Faults:
    registry = file.table(file.layout.registry)
    has_tls = _is_1x(state, file) and any("tls" in host for host in registry.get("configs", {}).values())
    older = "mirrors" if registry.get("mirrors") else "tls" if has_tls else ""
    if older and registry.get("config_path"):
        line = line_of(file.text, "config_path")
        yield [older], f"{older} and config_path (line {line}) exclude each other, so keep only one"
    elif older and state["version"] in _WITH_A_DEFAULT_FOLDER and file.layout.version < 3:
        yield [older], "containerd 2.2.0 and 2.2.1 take no mirrors in a file of this version, and 2.2.2 does again"


def _types(state: Data, file: File) -> Faults:
    """For a containerd that is yet to be installed, and so cannot be asked. Its keys' names tell their types."""
    layout = file.layout
    tables = [[], ["grpc"], layout.runtime, layout.images, [*layout.runtime, "containerd"], [*layout.runtime, "cni"]]
    for key, value in (pair for path in tables if not state["version"] for pair in file.table(path).items()):
        if re.match("(en|dis)able_|discard_|systemd_cgroup", key) and not isinstance(value, bool):
            yield [key], f"{key} must be true or false, without quotes"
        elif re.fullmatch(r"max_\w+|oom_score|[ug]id", key) and type(value) is not int:
            yield [key], f"{key} must be a number, without quotes"


def _durations(state: Data, file: File) -> Faults:
    layout = file.layout
    given = {**file.table(layout.runtime), **file.table(layout.images), **file.table(["timeouts"])}
    keys = ["stream_idle_timeout", *file.table(["timeouts"])]
    keys += ["image_pull_progress_timeout", "drain_exec_sync_io_timeout"] if state["version"] >= [1, 7] else []
    for key in keys:
        if given.get(key) and not (isinstance(given[key], str) and _DURATION.fullmatch(given[key])):
            yield [key], f'{key} must be a time in quotes, such as "5m0s"'


def _check_flags(state: Data) -> None:
    address = (state["flags"].get("address") or state["flags"].get("a") or [cri.SOCKET])[-1]
    causes = [f"it has no flag --{flag}" for flag in state["flags"] if flag not in _FLAGS]
    if address.removeprefix("/var") != cri.SOCKET and not state["live"]:
        causes.append(f"it would listen on {address}, and kubelet looks for it on {cri.SOCKET}")
    if causes:
        fix = "Correct the flag in the file that `systemctl cat containerd` shows it in."
        raise Problem("runtime-flag-invalid", f"containerd would not work with its unit's flags: {causes[0]}.", "", fix)


def _check_imports(state: Data, ours: File, files: list[File]) -> None:
    """containerd 1.x takes the last file's CRI table whole. Later ones merge the tables, key by key."""
    whole = _is_1x(state, ours)
    with_cri = [file for file in files if file.table(file.layout.runtime) or file.table(file.layout.images)]
    default = ours.string(ours.layout.default_name) or "runc"
    is_ours = bool(ours.string([*ours.layout.runtimes, default, "options", "BinaryName"]))
    for file in with_cri[-1:] if whole else with_cri:
        layout = file.layout
        selected = file.string(layout.default_name) or ("runc" if whole else default)
        # Each key's path, the value that we need, and containerd's own.
        needed: list[tuple[list[str], object, object]] = []
        needed += [([*layout.runtimes, selected, "options", "SystemdCgroup"], True, False)]
        needed += [(layout.default_name, default, "runc")] if is_ours else []
        # Where pods run, the pause image that it names has been found.
        needed += [] if state["pods"] else [(layout.pause, ours.string(ours.layout.pause), "")]
        for path, value, built_in in needed:
            if owned.lookup(file.config, path, built_in if whole else value) != value:
                how = "replaces all CRI settings on containerd 1.x" if whole else "has the last word"
                raise Problem(
                    "containerd-import-overrides",
                    f"The imported {file.path} {how}, so our {path[-1]} would not load.",
                    f"{file.path}, line {line_of(file.text, path[-1] if not whole else layout.runtime[-1])}",
                    f"Move that file's settings into {ours.path}, and stop importing it.",
                )


def check(state: Data, ours: File) -> None:
    """Raise the first reason why containerd would not serve kubelet from this config.toml."""
    _check_flags(state)
    for one in state["imports"]:
        if one["text"] is None:
            line = line_of(ours.text, "imports")
            raise invalid(ours.path, f"line {line}: it imports {one['path']}, which does not exist")
    files = imported(state)
    for file in [ours, *files]:
        for rule in (_daemon, _types, _runtimes, _registries, _durations):
            for words, cause in rule(state, file):
                raise invalid(file.path, f"line {line_of(file.text, *words)}: {cause}")
    _check_imports(state, ours, files)
    # We take that name out.
    if state["rejection"] and 'invalid disabled plugin URI "cri"' not in state["rejection"].replace("\\", ""):
        raise invalid(ours.path, f"containerd says: {state['rejection']}")
