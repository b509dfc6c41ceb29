"""Clears what kube-proxy and Calico leave in a node's kernel: rules, routes and links. Other people's stay."""

from __future__ import annotations

import ipaddress
import json
import re
import shlex

from ..core.system import attempt, output, run, which
from ..core.typed import TypedDict

_CHAIN = re.compile(r"KUBE-|cali-")
_LINK = re.compile(r"cali[0-9a-f]{11}$|vxlan(-v6)?\.calico$|kube-ipvs0$")
# A pod may have used the other kind of iptables than the host does.
_PROGRAMS = [f"{family}{kind}" for family in ("iptables", "ip6tables") for kind in ("-nft", "-legacy")]


class State(TypedDict):
    #: The script that undoes the cluster's rules, by the kind of iptables that has them.
    rules: dict[str, str]
    links: list[str]
    routes: list[str]
    #: Calico's addresses on tunl0.
    tunnel: list[str]


def _is_the_clusters(rule: str) -> bool:
    """Tell whether a rule jumps to one of the cluster's chains, or has Calico's comment."""
    words = shlex.split(rule)
    options = list(zip(words, words[1:]))
    jumps = any(flag in ("-j", "-g") and _CHAIN.match(value) for flag, value in options)
    return jumps or any(flag == "--comment" and value.startswith("cali:") for flag, value in options)


def undoing(saved: str) -> str:
    """Turn the output of `iptables-save` into a script for `iptables-restore --noflush` that removes the rules."""
    script = ""
    for table, body in re.findall(r"(?ms)^(\*\w+)$(.*?)^COMMIT$", saved):
        chains = [name for name in re.findall(r"(?m)^:(\S+)", body) if _CHAIN.match(name)]
        in_other_chains = [rule for rule in re.findall(r"(?m)^-A (.*)$", body) if not _CHAIN.match(rule)]
        lines = [
            # Naming a chain empties it.
            *(f":{name} - [0:0]" for name in chains),
            *(f"-D {rule}" for rule in in_other_chains if _is_the_clusters(rule)),
            *(f"-X {name}" for name in chains),
        ]
        if lines:
            script += "\n".join([table, *lines, "COMMIT\n"])
    return script


def _inside(destination: str, pod_cidr: str) -> bool:
    return destination != "default" and ipaddress.IPv4Network(destination).subnet_of(ipaddress.IPv4Network(pod_cidr))


def observe(pod_cidr: str) -> State:
    programs = [name for name in _PROGRAMS if which(f"{name}-save")] or ["iptables", "ip6tables"]
    # Each fails where the kernel lacks its kind of tables.
    scripts = {name: undoing(attempt(f"{name}-save").stdout) for name in programs}
    links = json.loads(output("ip", "-json", "address", "show") or "[]")
    routes = json.loads(output("ip", "-json", "-4", "route", "show", "protocol", "bird") or "[]")
    tunnel = [address["local"] for link in links if link["ifname"] == "tunl0" for address in link["addr_info"]]
    return {
        "rules": {name: script for name, script in scripts.items() if script},
        "links": [link["ifname"] for link in links if _LINK.match(link["ifname"])],
        "routes": [route["dst"] for route in routes if _inside(route["dst"], pod_cidr)],
        "tunnel": [address for address in tunnel if ":" not in address and _inside(address, pod_cidr)],
    }


def clear(pod_cidr: str) -> None:
    state = observe(pod_cidr)
    for name, script in state["rules"].items():
        run(f"{name}-restore", "--noflush", stdin=script)
    for destination in state["routes"]:
        attempt("ip", "route", "flush", "exact", destination, "protocol", "bird")
    for name in state["links"]:
        attempt("ip", "link", "delete", name)
    # The kernel's own tunl0 cannot be deleted.
    for address in state["tunnel"]:
        run("ip", "address", "delete", f"{address}/32", "dev", "tunl0")
    for name in re.findall(r"(?m)^(?:cali|KUBE-)\S+", attempt("ipset", "list", "-name").stdout):
        attempt("ipset", "destroy", name)
