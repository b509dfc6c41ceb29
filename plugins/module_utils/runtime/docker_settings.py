"""Decides what goes into Docker's daemon.json, and compares that file with the running daemon."""

from __future__ import annotations

import contextlib
import copy
import ipaddress
import json
from typing import Any

from ..core import owned
from ..core.change import Data, Problem
from ..linux import daemon
from ..linux.named_paths import line_of
from . import docker_keys
from .guards import device_guard

CGROUP_OPTION = "native.cgroupdriver="
PROGRAMS = "runtimes' programs"
BYTE_ORDER_MARK = "\ufeff"
_SNAPSHOTTER = ["features", "containerd-snapshotter"]
_BUILT_IN_RUNTIMES = ("runc", "io.containerd.runc.v2", "io.containerd.runtime.v1.linux")
_TYPES = {
    **dict.fromkeys(("exec-opts", "registry-mirrors", "insecure-registries", "labels", "hosts", "dns"), list),
    **dict.fromkeys(("runtimes", "log-opts", "features", "proxies"), dict),
    **dict.fromkeys(("data-root", "storage-driver", "default-runtime", "log-driver", "bip"), str),
    **dict.fromkeys(("live-restore", "debug", "iptables"), bool),
}
#: What a reload applies, of the settings that `docker info` shows, each with the value that resets it.
RELOADED: Data = {
    "registry-mirrors": [],
    "insecure-registries": [],
    "default-runtime": "runc",
    "runtimes": {},
    "live-restore": False,
    "debug": False,
    "labels": [],
}


def invalid(path: str, cause: str) -> Problem:
    fix = f"Correct {path} by hand. Docker would not start from it, and provision never replaces it."
    return Problem("docker-daemon-json-invalid", f"{path} is not valid: {cause}.", fix=fix)


def _as_docker_reads(pairs: list[tuple[str, Any]]) -> Data:
    """Of a key that is given twice, Docker takes the last value, but joins two objects."""
    found: Data = {}
    for key, value in pairs:
        both = isinstance(value, dict) and isinstance(found.get(key), dict)
        found[key] = {**found[key], **value} if both else value
    return found


def parse(path: str, text: str | None) -> Data:
    def refuse(constant: str) -> None:
        raise invalid(path, f"JSON has no {constant}")

    source = (text or "").lstrip(BYTE_ORDER_MARK)
    source = source if source.strip() else "{}"
    try:
        document = json.loads(source, parse_constant=refuse, object_pairs_hook=_as_docker_reads)
    except json.JSONDecodeError as error:
        raise invalid(path, f"line {error.lineno}, column {error.colno}: {error.msg}") from error
    if not isinstance(document, dict):
        raise invalid(path, "line 1: it must be one object in braces")
    for key, kind in _TYPES.items():
        if document.get(key) is not None and not isinstance(document[key], kind):
            line = source.split(f'"{key}"')[0].count("\n") + 1
            raise invalid(path, f"line {line}: {key} must be like {json.dumps(kind())}")
    return document


def flag_settings(flags: dict[str, list[str]]) -> dict[str, list[str]]:
    settings: dict[str, list[str]] = {}
    for flag, values in flags.items():
        settings.setdefault(docker_keys.KEY_OF_FLAG.get(flag, flag), []).extend(values)
    return settings


def _normal(key: str, item: Any) -> str:
    """A value as Docker reports it."""
    if key == "labels":
        return str(item)
    text = str(item).rstrip("/")
    if key != "insecure-registries":
        return text
    with contextlib.suppress(ValueError):
        if "/" in text:
            return str(ipaddress.ip_network(text, strict=False))
    return text.split("://")[-1]


def _data_root(state: Data, want: Data, document: Data) -> str:
    """Only a new Docker gets DATA_DIR, and keeps it until the operator moves the store: a move hides every image."""
    kept = [entry["value"] for entry in state["record"].get("owned", []) if entry["path"] == ["data-root"]]
    if not kept:
        return "" if state["version"] or {"data-root", "graph"} & set(document) else str(want["data_root"])
    if document.get("data-root"):
        return str(kept[0]) if document["data-root"] == kept[0] else ""
    runs_without_it = state["live"] and state["live"]["data-root"] == state["data_root"]
    return "" if runs_without_it else str(kept[0])


