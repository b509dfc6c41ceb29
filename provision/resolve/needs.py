"""Everything that an env.conf may need, with no node in sight: for `images` and `bundle create`."""

from dataclasses import dataclass

from provision import catalogue
from provision.catalogue import Platform, Release
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.kubeadm import packages
from provision.cluster.plugins.module_utils.vendors.nvidia import nvidia_toolkit
from provision.config import Config
from provision.model.hardware import Hardware
from provision.model.snapshot import Snapshot
from provision.model.stack import Stack
from provision.resolve import addons, identity, stack, storage, vendor_sources
from provision.supply import registries, sources

_TYPICAL = {
    "ascend": Hardware(vendor="ascend", chip="910B", working=True),
    "nvidia": Hardware(vendor="nvidia", working=True),
    "none": Hardware(),
}


@dataclass(frozen=True)
class Image:
    part: str
    original: str
    #: The names that the cluster may give it.
    names: list[str]

    def places(self, config: Config, architecture: str) -> list[str]:
        return list(dict.fromkeys(self.names + registries.places(config, self.original, architecture)))


@dataclass(frozen=True)
class Needs:
    config: Config
    release: Release

    @property
    def _configs(self) -> list[Config]:
        return [self.config, *map(self.config.for_node, self.config.host_vars)]

    @property
    def stacks(self) -> list[Stack]:
        """One for each kind of cluster that it may turn out to be."""
        config, minor = self.config, self.release.minor
        chosen = {one.accelerator for one in self._configs}
        kinds = [kind for kind in _TYPICAL if chosen & {"auto", kind}]
        found = [stack.choose(config, Snapshot([]), [], {kind: _TYPICAL[kind]}, minor) for kind in kinds]
        return [
            one for one in found if not one.npus or stack.suits_kubernetes(one.mindcluster, minor, bool(one.volcano))
        ]

    @property
    def mindcluster(self) -> str:
        return next((one.mindcluster for one in self.stacks if one.npus), "")

    @property
    def _runtimes(self) -> list[str]:
        return sorted({identity.default_runtime(one, self.release) for one in self._configs})

    @property
    def nvidia_drivers(self) -> list[str]:
        """The drivers' packages. Those that go with them are chosen from the repositories."""
        named = {one.nvidia_driver for one in self._configs if one.nvidia_driver}
        return sorted(named) if any(one.gpus for one in self.stacks) else []

    def images(self) -> list[Image]:
        config = self.config
        offers = [("kubernetes", registries.kubernetes(config, self.release))]
        if self.release.etcd_pin and (own := catalogue.release(self.release.version)):
            # A cluster that was founded on kubeadm's own etcd needs that one for a further master, or a restore.
            offers.append(("kubernetes", registries.kubernetes(config, own)))
        offers.append(("calico", registries.calico(config, self.release)))
        offers += [pair for one in self.stacks for pair in vendor_sources.offers(config, one).items()]
        offers += [] if config.verify_image else [("verify", vendor_sources.verify_offer(config))]
        offers.append(("storage", storage.offer(config, config.storage)))
        found = {
            original: Image(part, original, [names[short] for names in offer.candidates])
            for part, offer in offers
            for short, original in offer.originals.items()
        }
        return list(found.values())

    def files(self, machine: str) -> list[Data]:
        """Less those that env.conf names by their own path."""
        config, found = self.config, [sources.calico_manifest(self.config, self.release)]
        found += storage.files(config, config.storage)
        for one in self.stacks:
            found += [file for files in addons.manifests(config, one, machine).values() for file in files]
            found += [vendor_sources.mindcluster_file(config, one, "runtime", machine)] if one.npus else []
        found = [file for file in found if "urls" in file or "name" in file]
        places = [place for one in self._configs for place in (one.ascend_driver, one.ascend_firmware) if place]
        found += [vendor_sources.given_file(config, place) for place in places if "://" in place]
        shim = "docker" in self._runtimes and self.release.minor > 23 and not config.cri_dockerd
        return found + ([sources.cri_dockerd(config, machine)] if shim else [])

    def packages(self, platform: Platform) -> tuple[dict[str, str], list[list[Data]]]:
        """Each package's version, and for each repository beyond the system's own, its candidates."""
        config, entry = self.config, platform.system.entry
        found = packages.wanted(self.release.version, entry["family"])
        repositories = [sources.package_sources(config, self.release, entry["family"])]
        for runtime in self._runtimes:
            found |= dict.fromkeys(entry["packages"][runtime], "")
            repositories += filter(None, [sources.runtime_sources(config, platform, runtime)])
        if config.api_vip:
            found["keepalived"] = ""
        elif len(config.masters) > 1 and not config.api_endpoint:
            found["haproxy"] = ""
        if any(one.gpus for one in self.stacks):
            repositories.append(vendor_sources.toolkit_sources(config, platform))
            found |= nvidia_toolkit.pinned(repositories[-1][0]["version"])
        return found, repositories
