"""Works out why Docker would refuse its settings, or start no pod with them.

Docker before 23 has no validator, and the later ones' validator stops short of most of these rules.
A rule's `settings` are those of daemon.json and of the unit's flags together.
"""

from __future__ import annotations

import difflib
import ipaddress
import json
import re
from typing import Callable, Iterator, List, Tuple

from ..core.change import Data, Problem
from ..core.logins import redact
from ..linux.named_paths import line_of
from . import docker_keys, docker_settings
from .docker_types import Settings, State

#: For each fault, the words that lead to its line in daemon.json, and its cause.
Faults = Iterator[Tuple[List[str], str]]

_LOG_DRIVERS = "none json-file local journald syslog gelf fluentd awslogs splunk gcplogs logentries"
_LOG_OPTIONS = {
    "json-file": "max-file max-size compress labels labels-regex env env-regex tag",
    "local": "max-file max-size compress labels labels-regex env env-regex tag",
    "journald": "labels labels-regex env env-regex tag",
}
_CHOICES = {
    "log-level": ("debug", "info", "warn", "warning", "error", "fatal", "panic", "trace"),
    "default-ipc-mode": ("shareable", "private"),
    "default-cgroupns-mode": ("host", "private"),
}
#: Each storage driver, and the major version that dropped it.
_STORAGE_DRIVERS = {
    **dict.fromkeys(("overlay2", "fuse-overlayfs", "btrfs", "zfs", "vfs"), 0),
    "aufs": 24,
    "overlay": 24,
    "devicemapper": 25,
}
_SIZE = re.compile(r"\d+(\.\d+)? ?[kmgtp]?i?b?", re.I)
_HOST = re.compile(r"([a-z0-9]([a-z0-9.-]*[a-z0-9])?|\[[0-9a-f:]+\])(:\d+)?", re.I)
#: What the units of docker.io and docker-ce set as flags.
_PACKAGED_FLAGS = {"hosts": ["fd://"], "containerd": ["/run/containerd/containerd.sock"]}


def _parses(parse: Callable[[str], object], text: str) -> bool:
    try:
        parse(text)
    except ValueError:
        return False
    return True


def _is_range(text: str) -> bool:
    return "/" in text and _parses(ipaddress.ip_interface, text)


def _is_before(state: State, major: int) -> bool:
    """Tell whether Docker is installed, in a version before this one."""
    return bool(state["version"]) and state["version"][0] < major


def _is_at_least(state: State, major: int) -> bool:
    """Tell whether Docker is installed, in this version or a later one."""
    return state["version"] >= [major]


def _keys(state: State, document: Data) -> Faults:
    """Find unknown keys, and values of the wrong type. The other rules rely on the types."""
    known = docker_keys.known(state["version"])
    for key in docker_keys.flattened(document):
        if key not in known and key not in state["own_options"]:
            similar = difflib.get_close_matches(key, sorted(known), 1, 0.8)
            yield [key], f"Docker has no option {key}" + (f", but it has {similar[0]}" if similar else "")
    for key, example in docker_keys.EXAMPLES.items():
        if not docker_keys.fits(document.get(key), example):
            yield [key], f"{key} must be like {json.dumps(example)}"


def _registries(state: State, settings: Data) -> Faults:
    takes_a_path = not state["version"] or state["version"] >= [24, 0, 8]
    for mirror in settings.get("registry-mirrors", []):
        url = re.fullmatch(r"(?i)https?://(?P<host>[^/?#\s]*)(?P<path>[^?#]*)(?P<query>.*)", mirror)
        if not url:
            yield ["registry-mirrors", mirror], f"the mirror {mirror} must start with https:// or http://"
        elif "@" in url["host"]:
            yield ["registry-mirrors", mirror], f"the mirror {mirror} must not hold a login"
        elif url["query"].strip("?#") or (url["path"] not in ("", "/") and not takes_a_path):
            yield ["registry-mirrors", mirror], f"the mirror {mirror} must end after its host and port"
    for registry in settings.get("insecure-registries", []):
        host = re.sub(r"(?i)^https?://", "", registry)
        if not (_HOST.fullmatch(host) or _parses(ipaddress.ip_interface, host)):
            yield ["insecure-registries", registry], f"the insecure registry {registry} must be HOST, HOST:PORT or CIDR"


