"""The pod and service ranges, and the addresses that they must stay clear of."""

import functools
import re
from collections.abc import Iterable, Iterator
from ipaddress import IPv4Network
from urllib.parse import urlsplit

from provision.config import pod_range
from provision.model.desired import Node

_CLUSTER_LINKS = re.compile(r"lo$|cali|veth|tunl|vxlan\.calico|kube-ipvs|flannel|cni0|cilium|nodelocaldns")
# Docker takes its networks from 172.17.0.0 upwards, so those are never offered.
_SPARE = ["172.16.0.0/16", *(f"10.{second}.0.0/16" for second in range(255, -1, -1)), "100.64.0.0/16", "100.65.0.0/16"]
POD_CANDIDATES = ["192.168.0.0/16", "10.244.0.0/16", *_SPARE]
SERVICE_CANDIDATES = ["10.96.0.0/12", "10.96.0.0/16", *_SPARE]


def _claims(node: Node) -> Iterator[tuple[str, str]]:
    """Yield each address, network or host that a node must go on reaching, and what it is."""
    network, config = node.parts["network"], node.config
    for link in network["links"]:
        if not _CLUSTER_LINKS.match(link["name"]):
            yield from ((address, f"the network of {link['name']}") for address in link["addresses"])
    # On a node that has joined, the pod network's own routes cannot be told from the site's.
    for route in [] if node.seen.joined or node.parts["membership"]["unfinished"] else network["routes"]:
        if not _CLUSTER_LINKS.match(route["link"]):
            yield route["to"], "a route"
    yield from ((server, "a name server") for servers in network["resolvers"].values() for server in servers)
    yield from (
        (address, "an NPU's address") for address in (*node.parts["facts"]["npu_addresses"], *config.npu_addresses)
    )
    urls = [config.http_proxy, config.https_proxy, config.package_mirror, config.file_mirror]
    urls += [url for mirrors in config.mirrors_by_registry.values() for url in mirrors]
    urls += [f"//{registry}" for registry in (config.image_registry, *config.insecure_registries) if registry]
    yield from ((urlsplit(url).hostname or "", "a proxy or source in env.conf") for url in urls if url)


@functools.lru_cache(maxsize=256)
def _network(text: str) -> IPv4Network | None:
    try:
        return IPv4Network(text, strict=False)
    except ValueError:
        return None


def in_use(node: Node) -> Iterator[tuple[IPv4Network, str]]:
    """Yield each network that the node needs, and why. Names, IPv6 and a VPN's catch-all routes do not count."""
    for text, reason in _claims(node):
        network = _network(text)
        if network and network.prefixlen >= 8:
            yield network, reason


def first_free(candidates: list[str], used: Iterable[IPv4Network]) -> str:
    """Return the first that overlaps nothing in use. With none free it is the very first, and a check says so."""
    taken = set(used)
    return next((text for text in candidates if not any(map(IPv4Network(text).overlaps, taken))), candidates[0])


def pod_candidates(count: int) -> list[str]:
    """Return the ranges to try for so many nodes: those with room for as many again, then those that just fit."""
    return list(dict.fromkeys(_with_room_for(2 * count) + _with_room_for(count)))


def _with_room_for(count: int) -> list[str]:
    if count <= pod_range.room(IPv4Network(POD_CANDIDATES[0])):
        return POD_CANDIDATES
    length = pod_range.prefix_for(count)
    blocks = [list(IPv4Network(text).subnets(new_prefix=length)) for text in ("10.0.0.0/8", "100.64.0.0/10")]
    return [str(network) for block in blocks for network in reversed(block)]


def choose(nodes: list[Node], pod_cidr: str | None, service_cidr: str | None, listed: int) -> tuple[str, str]:
    """Fill in the ranges that are not given. `listed` counts env.conf's nodes, silent ones too."""
    used = [network for node in nodes for network, _ in in_use(node)]
    services = [IPv4Network(service_cidr)] if service_cidr else []
    pods = pod_cidr or first_free(pod_candidates(listed), used + services)
    return pods, service_cidr or first_free(SERVICE_CANDIDATES, [*used, IPv4Network(pods)])
