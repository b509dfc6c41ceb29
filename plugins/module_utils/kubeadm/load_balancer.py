"""What stands in front of several API servers: an HAProxy on every node, or keepalived's address on the masters.

Each runs from a unit and a file of our own, beside any that the operator runs.
"""

from __future__ import annotations

import re
from functools import partial
from typing import Dict

from ..core import files
from ..core.change import Change, Data
from ..core.system import attempt, wait_until, which
from ..core.typed import NotRequired, TypedDict
from ..core.undo import Order, Removal
from ..kube.kubeconfigs import BALANCER
from ..linux import daemon, package_manager, systemd

PROGRAMS = ("haproxy", "keepalived")
# In the daemon's environment, so that a running one shows which settings it has read.
_LOADED = "PROVISION_SETTINGS"
_OPTIONS = {
    "haproxy": "-db -f {file}",
    "keepalived": "--dont-fork --log-console --vrrp --use-file={file} --pid={run}.pid --vrrp_pid={run}-vrrp.pid",
}
CHECK = "/etc/provision/api-ready.py"
# Without anonymous access, a ready API server answers 401.
_READY = f"""{files.HEADER}import http.client, ssl, sys
connection = http.client.HTTPSConnection(sys.argv[1], 6443, timeout=10, context=ssl._create_unverified_context())
connection.request("GET", "/readyz")
sys.exit(connection.getresponse().status not in (200, 401))
"""


class Program(TypedDict):
    installed: bool
    files: dict[str, str | None]
    service: Data | None
    loaded: str | None


#: By the program's name.
State = Dict[str, Program]


class Settings(TypedDict):
    masters: list[str]
    floating: NotRequired[str]
    address: NotRequired[str]
    interface: NotRequired[str]
    python: NotRequired[str]
    proxy: Data
    offline: NotRequired[bool]
    logins: NotRequired[Data]
    texts: NotRequired[dict[str, str]]
    consent: NotRequired[list[str]]


def _paths(program: str) -> list[str]:
    own = [f"/etc/provision/{program}.conf", f"/etc/systemd/system/provision-{program}.service"]
    return [*own, CHECK] if program == "keepalived" else own


def _observe(program: str) -> Data:
    texts = {path: files.read(path) for path in _paths(program)}
    service = systemd.unit(f"provision-{program}") if any(texts.values()) else None
    return {
        "installed": bool(which(program)) and program not in package_manager.half_installed(),
        "files": texts,
        "service": service,
        "loaded": systemd.running_environment(service).get(_LOADED) if service else None,
    }


def observe() -> Data:
    return {program: _observe(program) for program in PROGRAMS}


def floating_address(state: Data) -> str:
    found = re.search(r"([\d.]+)/32 dev", state["keepalived"]["files"][_paths("keepalived")[0]] or "")
    return found.group(1) if found else ""


def balanced(state: Data) -> list[str]:
    return re.findall(r"([\d.]+):6443 check", state["haproxy"]["files"][_paths("haproxy")[0]] or "")


def _haproxy(want: Data) -> str:
    """While no API server is ready, as during `kubeadm init`, any that listens gets the connection."""
    checked = "check check-ssl verify none inter 3s fall 3 rise 1 on-marked-down shutdown-sessions"
    servers = "".join(
        f"    server {address} {address}:6443 {checked}\n    server {address}-unready {address}:6443 backup\n"
        for address in want["masters"]
    )
    return f"""{files.HEADER}global
    user haproxy
    maxconn 4000
    nbthread 1

listen api
    bind {BALANCER}
    mode tcp
    timeout connect 3s
    timeout check 10s
    timeout client 1h
    timeout server 1h
    retries {len(want["masters"]) + 1}
    option redispatch 1
    option allbackups
    option httpchk GET /readyz
    http-check expect rstatus ^(200|401)$
{servers}"""


def _keepalived(want: Data) -> str:
    """A failed check only lowers the priority, so that some master holds the address before any API server runs."""
    address = want["floating"]
    return f"""{files.HEADER}global_defs {{
    enable_script_security
    script_user root
}}
vrrp_script api {{
    script "{want["python"]} -IS {CHECK} {want["address"]}"
    interval 5
    timeout 15
    fall 2
    weight 50
}}
vrrp_instance api {{
    state BACKUP
    interface {want["interface"]}
    virtual_router_id {int(address.rpartition(".")[2]) or 255}
    priority 100
    advert_int 2
    authentication {{
        auth_type PASS
        auth_pass {daemon.checksum(address)[:8]}
    }}
    virtual_ipaddress {{
        {address}/32 dev {want["interface"]}
    }}
    track_script {{
        api
    }}
}}
"""


def _unit(program: str, settings: str) -> str:
    options = _OPTIONS[program].format(file=_paths(program)[0], run=f"/run/provision-{program}")
    return f"""{files.HEADER}[Unit]
Description={program} for the Kubernetes API
Wants=network-online.target
After=network-online.target
Before=kubelet.service
StartLimitIntervalSec=0

[Service]
Environment={_LOADED}={daemon.checksum(settings)}
ExecStart=/usr/sbin/{program} {options}
Restart=always
RestartSec=2

[Install]
WantedBy=multi-user.target
"""


def wanted(want: Data) -> list[str]:
    return [program for program, key in zip(PROGRAMS, ("masters", "floating")) if want.get(key)]


def _bring_up(program: str, state: Data, want: Data) -> list[Change]:
    settings, service = (_haproxy if program == "haproxy" else _keepalived)(want), state["service"] or {}
    changes = [] if state["installed"] else [Change(program, f"Install {program}", step=("install", program))]
    for path, text in zip(_paths(program), (settings, _unit(program, settings), _READY)):
        changes += files.own_file(path, state["files"][path], text, f"a file of our {program}")
    if changes or not service["enabled"] or state["loaded"] != daemon.checksum(settings):
        summary = "Restart it; clients of the API connect again" if service.get("active") else "Start it, at boot too"
        changes.append(Change(f"provision-{program}.service", summary, step=("restart", program)))
    return changes


def _take_down(program: str, state: Data) -> list[Change]:
    """The driver asks for this only once a look has shown that no node goes through the program."""
    changes = [Change(f"provision-{program}.service", "Stop it", step=("stop", program))] if state["service"] else []
    for path, text in state["files"].items():
        changes += files.own_file(path, text, None, f"our {program}", unused=True)
    return changes


def diff(state: Data, want: Data) -> list[Change]:
    return [
        change
        for name in PROGRAMS
        for change in (_bring_up(name, state[name], want) if name in wanted(want) else _take_down(name, state[name]))
    ]


def _install(program: str, want: Data) -> None:
    package_manager.install({program: ""}, want)
    # Debian starts the package's own service, which has nothing to do.
    attempt("systemctl", "disable", "--no-reload", "--now", program)


def _restart(name: str) -> None:
    systemd.enable(name)
    systemd.restart(name)
    # systemd calls it active at once; one that rejects its settings exits within moments.
    if wait_until(lambda: not systemd.unit(name)["active"], 2):
        raise systemd.failed(name)


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    for action, name, *texts in (change.step for change in changes):
        if action == "write":
            files.write(name, *texts)
        elif action == "install":
            _install(name, want)
        elif action == "stop":
            attempt("systemctl", "disable", "--no-reload", "--now", f"provision-{name}")
        else:
            _restart(f"provision-{name}")


def undo(order: Order) -> list[Removal]:
    state = observe()
    changes = diff(state, {})
    return [Removal(changes, partial(apply, state, {}, changes))]
