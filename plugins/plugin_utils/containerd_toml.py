"""Works out containerd's new config.toml and hosts.toml files on the controller, keeping comments."""

import dataclasses
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ..module_utils import containerd, daemon, owned
from ..module_utils.change import Data, Problem

RUNC = "io.containerd.runc.v2"
CNI_FOLDER = "/opt/cni/bin"
_CRI_NAMES = ("cri", "io.containerd.grpc.v1.cri")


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
        for url, unverified in endpoints:
            key = ["host", url, "capabilities"]
            kept = owned.lookup(_parse(path, state["hosts"].get(path)), key, ["pull", "resolve"])
            wanted.setdefault(path, []).append({"path": key, "value": kept})
            if unverified:
                wanted[path].append({"path": ["host", url, "skip_verify"], "value": True})
    return wanted


def _settings(state: Data, want: Data, config: Data, layout: _Layout) -> dict[str, list[Data]]:
    """Our settings for each file."""
    ours = {tuple(entry["path"]): entry for entry in state["record"].get("owned", {}).get(state["path"], [])}
    settings: list[Data] = [{"path": ["version"], "value": layout.version}] if layout.version > 1 else []
    # Only a new containerd gets DATA_DIR, and then keeps it: moving the store would hide every image.
    if ("root",) in ours or (want["data_root"] and not state["version"] and "root" not in config):
        settings.append({"path": ["root"], "value": ours.get(("root",), {}).get("value", want["data_root"])})
    settings += [{"path": ["disabled_plugins"], "without": name, "fault": "cri-plugin-disabled"} for name in _CRI_NAMES]
    settings.append({"path": layout.pause, "value": want["pause_image"]})
    settings += _runtime_settings(config, layout)
    # Debian's package points at /usr/lib/cni, where Calico does not install its plugins.
    bin_dir = [*layout.runtime, "cni", "bin_dir"]
    if owned.lookup(config, bin_dir, ""):
        settings.append({"path": bin_dir, "value": CNI_FOLDER})

    registry = [*layout.images, "registry"]
    older = owned.lookup(config, [*registry, "mirrors"], {}) or any(
        "tls" in host for host in owned.lookup(config, [*registry, "configs"], {}).values()
    )
    if older:
        return {state["path"]: settings + _inline_registries(registry, want)}
    folders = owned.lookup(config, [*registry, "config_path"], "") or containerd.HOSTS_FOLDER
    settings.append({"path": [*registry, "config_path"], "value": folders})
    return {state["path"]: settings, **_hosts_files(folders.split(":")[0], want, state)}


def _expected(state: Data, config: Data, layout: _Layout) -> Data:
    """What `containerd.loaded` must report once the daemon holds this file."""
    runtimes = owned.lookup(config, [*layout.runtime, "containerd", "runtimes"])
    registry, cni = (
        owned.lookup(config, path, {}) for path in ([*layout.images, "registry"], [*layout.runtime, "cni"])
    )
    return {
        "pause image": owned.lookup(config, layout.pause),
        "systemd cgroups": sorted(name for name in runtimes if runtimes[name].get("options", {}).get("SystemdCgroup")),
        "CNI folder": (cni.get("bin_dirs") or [CNI_FOLDER])[0],
        "registry folder": registry.get("config_path", ""),
        "mirrors": {host: mirror.get("endpoint") for host, mirror in registry.get("mirrors", {}).items()},
        "root": state["root_flag"] or config.get("root", "/var/lib/containerd"),
    }


def _merge(path: str, text: str | None, settings: list[Data], record: list[Data]) -> tuple[str, list[owned.Edit], Any]:
    document = _parse(path, text)
    plain = document.unwrap()
    edits, entries = owned.merge(plain, settings, record)
    owned.merge(document, settings, record)
    merged = tomlkit.dumps(document)
    if _parse(path, merged).unwrap() != plain:
        raise _invalid(path, "its tables are laid out in a way that cannot be edited safely")
    return merged, edits, entries


def _edit(state: Data, want: Data) -> Data:
    texts, record = {**state["hosts"], state["path"]: state["text"]}, state["record"].get("owned", {})
    config = _parse(state["path"], state["text"]).unwrap()
    layout = _Layout.of(config)
    result: Data = {"files": {}, "owned": {}}
    for path, settings in {**{path: [] for path in record}, **_settings(state, want, config, layout)}.items():
        text, edits, entries = _merge(path, texts.get(path), settings, record.get(path, []))
        if entries:
            result["owned"][path] = entries
        if edits:
            packaged = state["packaged"] and path == state["path"]
            # containerd's own dump of its defaults spells "not set" as an empty string.
            changes = [dataclasses.asdict(edit.change(path, packaged or edit.before == "")) for edit in edits]
            kept = text if text.strip() else None
            result["files"][path] = {"base": daemon.checksum(texts.get(path)), "text": kept, "changes": changes}
        if path == state["path"]:
            result["expected"] = _expected(state, _parse(path, text).unwrap(), layout)
    return result


def containerd_edit(state: Data, want: Data) -> Data:
    """The `edit` that goes to the containerd module, for a node in this state."""
    try:
        return _edit(state, want)
    except Problem as problem:
        return {"problem": problem.details}
    except (owned.WrongType, AttributeError, TypeError) as error:
        cause = f"a key holds the wrong kind of value ({error})"
        return {"problem": _invalid(state["path"], cause).details}
