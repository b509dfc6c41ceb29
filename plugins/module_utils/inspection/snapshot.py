"""Everything that the driver needs to know about a node, from one look."""

from __future__ import annotations

import os
import time
from functools import partial

from ..core import files
from ..core.change import Data
from ..host import facts, host_basics, host_limits, later
from ..kube import applied, certificates, cluster, etcd, membership
from ..kubeadm import kubelet
from ..lifecycle import kubeadm_upgrade, runtime_move
from ..lifecycle.concerns import CONCERNS
from ..linux import folders, kernel, mounts, network, proxy, systemd
from ..runtime import cri_dockerd
from ..runtime.guards import device_pods
from ..vendors import accelerators
from ..vendors.nvidia.nvidia_driver import FABRIC
from . import probes, rehearsal_request
from .look import Look, Observers

SECONDS = 120
STORAGE_SECONDS = folders.SECONDS + 2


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


def _observers(request: Data) -> Observers:
    return {
        "facts": facts.observe,
        "network": partial(network.observe, request),
        "membership": membership.observe,
        "cluster": partial(cluster.observe, request["local"]),
        **{concern.name: concern.observe for concern in CONCERNS if concern.observe},
        "proxy": partial(proxy.observe, request.get("recall_proxy", False)),
        "certificates": certificates.observe,
        "etcd": etcd.observe,
        "upgrade": partial(files.load_record, kubeadm_upgrade.NOTE),
        "moving": partial(files.load_record, runtime_move.NOTE),
        "applied": applied.observe,
        "ascend": partial(accelerators.ascend, request["npu_ports"]),
        "nvidia": accelerators.nvidia,
    }


def _advisers(request: Data) -> Observers:
    """Only checks read these parts, so one that fails is left out of the snapshot."""
    assumed = request["assumed"]
    return {
        "kernel": partial(kernel.observe, assumed["kernel_options"], assumed["modules"]),
        "basics": partial(host_basics.observe, assumed["programs"]),
        "limits": host_limits.observe,
        "inotify": host_limits.inotify,
        "later": later.observe,
        "device_pods": device_pods.observe,
    }


def _settings_files(found: Data) -> list[str]:
    """The files that the roles of the host and the runtime may replace."""
    theirs = [file["path"] for file in found["host"].get("sysctl_files", [])]
    return [*found["host"]["files"], *theirs, found["docker"]["path"], found["containerd"]["path"], kubelet.DROP_IN]


def _storage_observers(request: Data, found: Data) -> Observers:
    """These come second, since the daemons' settings say which folders are in use."""
    stores = [found["docker"]["data_root"], (found["containerd"]["live"] or {}).get("root")]
    stores += found["kubelet"]["running_flags"].get("root-dir", [])
    paths = [*request["folders"], *filter(None, stores)]
    coming = [folders.containerd_root(found["containerd"]), *found["kubelet"]["next_flags"].get("root-dir", [])]
    used = [path for path in dict.fromkeys([*request["assumed"]["folders"], *paths, *coming]) if os.path.isabs(path)]
    return {
        "disks": partial(facts.disks, list(filter(os.path.isabs, paths))),
        "absent_mounts": partial(mounts.observe, paths),
        "folders": partial(folders.observe, used, [*request["assumed"]["files"], *_settings_files(found)]),
    }


def take(request: Data) -> Data:
    started, look, observers = time.time(), Look(), _observers(request)
    with systemd.at_one_moment("docker", "containerd", "kubelet", cri_dockerd.NAME, FABRIC):
        found = look.at({**observers, **_advisers(request)}, request.get("seconds", SECONDS))
    # An API server that hangs says nothing about this node.
    if "cluster" not in found:
        found["cluster"] = {"error": look.excuse("cluster")}
    found.update(look.blanks({name: observers[name] for name in observers if name not in found}))
    found.update({**found.pop("ascend"), **found.pop("nvidia")})
    # Every kubeadm run of ours leaves that record.
    found["adopted"] = found["membership"]["joined"] and not os.path.exists(files.STATE / "kubeadm.json")
    found.update({"disks": {}, "absent_mounts": [], "routes": {}})
    found.update(look.at(_storage_observers(request, found), STORAGE_SECONDS))
    # A node that has joined rarely needs a source, and a dead one costs seconds. The driver asks again if it does.
    if request["probe"] == "always" or (request["probe"] == "new" and not found["membership"]["joined"]):
        found.update(look.at({"routes": partial(_probe, request, found)}))
    found["probes"] = {name: probes.verdict(routes) for name, routes in found["routes"].items()}
    found.update(look.at({"rehearsal": partial(rehearsal_request.observe, request, found)}))
    return {**found, "gaps": look.gaps, "clock": [started, time.time()]}