def _runtimes(state: State, settings: Data) -> Faults:
    for name, definition in settings.get("runtimes", {}).items():
        runtime = {key.lower(): value for key, value in definition.items()}
        if name == "runc":
            yield ["runtimes", name], "the runtime name runc is reserved"
        elif not docker_keys.fits(runtime.get("path"), "") or not docker_keys.fits(runtime.get("runtimeargs"), [""]):
            yield ["runtimes", name], f'the runtime {name} must be like {{"path": "text", "runtimeArgs": ["text"]}}'
        elif _is_at_least(state, 23) and bool(runtime.get("path")) == bool(runtime.get("runtimetype")):
            yield ["runtimes", name], f"the runtime {name} needs either a path or a runtimeType"
    if settings.get("userns-remap"):
        yield ["userns-remap"], "with userns-remap Docker starts no privileged pod, such as kube-proxy"
    if not (settings.get("cgroup-parent") or ".slice").endswith(".slice"):
        yield ["cgroup-parent"], "cgroup-parent must be like name.slice, since kubelet needs systemd cgroups"
    if settings.get("authorization-plugins") and not state["has_plugins"]:
        yield ["authorization-plugins"], "authorization-plugins names a plugin, and Docker has none"


def _logging(state: State, settings: Data) -> Faults:
    driver, options = settings.get("log-driver") or "json-file", settings.get("log-opts", {})
    if driver not in _LOG_DRIVERS.split() and not state["has_plugins"]:
        yield ["log-driver"], f"Docker has no log driver {driver}"
    if driver not in _LOG_OPTIONS:
        return
    for name, value in options.items():
        if name not in [*_LOG_OPTIONS[driver].split(), "mode", "max-buffer-size"] and not name.startswith("cache-"):
            yield ["log-opts", name], f"the log driver {driver} has no option {name}"
        elif name == "max-size" and not _SIZE.fullmatch(value):
            yield ["log-opts", name], f"max-size must be like 100m, not {value}"
        elif name == "max-file" and not re.fullmatch(r"0*[1-9]\d*", value):
            yield ["log-opts", name], f"max-file must be a count of files, not {value}"
    # Docker itself starts with these, and then no container does. `local` compresses and rotates by default.
    is_local = driver == "local"
    compresses = driver != "journald" and options.get("compress", str(is_local)).lower() in ("true", "t", "1")
    has_one_file = options.get("max-file", "5" if is_local else "1").lstrip("0") == "1"
    rotates = (is_local or "max-size" in options) and not has_one_file
    if compresses and not rotates:
        yield ["log-opts"], f"the log driver {driver} compresses only with a max-size, and a max-file of 2 or more"
    if "max-buffer-size" in options and options.get("mode") != "non-blocking":
        yield ["log-opts", "max-buffer-size"], "max-buffer-size needs the mode non-blocking"


def _storage(state: State, settings: Data) -> Faults:
    named = settings.get("storage-driver", "")
    defaults_to_containerds_store = _is_at_least(state, 29) and named not in _STORAGE_DRIVERS
    # With containerd's store, the driver may name any snapshotter.
    if settings.get("features", {}).get("containerd-snapshotter", defaults_to_containerds_store):
        return
    if named and named not in _STORAGE_DRIVERS and not state["has_plugins"]:
        yield ["storage-driver"], f"Docker has no storage driver {named}"
    elif _STORAGE_DRIVERS.get(named) and _is_at_least(state, _STORAGE_DRIVERS[named]):
        yield ["storage-driver"], f"Docker {_STORAGE_DRIVERS[named]} dropped the storage driver {named}"
    running = state["live"]["storage-driver"] if state["live"] else ""
    if (named or running) == "overlay2":
        for name in (option.partition("=")[0].strip() for option in settings.get("storage-opts", [])):
            dropped = name.lower() == "overlay2.override_kernel_check" and _is_at_least(state, 24)
            if dropped or not name.lower().startswith("overlay"):
                yield ["storage-opts"], f"this Docker's overlay2 has no option {name}"
    if settings.get("graph") and settings.get("data-root"):
        yield ["graph"], "graph and data-root exclude each other"


