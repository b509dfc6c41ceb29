"""Everything that the driver needs to know about a node, from one look."""

from __future__ import annotations

import time
from functools import partial
from typing import Any, Callable

from . import (
    accelerators,
    api_address,
    api_front,
    ascend_host,
    certificates,
    cluster,
    containerd,
    cri_dockerd,
    docker,
    etcd,
    facts,
    files,
    firewall,
    host,
    images,
    kubeadm_upgrade,
    kubelet,
    membership,
    mounts,
    network,
    packages,
    probes,
    proxy,
    runtime_move,
    systemd,
)
from .change import Data, Problem
from .nvidia_driver import FABRIC
from .system import side_by_side

SECONDS = 120


def _probe(request: Data, found: Data) -> Data:
    """The runtime may have a proxy and registries of the operator's own, which then apply to its pulls."""
    ours, runtime = proxy.proxies(request), found[request["runtime"]]
    theirs = {name.upper(): value for name, value in proxy.theirs(runtime["service"]).items()}
    exclusions = ",".join(route.get("NO_PROXY", "") for route in (theirs, ours))
    live = (runtime["live"] if request["runtime"] == "docker" else None) or {}
    own = {
        "insecure": request["insecure"] + live.get("insecure-registries", []),
        "mirrors": request["mirrors"] + live.get("registry-mirrors", []),
        "architecture": request["architectures"].get(found["facts"]["machine"], ""),
        "servers": probes.system_servers(found["packages"]["other_sources"]) if request["package_sources"] else [],
    }
    return probes.probe({**request, **own}, ours, {**theirs, **ours, "NO_PROXY": exclusions})


def take(request: Data) -> Data:
    started = time.time()
    parts: dict[str, Callable[[], Any]] = {
        "facts": facts.observe,
        "network": partial(network.observe, request),
        "membership": membership.observe,
        "cluster": partial(cluster.observe, request["local"]),
        "host": host.observe,
        "firewall": firewall.observe,
        "proxy": proxy.observe,
        "docker": docker.observe,
        "containerd": containerd.observe,
        "cri_dockerd": cri_dockerd.observe,
        "packages": packages.observe,
        "kubelet": kubelet.observe,
        "images": images.observe,
        "certificates": certificates.observe,
        "api_front": api_front.observe,
        "api_address": api_address.observe,
        "etcd": etcd.observe,
        "upgrade": partial(files.load_record, kubeadm_upgrade.NOTE),
        "moving": partial(files.load_record, runtime_move.NOTE),
        "ascend_host": ascend_host.observe,
        "ascend": partial(accelerators.ascend, request["npu_ports"]),
        "nvidia": accelerators.nvidia,
    }
    seconds = request.get("seconds", SECONDS)
    with systemd.at_one_moment("docker", "containerd", "kubelet", cri_dockerd.NAME, FABRIC):
        found = side_by_side(parts, seconds)
    # An API server that hangs says nothing about this node.
    found.setdefault("cluster", {"error": f"no answer within {seconds} seconds"})
    stuck = sorted(set(parts) - set(found))
    if stuck:
        fix = "Look for a hung mount or daemon on this node."
        raise Problem("node-hung", f"Looking at {', '.join(stuck)} did not end in {seconds} seconds.", fix=fix)
    found.update({**found.pop("ascend"), **found.pop("nvidia")})
    # Every kubeadm run of ours leaves that record.
    found["adopted"] = found["membership"]["joined"] and not (files.STATE / "kubeadm.json").exists()
    stores = [found["docker"]["data_root"], (found["containerd"]["live"] or {}).get("root")]
    stores += found["kubelet"]["running_flags"].get("root-dir", [])
    folders = [*request["folders"], *filter(None, stores)]
    storage: Data = {"disks": partial(facts.disks, folders), "absent_mounts": partial(mounts.observe, folders)}
    found.update(side_by_side(storage, 5))
    if not set(storage) <= set(found):
        raise Problem("node-hung", f"A mount under {', '.join(folders)} hangs.", fix="See `dmesg` and its server.")
    # A node that has joined rarely needs a source, and a dead one costs seconds. The driver asks again if it does.
    wanted = request["probe"] == "always" or (request["probe"] == "new" and not found["membership"]["joined"])
    found["routes"] = _probe(request, found) if wanted else {}
    found["probes"] = {name: probes.verdict(routes) for name, routes in found["routes"].items()}
    return {**found, "clock": [started, time.time()]}
