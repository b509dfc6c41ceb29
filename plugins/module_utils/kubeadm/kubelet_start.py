"""What kubelet will start with once the packages are in and kubeadm has run, with the source of each part.

Whether its release accepts that is for the controller to say.
"""

from __future__ import annotations

import glob
import os
import re
import shutil
from typing import Iterator

from ..core.change import Data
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
# Not KUBELET_EXTRA_ARGS: that one is the operator's, and comes later on the command line.
VARIABLE = "KUBELET_CONFIG_ARGS"
BOOTSTRAP = "/etc/kubernetes/bootstrap-kubelet.conf"
OPERATORS_FILES = {"deb": "/etc/default/kubelet", "rpm": "/etc/sysconfig/kubelet"}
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
#: Stand for the flags that kubeadm and we are yet to write, to show whether those would reach kubelet.
_TRACERS = {KUBEADM_FLAGS: "KUBELET_KUBEADM_ARGS=--v=0", DROP_IN: f"[Service]\nEnvironment={VARIABLE}=--v=0"}


class Sourced(TypedDict):
    value: str
    source: str


class Flag(Sourced):
    name: str
    exists: bool | None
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
    unread: list[str]
    arguments_source: str
    missing: list[Sourced]
    confining: dict[str, Sourced]
    installable: bool
    proxy: Proxy | None
    shadows: list[str]
    tunables: dict[str, str]


def _packaged_files(family: str) -> dict[str, str]:
    """What the packages will bring, as far as it is not there yet."""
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


def _shown(value: Value) -> Data:
    return {"value": redact(value.text), "source": value.source}


def _flags(arguments: list[Value]) -> Iterator[Data]:
    """A word that is neither a flag nor a flag's value has no name. A value with no `=` before it stands `apart`."""
    takes_a_value = False
    for word, following in zip(arguments, [*arguments[1:], Value("-", "")]):
        text = "--v" if word.text == "-v" else _SHORT_FORM.sub("--v=", word.text)
        if text.startswith("--"):
            name, equals, value = text[2:].partition("=")
            is_a_value = not following.text.startswith("-") or bool(_NEGATIVE.match(following.text))
            takes_a_value = not equals and is_a_value
            value = value if equals else following.text if takes_a_value else "true"
            exists = os.path.exists(value) if value.startswith("/") else None
            found = {"name": name.replace("_", "-"), "exists": exists, "apart": takes_a_value}
            yield {**found, **_shown(Value(value, word.source))}
        elif takes_a_value:
            takes_a_value = False
        else:
            yield {"name": "", "exists": None, "apart": False, **_shown(word)}


def _program(word: Value) -> Data:
    """Only a kubelet that is not the package's is asked its version. A wrapper is not run."""
    path = word.text if "/" in word.text else shutil.which(word.text) or f"{packages_path.FOLDER}/{word.text}"
    packaged = packages_path.is_packaged(path, "kubelet")
    asked = not packaged and os.path.basename(path) == "kubelet"
    version = attempt(path, "--version", timeout=20).stdout.strip()[:80] if asked else ""
    return {
        **_shown(Value(path, word.source)),
        "packaged": packaged,
        "exists": os.path.exists(path),
        "version": version,
    }


def _missing(settings: Settings, environment: dict[str, Value]) -> list[Data]:
    """What the unit cannot start without, or kubelet cannot mount a volume without."""
    paths = [path for path in settings.needed_paths() if not glob.glob(path.text) and path.text not in _COMING]
    required = [line for key in ("Requires", "Requisite", "BindsTo") for line in settings.all(f"Unit.{key}")]
    units = [Value(name, line.source) for line in required for name in line.text.split() if name.endswith(".service")]
    absent = [unit for unit in units if not systemd.unit(unit.text[: -len(".service")])["exists"]]
    search = environment.get("PATH")
    unfound = [Value("mount", search.source)] if search and not shutil.which("mount", path=search.text) else []
    return list(map(_shown, [*paths, *absent, *unfound]))


def _first_set(environment: dict[str, Value], *names: str) -> Value | None:
    return next((environment[name] for name in names if name in environment and environment[name].text), None)


def observe(service: Data, joined: bool, family: str) -> Data:
    """Our own drop-in is left out, and before a join also kubeadm's flags, which it writes anew."""
    inherited = systemd.manager_environment()
    coming = {} if joined else _packaged_files(family)
    settings = systemd.settings(service, {**coming, DROP_IN: "", **({} if joined else {KUBEADM_FLAGS: ""})})
    environment = settings.environment(inherited)
    program, *arguments = settings.command(environment) or [Value("kubelet", service["file"])]
    traced = systemd.settings(service, {**coming, **_TRACERS})
    arriving = {word.file for word in traced.command(traced.environment(inherited))}
    proxy, exclusions = _first_set(environment, *PROXIES), _first_set(environment, "NO_PROXY", "no_proxy")
    confining = {key: settings.last(f"Service.{key}") for key in _CONFINING}
    confining["TasksMax"] = confining["TasksMax"] or systemd.manager_settings().last("Manager.DefaultTasksMax")
    return {
        "program": _program(program),
        "flags": list(_flags(arguments)),
        "unread": sorted(set(_TRACERS) - arriving),
        "arguments_source": environment.get(VARIABLE, program).source,
        "missing": _missing(settings, environment),
        "confining": {key: _shown(value) for key, value in confining.items() if value},
        "installable": any(key.startswith("Install.") for key in settings.lines),
        "proxy": proxy and {**_shown(proxy), "no_proxy": exclusions.text if exclusions else ""},
        "shadows": packages_path.shadows(),
        "tunables": {key: sysctl_files.in_force(key) for key in TUNABLES},
    }
