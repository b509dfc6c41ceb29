"""Opens the cluster's ports in an active ufw or firewalld. No other rule is touched."""

from __future__ import annotations

import re
import shlex
from functools import partial

from ..core import files
from ..core.change import Change, Data
from ..core.consent import FIREWALL, REMOVE_SETTINGS
from ..core.system import attempt, run, which
from ..core.undo import Order, Removal
from ..linux import kernel
from ..linux.systemd import unit

FAULT = "firewall-blocks-cluster"
VRRP_GROUP = "224.0.0.18"


def parse_zones(listing: str) -> dict[str, Data]:
    """Each zone of `firewall-cmd --list-all-zones`, with its interfaces and its rules as options."""
    zones = {}
    for block in re.split(r"\n(?=\S)", listing.strip()):
        fields = dict(re.findall(r"^ +([a-z-]+): *(.*)$", block, re.M))
        rules = [f"source={source}" for source in fields.get("sources", "").split()]
        rules += [f"rich-rule={rule}" for rule in re.findall(r"^\s+(rule .*)$", block, re.M)]
        zones[block.split()[0]] = {"interfaces": fields.get("interfaces", "").split(), "rules": rules}
    return zones


def _firewalld() -> Data:
    now, at_boot = (parse_zones(run("firewall-cmd", *scope, "--list-all-zones")) for scope in ([], ["--permanent"]))
    rules = [f"{zone} {rule}" for zone in now for rule in now[zone]["rules"] if rule in at_boot[zone]["rules"]]
    zones = {interface: zone for zone in now for interface in now[zone]["interfaces"]}
    return {
        "manager": "firewalld",
        "rules": rules,
        "zones": zones,
        "zone": run("firewall-cmd", "--get-default-zone").strip(),
    }


def observe() -> Data:
    state: Data = {"manager": None, "rules": [], "record": files.load_record("firewall").get("rules", [])}
    firewalld = unit("firewalld") if which("firewall-cmd") else {"active": False, "enabled": False}
    state["dormant"] = firewalld["enabled"] and not firewalld["active"]
    if firewalld["active"]:
        state.update(_firewalld())
    elif which("ufw") and re.search(r"^ENABLED=yes", files.read("/etc/ufw/ufw.conf") or "", re.M):
        state.update(manager="ufw", rules=re.findall(r"^ufw (.*?)(?: comment .*)?$", run("ufw", "show", "added"), re.M))
    elif kernel.has_module("nf_tables") or files.read("/proc/net/ip_tables_names"):
        # Asking with the modules unloaded would load them. Only a warning follows from the answer.
        state["drops_input"] = "-P INPUT DROP" in attempt("iptables", "-S", "INPUT").stdout
    return state


def _ufw_rules(want: Data) -> list[str]:
    # ufw cannot name IP-in-IP. Calico accepts it from its own nodes, ahead of ufw's chains.
    rules = [f"allow {port}/tcp" for port in want["public_ports"]]
    peers = [re.sub("/32$", "", peer) for peer in want["peers"]]
    rules += [f"allow from {peer} to any port {port} proto tcp" for peer in peers for port in want["ports"]]
    rules += [f"allow from {peer} to {VRRP_GROUP}" for peer in peers if want.get("vrrp")]
    pods = want["pod_cidr"]
    return [*rules, f"allow from {pods}", f"route allow from {pods}", f"route allow to {pods}"]


def _firewalld_rules(state: Data, want: Data) -> list[str]:
    zone = state["zones"].get(want["interface"], state["zone"])
    opened = [*(f'port port="{port}" protocol="tcp"' for port in want["ports"]), 'protocol value="4"']
    opened += ['protocol value="112"'] if want.get("vrrp") else []
    rich = [f'rule port port="{port}" protocol="tcp" accept' for port in want["public_ports"]]
    rich += [f'rule family="ipv4" source address="{peer}" {what} accept' for peer in want["peers"] for what in opened]
    return [*(f"{zone} rich-rule={rule}" for rule in rich), f"trusted source={want['pod_cidr']}"]


def diff(state: Data, want: Data) -> list[Change]:
    manager = state["manager"]
    if not manager:
        return []
    wanted = _ufw_rules(want) if manager == "ufw" else _firewalld_rules(state, want)
    missing = [rule for rule in wanted if rule not in state["rules"]]
    outdated = [rule for rule in state["record"] if rule in state["rules"] and rule not in wanted]
    if not missing and not outdated:
        return []
    shown = "\n".join([*(f"-{rule}" for rule in outdated), *(f"+{rule}" for rule in missing)])
    summary = f"Open the cluster's ports in {manager}" if missing else f"Remove rules of ours from {manager}"
    consent = [kind for kind, rules in ((FIREWALL, missing), (REMOVE_SETTINGS, outdated)) if rules]
    return [Change(manager, summary, shown, consent, FAULT if missing else "", (missing, outdated))]


def removal(state: Data) -> list[Change]:
    ours = [rule for rule in state["record"] if rule in state["rules"]]
    shown = "\n".join(f"-{rule}" for rule in ours)
    return [Change(state["manager"], "Remove our rules", shown, step=([], ours))] if ours else []


def _edit(manager: str, rule: str, add: bool) -> None:
    if manager == "ufw":
        removal = re.sub(r"^(route )?", r"\1delete ", rule)
        run("ufw", *shlex.split(rule if add else removal))
        return
    # Twice rather than a reload, which would drop other people's runtime rules.
    zone, option = rule.split(" ", 1)
    for scope in ([], ["--permanent"]):
        run("firewall-cmd", *scope, f"--zone={zone}", f"--{'add' if add else 'remove'}-{option}")


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    missing, outdated = changes[0].step
    ours = sorted({*state["record"], *missing})
    files.save_record("firewall", {"rules": ours})
    for rule in missing + outdated:
        _edit(state["manager"], rule, add=rule in missing)
    files.save_record("firewall", {"rules": [rule for rule in ours if rule not in outdated]})


def undo(order: Order) -> list[Removal]:
    state = observe()
    changes = removal(state)
    return [Removal(changes, partial(apply, state, {}, changes))]
