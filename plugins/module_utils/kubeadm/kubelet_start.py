"""Works out what kubelet will start with once the packages are in and kubeadm has run, and where each part is set.

Whether its release accepts that is for the controller to say.
"""

from __future__ import annotations

import glob
import os
import re
import shutil
from typing import Iterator

from ..core.logins import redact
from ..core.system import attempt
from ..core.typed import TypedDict
from ..host import sysctl_files
from ..kube import packages_path
from ..linux import systemd
from ..linux.unit_files import Settings, Value

DROP_IN = "/etc/systemd/system/kubelet.service.d/20-provision.conf"
CONFIG = "/var/lib/kubelet/config.yaml"
KUBEADM_FLAGS = "/var/lib/kubelet/kubeadm-flags.env"
#: Our drop-in sets this, and not KUBELET_EXTRA_ARGS: that one is the operator's, and comes later on the command line.
VARIABLE = "KUBELET_CONFIG_ARGS"
BOOTSTRAP = "/etc/kubernetes/bootstrap-kubelet.conf"
OPERATORS_FILES = {"deb": "/etc/default/kubelet", "rpm": "/etc/sysconfig/kubelet"}
#: A unit may need these paths before they exist, since kubeadm makes them before it starts kubelet.
_COMING = (KUBEADM_FLAGS, os.path.dirname(KUBEADM_FLAGS))
PROXIES = ("HTTPS_PROXY", "https_proxy")
#: The settings of a unit that can keep kubelet from its work.
_CONFINING = (
    *("User", "DynamicUser", "TasksMax", "MemoryMax", "MemoryLimit", "LimitAS", "MountFlags"),
    *("PrivateDevices", "PrivateMounts", "PrivateNetwork", "PrivateTmp", "PrivateUsers"),
    *("ProtectControlGroups", "ProtectHome", "ProtectKernelModules", "ProtectKernelTunables", "ProtectSystem"),
)
#: kubelet sets these as it starts. With --protect-kernel-defaults it exits instead, if one differs.
TUNABLES = {
    "vm.overcommit_memory": "1",
    "vm.panic_on_oom": "0",
    "kernel.panic": "10",
    "kernel.panic_on_oops": "1",
    "kernel.keys.root_maxkeys": "1000000",
    "kernel.keys.root_maxbytes": "25000000",
}
#: Of kubelet's flags only the log level has a short form, as in -v2 or -v=2.
_SHORT_FORM = re.compile(r"^-v(?:=|(?=\d))")
_NEGATIVE = re.compile(r"-\d")
#: These stand for the flags that kubeadm and we are yet to write, to show whether those would reach kubelet.
_TRACERS = {KUBEADM_FLAGS: "KUBELET_KUBEADM_ARGS=--v=0", DROP_IN: f"[Service]\nEnvironment={VARIABLE}=--v=0"}


class Sourced(TypedDict):
    value: str
    #: The `file:line` that sets it, or words that name another origin.
    source: str


class Flag(Sourced):
    #: It is empty for a word that is neither a flag nor a flag's value.
    name: str
    #: Whether the value names an existing path. It is None for a value that is no path.
    exists: bool | None
    #: The value is a word of its own, with no `=` before it.
    apart: bool


class Program(Sourced):
    packaged: bool
    exists: bool
    version: str


class Proxy(Sourced):
    no_proxy: str


class State(TypedDict):
    program: Program
    flags: list[Flag]
    #: The files, of kubeadm's and ours, whose flags would not reach kubelet.
    unread: list[str]
    #: Where VARIABLE is set.
    arguments_source: str
    missing: list[Sourced]
    #: By the setting's name in the unit.
    confining: dict[str, Sourced]
    #: The unit has an [Install] section, so it can be started at boot.
    installable: bool
    proxy: Proxy | None
    #: The programs that a shell runs in place of the packaged ones.
    shadows: list[str]
    #: The present value of each of TUNABLES.
    tunables: dict[str, str]


def _packaged_files(family: str) -> dict[str, str]:
    """Return the unit and the drop-in that the packages will bring, as far as they are not there yet."""
    folder = systemd.UNIT_FOLDERS[0]
    kubeconfigs = f"--bootstrap-kubeconfig={BOOTSTRAP} --kubeconfig=/etc/kubernetes/kubelet.conf"
    unit = "[Service]\nExecStart=/usr/bin/kubelet\n[Install]\nWantedBy=multi-user.target"
    drop_in = f"""[Service]
        Environment="KUBELET_KUBECONFIG_ARGS={kubeconfigs}"
        Environment={VARIABLE}=--config={CONFIG}
        EnvironmentFile=-{KUBEADM_FLAGS}
        EnvironmentFile=-{OPERATORS_FILES[family]}
        ExecStart=
        ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS ${VARIABLE} $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
    """
    texts = {f"{folder}/kubelet.service": unit, f"{folder}/kubelet.service.d/10-kubeadm.conf": drop_in}
    return {path: text for path, text in texts.items() if not os.path.exists(path)}