def _image_store(state: Data, document: Data) -> list[Data]:
    """Keep the images of a Docker that we install in its data root.

    From 29 a new Docker puts them in containerd's folder. Naming a storage driver would prevent that too, but
    only this leaves Docker to choose the one that suits the file system, and an earlier store.
    """
    chosen = owned.lookup(document, _SNAPSHOTTER, None)
    is_new = not state["version"] and chosen is None and not document.get("storage-driver")
    is_ours = chosen is False and any(entry["path"] == _SNAPSHOTTER for entry in state["record"].get("owned", []))
    return [{"path": _SNAPSHOTTER, "value": False}] if is_new or is_ours else []


def _paths(runtimes: Data | None) -> dict[str, str]:
    """Each runtime's program, from daemon.json or `docker info`."""
    paths = {name: runtime.get("path") for name, runtime in (runtimes or {}).items() if isinstance(runtime, dict)}
    return {name: path for name, path in paths.items() if path and isinstance(path, str)}


def _vendor_runtime(state: Data, want: Data, document: Data) -> list[Data]:
    runtime, record = daemon.vendor_runtime(want), device_guard.not_only_wrapped(state["record"].get("owned", []))
    settings = daemon.definitions(record, "path", but=runtime.get("name", ""))
    defined = [(["runtimes", name, "path"], path) for name, path in _paths(document.get("runtimes")).items()]
    settings += device_guard.settings(defined, want)
    if not runtime:
        return settings
    given = (document.get("runtimes") or {}).get(runtime["name"])
    present = given.get("path") if isinstance(given, dict) else None
    program = present if daemon.same_program(present, runtime["path"]) else runtime["path"]
    program = device_guard.wrapper_of(str(program)) if device_guard.is_wanted(want) else program
    by_flag = [given.partition("=")[0] for given in flag_settings(state["flags"]).get("runtimes", [])]
    if runtime["name"] not in by_flag:
        settings.append({"path": ["runtimes", runtime["name"], "path"], "value": program})
    return [*settings, {"path": ["default-runtime"], "value": runtime["name"]}]


def wanted(state: Data, want: Data, document: Data) -> list[Data]:
    cgroups = {"item": f"{CGROUP_OPTION}systemd", "displaces": CGROUP_OPTION}
    settings: list[Data] = [{"path": ["exec-opts"], **cgroups}]
    for key, items in (("registry-mirrors", want["mirrors"]), ("insecure-registries", want["insecure"])):
        spelt = {_normal(key, item): item for item in document.get(key) or []}
        order = {"ahead_of": daemon.DOCKER_HUB} if key == "registry-mirrors" else {}
        settings += [{"path": [key], "item": spelt.get(item, item), **order} for item in items]
    settings += _vendor_runtime(state, want, document) + _image_store(state, document)
    data_root = _data_root(state, want, document)
    return [*settings, {"path": ["data-root"], "value": data_root}] if data_root else settings


def conflict(key: str, values: list[str], cause: str) -> Problem:
    return Problem(
        "docker-flag-conflict",
        f"Docker's unit sets {key} as a flag, and {cause}. Docker refuses to start with both.",
        f"flag values: {', '.join(values)}",
        "Move the flag from the unit (see `systemctl cat docker`) into daemon.json.",
    )


def runtime_programs(document: Data, flags: dict[str, list[str]]) -> dict[str, str]:
    """The program of each runtime that the settings define, and that of the default one if it is a shim's name."""
    found = dict(given.partition("=")[::2] for given in flag_settings(flags).get("runtimes", []))
    for name, runtime in (document.get("runtimes") or {}).items():
        fields = {key.lower(): value for key, value in runtime.items()} if isinstance(runtime, dict) else {}
        found[name] = str(fields.get("path") or daemon.shim_program(str(fields.get("runtimetype") or "")))
    default = effective(document, flags)["default-runtime"]
    if "." in default and default not in _BUILT_IN_RUNTIMES:
        found.setdefault(default, daemon.shim_program(default))
    return {name: program for name, program in found.items() if program}