def _file_system(state: State, settings: Data) -> Faults:
    """Find storage settings that do not suit the data root's file system. DATA_DIR may give a new Docker another."""
    mount, driver = state["store_mount"], settings.get("storage-driver")
    if not state["version"] or not mount:
        return
    if driver in ("btrfs", "zfs") and mount["type"] != driver and not settings.get("storage-opts"):
        yield ["storage-driver"], f"the storage driver {driver} cannot use {state['data_root']}, on {mount['type']}"
    has_quotas = "pquota" in mount["options"] or "prjquota" in mount["options"]
    if any(option.startswith("overlay2.size") for option in settings.get("storage-opts", [])) and not has_quotas:
        yield ["storage-opts", "overlay2.size"], f"overlay2.size needs {state['data_root']} on xfs with pquota"


def _network(state: State, settings: Data) -> Faults:
    for server in settings.get("dns", []):
        if not _parses(ipaddress.ip_address, server.strip().partition("%")[0]):
            yield ["dns", server], f"the DNS server {server} must be an IP address"
    for key in ("bip", "fixed-cidr", "fixed-cidr-v6"):
        if settings.get(key) and not _is_range(settings[key]):
            yield [key], f"{key} must be an address with its prefix length, not {settings[key]}"
    for pool in settings.get("default-address-pools", []):
        fields = {name.lower(): value for name, value in pool.items()}
        if not _is_range(str(fields.get("base"))) or not docker_keys.fits(fields.get("size"), 1):
            yield ["default-address-pools"], 'each pool must be like {"base": "10.200.0.0/16", "size": 24}'
    if settings.get("bridge") and settings.get("bip"):
        yield ["bip"], "bridge and bip exclude each other"
    if settings.get("icc") is False and settings.get("iptables") is False:
        yield ["icc"], "icc and iptables cannot both be false"
    if settings.get("ip6tables") and not settings.get("experimental") and _is_before(state, 27):
        yield ["ip6tables"], "this Docker takes ip6tables only with experimental"
    has_default_bridge = settings.get("bridge") != "none"
    if settings.get("ipv6") and has_default_bridge and not settings.get("fixed-cidr-v6") and _is_before(state, 27):
        yield ["ipv6"], "this Docker takes ipv6 only with fixed-cidr-v6"
    hosts = settings.get("hosts", [])
    # Many guides write unix://var/run/docker.sock. That works, since a service starts in the root folder.
    if hosts and not any(re.fullmatch(r"fd://.*|unix://(/*(var/)?run/docker\.sock)?|", host) for host in hosts):
        yield ["hosts"], "hosts leaves out unix:///var/run/docker.sock, where kubelet looks for Docker"


def _values(state: State, settings: Data) -> Faults:
    for key, choices in _CHOICES.items():
        if settings.get(key) and settings[key].lower() not in choices:
            yield [key], f"{key} must be one of {', '.join(choices)}"
    for label in settings.get("labels", []):
        if "=" not in label:
            yield ["labels", label], f"the label {label} must be like name=value"
    for key in ("max-concurrent-downloads", "max-concurrent-uploads", "max-download-attempts"):
        if settings.get(key, 0) < 0:
            yield [key], f"{key} must not be negative"
    if not _SIZE.fullmatch(settings.get("default-shm-size", "0")):
        yield ["default-shm-size"], "default-shm-size must be like 64M"
    for name, limit in settings.get("default-ulimits", {}).items():
        if not all(docker_keys.fits(value, 1) for key, value in limit.items() if key.lower() in ("soft", "hard")):
            yield ["default-ulimits", name], f"the limits of {name} must be numbers, without quotes"
    if settings.get("live-restore") and state["live"] and state["live"].get("swarm"):
        yield ["live-restore"], "live-restore and this node's swarm exclude each other"


