"""Works out containerd's new config.toml and hosts.toml files on the controller, keeping comments."""

import contextlib
import copy
import dataclasses
from collections.abc import Iterator
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ..module_utils import containerd, daemon, owned
from ..module_utils.change import Data, Problem

RUNC = "io.containerd.runc.v2"
CNI_FOLDER = "/opt/cni/bin"
_CRI_NAMES = ("cri", "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime", "io.containerd.cri.v1.images")
_DEFAULT_ROOT = "/var/lib/containerd"


def _invalid(path: str, cause: object) -> Problem:
    fix = f"Correct {path} by hand. provision never replaces a file that it cannot read."
    return Problem("containerd-config-invalid", f"{path} is not valid: {cause}.", fix=fix)


def _parse(path: str, text: str | None) -> tomlkit.TOMLDocument:
    if text and "\ufffd" in text:
        raise _invalid(path, f"line {len(text[: text.index(chr(0xFFFD)) + 1].splitlines())} is not UTF-8")
    try:
        return tomlkit.parse(text or "")
    except TOMLKitError as error:
        raise _invalid(path, error) from error


@dataclasses.dataclass(frozen=True)
class _Layout:
    """Where one version of the file keeps the CRI plugin's settings."""

    version: int
    runtime: list[str]
    images: list[str]
    pause: list[str]

    @classmethod
    def of(cls, config: Data) -> "_Layout":
        names = [*config.get("plugins", {}), *(name for name in config.get("disabled_plugins", []) if name != "cri")]
        version = config.get("version", 1 if any("." not in name for name in names) else 2)
        if version >= 3:
            images = ["plugins", "io.containerd.cri.v1.images"]
            return cls(
                version, ["plugins", "io.containerd.cri.v1.runtime"], images, [*images, "pinned_images", "sandbox"]
            )
        both = ["plugins", _CRI_NAMES[version - 1]]
        return cls(version, both, both, [*both, "sandbox_image"])


def _runtime_settings(config: Data, layout: _Layout) -> list[Data]:
    table = [*layout.runtime, "containerd", "runtimes"]
    types = {name: runtime.get("runtime_type") or RUNC for name, runtime in owned.lookup(config, table, {}).items()}
    settings: list[Data] = []
    for name, kind in {"runc": RUNC, **types}.items():
        if kind.startswith("io.containerd.runc."):
            # Naming a runtime in the file drops its built-in type.
            settings.append({"path": [*table, name, "runtime_type"], "value": kind})
            settings.append({"path": [*table, name, "options", "SystemdCgroup"], "value": True})
    return settings


def _leaves(table: Data, path: list[str]) -> Iterator[tuple[list[str], Any]]:
    for key, value in table.items():
        yield from _leaves(value, [*path, key]) if isinstance(value, dict) else [([*path, key], value)]


def _vendor_runtime(want: Data, config: Data, layout: _Layout, record: list[Data]) -> list[Data]:
    table, runtime = [*layout.runtime, "containerd"], daemon.vendor_runtime(want)
    settings = daemon.definitions(record, "BinaryName", but=runtime.get("name", ""))
    if not runtime:
        return settings
    own, default = [*table, "runtimes", runtime["name"]], [*table, "default_runtime_name"]
    present = owned.lookup(config, [*own, "options", "BinaryName"], "")
    program = present if daemon.same_program(present, runtime["path"]) else runtime["path"]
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


def _endpoints(want: Data) -> dict[str, list[tuple[str, bool]]]:
    """Each registry's endpoints, and whether to skip verification. As in Docker, insecure is HTTPS, then HTTP."""
    endpoints = {host: [(f"https://{host}", True), (f"http://{host}", False)] for host in want["insecure"]}
    mirrors = [(url, url.startswith("https:") and url.split("/")[2] in want["insecure"]) for url in want["mirrors"]]
    return {**endpoints, "docker.io": mirrors + endpoints.get("docker.io", [])}


def _inline_registries(registry: list[str], want: Data) -> list[Data]:
    """containerd refuses hosts.toml files beside the older tables, so where those are in use we use them too."""
    settings: list[Data] = []
    for host, endpoints in _endpoints(want).items():
        settings += [{"path": [*registry, "mirrors", host, "endpoint"], "item": url} for url, _ in endpoints]
    unverified = [[*registry, "configs", host, "tls", "insecure_skip_verify"] for host in want["insecure"]]
    return settings + [{"path": path, "value": True} for path in unverified]


def _hosts_files(folder: str, want: Data, state: Data) -> dict[str, list[Data]]:
    wanted: dict[str, list[Data]] = {}
    for host, endpoints in _endpoints(want).items():
        path = f"{folder}/{host}/hosts.toml"
        ours = [entry["path"] for entry in state["record"].get("owned", {}).get(path, [])]
        for url, unverified in endpoints:
            key, settings = ["host", url, "capabilities"], wanted.setdefault(path, [])
            table = owned.lookup(_parse(path, state["hosts"].get(path)), key[:-1], None)
            # The operator's own entry stays as it is: one that lists no capabilities has them all.
            if table is None or key in ours:
                settings.append({"path": key, "value": (table or {}).get("capabilities", ["pull", "resolve"])})
            if unverified:
                settings.append({"path": ["host", url, "skip_verify"], "value": True})
    return wanted


