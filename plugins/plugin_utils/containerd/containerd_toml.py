"""Works out containerd's new config.toml and hosts.toml files on the controller, keeping comments."""

import contextlib
import copy
import dataclasses
from collections.abc import Iterator
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ...module_utils.core import owned
from ...module_utils.core.change import Change, Data, Problem
from ...module_utils.linux import daemon
from ...module_utils.runtime import containerd
from ...module_utils.runtime.guards import device_guard
from . import containerd_registries, containerd_rules
from .containerd_layout import CRI_NAMES, DEFAULT_ROOT, RUNC, File, Layout, imported, invalid, parse

CNI_FOLDER = "/opt/cni/bin"


def _runtime_settings(config: Data, layout: Layout, repaired: list[list[str]]) -> list[Data]:
    table = [*layout.runtime, "containerd", "runtimes"]
    types = {name: runtime.get("runtime_type") or RUNC for name, runtime in owned.lookup(config, table, {}).items()}
    settings: list[Data] = []
    for name, kind in {"runc": RUNC, **types}.items():
        if kind.startswith("io.containerd.runc.") or [*table, name, "runtime_type"] in repaired:
            # Naming a runtime in the file drops its built-in type.
            settings.append({"path": [*table, name, "runtime_type"], "value": kind})
            settings.append({"path": [*table, name, "options", "SystemdCgroup"], "value": True})
    return settings


def _leaves(table: Data, path: list[str]) -> Iterator[tuple[list[str], Any]]:
    for key, value in table.items():
        yield from _leaves(value, [*path, key]) if isinstance(value, dict) else [([*path, key], value)]


def _vendor_runtime(want: Data, config: Data, layout: Layout, record: list[Data]) -> list[Data]:
    table, runtime = [*layout.runtime, "containerd"], daemon.vendor_runtime(want)
    settings = daemon.definitions(device_guard.not_only_wrapped(record), "BinaryName", but=runtime.get("name", ""))
    if not runtime:
        return settings
    own, default = [*table, "runtimes", runtime["name"]], [*table, "default_runtime_name"]
    present = owned.lookup(config, [*own, "options", "BinaryName"], "")
    program = present if daemon.same_program(present, runtime["path"]) else runtime["path"]
    program = device_guard.wrapper_of(program) if device_guard.is_wanted(want) else program
    ours = [entry["path"] for entry in record]
    # Pods should keep what the operator gave runc, such as its limits.
    for key, value in _leaves(owned.lookup(config, [*table, "runtimes", "runc"], {}), own):
        if value and (key in ours or owned.lookup(config, key, None) is None):
            settings.append({"path": key, "value": value})
    return [
        *settings,
        {"path": [*own, "runtime_type"], "value": owned.lookup(config, [*own, "runtime_type"], RUNC)},
        {"path": [*own, "options", "SystemdCgroup"], "value": True},
        {"path": [*own, "options", "BinaryName"], "value": program},
        {"path": default, "value": runtime["name"]},
    ]


def _guarded(want: Data, file: File) -> list[Data]:
    keys = [[*file.layout.runtimes, name, "options", "BinaryName"] for name in file.table(file.layout.runtimes)]
    return device_guard.settings([(key, file.string(key)) for key in keys], want)


def _root(state: Data, want: Data, config: Data, kept: str) -> str:
    """Only a new containerd gets DATA_DIR, and keeps it until the operator moves the store: a move hides images."""
    if not kept:
        return "" if state["version"] or "root" in config else str(want["data_root"])
    if config.get("root"):
        return kept if config["root"] == kept else ""
    return "" if (state["live"] or {}).get("root") == DEFAULT_ROOT else kept


def _theirs(state: Data, config: Data) -> File:
    """The file as it would be without our settings."""
    theirs = copy.deepcopy(config)
    owned.merge(theirs, [], state["record"].get("owned", {}).get(state["path"], []))
    return File(state["path"], state["text"], theirs)


