"""Opens the cluster's ports in an active ufw or firewalld. No other rule is touched.

A rule is one string: for ufw its command's arguments, and for firewalld a zone and an option of `firewall-cmd`.
"""

from __future__ import annotations

import re
import shlex
from functools import partial

from ..core import files
from ..core.change import Change
from ..core.concern import BaseSettings
from ..core.consent import FIREWALL, REMOVE_SETTINGS
from ..core.system import attempt, run, which
from ..core.typed import Literal, NotRequired, TypedDict
from ..core.undo import Order, Removal
from ..linux import kernel, systemd

FAULT = "firewall-blocks-cluster"
RECORD = "firewall"
VRRP_GROUP = "224.0.0.18"
_IP_IN_IP_PROTOCOL, _VRRP_PROTOCOL = 4, 112
Manager = Literal["ufw", "firewalld"]


class Zone(TypedDict):
    interfaces: list[str]
    rules: list[str]


class State(TypedDict):
    #: The one that is active.
    manager: Manager | None
    #: All that it has, both now and at boot.
    rules: list[str]
    #: Those that we added.
    record: list[str]
    #: firewalld is stopped, and starts at the next boot.
    dormant: NotRequired[bool]
    #: With firewalld, the zone of each interface, and the default zone.
    zones: NotRequired[dict[str, str]]
    zone: NotRequired[str]
    #: With no manager, whether iptables drops incoming packets by default.
    drops_input: NotRequired[bool]


class Settings(BaseSettings):
    #: The link that faces the other nodes.
    interface: str
    #: The nodes' subnets.
    peers: list[str]
    pod_cidr: str
    #: The TCP ports to open to everyone.
    public_ports: list[int]
    #: The TCP ports, and the UDP ports, to open to the peers.
    ports: list[int]
    udp_ports: NotRequired[list[int]]
    #: Let keepalived's announcements in from the peers.
    vrrp: NotRequired[bool]


def parse_zones(listing: str) -> dict[str, Zone]:
    """Read each zone of `firewall-cmd --list-all-zones`, with its rules written as options."""
    zones: dict[str, Zone] = {}
    for block in re.split(r"\n(?=\S)", listing.strip()):
        fields = dict(re.findall(r"^ +([a-z-]+): *(.*)$", block, re.M))
        rules = [f"source={source}" for source in fields.get("sources", "").split()]
        rules += [f"rich-rule={rule}" for rule in re.findall(r"^\s+(rule .*)$", block, re.M)]
        zones[block.split()[0]] = {"interfaces": fields.get("interfaces", "").split(), "rules": rules}
    return zones


def _add_firewalld(state: State) -> None:
    now = parse_zones(run("firewall-cmd", "--list-all-zones"))
    at_boot = parse_zones(run("firewall-cmd", "--permanent", "--list-all-zones"))
    state["manager"] = "firewalld"
    state["rules"] = [f"{zone} {rule}" for zone in now for rule in now[zone]["rules"] if rule in at_boot[zone]["rules"]]
    state["zones"] = {interface: zone for zone in now for interface in now[zone]["interfaces"]}
    state["zone"] = run("firewall-cmd", "--get-default-zone").strip()


def _ufw_is_enabled() -> bool:
    return bool(which("ufw") and re.search(r"^ENABLED=yes", files.read("/etc/ufw/ufw.conf") or "", re.M))


def observe() -> State:
    state: State = {"manager": None, "rules": [], "record": files.load_record(RECORD).get("rules", [])}
    firewalld = systemd.unit("firewalld") if which("firewall-cmd") else None
    state["dormant"] = firewalld is not None and firewalld["enabled"] and not firewalld["active"]
    if firewalld and firewalld["active"]:
        _add_firewalld(state)
    elif _ufw_is_enabled():
        state["manager"] = "ufw"
        state["rules"] = re.findall(r"^ufw (.*?)(?: comment .*)?$", run("ufw", "show", "added"), re.M)
    elif kernel.has_module("nf_tables") or files.read("/proc/net/ip_tables_names"):
        # Asking with the modules unloaded would load them. Only a warning follows from the answer.
        state["drops_input"] = "-P INPUT DROP" in attempt("iptables", "-S", "INPUT").stdout
    return state


