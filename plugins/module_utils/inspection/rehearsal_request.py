"""Settles what a look rehearses, and by which route, once the sources have been probed.

At a first look the driver knows nothing of the node, so the node works out the usual installs for itself. The driver
compares them with the real ones, and asks again if they differ.
"""

from __future__ import annotations

from typing import Mapping, cast

from ..core.change import unpack
from ..core.system import which
from ..core.typed import NotRequired, TypedDict
from ..host import facts
from ..kube import membership
from ..kubeadm import packages
from ..lifecycle.concerns import CONCERNS
from ..linux import bundle_packages, package_manager, package_source, proxy
from ..linux.package_types import PackageSource
from ..net.web import Web
from ..runtime import containerd, docker
from ..vendors import accelerators
from . import probes, rehearsal
from .probes import Routes, Verdict


class Order(TypedDict, total=False):
    """What to rehearse. It has `runtime_packages` at a first look, and `installs` at a second."""

    #: The runtime's packages, by the system's `ID-VERSION_ID`.
    runtime_packages: dict[str, list[str]]
    #: By role.
    installs: dict[str, rehearsal.Install]
    #: The bundle that they come from. The playbook makes the request's `index` of it.
    bundle: bundle_packages.Settings


class Request(proxy.ProxySettings):
    """The keys of a snapshot's request that are read here."""

    runtime: str
    #: Every candidate, for every family of systems.
    package_sources: list[PackageSource]
    rehearsal: Order
    ca_bundle: str
    #: A bundle's package index, packed.
    index: NotRequired[str | None]


class Parts(TypedDict):
    """The parts of a snapshot that are read here."""

    facts: facts.State
    membership: membership.State
    packages: packages.State
    docker: docker.State
    containerd: containerd.State
    routes: dict[str, Routes]
    probes: dict[str, Verdict]


def _our_source_files(parts: Parts) -> str:
    """Return the text of the source files that we have added for Kubernetes and for the vendors."""
    names = ["packages", *(role for vendor in accelerators.VENDORS for role in vendor.package_sources)]
    states = cast(Mapping[str, package_source.State], parts)
    return " ".join(states[name]["source"] or "" for name in names)


def _choose_source(candidates: list[PackageSource], parts: Parts) -> PackageSource | None:
    """Choose as the driver does: of those that work, the one that the node lists already, or else the first."""
    verdicts = parts["probes"]
    working = [source for source in candidates if source["url"] in verdicts and not verdicts[source["url"]]]
    listed = [source for source in working if source["url"] in _our_source_files(parts)]
    return next(iter(listed or working), None)


def _likely_installs(parts: Parts) -> dict[str, rehearsal.Install]:
    """Ask each concern which of the system's packages it expects to install."""
    states = cast(Mapping[str, object], parts)
    likely = {entry.name: entry.likely_packages(states[entry.name]) for entry in CONCERNS if entry.likely_packages}
    return {role: {"packages": dict.fromkeys(names, ""), "sources": []} for role, names in likely.items() if names}


def _usual_installs(request: Request, parts: Parts) -> dict[str, rehearsal.Install]:
    """Work out what most new nodes need: the system's own runtime, Kubernetes, and what other concerns expect."""
    installs = _likely_installs(parts)
    runtime, release = request["runtime"], parts["facts"]["os"]
    system = f"{release.get('ID', '')}-{release.get('VERSION_ID', '')}".lower()
    names = request["rehearsal"]["runtime_packages"].get(system)
    if names and not (parts["docker"]["version"] if runtime == "docker" else parts["containerd"]["version"]):
        installs[runtime] = {"packages": dict.fromkeys(names, ""), "sources": []}
    source = _choose_source([source for source in request["package_sources"] if source["package"] == "kubeadm"], parts)
    lacking = packages.lacking(parts["packages"], source["version"]) if source else {}
    if source and lacking:
        installs["kubernetes_packages"] = {"packages": lacking, "sources": [source]}
    return installs


def _asked_installs(request: Request, parts: Parts) -> dict[str, rehearsal.Install]:
    if "installs" in request["rehearsal"]:
        return request["rehearsal"]["installs"]
    is_new = parts["routes"] and not parts["membership"]["joined"]
    return _usual_installs(request, parts) if is_new else {}


def _proxies(request: Request, parts: Parts) -> dict[str, str]:
    """Return env.conf's proxy, less the hosts that only a direct connection reaches."""
    proxies = proxy.proxies(request)
    if not proxies:
        return {}
    direct = [routes[probes.DIRECT] for routes in parts["routes"].values() if probes.only_direct(routes)]
    excluded = [proxies.get("NO_PROXY", ""), *(host for route in direct for host in route["hosts"])]
    return {**proxies, "NO_PROXY": ",".join(excluded)}


def observe(request: Request, parts: Parts) -> rehearsal.State:
    """Rehearse the installs. A role whose own source has failed is left out, since its probe tells why."""
    installs: dict[str, rehearsal.Install] = {}
    for role, install in _asked_installs(request, parts).items():
        source = _choose_source(install["sources"], parts)
        if (source or not install["sources"]) and which(package_manager.current().PROGRAM):
            installs[role] = {**install, "source": source}
    packed_index = request.get("index")
    web = Web(_proxies(request, parts), request["ca_bundle"], timeout=8)
    return rehearsal.rehearse(installs, web, unpack(packed_index) if packed_index else None)