def _settings(state: Data, want: Data, config: Data, layout: Layout) -> dict[str, list[Data]]:
    """Our settings for each file."""
    ours = {tuple(entry["path"]): entry for entry in state["record"].get("owned", {}).get(state["path"], [])}
    settings: list[Data] = [{"path": ["version"], "value": layout.version}] if layout.version > 1 else []
    if root := _root(state, want, config, ours.get(("root",), {}).get("value", "")):
        settings.append({"path": ["root"], "value": root})
    settings += [{"path": ["disabled_plugins"], "without": name, "fault": "cri-plugin-disabled"} for name in CRI_NAMES]
    settings.append({"path": layout.pause, "value": want["pause_image"]})
    repairs = containerd_rules.repairs(state, want, _theirs(state, config))
    settings += _runtime_settings(config, layout, [repair["path"] for repair in repairs])
    settings += _vendor_runtime(want, config, layout, list(ours.values()))
    selected = [*layout.runtimes, daemon.vendor_runtime(want).get("name"), "options", "BinaryName"]
    settings += [one for one in _guarded(want, File(state["path"], state["text"], config)) if one["path"] != selected]
    # Debian points at /usr/lib/cni, where Calico does not install its plugins: 12 in the file, 13 in the program.
    bin_dir, bin_dirs = ([*layout.runtime, "cni", key] for key in ("bin_dir", "bin_dirs"))
    built_in = (state["live"] or {}).get("CNI folder")
    if owned.lookup(config, bin_dirs, []) and not owned.lookup(config, bin_dir, ""):
        settings.append({"path": bin_dirs, "item": CNI_FOLDER})
    elif owned.lookup(config, bin_dir, "") or built_in != CNI_FOLDER:
        settings.append({"path": bin_dir, "value": CNI_FOLDER})

    registries, hosts = containerd_registries.settings(state, want, config, layout)
    # NVIDIA's own tool defines its runtime in an imported file.
    in_imports = {file.path: guarded for file in imported(state) if (guarded := _guarded(want, file))}
    return {state["path"]: settings + registries + repairs, **hosts, **in_imports}


def _program(runtime: Data) -> str:
    return str(runtime.get("options", {}).get("BinaryName") or "runc")


def _expected(state: Data, config: Data, layout: Layout) -> Data:
    """What `containerd.loaded` must report once the daemon holds this file."""
    runtimes = owned.lookup(config, [*layout.runtime, "containerd", "runtimes"])
    registry, cni = (
        owned.lookup(config, path, {}) for path in ([*layout.images, "registry"], [*layout.runtime, "cni"])
    )
    default = owned.lookup(config, [*layout.runtime, "containerd", "default_runtime_name"], "")
    was_ours = any(
        "default_runtime_name" in one["path"] for one in state["record"].get("owned", {}).get(state["path"], [])
    )
    default = default or ("" if config.get("imports") and not was_ours else "runc")
    old_table = owned.lookup(config, layout.old_default, {})
    is_decisive = bool(old_table.get("runtime_type")) and state["version"] < [2]
    selected = old_table if is_decisive else runtimes.get(default)
    return {
        **(
            {containerd.OLD_TABLE: is_decisive} if old_table and (state["live"] or {}).get(containerd.OLD_TABLE) else {}
        ),
        # One that an imported file defines or selects is beyond what this file can tell.
        **({containerd.DEFAULT_RUNTIME: _program(selected)} if selected is not None else {}),
        "pause image": owned.lookup(config, layout.pause),
        "systemd cgroups": sorted(name for name in runtimes if runtimes[name].get("options", {}).get("SystemdCgroup")),
        "CNI folder": (cni.get("bin_dirs") or [CNI_FOLDER])[0],
        "registry folder": registry.get("config_path", ""),
        "mirrors": {host: mirror.get("endpoint") for host, mirror in registry.get("mirrors", {}).items()},
        "root": state["root_flag"] or config.get("root") or DEFAULT_ROOT,
    }


def _steps(before: Data, after: Data, path: list[str]) -> Iterator[tuple[list[str], Any]]:
    """The keys to set or remove, each as near to the top as it can be."""
    for key in {**before, **after}:
        old, new = before.get(key, owned.ABSENT), after.get(key, owned.ABSENT)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from _steps(old, new, [*path, key])
        elif old != new or type(old) is not type(new):
            yield [*path, key], new