def named_files(document: Data, flags: dict[str, list[str]]) -> dict[str, str]:
    """The files that Docker needs to start, by the key that names each."""
    given = {**{key: values[-1] for key, values in flag_settings(flags).items()}, **document}
    uses_tls = any(given.get(key) in (True, "true") for key in ("tls", "tlsverify"))
    keys = ["seccomp-profile", "userland-proxy-path", *(("tlscacert", "tlscert", "tlskey") if uses_tls else ())]
    found = {key: given[key] for key in keys if str(given.get(key)).startswith("/")}
    if given.get("bridge") not in (None, "", "none", "docker0"):
        found["bridge"] = f"/sys/class/net/{given['bridge']}"
    return found


def _drop_undefined_default(state: Data, document: Data) -> list[owned.Edit]:
    """Take out a default runtime that nothing defines, with which Docker cannot start.

    Guides give every node the accelerator nodes' file. This is not recorded, so nothing puts the fault back.
    """
    name = document.get("default-runtime")
    defined = [*_BUILT_IN_RUNTIMES, *(document.get("runtimes") or {})]
    defined += [given.partition("=")[0] for given in flag_settings(state["flags"]).get("runtimes", [])]
    # From 23 a name with dots stands for a containerd shim.
    if not name or name in defined or ("." in name and not [0] < state["version"] < [23]):
        return []
    del document["default-runtime"]
    why = f'since Docker cannot start while no runtime "{name}" is defined'
    return [owned.Edit(["default-runtime"], name, owned.ABSENT, True, "docker-default-runtime-undefined", why)]


def merge(state: Data, want: Data) -> tuple[Data, list[owned.Edit], list[Data]]:
    """The new daemon.json, the edits that lead to it, and the new record."""
    document, by_flag = parse(state["path"], state["text"]), flag_settings(state["flags"])
    settings = []
    for setting in wanted(state, want, document):
        key, value = setting["path"][0], setting.get("item", setting.get("value"))
        if key not in by_flag:
            settings.append(setting)
        elif _normal(key, value) not in [_normal(key, given) for given in by_flag[key]]:
            raise conflict(key, by_flag[key], f"daemon.json needs {value} there")
    try:
        edits, record = owned.merge(document, settings, state["record"].get("owned", []))
    except owned.WrongType as error:
        raise invalid(state["path"], str(error)) from error
    for key in sorted(set(document) & set(by_flag)):
        raise conflict(key, by_flag[key], f"line {line_of(state['text'], key)} of {state['path']} sets it too")
    device_guard.explain(edits)
    for edit in edits:
        # Ours only for the length of a restart, which was cut short.
        edit.takes_away &= edit.path != ["live-restore"]
    return document, edits + _drop_undefined_default(state, document), record


def taken_off(state: Data) -> tuple[Data, list[owned.Edit], list[Data]]:
    """As `merge`, for a reset.

    Moving the store would hide every image. A runtime stays while containers, or the operator's default, need it.
    """
    document, record = parse(state["path"], state["text"]), state["record"].get("owned", [])
    theirs = copy.deepcopy(document)
    owned.merge(theirs, [], record)
    needed = [*state["in_use"], theirs.get("default-runtime")]
    kept = [
        {"path": entry["path"], "value": device_guard.wrapped(entry["value"])}
        for entry in device_guard.not_only_wrapped(record)
        if (entry["path"] == ["data-root"] or (entry["path"][0] == "runtimes" and entry["path"][1] in needed))
        and owned.lookup(document, entry["path"]) == entry["value"]
    ]
    edits, record = owned.merge(document, kept, record)
    put_back = any(edit.path == ["default-runtime"] for edit in edits)
    return document, edits + (_drop_undefined_default(state, document) if put_back else []), record


