"""Checks for a proxy that stands in the way: between a node and its sources, or between kubectl and the cluster."""

from collections.abc import Iterator, Mapping

from provision.cluster.plugins.module_utils.core.change import some
from provision.cluster.plugins.module_utils.inspection import probes
from provision.cluster.plugins.module_utils.net import web
from provision.findings import Finding
from provision.model.checks import finding, node_check
from provision.model.desired import Desired, Node
from provision.resolve import supply
from provision.supply import proxies


def host_of(name: str) -> str:
    """Return the host of a URL, or of an image's reference."""
    return name.split("/")[2 if "://" in name else 0]


def go_proxy_variables(environ: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that route HTTPS, as a Go program reads them: the upper case wins."""
    return {name: environ.get(name) or environ.get(name.lower(), "") for name in ("HTTPS_PROXY", "NO_PROXY")}


@node_check("no-proxy-incomplete")
def sources_beyond_the_proxy(node: Node, desired: Desired) -> Iterator[Finding]:
    routes = node.parts["routes"]
    names = [name for name in supply.in_use(node) if name in routes and proxies.only_direct(routes[name])]
    if not names:
        return
    hosts = sorted({host_of(name) for name in names})
    message = f"The proxy does not reach {some(hosts)}, so the node connects directly."
    failure = routes[names[0]][probes.PROXY]["failure"]
    evidence = failure["evidence"] if failure else ""
    yield finding("warning", message, "Nothing. It is added to the node's NO_PROXY.", evidence, repair="auto")


def shell_proxy(desired: Desired, environ: Mapping[str, str]) -> Iterator[Finding]:
    """Warn when kubectl, in the user's shell, would ask a proxy for the API server."""
    master = desired.master
    if master and web.proxy_for(f"https://{master.ip}:6443", go_proxy_variables(environ)):
        message = f"In this shell, kubectl would ask the proxy for the API server at {master.ip}."
        fix = f'export NO_PROXY="${{NO_PROXY:-$no_proxy}},{master.ip}"'
        yield Finding("shell-proxy-catches-kubectl", "warning", None, message, fix=fix)