def _peer_ports(want: Settings) -> list[tuple[int, str]]:
    """List the ports to open to the peers, each with its protocol."""
    return [(port, "tcp") for port in want["ports"]] + [(port, "udp") for port in want.get("udp_ports") or []]


def _ufw_rules(want: Settings) -> list[str]:
    # ufw cannot name IP-in-IP. Calico accepts it from its own nodes, ahead of ufw's chains.
    rules = [f"allow {port}/tcp" for port in want["public_ports"]]
    peers = [re.sub("/32$", "", peer) for peer in want["peers"]]
    for peer in peers:
        rules += [f"allow from {peer} to any port {port} proto {protocol}" for port, protocol in _peer_ports(want)]
    if want.get("vrrp"):
        rules += [f"allow from {peer} to {VRRP_GROUP}" for peer in peers]
    pods = want["pod_cidr"]
    return [*rules, f"allow from {pods}", f"route allow from {pods}", f"route allow to {pods}"]


def _firewalld_rules(state: State, want: Settings) -> list[str]:
    from_peers = [f'port port="{port}" protocol="{protocol}"' for port, protocol in _peer_ports(want)]
    from_peers.append(f'protocol value="{_IP_IN_IP_PROTOCOL}"')
    if want.get("vrrp"):
        from_peers.append(f'protocol value="{_VRRP_PROTOCOL}"')
    rich_rules = [f'rule port port="{port}" protocol="tcp" accept' for port in want["public_ports"]]
    for peer in want["peers"]:
        rich_rules += [f'rule family="ipv4" source address="{peer}" {traffic} accept' for traffic in from_peers]
    zone = state["zones"].get(want["interface"], state["zone"])
    return [*(f"{zone} rich-rule={rule}" for rule in rich_rules), f"trusted source={want['pod_cidr']}"]


def _our_rules(state: State) -> list[str]:
    """List the rules that we added and that are still there."""
    return [rule for rule in state["record"] if rule in state["rules"]]


def diff(state: State, want: Settings) -> list[Change]:
    manager = state["manager"]
    if not manager:
        return []
    wanted = _ufw_rules(want) if manager == "ufw" else _firewalld_rules(state, want)
    missing = [rule for rule in wanted if rule not in state["rules"]]
    outdated = [rule for rule in _our_rules(state) if rule not in wanted]
    if not missing and not outdated:
        return []
    shown = "\n".join([*(f"-{rule}" for rule in outdated), *(f"+{rule}" for rule in missing)])
    summary = f"Open the cluster's ports in {manager}" if missing else f"Remove rules of ours from {manager}"
    consent = [FIREWALL] if missing else []
    if outdated:
        consent.append(REMOVE_SETTINGS)
    return [Change(manager, summary, shown, consent, FAULT if missing else "", (missing, outdated))]


def removal(state: State) -> list[Change]:
    """Return the change that takes all our rules off."""
    rules = _our_rules(state)
    if not (state["manager"] and rules):
        return []
    return [Change(state["manager"], "Remove our rules", "\n".join(f"-{rule}" for rule in rules), step=([], rules))]


def _edit(state: State, rule: str, add: bool) -> None:
    """Add or remove one rule, now and at boot."""
    if state["manager"] == "ufw":
        deletion = re.sub(r"^(route )?", r"\1delete ", rule)
        run("ufw", *shlex.split(rule if add else deletion))
        return
    # Twice rather than a reload, which would drop other people's runtime rules.
    zone, option = rule.split(" ", 1)
    for scope in ([], ["--permanent"]):
        run("firewall-cmd", *scope, f"--zone={zone}", f"--{'add' if add else 'remove'}-{option}")


def _carry_out(state: State, changes: list[Change]) -> None:
    """Edit the rules. Each is in our record for as long as it may exist."""
    missing, outdated = changes[0].step
    recorded = sorted({*state["record"], *missing})
    files.save_record(RECORD, {"rules": recorded})
    for rule in missing:
        _edit(state, rule, add=True)
    for rule in outdated:
        _edit(state, rule, add=False)
    files.save_record(RECORD, {"rules": [rule for rule in recorded if rule not in outdated]})


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    _carry_out(state, changes)


def undo(order: Order) -> list[Removal]:
    state = observe()
    changes = removal(state)
    return [Removal(changes, partial(_carry_out, state, changes))]
