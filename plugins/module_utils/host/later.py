"""Finds what would undo a setting of ours at the next boot or reload, in files that are not ours to edit."""

from __future__ import annotations

import glob
import os
import re
from typing import Iterator

from ..core import files
from ..core.change import Data

_OFF = r"(?:ip_forward|bridge-nf-call-ip6?tables|all[./]forwarding)"
#: What a command in a boot script undoes, and how to know it.
_COMMANDS = {
    "swap": r"\bswapon\b(?! +(?:-s|--show|--summary|-a|--all)\b)",
    "sysctl": rf"{_OFF} *= *[\"']?0|echo +[\"']?0[\"']? *> *\S*{_OFF}",
    "selinux": r"(?i)\bsetenforce +(?:1|enforcing)",
    "module": r"\b(?:rmmod|modprobe +(?:-r|--remove))\b.*\b(?:br_netfilter|overlay|ipip)\b",
}
_SCRIPTS = (
    "/etc/rc.local",
    "/etc/rc.d/rc.local",
    "/etc/crontab",
    "/etc/cron.d/*",
    "/var/spool/cron/root",
    "/var/spool/cron/crontabs/root",
    "/var/lib/cloud/scripts/per-boot/*",
    "/etc/network/interfaces",
    "/etc/NetworkManager/dispatcher.d/*",
)
_CLOUD_INIT = ("/etc/cloud/cloud.cfg", "/etc/cloud/cloud.cfg.d/*.cfg")
_NETWORKD = ("/etc/systemd/networkd.conf", "/etc/systemd/networkd.conf.d/*.conf", "/etc/systemd/network/*.network")
_STORED_RULES = ("/etc/iptables/rules.v4", "/etc/sysconfig/iptables")
_NFTABLES = ("/etc/nftables.conf", "/etc/sysconfig/nftables.conf")
#: What a line undoes, the units of which one must be enabled for it to count, its files, and how to know it.
_SETTINGS = (
    ("swap", (), ("/etc/waagent.conf",), r"^ResourceDisk\.EnableSwap *= *y"),
    ("selinux", (), ("/etc/default/grub", "/etc/kernel/cmdline"), r"\benforcing=1"),
    ("swap", (), _CLOUD_INIT, r"^swap:"),
    ("sysctl", ("systemd-networkd",), _NETWORKD, r"^\s*IPv4Forwarding *= *(?:no|false|off|0)"),
    (
        "firewall",
        ("netfilter-persistent", "iptables"),
        _STORED_RULES,
        r"^:INPUT DROP|^-A (?:INPUT|FORWARD) -j (?:REJECT|DROP)",
    ),
    ("firewall", ("nftables",), _NFTABLES, r"\bpolicy drop\b"),
    ("flush", ("nftables",), _NFTABLES, r"^\s*flush ruleset"),
)
_BOOT_SERVICES = {"systemd-sysctl": "sysctl", "systemd-modules-load": "module"}
_TUNED_FOLDERS = ("/etc/tuned/profiles", "/etc/tuned", "/usr/lib/tuned/profiles", "/usr/lib/tuned")


def _lines(paths: list[str], patterns: dict[str, str]) -> Iterator[Data]:
    """Only the words that match are kept: the rest of a script's line may hold a password."""
    for path in sorted(set(filter(os.path.isfile, map(os.path.realpath, paths)))):
        text = files.peek(path) or ""
        for undoes, pattern in patterns.items():
            for found in re.finditer(pattern, text, re.M):
                line = text[: found.end()].split("\n")
                if not re.match(r"\s*(?:[#;]|ExecStop|Description)", line[-1]):
                    yield {"undoes": undoes, "place": f"{path} line {len(line)}", "words": found.group().strip()}


def _tuned_profiles(root: str) -> list[str]:
    """The files of the active profile. Unless told otherwise, tuned loads the system's sysctl files after them."""
    settings = files.peek(f"{root}/etc/tuned/tuned-main.conf") or ""
    if not re.search(r"(?mi)^\s*reapply_sysctl\s*=\s*(?:0|n|f)", settings):
        return []
    names, paths = (files.peek(f"{root}/etc/tuned/active_profile") or "").split(), []
    while names:
        name = names.pop()
        candidates = [f"{root}{folder}/{name}/tuned.conf" for folder in _TUNED_FOLDERS]
        for path in [path for path in candidates if os.path.isfile(path) and path not in paths][:1]:
            paths.append(path)
            for included in re.findall(r"(?m)^\s*include\s*=(.*)", files.peek(path) or ""):
                names += re.findall(r"[\w.-]+", included)
    return paths


def observe(root: str = "") -> list[Data]:
    def expand(patterns: tuple[str, ...]) -> list[str]:
        return [path for pattern in patterns for path in glob.glob(root + pattern)]

    links = expand(("/etc/systemd/system/*.wants/*.service",))
    enabled = {os.path.basename(link)[: -len(".service")] for link in links}
    # The distribution's own units are left out: the swap concern silences those that turn swap on.
    units = [link for link in links if os.path.realpath(link).startswith(f"{root}/etc/")]
    found = list(_lines([*expand(_SCRIPTS + _CLOUD_INIT), *units], _COMMANDS))
    found += _lines(_tuned_profiles(root) if "tuned" in enabled else [], {"sysctl": _COMMANDS["sysctl"]})
    for undoes, services, patterns, line in _SETTINGS:
        if not services or enabled & set(services):
            found += _lines(expand(patterns), {undoes: line})
    for name, undoes in _BOOT_SERVICES.items():
        path = f"{root}/etc/systemd/system/{name}.service"
        if os.path.realpath(path) == os.devnull:
            found.append({"undoes": undoes, "place": path, "words": "masked"})
    return found
