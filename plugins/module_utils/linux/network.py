"""A node's links, routes, resolvers and listening ports, and its path to the master."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import re
import socket
import struct

from ..core import files
from ..core.change import Data
from ..core.system import output
from ..core.typed import NotRequired, TypedDict

#: The first holds the system's resolver; the others hold the servers behind a local stub.
RESOLVER_FILES = (
    "/etc/resolv.conf",
    "/run/systemd/resolve/resolv.conf",
    "/run/NetworkManager/no-stub-resolv.conf",
    "/run/dnsmasq/resolv.conf",
)
_IP_MTU_DISCOVER, _IP_PMTUDISC_DO = 10, 2
_HEADERS = 28
#: 127.0.0.1, as /proc/net/tcp spells it.
_LOOPBACK = "0100007F"


class Request(TypedDict, total=False):
    #: The masters' addresses.
    masters: list[str]
    #: The floating address of the API server.
    vip: str
    #: A resolver file to read besides the usual ones.
    resolv_conf: str


class Link(TypedDict):
    name: str
    mtu: int
    up: bool
    mac: NotRequired[str]
    #: Its IPv4 addresses, each with its prefix length.
    addresses: list[str]


class Route(TypedDict):
    #: A range of addresses, or "default".
    to: str
    link: str


class ResolverDetails(TypedDict):
    #: The search domains.
    search: list[str]
    #: The numbers of the `nameserver` lines that name no server.
    empty_servers: list[int]


class State(TypedDict):
    links: list[Link]
    routes: list[Route]
    #: The name servers in each resolver file, by path.
    resolvers: dict[str, list[str]]
    resolver_details: NotRequired[dict[str, ResolverDetails]]
    #: The TCP ports that are listened on, and those of them that leave 127.0.0.1 free.
    listening: list[int]
    not_on_loopback: NotRequired[list[int]]
    #: The address from which the node reaches the master.
    source: str
    #: Why no master can be reached. Empty when one can.
    master_error: str
    #: Some machine already has the floating address.
    vip_answers: bool
    #: The largest packet that reaches the master. None when that cannot be measured.
    path_mtu: int | None


def _ip(*arguments: str) -> list[Data]:
    """A check names `ip` when it is not installed."""
    return list(json.loads(output("ip", "-json", *arguments, optional=True) or "[]"))


def _listening() -> Data:
    """The ports that are listened on, and those of them that leave 127.0.0.1 free."""
    rows = [line.split() for name in ("tcp", "tcp6") for line in (files.read(f"/proc/net/{name}") or "").splitlines()]
    bound = [row[1].split(":") for row in rows if row[3] == "0A"]
    ports = {int(port, 16) for _, port in bound}
    local = {int(port, 16) for address, port in bound if address.endswith(_LOOPBACK) or not int(address, 16)}
    return {"listening": sorted(ports), "not_on_loopback": sorted(ports - local)}


def _source_towards(host: str) -> str:
    """The address that the kernel would send from. No packet leaves."""
    with contextlib.suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((host, 9))
        return str(probe.getsockname()[0])
    return ""


def _connect(host: str, port: int) -> str:
    """Before the API server is there, a refusal proves the path as well as an answer does."""
    try:
        socket.create_connection((host, port), timeout=3).close()
    except OSError as error:
        return "" if error.errno == errno.ECONNREFUSED else str(error)
    return ""


def _master(masters: list[str]) -> tuple[str, str]:
    """The first that can be reached. With none, the first and why it cannot."""
    errors = []
    for host in masters:
        errors.append(_connect(host, 6443) if _source_towards(host) not in ("", host) else "")
        if not errors[-1]:
            return host, ""
    return (masters[0], errors[0]) if masters else ("", "")


def _echoes(host: str, size: int) -> bool:
    """Whether a ping of this size, which may not be split, comes back."""
    identifier = os.getpid() & 0x3FFF
    checksum = ~(0x0800 + identifier + size) & 0xFFFF
    packet = struct.pack(">BBHHH", 8, 0, checksum, identifier, size) + bytes(size - _HEADERS)
    with contextlib.suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_ICMP) as raw:
        raw.setsockopt(socket.IPPROTO_IP, _IP_MTU_DISCOVER, _IP_PMTUDISC_DO)
        raw.settimeout(0.5)
        raw.connect((host, 0))
        raw.send(packet)
        raw.send(packet)
        return any(raw.recv(_HEADERS)[20:].startswith(b"\0\0") for _ in range(20))
    return False


def _path_mtu(host: str, link_mtu: int) -> int | None:
    """None when the host answers no pings."""
    if _echoes(host, link_mtu):
        return link_mtu
    passes, fails = 576, link_mtu
    if not _echoes(host, passes):
        return None
    while fails - passes > 1:
        middle = (passes + fails) // 2
        passes, fails = (middle, fails) if _echoes(host, middle) else (passes, middle)
    return passes


def _servers(text: str) -> list[str]:
    return re.findall(r"^nameserver[ \t]+(\S+)", text, re.M)


def resolver_details(text: str) -> ResolverDetails:
    """The search domains, and the numbers of the lines that name no server. As in kubelet, the last `search` counts."""
    rows = [line.split() for line in text.split("\n")]
    searches = [row[1:] for row in rows if row[:1] == ["search"]]
    empty = [number for number, row in enumerate(rows, 1) if row == ["nameserver"]]
    return {"search": searches[-1] if searches else [], "empty_servers": empty}


def _resolver_texts(named: str) -> dict[str, str]:
    """The resolver files that exist. Pods get the first that names real servers, so those after it decide nothing."""
    texts, chosen = {}, False
    for path in filter(None, [named, *RESOLVER_FILES]):
        text = files.peek(path) if chosen else files.read(path)
        if text is not None:
            texts[path], servers = text, _servers(text)
            chosen = chosen or (bool(servers) and not any(one.startswith("127.") or one == "::1" for one in servers))
    return texts


def observe(request: Request) -> State:
    links = [
        {
            "name": link["ifname"],
            "mtu": link["mtu"],
            "up": "UP" in link["flags"] and "NO-CARRIER" not in link["flags"],
            "mac": link.get("address", ""),
            "addresses": [f"{own['local']}/{own['prefixlen']}" for own in link["addr_info"] if own["family"] == "inet"],
        }
        for link in _ip("address", "show")
    ]
    texts = _resolver_texts(request.get("resolv_conf") or "")
    (master, error), routes = _master(request.get("masters", [])), _ip("-4", "route", "show", "table", "main")
    source = _source_towards(master) if master else ""
    mtus = [link["mtu"] for link in links if any(own.startswith(f"{source}/") for own in link["addresses"])]
    return {
        "links": links,
        "routes": [{"to": route["dst"], "link": route.get("dev", "")} for route in routes],
        "resolvers": {path: _servers(text) for path, text in texts.items()},
        "resolver_details": {path: resolver_details(text) for path, text in texts.items()},
        **_listening(),
        "source": source,
        "master_error": error,
        "vip_answers": bool(request.get("vip")) and not _connect(request["vip"], 6443),
        "path_mtu": _path_mtu(master, min(mtus[0], 16384)) if mtus and source != master else None,
    }
