"""Settles what a look rehearses, and by which route, once the sources have been probed.

At a first look the driver knows nothing of the node, so the node works out the usual installs for itself. The driver
compares them with the real ones, and asks again if they differ.
"""

from __future__ import annotations

from ..core.change import Data, unpack
from ..core.system import which
from ..kubeadm import packages
from ..linux import package_manager, proxy
from ..net.web import Web
from . import probes, rehearsal

_KUBERNETES = "kubernetes_packages"


def _working(candidates: list[Data], found: Data) -> Data | None:
    """As the driver chooses: of those that work, the one that the node lists already, or else the first."""
    listed = f"{found['packages']['source']} {found['nvidia_toolkit']['source']}"
    probed = [source for source in candidates if source["url"] in found["probes"]]
    working = [source for source in probed if not found["probes"][source["url"]]]
    return min(working, key=lambda source: source["url"] not in listed, default=None)


def _usual_installs(request: Data, found: Data) -> Data:
    installs, runtime = {}, request["runtime"]
    system = "-".join(found["facts"]["os"].get(field, "") for field in ("ID", "VERSION_ID")).lower()
    names = request["rehearsal"]["runtime_packages"].get(system)
    if names and not found[runtime]["version"]:
        installs[runtime] = {"packages": dict.fromkeys(names, ""), "sources": []}
    candidates = [source for source in request["package_sources"] if source["package"] == "kubeadm"]
    source = _working(candidates, found)
    if source:
        lacking = packages.lacking(found["packages"], source["version"])
        installs.update({_KUBERNETES: {"packages": lacking, "sources": [source]}} if lacking else {})
    return installs


def _route(request: Data, found: Data) -> dict[str, str]:
    """env.conf's proxy, less the hosts that only a direct connection reaches."""
    proxies = proxy.proxies(request)
    direct = [routes[probes.DIRECT]["hosts"] for routes in found["routes"].values() if probes.only_direct(routes)]
    excluded = [proxies.get("NO_PROXY", ""), *(host for hosts in direct for host in hosts)]
    return proxies and {**proxies, "NO_PROXY": ",".join(excluded)}


def observe(request: Data, found: Data) -> Data:
    """`found` is the rest of the look. A role whose own source has failed is left out, since its probe tells why."""
    asked = request["rehearsal"]
    is_new = found["routes"] and not found["membership"]["joined"]
    usual = _usual_installs(request, found) if is_new and "installs" not in asked else {}
    installs = {}
    for role, install in asked.get("installs", usual).items():
        source = _working(install["sources"], found)
        if (source or not install["sources"]) and which(package_manager.current().PROGRAM):
            installs[role] = {**install, "source": source}
    index = unpack(request["index"]) if request.get("index") else None
    return rehearsal.rehearse(installs, Web(_route(request, found), request["ca_bundle"], timeout=8), index)
