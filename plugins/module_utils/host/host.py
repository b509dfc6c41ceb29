"""Prepares the host as kubelet needs it: no swap, kernel modules, sysctls, GPU links, authorities and SELinux.

The text of its files is in `templates/host/`.
"""

from __future__ import annotations

import os
import re
from typing import NamedTuple, cast

from ..core import files
from ..core.change import Change
from ..core.concern import BaseSettings
from ..core.consent import REMOVE_SETTINGS
from ..core.system import run
from ..core.typed import NotRequired, TypedDict
from ..linux import distribution, systemd
from . import device_links, raised_limits, selinux, swap, sysctl_files

MODULES_FILE = "/etc/modules-load.d/provision.conf"
SYSCTL_FILE = "/etc/sysctl.d/99-zz-provision.conf"
UNMANAGED_FILE = "/etc/NetworkManager/conf.d/provision-calico.conf"
RECORD = "host"
FAULT = "br-netfilter-missing"
OVERRIDDEN = "setting-undone-later"

MODULES = ("overlay", "br_netfilter")
#: Each must be 1.
SYSCTLS = ("net.bridge.bridge-nf-call-iptables", "net.bridge.bridge-nf-call-ip6tables", "net.ipv4.ip_forward")


class Trust(NamedTuple):
    """Where a family of systems keeps the certificate authorities that it trusts."""

    our_file: str
    #: The command that makes `store` from such files.
    rebuild: tuple[str, ...]
    store: str


TRUST = {
    distribution.DEB: Trust(
        "/usr/local/share/ca-certificates/provision.crt",
        ("update-ca-certificates", "--fresh"),
        "/etc/ssl/certs/ca-certificates.crt",
    ),
    distribution.RPM: Trust(
        "/etc/pki/ca-trust/source/anchors/provision.crt",
        ("update-ca-trust", "extract"),
        "/etc/pki/tls/certs/ca-bundle.crt",
    ),
}


class State(TypedDict):
    family: str
    selinux: selinux.State
    #: NetworkManager runs.
    network_manager: bool
    device_links: device_links.State
    swap: swap.State
    #: Those of `MODULES` that the kernel has now.
    modules: list[str]
    #: The value of each of `SYSCTLS`, or "" where the kernel lacks it.
    sysctls: dict[str, str]
    sysctl_files: NotRequired[list[sysctl_files.File]]
    inotify: raised_limits.State
    neighbours: NotRequired[raised_limits.State]
    #: The trust store was rebuilt after our file of authorities was written.
    trusted: NotRequired[bool]
    #: The text of each file of ours, by its path.
    files: dict[str, str | None]


class Settings(BaseSettings):
    #: The certificates to trust, as PEM text.
    ca_bundle: str
    #: "permissive", or "keep" to leave SELinux as it is.
    selinux: NotRequired[str]
    #: Raise the inotify limits.
    inotify: NotRequired[bool]
    #: Raise the limits of the neighbour table.
    neighbours: NotRequired[bool]


class Earlier(TypedDict, total=False):
    """The record of how the host was before we changed it, for `reset`."""

    sysctls: dict[str, str]
    #: The units that turned swap on.
    swap_units: list[str]
    #: SELinux was enforced at boot.
    selinux: bool


def load_earlier() -> Earlier:
    return cast(Earlier, files.load_record(RECORD))


def _store_is_current(trust: Trust) -> bool:
    """Tell whether the trust store was rebuilt after our file was written."""
    if not os.path.exists(trust.our_file):
        return True
    return os.path.exists(trust.store) and os.stat(trust.store).st_ctime >= os.stat(trust.our_file).st_mtime


def _loaded_modules() -> list[str]:
    """List those of our modules that the kernel has. One that is built in shows only by what it provides."""
    is_loaded = {
        "overlay": "overlay" in (files.read("/proc/filesystems") or "").split(),
        "br_netfilter": os.path.exists(sysctl_files.path_of(SYSCTLS[0])),
    }
    return [name for name in MODULES if is_loaded[name]]


def observe() -> State:
    family = distribution.family()
    our_files = (MODULES_FILE, SYSCTL_FILE, TRUST[family].our_file, UNMANAGED_FILE)
    return {
        "family": family,
        "selinux": selinux.observe(),
        "network_manager": os.path.isdir("/etc/NetworkManager") and systemd.unit("NetworkManager")["active"],
        "device_links": device_links.observe(),
        "swap": swap.observe(),
        "modules": _loaded_modules(),
        "sysctls": {name: sysctl_files.in_force(name) for name in SYSCTLS},
        "sysctl_files": sysctl_files.observe(),
        "inotify": raised_limits.INOTIFY.observe(),
        "neighbours": raised_limits.NEIGHBOURS.observe(),
        "trusted": _store_is_current(TRUST[family]),
        "files": {path: files.read(path) for path in our_files},
    }


def _text_of(path: str, want: Settings) -> str:
    return want["texts"][os.path.basename(path)]


def _file_changes(state: State, want: Settings, path: str, purpose: str, fault: str = "") -> list[Change]:
    return files.own_file(path, state["files"][path], _text_of(path, want), purpose, fault)