def _without_nulls(document: Data) -> Data:
    """Leave out each null, which Docker takes for "not set"."""
    kept: Data = {}
    for key, value in document.items():
        if isinstance(value, dict):
            kept[key] = _without_nulls(value)
        elif isinstance(value, list):
            kept[key] = [item for item in value if item is not None]
        elif value is not None:
            kept[key] = value
    return kept


def _flag_values(flags: dict[str, list[str]]) -> Data:
    """Return the unit's flags in the file's form, for the keys whose form is the same."""
    values: Data = {}
    for key, given in docker_settings.flag_settings(flags).items():
        example = docker_keys.EXAMPLES.get(key)
        if example is True:
            values[key] = given[-1].lower() in ("true", "t", "1")
        elif key == "dns":
            values[key] = ",".join(given).split(",")
        elif example in ("text", ["text"]):
            values[key] = given[-1] if example == "text" else given
        elif key == "log-opts":
            values[key] = dict(option.partition("=")[::2] for option in given)
    return values


def _refusal(state: State, document: Data, words: list[str], cause: str) -> Problem:
    """Make the problem of a fault, which lies in a flag or else in daemon.json."""
    if words[0] not in document and words[0] in docker_settings.flag_settings(state["flags"]):
        return _bad_flag(redact(cause))
    return docker_settings.invalid(state["path"], redact(f"line {line_of(state['text'], *words)}: {cause}"))


def _bad_flag(cause: str) -> Problem:
    fix = "Correct the flag in the file that `systemctl cat docker` shows it in."
    return Problem("runtime-flag-invalid", f"Docker would not work with its unit's flags: {cause}.", fix=fix)


def _check_flags(state: State, want: Settings, document: Data) -> None:
    """Raise for an unknown flag where no validator would, and for a key that the coming package sets as a flag."""
    if _is_before(state, 23):
        known = {*docker_keys.known(state["version"]), *docker_keys.KEY_OF_FLAG, *state["own_options"], "config-file"}
        for flag in state["flags"]:
            if re.fullmatch(r"[a-z][a-z0-9-]+", flag) and flag not in known:
                raise _bad_flag(f"it has no flag --{flag}")
    has_no_unit_yet = not state["version"] and not state["flags"]
    if has_no_unit_yet and any(package in ("docker.io", "docker-ce") for package in want["packages"]):
        for key, values in sorted(_PACKAGED_FLAGS.items()):
            if key in document:
                cause = f"line {line_of(state['text'], key)} of {state['path']} sets it too"
                raise docker_settings.conflict(key, values, cause)


def check(state: State, want: Settings, document: Data) -> None:
    """Raise the first reason why Docker would not work with this daemon.json."""
    for words, cause in _keys(state, document):
        raise _refusal(state, document, words, cause)
    _check_flags(state, want, document)
    settings = {**_flag_values(state["flags"]), **_without_nulls(document)}
    for rule in (_registries, _runtimes, _logging, _storage, _file_system, _network, _values):
        for words, cause in rule(state, settings):
            raise _refusal(state, document, words, cause)
    rejection = state["rejection"]
    if re.match(r'unknown (shorthand )?flag|invalid argument ".*" for "-', rejection):
        raise _bad_flag(rejection.splitlines()[0])
    if rejection:
        unknown = re.search(r"any configuration option: ([^,\s]+)", rejection)
        place = f"line {line_of(state['text'], unknown[1])}: " if unknown else ""
        raise docker_settings.invalid(state["path"], f"{place}dockerd says: {rejection}")
