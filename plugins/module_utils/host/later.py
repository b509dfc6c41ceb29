"""Finds what would undo a setting of ours at the next boot or reload, in files that are not ours to edit."""

from __future__ import annotations

import glob
import os
import re
from typing import Iterator, List

from ..core import files
from ..core.typed import TypedDict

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


class Override(TypedDict):
    """A line, or a masked service, that would undo a setting of ours."""

    #: One of swap, sysctl, selinux, module, firewall and flush.
    undoes: str
    place: str
    #: Only the words that match: the rest of a script's line may hold a password.
    words: str


State = List[Override]


def _matching_lines(paths: list[str], patterns: dict[str, str]) -> Iterator[Override]:
    """Search files for each pattern, which is listed under what it undoes."""
    real_paths = {os.path.realpath(path) for path in paths}
    for path in sorted(filter(os.path.isfile, real_paths)):
        text = files.peek(path) or ""
        for undoes, pattern in patterns.items():
            for match in re.finditer(pattern, text, re.M):
                lines_so_far = text[: match.end()].split("\n")
                is_harmless = re.match(r"\s*(?:[#;]|ExecStop|Description)", lines_so_far[-1])
                if not is_harmless:
                    place = f"{path} line {len(lines_so_far)}"
                    yield {"undoes": undoes, "place": place, "words": match.group().strip()}


def _tuned_profiles(root: str) -> list[str]:
    """List the files of tuned's active profile, where they have the last word.

    Unless told otherwise, tuned loads the system's sysctl files after them.
    """
    settings = files.peek(f"{root}/etc/tuned/tuned-main.conf") or ""
    if not re.search(r"(?mi)^\s*reapply_sysctl\s*=\s*(?:0|n|f)", settings):
        return []
    pending = (files.peek(f"{root}/etc/tuned/active_profile") or "").split()
    paths: list[str] = []
    while pending:
        profile = pending.pop()
        candidates = [f"{root}{folder}/{profile}/tuned.conf" for folder in _TUNED_FOLDERS]
        path = next((path for path in candidates if os.path.isfile(path) and path not in paths), None)
        if path:
            paths.append(path)
            for included in re.findall(r"(?m)^\s*include\s*=(.*)", files.peek(path) or ""):
                pending += re.findall(r"[\w.-]+", included)
    return paths


def observe(root: str = "") -> State:
    def expand(patterns: tuple[str, ...]) -> list[str]:
        return [path for pattern in patterns for path in glob.glob(root + pattern)]

    links = expand(("/etc/systemd/system/*.wants/*.service",))
    enabled = {os.path.basename(link)[: -len(".service")] for link in links}
    # The distribution's own units are left out: `swap.py` silences those that turn swap on.
    units = [link for link in links if os.path.realpath(link).startswith(f"{root}/etc/")]
    overrides = list(_matching_lines([*expand(_SCRIPTS + _CLOUD_INIT), *units], _COMMANDS))
    if "tuned" in enabled:
        overrides += _matching_lines(_tuned_profiles(root), {"sysctl": _COMMANDS["sysctl"]})
    for undoes, services, paths, pattern in _SETTINGS:
        if not services or any(service in enabled for service in services):
            overrides += _matching_lines(expand(paths), {undoes: pattern})
    for name, undoes in _BOOT_SERVICES.items():
        path = f"{root}/etc/systemd/system/{name}.service"
        if os.path.realpath(path) == os.devnull:
            overrides.append({"undoes": undoes, "place": path, "words": "masked"})
    return overrides
