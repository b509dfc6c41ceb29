"""Small things that the cluster's programs take for granted: helpers on the PATH, localhost, and one iptables."""

from __future__ import annotations

import glob
import os
import re

from ..core import files
from ..core.change import Data
from ..core.system import attempt, which


def localhost_addresses(hosts: str) -> list[str]:
    """What /etc/hosts gives for localhost. Pods on the host's network get that file, and not the host's resolver."""
    rows = [line.partition("#")[0].lower().split() for line in hosts.splitlines()]
    return [row[0] for row in rows if {"localhost", "localhost."} & set(row[1:])]


def _stray_legacy_rules() -> int:
    """How many rules the legacy tables hold, where `iptables` works on nftables. Asking for no table loads none."""
    on_nftables = "nft" in os.path.basename(os.path.realpath(which("iptables") or "iptables"))
    if not (on_nftables and files.read("/proc/net/ip_tables_names")):
        return 0
    return len(re.findall(r"(?m)^-A |^:\w+ DROP", attempt("iptables-legacy-save").stdout))


def observe(programs: list[str]) -> Data:
    links = sorted(glob.glob("/proc/sys/net/ipv4/conf/*/forwarding"))
    return {
        "missing_programs": [name for name in programs if not which(name)],
        "localhost": localhost_addresses(files.read("/etc/hosts") or ""),
        "kmsg": os.path.exists("/dev/kmsg"),
        "legacy_rules": _stray_legacy_rules(),
        "not_forwarding": [path.split("/")[-2] for path in links if (files.peek(path) or "").strip() == "0"],
    }
