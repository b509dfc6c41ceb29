"""The entries of MASTERS, WORKERS and SSH_JUMP."""

import re
from dataclasses import dataclass
from ipaddress import IPv4Address

from pydantic import BaseModel, ConfigDict

from provision.config import values
from provision.config.mistakes import Invalid

MAX_NODES = 5000
TOO_MANY = f"more than {MAX_NODES:,} nodes, which is all that Kubernetes supports"
TOO_MANY_FIX = "Check the ends of each range."

_RANGE = re.compile(r"((?:[0-9]+\.){3}[0-9]+)-([0-9.]*)")


class NodeEntry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str | None = None
    user: str | None = None
    host: str
    port: int | None = None


@dataclass(frozen=True)
class Span:
    """One entry of a list: a node, and how many consecutive addresses it stands for."""

    first: NodeEntry
    count: int = 1


def span(text: str) -> Span:
    name, equals, rest = text.rpartition("=")
    user, hosts, port = destination(rest)
    if equals and (len(name) > 63 or not name.isascii() or not values.DNS_NAME.fullmatch(name.lower())):
        raise Invalid(
            "does not have a valid node name",
            "Use up to 63 letters, digits, - and ., with a letter or digit at each end.",
        )
    ends = _RANGE.fullmatch(hosts)
    if not ends:
        return Span(NodeEntry(name=name.lower() or None, user=user, host=values.host(hosts), port=port))
    if equals:
        raise Invalid("gives one name to a range", "Name each node in an entry of its own, or leave the name out.")
    first = values.ipv4(ends[1])
    last = values.ipv4(ends[2] if "." in ends[2] else f"{ends[1].rpartition('.')[0]}.{ends[2]}")
    if last < first:
        raise Invalid("is a range that runs backwards", "Write the lower address first, as in 198.51.100.21-28.")
    return Span(NodeEntry(user=user, host=str(first), port=port), int(last) - int(first) + 1)


def expand(spans: list[Span]) -> tuple[NodeEntry, ...]:
    if sum(entry.count for entry in spans) > MAX_NODES:
        raise Invalid(f"lists {TOO_MANY}", TOO_MANY_FIX)
    nodes = []
    for entry in spans:
        nodes.append(entry.first)
        for offset in range(1, entry.count):
            nodes.append(entry.first.model_copy(update={"host": str(IPv4Address(entry.first.host) + offset)}))
    return tuple(nodes)


def jump_host(text: str) -> str:
    _, host, _ = destination(text)
    values.host(host)
    return text


def destination(text: str) -> tuple[str | None, str, int | None]:
    user, at, server = text.rpartition("@")
    if ":" in user:
        raise Invalid("holds a password or a scheme", "Write [user@]host[:port], and log in with an SSH key.")
    host, port = values.split_port(server)
    return values.user(user) if at else None, host, port
