"""Says what to ask a node, before anything is known about it."""

import functools
from collections.abc import Sequence
from typing import Literal, TypedDict

from provision import catalogue
from provision.catalogue import Release
from provision.cluster.plugins.module_utils.inspection.rehearsal_request import Order
from provision.cluster.plugins.module_utils.inspection.snapshot import Assumed, Request
from provision.cluster.plugins.module_utils.linux.package_manager import MANAGERS
from provision.cluster.plugins.module_utils.linux.package_types import PackageSource
from provision.features.addons import typha
from provision.features.runtime import mirrors
from provision.model import registries
from provision.model.snapshot import Target
from provision.resolve import identity
from provision.supply import proxies, sources
from provision.supply.downloads import ca_bundle

#: Which nodes test their sources: none, those that have not joined, or all.
Probe = Literal["never", "new", "always"]


class Further(TypedDict, total=False):
    """What to look at beyond the usual."""

    images: list[str]
    package_sources: list[PackageSource]
    rehearsal: Order
    #: The NPUs' ports that have an address.
    npu_ports: bool
    #: The node's runtime, once it is known. It decides which mirrors count.
    runtime: str


def _choices_in(lists: Sequence[list[str]]) -> list[str]:
    """Return every name in some of the catalogue's lists, in which `a|b` means that either will do."""
    return sorted({name for names in lists for choice in names for name in choice.split("|")})


@functools.lru_cache(maxsize=16)
def _assumed(data_dir: str | None, storage_path: str) -> Assumed:
    """Return the names and paths that the cluster's programs take for granted on a host. Requests share them."""
    host, places = catalogue.table("host"), catalogue.table("folders")
    stores = [f"{data_dir}/{name}" for name in ("containerd", "docker", "kubelet") if data_dir]
    return {
        "kernel_options": _choices_in([entry["names"] for entry in host["kernel_options"]]),
        # kubeadm loads `configs` when it finds the kernel's options nowhere else.
        "modules": [*_choices_in([entry["names"] for entry in host["modules"]]), "configs"],
        "programs": _choices_in([entry["names"] for entry in host["programs"]]),
        "folders": [*places["folders"], *stores, storage_path],
        "files": [*places["files"], *places["replaced"]],
    }


def snapshot_request(target: Target, release: Release, masters: list[str], probe: Probe, more: Further) -> Request:
    """Build the request. Every candidate source is tested, so that one look is enough to choose among them."""
    config = target.config
    calico = registries.calico(config, release, [typha.IMAGE] if typha.is_likely(config) else [])
    candidates = registries.kubernetes(config, release).candidates + calico.candidates
    skipped = registries.MASTER_ONLY if target.role == "worker" else ()
    images = [image for names in candidates for name, image in names.items() if name not in skipped]
    repositories = [source for family in MANAGERS for source in sources.package_sources(config, release, family)]
    runtime = identity.default_runtime(config, release)
    usable_mirrors = mirrors.usable(config, more.get("runtime", runtime))
    return {
        "local": config.local,
        "recall_proxy": bool(config.open_proxy_keys),
        "masters": masters,
        "vip": (config.api_vip or "") if target.role == "master" else "",
        "resolv_conf": config.resolv_conf or "",
        "folders": ["/", "/var/lib/kubelet", "/var/lib/containerd", *filter(None, [config.data_dir])],
        "assumed": _assumed(config.data_dir, config.storage_path),
        "probe": "never" if config.bundle else probe,
        "architectures": {name: entry["name"] for name, entry in catalogue.table("systems")["architectures"].items()},
        "runtime": runtime,
        "images": list(dict.fromkeys(images + more.get("images", []))),
        "package_sources": repositories + more.get("package_sources", []),
        "rehearsal": more.get("rehearsal") or {"runtime_packages": sources.usual_runtime_packages(runtime)},
        "npu_ports": "all" if config.npu_addresses else "addressed" if more.get("npu_ports") else "",
        "insecure": list(config.insecure_registries),
        "mirrors": mirrors.of_the_hub(usable_mirrors),
        "other_mirrors": mirrors.of_others(usable_mirrors),
        "probe_mirrors": probe if usable_mirrors else "never",
        "proxy": proxies.configured(config)[0],
        "ca_bundle": ca_bundle(config),
    }
