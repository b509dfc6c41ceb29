"""The proxy variables of a node, and what must bypass the proxy."""

from collections.abc import Iterable

from provision.cluster.plugins.module_utils.core import logins
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.inspection import probes
from provision.cluster.plugins.module_utils.linux import proxy, systemd
from provision.config import Config
from provision.config.mistakes import Origin
from provision.config.model import Layer
from provision.model.desired import Node

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY")
_ALWAYS = ("localhost", "127.0.0.1", ".svc", ".cluster.local")


def configured(config: Config) -> tuple[dict[str, str], dict[str, str]]:
    """The variables without their logins, and the whole URLs of those that have one."""
    urls = {name: url for name, url in (("HTTP_PROXY", config.http_proxy), ("HTTPS_PROXY", config.https_proxy)) if url}
    public = {name: logins.strip(url) for name, url in urls.items()}
    secret = {name: url for name, url in urls.items() if url != public[name]}
    return {**public, "NO_PROXY": ",".join(config.no_proxy)} if urls else {}, secret


def secrets(config: Config) -> dict[str, str]:
    return configured(config)[1] | config.registry_logins


def recalled(config: Config, node: Node, service_cidr: str) -> Config:
    """The settings with the proxy that an earlier run took from its shell, which cron and sudo do not pass on."""
    earlier, origin = node.parts["proxy"].get("recalled", {}), Origin(proxy.environment_path(node.runtime))
    values: Data = {}
    if {"http_proxy", "https_proxy"} <= set(config.open_proxy_keys):
        values = {name.lower(): earlier[name] for name in _PROXIES if name in earlier}
    # A shell that has only `no_proxy` is not the one that the proxy came from, so its entries only add.
    from_a_shell = "no_proxy" in config.origins and not config.origins["no_proxy"].line
    if ("no_proxy" in config.open_proxy_keys and (values or config.https_proxy)) or (values and from_a_shell):
        # The cluster's own come first, and end with its service range.
        theirs = earlier.get("NO_PROXY", "").partition(f"{service_cidr},")[2].split(",")
        direct = earlier.get(proxy.DIRECT, "").split(",")
        kept = [entry for entry in theirs if entry and entry not in direct]
        values["no_proxy"] = tuple(dict.fromkeys([*kept, *config.no_proxy]))
    settled = config.model_copy(update={"open_proxy_keys": ()})
    return settled.overlaid(Layer(values, dict.fromkeys(values, origin))) if any(values.values()) else config


def only_direct(routes: Data) -> bool:
    return probes.PROXY in routes and bool(routes[probes.PROXY]["failure"]) and not routes[probes.DIRECT]["failure"]


def direct_hosts(node: Node, used: Iterable[str]) -> list[str]:
    """Those of the sources in use that the proxy does not reach. They stay until a direct connection fails."""
    routes = node.parts["routes"]
    earlier = systemd.parse_environment(node.parts["proxy"][node.runtime]["environment"] or "").get(proxy.DIRECT, "")
    hosts = set(filter(None, earlier.split(",")))
    for found in (routes[name] for name in used if name in routes):
        if only_direct(found):
            hosts |= set(found[probes.DIRECT]["hosts"])
        elif probes.PROXY in found and found[probes.DIRECT]["failure"] and not found[probes.PROXY]["failure"]:
            hosts -= set(found[probes.PROXY]["hosts"])
    return sorted(hosts)


def _has_it_already(node: Node) -> bool:
    """An adopted Docker that has env.conf's proxy from its own unit is not restarted to get it from ours."""
    state, config = node.parts["proxy"]["docker"], node.config
    if not (node.seen.adopted and node.runtime == "docker" and config.https_proxy) or state["environment"]:
        return False
    theirs = {name.upper(): value.rstrip("/") for name, value in sorted(state["theirs"].items(), reverse=True) if value}
    urls = {"HTTP_PROXY": config.http_proxy, "HTTPS_PROXY": config.https_proxy}
    excluded = {*theirs.get("NO_PROXY", "").replace(" ", ",").split(","), config.host_ip}
    same = all(theirs.get(name) == logins.seal(url) for name, url in urls.items() if url)
    return same and excluded.issuperset(config.no_proxy)


def for_node(node: Node, networks: Iterable[str], direct: list[str]) -> dict[str, str]:
    """`networks` are subnets and ranges, not addresses, so that a new node changes nothing here."""
    variables, state = configured(node.config)[0], node.parts["proxy"]
    theirs = state[node.runtime]["theirs"]
    # CNI plugins inherit containerd's environment, so even a proxy that is not ours must let the cluster through.
    for_the_cluster = node.runtime == "containerd" and any(map(theirs.get, ("HTTPS_PROXY", "https_proxy")))
    inherited = for_the_cluster or (direct and any(url for name, url in theirs.items() if name.upper() in _PROXIES))
    if (not variables and not inherited) or (not direct and _has_it_already(node)):
        return {}
    existing = [source.get(name, "") for source in (theirs, state["machine"]) for name in ("NO_PROXY", "no_proxy")]
    entries = [*_ALWAYS, *networks, *node.config.no_proxy, *",".join(existing).replace(" ", ",").split(","), *direct]
    return {**variables, "NO_PROXY": ",".join(dict.fromkeys(filter(None, entries)))}


def for_packages(node: Node, direct: list[str]) -> dict[str, str]:
    """The route that was tested. A package manager sends no cluster traffic, so the nodes' subnets are not left out."""
    variables = configured(node.config)[0]
    return variables and variables | {"NO_PROXY": ",".join([*node.config.no_proxy, *direct])}