def _put(document: owned.Document, key: list[str], value: Any) -> None:
    if value is not owned.ABSENT:
        owned.store(document, key, value)
        return
    for part in key[:-1]:
        document = document[part]
    del document[key[-1]]


def _step(path: str, text: str, key: list[str], value: Any) -> str:
    """tomlkit can misplace a key among dotted keys or scattered tables, so each result is read back."""
    document = parse(path, text)
    expected, alone = document.unwrap(), tomlkit.document()
    _put(expected, key, value)
    with contextlib.suppress(TOMLKitError):
        _put(document, key, value)
        if tomlkit.parse(edited := tomlkit.dumps(document)).unwrap() == expected:
            return edited
    if value is not owned.ABSENT:
        _put(alone, key, value)
        with contextlib.suppress(TOMLKitError):
            if tomlkit.parse(appended := f"{text}\n{tomlkit.dumps(alone)}").unwrap() == expected:
                return appended
    raise invalid(path, f"its tables are laid out so that {'.'.join(key)} cannot be edited safely")


def _merge(path: str, text: str | None, settings: list[Data], record: list[Data]) -> tuple[str, list[owned.Edit], Any]:
    before, merged = parse(path, text).unwrap(), text or ""
    after = copy.deepcopy(before)
    edits, entries = owned.merge(after, settings, record)
    # Removals come last: a table with no heading of its own would vanish along with its last key.
    for key, value in sorted(_steps(before, after, []), key=lambda step: step[1] is owned.ABSENT):
        merged = _step(path, merged, key, value)
    return merged, edits, entries


def _kept_by_a_reset(state: Data, config: Data) -> dict[str, list[Data]]:
    """Moving the store would hide every image."""
    ours = state["record"].get("owned", {}).get(state["path"], [])
    root = [entry for entry in ours if entry["path"] == ["root"] and entry["value"] == config.get("root")]
    return {state["path"]: [{"path": ["root"], "value": entry["value"]} for entry in root]}


def _edit(state: Data, want: Data | None) -> Data:
    texts, record = containerd.observed_texts(state), state["record"].get("owned", {})
    config = parse(state["path"], state["text"]).unwrap()
    layout = Layout.of(config)
    result: Data = {"files": {}, "owned": {}}
    wanted = _kept_by_a_reset(state, config) if want is None else _settings(state, want, config, layout)
    for path, settings in {**{path: [] for path in record}, **wanted}.items():
        text, edits, entries = _merge(path, texts.get(path), settings, record.get(path, []))
        device_guard.explain(edits)
        if entries:
            result["owned"][path] = entries
        ordered = (
            text
            if path == state["path"] or not want
            else containerd_registries.with_the_hub_last(path, text, want["mirrors"])
        )
        if edits or ordered != text:
            packaged = state["packaged"] and path == state["path"]
            # containerd's own dump of its defaults spells them out, and "not set" as an empty string.
            changes = [dataclasses.asdict(edit.change(path, packaged or edit.before in ("", "runc"))) for edit in edits]
            changes += (
                [dataclasses.asdict(Change(path, "Try our mirrors before Docker Hub"))] if ordered != text else []
            )
            kept = ordered if ordered.strip() else None
            result["files"][path] = {"base": daemon.checksum(texts.get(path)), "text": kept, "changes": changes}
        if path == state["path"] and want is not None:
            ours = File(path, state["text"], parse(path, text).unwrap())
            containerd_rules.check(state, ours)
            result["expected"] = _expected(state, ours.config, layout)
            if device_guard.is_wanted(want) and containerd.UNGUARDED in (state["live"] or {}):
                result["expected"][containerd.UNGUARDED] = []
    return result


def containerd_edit(state: Data, want: Data | None) -> Data:
    """The `edit` that goes to the containerd module, for a node in this state. With no `want`, ours come off."""
    try:
        return _edit(state, want)
    except Problem as problem:
        return {"problem": problem.details}
    except (owned.WrongType, AttributeError, TypeError) as error:
        cause = f"a key holds the wrong kind of value ({error})"
        return {"problem": invalid(state["path"], cause).details}
