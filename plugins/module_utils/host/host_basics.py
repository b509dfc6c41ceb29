"""Looks at what the cluster's programs take for granted: helpers on the PATH, localhost, and one iptables."""

from __future__ import annotations

import glob
import os
import re

from ..core import files
from ..core.system import attempt, which
from ..core.typed import TypedDict


class State(TypedDict):
    missing_programs: list[str]
    #: What /etc/hosts gives for localhost.
    localhost: list[str]
    #: /dev/kmsg exists.
    kmsg: bool
    #: How many rules the legacy tables hold, where `iptables` works on nftables.
    legacy_rules: int
    #: The links that forward no packets.
    not_forwarding: list[str]


def localhost_addresses(hosts: str) -> list[str]:
    """List what /etc/hosts gives for localhost. Pods on the host's network get that file, not the host's resolver."""
    rows = [line.partition("#")[0].lower().split() for line in hosts.splitlines()]
    return [row[0] for row in rows if "localhost" in row[1:] or "localhost." in row[1:]]


def _count_stray_legacy_rules() -> int:
    """Count the rules in the legacy tables, where `iptables` works on nftables. Asking for no table loads none."""
    on_nftables = "nft" in os.path.basename(os.path.realpath(which("iptables") or "iptables"))
    if not (on_nftables and files.read("/proc/net/ip_tables_names")):
        return 0
    return len(re.findall(r"(?m)^-A |^:\w+ DROP", attempt("iptables-legacy-save").stdout))


def _links_not_forwarding() -> list[str]:
    paths = sorted(glob.glob("/proc/sys/net/ipv4/conf/*/forwarding"))
    return [path.split("/")[-2] for path in paths if (files.peek(path) or "").strip() == "0"]


def observe(programs: list[str]) -> State:
    return {
        "missing_programs": [name for name in programs if not which(name)],
        "localhost": localhost_addresses(files.read("/etc/hosts") or ""),
        "kmsg": os.path.exists("/dev/kmsg"),
        "legacy_rules": _count_stray_legacy_rules(),
        "not_forwarding": _links_not_forwarding(),
    }
