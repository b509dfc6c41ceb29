"""The host as kubelet needs it: no swap, kernel modules, sysctls, GPU links, authorities and SELinux."""

from __future__ import annotations

import os
import re

from ..core import files
from ..core.change import Change, Data
from ..core.consent import REMOVE_SETTINGS
from ..core.system import run
from ..linux import distribution, systemd
from . import device_links, inotify_limits, selinux, swap, sysctl_files

MODULES_FILE = "/etc/modules-load.d/provision.conf"
SYSCTL_FILE = "/etc/sysctl.d/99-zz-provision.conf"
#: By family: our file of authorities, the command that makes the trust store, and that store.
TRUST = {
    distribution.DEB: (
        "/usr/local/share/ca-certificates/provision.crt",
        ("update-ca-certificates", "--fresh"),
        "/etc/ssl/certs/ca-certificates.crt",
    ),
    distribution.RPM: (
        "/etc/pki/ca-trust/source/anchors/provision.crt",
        ("update-ca-trust", "extract"),
        "/etc/pki/tls/certs/ca-bundle.crt",
    ),
}
UNMANAGED_FILE = "/etc/NetworkManager/conf.d/provision-calico.conf"
# A section of our own, because the key `unmanaged-devices` would replace the operator's.
_UNMANAGED = (
    f"{files.HEADER}[device-provision-calico]\n"
    "match-device=interface-name:cali*;interface-name:tunl*;interface-name:vxlan*.calico\nmanaged=0\n"
)
RECORD = "host"
FAULT = "br-netfilter-missing"
OVERRIDDEN = "setting-undone-later"

MODULES = ("overlay", "br_netfilter")
SYSCTLS = ("net.bridge.bridge-nf-call-iptables", "net.bridge.bridge-nf-call-ip6tables", "net.ipv4.ip_forward")


def _trusted(ours: str, store: str) -> bool:
    """Whether the store was rebuilt after our file was written."""
    return not os.path.exists(ours) or (os.path.exists(store) and os.stat(store).st_ctime >= os.stat(ours).st_mtime)


def observe() -> Data:
    # A module that is built into the kernel shows only by what it provides.
    loaded = {
        "overlay": "overlay" in (files.read("/proc/filesystems") or "").split(),
        "br_netfilter": os.path.exists(sysctl_files.path_of(SYSCTLS[0])),
    }
    family = distribution.family()
    return {
        "family": family,
        "selinux": selinux.observe(),
        "network_manager": os.path.isdir("/etc/NetworkManager") and systemd.unit("NetworkManager")["active"],
        "device_links": device_links.observe(),
        "swap": swap.observe(),
        "modules": [name for name in MODULES if loaded[name]],
        "sysctls": {name: sysctl_files.in_force(name) for name in SYSCTLS},
        "sysctl_files": sysctl_files.observe(),
        "inotify": inotify_limits.observe(),
        "trusted": _trusted(*TRUST[family][::2]),
        "files": {path: files.read(path) for path in (MODULES_FILE, SYSCTL_FILE, TRUST[family][0], UNMANAGED_FILE)},
    }


def _certificates(pem: str | None) -> set[str]:
    return set(re.findall(r"BEGINCERTIFICATE-+([^-]+)", "".join((pem or "").split())))


def _authorities(state: Data, want: Data) -> list[Change]:
    path, rebuild, _ = TRUST[state["family"]]
    changes = files.own_file(path, state["files"][path], want["ca_bundle"] or None, "the site's authorities")
    if changes and _certificates(state["files"][path]) - _certificates(want["ca_bundle"]):
        changes[0].consent = [REMOVE_SETTINGS]
    stale = changes or not state.get("trusted", True)
    return [*changes, Change("trust store", "Rebuild the trust store", step=("run", *rebuild))] if stale else []


def _network_manager(state: Data) -> list[Change]:
    """It would otherwise take over Calico's links, and drop their routes."""
    if not state["network_manager"]:
        return []
    purpose, reload = "the links that NetworkManager leaves to Calico", ("run", "systemctl", "reload", "NetworkManager")
    changes = files.own_file(UNMANAGED_FILE, state["files"][UNMANAGED_FILE], _UNMANAGED, purpose)
    return changes and [*changes, Change("NetworkManager", "Reload its settings, which drops no link", step=reload)]


def _turns_off(key: str, value: str) -> bool:
    return key in SYSCTLS and value != "1"


def sysctl_rules(want: Data) -> dict[str, sysctl_files.Contrary]:
    """For each sysctl file of ours, what in another file would undo it."""
    return {SYSCTL_FILE: _turns_off, **({inotify_limits.FILE: inotify_limits.too_low} if want.get("inotify") else {})}


def _lasting_sysctls(state: Data, want: Data) -> list[Change]:
    """Limits that we once raised stay: a node whose devices are out of sight still runs their jobs."""
    theirs = state.get("sysctl_files", [])
    room = inotify_limits.diff(state["inotify"], theirs) if want.get("inotify") else []
    return room + sysctl_files.diff(theirs, sysctl_rules(want), OVERRIDDEN)


def diff(state: Data, want: Data) -> list[Change]:
    # The links come first, in the first role: installing packages, and silencing swap, can reload systemd.
    changes = device_links.diff(state["device_links"]) + swap.diff(state["swap"])
    for name in MODULES:
        if name not in state["modules"]:
            changes.append(Change(name, f"Load the {name} module", fault=FAULT, step=("run", "modprobe", name)))
    for name, value in state["sysctls"].items():
        if value != "1":
            step = ("run", "sysctl", "-w", f"{name}=1")
            changes.append(Change(name, f"Set {name} to 1 (now {value or 'absent'})", fault=FAULT, step=step))
    for path, lines, purpose in (
        (MODULES_FILE, MODULES, "the modules to load at boot"),
        (SYSCTL_FILE, [f"{name} = 1" for name in SYSCTLS], "the sysctls to set at boot"),
    ):
        text = files.HEADER + "".join(f"{line}\n" for line in lines)
        changes += files.own_file(path, state["files"][path], text, purpose, FAULT)
    changes += _lasting_sysctls(state, want)
    return changes + _authorities(state, want) + _network_manager(state) + selinux.diff(state["selinux"], want)


def _note_earlier(state: Data, changes: list[Change]) -> None:
    """For `reset`. The first value that we met stays."""
    record = files.load_record(RECORD)
    sysctls = {name: value for name, value in state["sysctls"].items() if value not in ("", "1")}
    raised = [change.target for change in changes if change.target in inotify_limits.LEAST]
    sysctls.update({name: str(state["inotify"]["limits"][name]) for name in raised})
    earlier = {
        "sysctls": {**sysctls, **record.get("sysctls", {})},
        "swap_units": sorted({*state["swap"]["units"], *record.get("swap_units", [])}),
        "selinux": record.get("selinux") or any(change.target == selinux.CONFIG for change in changes),
    }
    if any(earlier.values()) and earlier != record:
        files.save_record(RECORD, earlier)


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    _note_earlier(state, changes)
    for action, *arguments in (change.step for change in changes):
        if action == "write":
            files.write(*arguments)
        elif action == "link":
            device_links.link(*arguments)
        elif action == "silence":
            swap.silence(*arguments)
        else:
            run(*arguments, timeout=1800)
