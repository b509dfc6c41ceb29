"""What to ask a node, before anything is known about it."""

from typing import Literal

from provision import catalogue
from provision.catalogue import Release
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.linux.package_manager import MANAGERS
from provision.config import Config
from provision.model import registries
from provision.model.snapshot import Target
from provision.resolve import identity
from provision.supply import proxies, sources
from provision.supply.downloads import ca_bundle

Probe = Literal["never", "new", "always"]


def _assumed(config: Config) -> Data:
    """The names and paths to look at, for the checks of what the cluster's programs assume of a host."""
    host, places = catalogue.table("host"), catalogue.table("folders")

    def names(table: str) -> list[str]:
        return sorted({name for entry in host[table] for choice in entry["names"] for name in choice.split("|")})

    stores = [f"{config.data_dir}/{name}" for name in ("containerd", "docker", "kubelet") if config.data_dir]
    return {
        "kernel_options": names("kernel_options"),
        # kubeadm loads `configs` when it finds the kernel's options nowhere else.
        "modules": [*names("modules"), "configs"],
        "programs": names("programs"),
        "folders": [*places["folders"], *stores, config.storage_path],
        "files": [*places["files"], *places["replaced"]],
    }


def snapshot_request(target: Target, release: Release, masters: list[str], probe: Probe, more: Data) -> Data:
    """Every candidate source is tested, so that one look is enough to choose among them.

    `more` has further `images` and `package_sources` to test, the installs of a `rehearsal`, and asks for `npu_ports`.
    """
    config = target.config
    groups = registries.kubernetes(config, release).candidates + registries.calico(config, release).candidates
    skipped = registries.MASTER_ONLY if target.role == "worker" else ()
    images = [image for group in groups for name, image in group.items() if name not in skipped]
    repositories = [source for family in MANAGERS for source in sources.package_sources(config, release, family)]
    runtime = identity.default_runtime(config, release)
    return {
        "local": config.local,
        "recall_proxy": bool(config.open_proxy_keys),
        "masters": masters,
        "vip": config.api_vip if target.role == "master" else "",
        "resolv_conf": config.resolv_conf,
        "folders": ["/", "/var/lib/kubelet", "/var/lib/containerd", *filter(None, [config.data_dir])],
        "assumed": _assumed(config),
        "probe": "never" if config.bundle else probe,
        "architectures": {name: entry["name"] for name, entry in catalogue.table("systems")["architectures"].items()},
        "runtime": runtime,
        "images": list(dict.fromkeys(images + more.get("images", []))),
        "package_sources": repositories + more.get("package_sources", []),
        "rehearsal": more.get("rehearsal") or {"runtime_packages": sources.usual_runtime_packages(runtime)},
        "npu_ports": "all" if config.npu_addresses else "addressed" if more.get("npu_ports") else "",
        "insecure": list(config.insecure_registries),
        "mirrors": list(config.registry_mirrors),
        "proxy": proxies.configured(config)[0],
        "ca_bundle": ca_bundle(config),
    }