def effective(document: Data, flags: dict[str, list[str]]) -> Data:
    """What Docker would report after starting from this file and these flags. None: it keeps what it has."""
    by_flag = flag_settings(flags)

    def listed(key: str) -> list[str]:
        return sorted({_normal(key, item) for item in document.get(key) or by_flag.get(key, [])})

    def single(key: str, default: Any = None) -> Any:
        return document.get(key) or by_flag.get(key, [default])[-1]

    drivers = [option[len(CGROUP_OPTION) :] for option in listed("exec-opts") if option.startswith(CGROUP_OPTION)]
    return {
        **{key: listed(key) for key in ("registry-mirrors", "insecure-registries", "labels")},
        **{key: single(key) in (True, "true") for key in ("live-restore", "debug")},
        "runtimes": sorted(name.split("=")[0] for name in listed("runtimes")),
        PROGRAMS: _paths(document.get("runtimes")),
        "cgroup-driver": drivers[-1] if drivers else None,
        "default-runtime": single("default-runtime", "runc"),
        "log-driver": single("log-driver", "json-file"),
        "storage-driver": single("storage-driver"),
        "containerd-snapshotter": (document.get("features") or {}).get("containerd-snapshotter"),
    }


def loaded(info: Data) -> Data:
    """`docker info`, in the shape of `effective`."""
    registries = info.get("RegistryConfig") or {}
    insecure = [name for name, index in (registries.get("IndexConfigs") or {}).items() if not index["Secure"]]
    return {
        "registry-mirrors": sorted({mirror.rstrip("/") for mirror in registries.get("Mirrors") or []}),
        "insecure-registries": sorted(insecure + (registries.get("InsecureRegistryCIDRs") or [])),
        "labels": sorted(info.get("Labels") or []),
        "live-restore": info.get("LiveRestoreEnabled", False),
        "debug": info.get("Debug", False),
        "runtimes": sorted(info.get("Runtimes") or {}),
        PROGRAMS: _paths(info.get("Runtimes")),
        "cgroup-driver": info["CgroupDriver"],
        "default-runtime": info["DefaultRuntime"],
        "log-driver": info["LoggingDriver"],
        "storage-driver": info["Driver"],
        "containerd-snapshotter": "io.containerd.snapshotter" in json.dumps(info.get("DriverStatus")),
        "data-root": info["DockerRootDir"],
        "swarm": (info.get("Swarm") or {}).get("LocalNodeState", "inactive") != "inactive",
    }


def differences(expected: Data, live: Data) -> list[tuple[str, Any, bool]]:
    """(key, value, whether the daemon would gain it) for each thing that loading the file would change."""
    # Docker adds these by itself, and lists a plain-HTTP mirror among the insecure registries.
    mirrors = [_normal("insecure-registries", url) for url in expected["registry-mirrors"] + live["registry-mirrors"]]
    implied = {"127.0.0.0/8", "::1/128", *_BUILT_IN_RUNTIMES, *mirrors}
    found: list[tuple[str, Any, bool]] = []
    for key, value in expected.items():
        if key == PROGRAMS:
            running = live.get(key, {})
            found += [("runtimes", name, True) for name in value if running.get(name, value[name]) != value[name]]
        elif isinstance(value, list):
            found += [(key, item, True) for item in value if item not in live[key]]
            found += [(key, item, False) for item in live[key] if item not in value and item not in implied]
        elif value is not None and value != live[key]:
            found.append((key, value, True))
    return found


def resets(document: Data, flags: dict[str, list[str]], live: Data) -> Data:
    """The values that make a reload forget the keys that are gone from the file."""
    expected = effective(document, flags)
    # An insecure registry that is also a mirror shows as a difference only once the mirror has gone.
    afterwards = {**live, "registry-mirrors": expected["registry-mirrors"]}
    gone = {key for one in (live, afterwards) for key, _, _ in differences(expected, one)} - set(document)
    return {key: value for key, value in RELOADED.items() if key in gone}


def is_ours(key: str, value: Any, settings: list[Data]) -> bool:
    """Whether one of `differences` is about a setting that we want, or once made."""
    if key == "cgroup-driver":
        return True
    if key == "data-root":
        # We set it before Docker's first start, so a running Docker that would move is never our doing.
        return False
    return any(
        setting["path"][0] == key
        and (_normal(key, setting["item"]) == value if "item" in setting else setting["path"][1:2] in ([], [value]))
        for setting in settings
    )