def _sourced(value: Value) -> Sourced:
    return {"value": redact(value.text), "source": value.source}


def _can_be_a_value(word: str) -> bool:
    return not word.startswith("-") or bool(_NEGATIVE.match(word))


def _flags(arguments: list[Value]) -> Iterator[Flag]:
    """Pair the words of kubelet's command line into flags and their values."""
    words = list(arguments)
    while words:
        word = words.pop(0)
        text = "--v" if word.text == "-v" else _SHORT_FORM.sub("--v=", word.text)
        if not text.startswith("--"):
            yield {"name": "", "exists": None, "apart": False, **_sourced(word)}
            continue
        name, equals, value = text[2:].partition("=")
        is_apart = not equals and bool(words) and _can_be_a_value(words[0].text)
        if not equals:
            value = words.pop(0).text if is_apart else "true"
        yield {
            "name": name.replace("_", "-"),
            "exists": os.path.exists(value) if value.startswith("/") else None,
            "apart": is_apart,
            **_sourced(Value(value, word.source)),
        }


def _program(word: Value) -> Program:
    """Describe the program that the unit starts.

    Only a kubelet that is not the package's is asked its version. A wrapper is not run.
    """
    path = word.text
    if "/" not in path:
        path = shutil.which(path) or f"{packages_path.FOLDER}/{path}"
    is_packaged = packages_path.is_packaged(path, "kubelet")
    is_another_kubelet = not is_packaged and os.path.basename(path) == "kubelet"
    return {
        **_sourced(Value(path, word.source)),
        "packaged": is_packaged,
        "exists": os.path.exists(path),
        "version": attempt(path, "--version", timeout=20).stdout.strip()[:80] if is_another_kubelet else "",
    }


def _missing(settings: Settings, environment: dict[str, Value]) -> list[Sourced]:
    """List the paths and services that the unit cannot start without, and `mount` if kubelet would not find it."""
    missing = [path for path in settings.needed_paths() if not glob.glob(path.text) and path.text not in _COMING]
    required = [line for key in ("Requires", "Requisite", "BindsTo") for line in settings.all(f"Unit.{key}")]
    units = [Value(name, line.source) for line in required for name in line.text.split() if name.endswith(".service")]
    missing += [unit for unit in units if not systemd.unit(unit.text[: -len(".service")])["exists"]]
    search_path = environment.get("PATH")
    if search_path and not shutil.which("mount", path=search_path.text):
        missing.append(Value("mount", search_path.source))
    return [_sourced(value) for value in missing]


def _confining(settings: Settings) -> dict[str, Sourced]:
    values = {key: settings.last(f"Service.{key}") for key in _CONFINING}
    values["TasksMax"] = values["TasksMax"] or systemd.manager_settings().last("Manager.DefaultTasksMax")
    return {key: _sourced(value) for key, value in values.items() if value}


def _first_set(environment: dict[str, Value], *names: str) -> Value | None:
    return next((environment[name] for name in names if name in environment and environment[name].text), None)


def _proxy(environment: dict[str, Value]) -> Proxy | None:
    proxy = _first_set(environment, *PROXIES)
    exclusions = _first_set(environment, "NO_PROXY", "no_proxy")
    return {**_sourced(proxy), "no_proxy": exclusions.text if exclusions else ""} if proxy else None


def observe(service: systemd.Service, joined: bool, family: str) -> State:
    """Describe kubelet's next start without our drop-in, and before a join without the flags that kubeadm replaces."""
    inherited = systemd.manager_environment()
    coming = {} if joined else _packaged_files(family)
    left_out = {DROP_IN: ""} if joined else {DROP_IN: "", KUBEADM_FLAGS: ""}
    settings = systemd.settings(service, {**coming, **left_out})
    environment = settings.environment(inherited)
    program, *arguments = settings.command(environment) or [Value("kubelet", service["file"])]
    traced = systemd.settings(service, {**coming, **_TRACERS})
    files_read = {word.file for word in traced.command(traced.environment(inherited))}
    return {
        "program": _program(program),
        "flags": list(_flags(arguments)),
        "unread": sorted(path for path in _TRACERS if path not in files_read),
        "arguments_source": environment.get(VARIABLE, program).source,
        "missing": _missing(settings, environment),
        "confining": _confining(settings),
        "installable": any(key.startswith("Install.") for key in settings.lines),
        "proxy": _proxy(environment),
        "shadows": packages_path.shadows(),
        "tunables": {key: sysctl_files.in_force(key) for key in TUNABLES},
    }