def _kernel_changes(state: State, want: Settings) -> list[Change]:
    """Load the modules and set the sysctls, now and at boot."""
    changes = []
    for name in MODULES:
        if name not in state["modules"]:
            changes.append(Change(name, f"Load the {name} module", fault=FAULT, step=("run", "modprobe", name)))
    for name, value in state["sysctls"].items():
        if value != "1":
            step = ("run", "sysctl", "-w", f"{name}=1")
            changes.append(Change(name, f"Set {name} to 1 (now {value or 'absent'})", fault=FAULT, step=step))
    changes += _file_changes(state, want, MODULES_FILE, "the modules to load at boot", FAULT)
    changes += _file_changes(state, want, SYSCTL_FILE, "the sysctls to set at boot", FAULT)
    return changes


def _turns_off(key: str, value: str) -> bool:
    return key in SYSCTLS and value != "1"


def sysctl_rules(want: Settings) -> dict[str, sysctl_files.Contrary]:
    """Return, for each sysctl file of ours, the test for a line in another file that would undo it."""
    rules: dict[str, sysctl_files.Contrary] = {SYSCTL_FILE: _turns_off}
    if want.get("inotify"):
        rules[raised_limits.INOTIFY.file] = raised_limits.INOTIFY.too_low
    if want.get("neighbours"):
        rules[raised_limits.NEIGHBOURS.file] = raised_limits.NEIGHBOURS.too_low
    return rules


def _lasting_sysctl_changes(state: State, want: Settings) -> list[Change]:
    """Raise the limits of inotify and of the neighbour table, and keep other files from undoing our sysctls.

    Limits that we once raised stay: a node whose devices are out of sight still runs their jobs.
    """
    other_files = state.get("sysctl_files", [])
    changes = raised_limits.INOTIFY.diff(state["inotify"], other_files) if want.get("inotify") else []
    if want.get("neighbours") and "neighbours" in state:
        changes += raised_limits.NEIGHBOURS.diff(state["neighbours"], other_files)
    return changes + sysctl_files.diff(other_files, sysctl_rules(want), OVERRIDDEN)


def _certificates(pem: str | None) -> set[str]:
    """Return the body of each certificate, however its lines are wrapped."""
    return set(re.findall(r"BEGINCERTIFICATE-+([^-]+)", "".join((pem or "").split())))


def _trust_changes(state: State, want: Settings) -> list[Change]:
    """Make the node trust the site's authorities. Dropping one waits for consent."""
    trust = TRUST[state["family"]]
    observed = state["files"][trust.our_file]
    changes = files.own_file(trust.our_file, observed, want["ca_bundle"] or None, "the site's authorities")
    dropped = _certificates(observed) - _certificates(want["ca_bundle"])
    if changes and dropped:
        changes[0].consent = [REMOVE_SETTINGS]
    if changes or not state.get("trusted", True):
        changes.append(Change("trust store", "Rebuild the trust store", step=("run", *trust.rebuild)))
    return changes


def _network_manager_changes(state: State, want: Settings) -> list[Change]:
    """Keep NetworkManager off Calico's links. It would otherwise take them over, and drop their routes."""
    if not state["network_manager"]:
        return []
    changes = _file_changes(state, want, UNMANAGED_FILE, "the links that NetworkManager leaves to Calico")
    if changes:
        step = ("run", "systemctl", "reload", "NetworkManager")
        changes.append(Change("NetworkManager", "Reload its settings, which drops no link", step=step))
    return changes


def diff(state: State, want: Settings) -> list[Change]:
    return [
        # The links come first, in the first role: installing packages, and silencing swap, can reload systemd.
        *device_links.diff(state["device_links"], _text_of(device_links.RULE, want)),
        *swap.diff(state["swap"]),
        *_kernel_changes(state, want),
        *_lasting_sysctl_changes(state, want),
        *_trust_changes(state, want),
        *_network_manager_changes(state, want),
        *selinux.diff(state["selinux"], keep=want.get("selinux") == "keep"),
    ]


def _note_earlier(state: State, changes: list[Change]) -> None:
    """Record what these changes replace, for `reset`. The first value that we met stays."""
    record = load_earlier()
    targets = [change.target for change in changes]
    sysctls = {name: value for name, value in state["sysctls"].items() if value not in ("", "1")}
    limits = {**state["inotify"]["limits"], **(state["neighbours"]["limits"] if "neighbours" in state else {})}
    sysctls.update({name: str(limits[name]) for name in targets if name in limits})
    earlier: Earlier = {
        "sysctls": {**sysctls, **record.get("sysctls", {})},
        "swap_units": sorted({*state["swap"]["units"], *record.get("swap_units", [])}),
        "selinux": record.get("selinux") or selinux.CONFIG in targets,
    }
    if any(earlier.values()) and earlier != record:
        files.save_record(RECORD, earlier)


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    _note_earlier(state, changes)
    for change in changes:
        action, *arguments = change.step
        if action == "write":
            files.write(*arguments)
        elif action == "link":
            device_links.link(*arguments)
        elif action == "silence":
            swap.silence(*arguments)
        else:
            run(*arguments, timeout=1800)