def _root(state: Data, want: Data, config: Data, kept: str) -> str:
    """Only a new containerd gets DATA_DIR, and keeps it until the operator moves the store: a move hides images."""
    if not kept:
        return "" if state["version"] or "root" in config else str(want["data_root"])
    if config.get("root"):
        return kept if config["root"] == kept else ""
    return "" if (state["live"] or {}).get("root") == _DEFAULT_ROOT else kept


def _settings(state: Data, want: Data, config: Data, layout: _Layout) -> dict[str, list[Data]]:
    """Our settings for each file."""
    ours = {tuple(entry["path"]): entry for entry in state["record"].get("owned", {}).get(state["path"], [])}
    settings: list[Data] = [{"path": ["version"], "value": layout.version}] if layout.version > 1 else []
    if root := _root(state, want, config, ours.get(("root",), {}).get("value", "")):
        settings.append({"path": ["root"], "value": root})
    settings += [{"path": ["disabled_plugins"], "without": name, "fault": "cri-plugin-disabled"} for name in _CRI_NAMES]
    settings.append({"path": layout.pause, "value": want["pause_image"]})
    settings += _runtime_settings(config, layout) + _vendor_runtime(want, config, layout, list(ours.values()))
    # Debian points at /usr/lib/cni, where Calico does not install its plugins: 12 in the file, 13 in the program.
    bin_dir, bin_dirs = ([*layout.runtime, "cni", key] for key in ("bin_dir", "bin_dirs"))
    built_in = (state["live"] or {}).get("CNI folder")
    if owned.lookup(config, bin_dirs, []) and not owned.lookup(config, bin_dir, ""):
        settings.append({"path": bin_dirs, "item": CNI_FOLDER})
    elif owned.lookup(config, bin_dir, "") or built_in != CNI_FOLDER:
        settings.append({"path": bin_dir, "value": CNI_FOLDER})

    registry = [*layout.images, "registry"]
    older = owned.lookup(config, [*registry, "mirrors"], {}) or any(
        "tls" in host for host in owned.lookup(config, [*registry, "configs"], {}).values()
    )
    if older:
        return {state["path"]: settings + _inline_registries(registry, want)}
    key = [*registry, "config_path"]
    folders = owned.lookup(config, key, "") or containerd.HOSTS_FOLDER
    first = folders.split(":")[0]
    hosts = _hosts_files(first, want, state)
    # From 2.1 a pull can take a list of folders for one name, and then reads no hosts.toml. 2.2 generates such a list.
    if hosts or not ours.get(tuple(key), {}).get("earlier"):
        settings.append({"path": key, "value": first if hosts and state["version"] >= [2, 1] else folders})
    return {state["path"]: settings, **hosts}


def _program(runtime: Data) -> str:
    return str(runtime.get("options", {}).get("BinaryName") or "runc")


def _expected(state: Data, config: Data, layout: _Layout) -> Data:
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
    return {
        # One that an imported file defines or selects is beyond what this file can tell.
        **({containerd.DEFAULT_RUNTIME: _program(runtimes[default])} if default in runtimes else {}),
        "pause image": owned.lookup(config, layout.pause),
        "systemd cgroups": sorted(name for name in runtimes if runtimes[name].get("options", {}).get("SystemdCgroup")),
        "CNI folder": (cni.get("bin_dirs") or [CNI_FOLDER])[0],
        "registry folder": registry.get("config_path", ""),
        "mirrors": {host: mirror.get("endpoint") for host, mirror in registry.get("mirrors", {}).items()},
        "root": state["root_flag"] or config.get("root") or _DEFAULT_ROOT,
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
    document = _parse(path, text)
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
    raise _invalid(path, f"its tables are laid out so that {'.'.join(key)} cannot be edited safely")


def _merge(path: str, text: str | None, settings: list[Data], record: list[Data]) -> tuple[str, list[owned.Edit], Any]:
    before, merged = _parse(path, text).unwrap(), text or ""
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
    texts, record = {**state["hosts"], state["path"]: state["text"]}, state["record"].get("owned", {})
    config = _parse(state["path"], state["text"]).unwrap()
    layout = _Layout.of(config)
    result: Data = {"files": {}, "owned": {}}
    wanted = _kept_by_a_reset(state, config) if want is None else _settings(state, want, config, layout)
    for path, settings in {**{path: [] for path in record}, **wanted}.items():
        text, edits, entries = _merge(path, texts.get(path), settings, record.get(path, []))
        if entries:
            result["owned"][path] = entries
        if edits:
            packaged = state["packaged"] and path == state["path"]
            # containerd's own dump of its defaults spells them out, and "not set" as an empty string.
            changes = [dataclasses.asdict(edit.change(path, packaged or edit.before in ("", "runc"))) for edit in edits]
            kept = text if text.strip() else None
            result["files"][path] = {"base": daemon.checksum(texts.get(path)), "text": kept, "changes": changes}
        if path == state["path"] and want is not None:
            result["expected"] = _expected(state, _parse(path, text).unwrap(), layout)
    return result


def containerd_edit(state: Data, want: Data | None) -> Data:
    """The `edit` that goes to the containerd module, for a node in this state. With no `want`, ours come off."""
    try:
        return _edit(state, want)
    except Problem as problem:
        return {"problem": problem.details}
    except (owned.WrongType, AttributeError, TypeError) as error:
        cause = f"a key holds the wrong kind of value ({error})"
        return {"problem": _invalid(state["path"], cause).details}
