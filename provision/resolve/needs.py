"""Everything that an env.conf may need, with no node in sight: for `images` and `bundle create`."""

from dataclasses import dataclass
from functools import cached_property

from provision import catalogue, features
from provision.catalogue import Platform, Release
from provision.cluster.plugins.module_utils.core.installers import Download
from provision.cluster.plugins.module_utils.linux.package_types import PackageSource
from provision.cluster.plugins.plugin_utils.artifacts.downloads import name_of
from provision.config import Config
from provision.model import registries
from provision.model.cluster_settings import Choices, Prospect
from provision.model.concern import PackageIndex, Pins
from provision.model.desired import Storage
from provision.model.hardware import Hardware
from provision.model.registries import Offer
from provision.model.snapshot import Snapshot
from provision.model.stages import Stage
from provision.resolve import identity, image_sources, load_images, stack


@dataclass(frozen=True)
class Image:
    #: `kubernetes`, `verify`, `load` or an add-on.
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
    #: With the large images of `verify --load`.
    for_load: bool = False

    def _possible_hardware(self) -> list[Hardware]:
        """Return a typical server of each vendor that env.conf allows and whose add-ons suit the release."""
        config = self.config
        allowed = {node_config.accelerator for node_config in config.variants()}
        vendors = [vendor for vendor in features.VENDORS if allowed & {"auto", vendor.name}]
        suitable = [
            features.with_resource(vendor.typical)
            for vendor in vendors
            if vendor.supports is None or vendor.supports(self.release.minor, config.volcano, config)
        ]
        return suitable + ([Hardware()] if allowed & {"auto", "none"} else [])

    def _choices(self, hardware: Hardware) -> Choices:
        chosen = stack.choose(self.config, Snapshot([]), [], {"typical": hardware}, self.release.minor)
        return Choices(self.config, self.release, chosen, Storage(kind=self.config.storage), own_network=True)

    @cached_property
    def prospect(self) -> Prospect:
        runtimes = {identity.default_runtime(config, self.release) for config in self.config.variants()}
        # With no hardware that suits, a cluster still has its pod network and its storage.
        choices = [self._choices(hardware) for hardware in self._possible_hardware() or [Hardware()]]
        return Prospect(self.config, self.release, choices, sorted(runtimes))

    @property
    def mindcluster(self) -> str:
        """The release of MindCluster, which a bundle records. Empty where it holds none."""
        return next((choices.stack.mindcluster for choices in self.prospect.choices if choices.stack.npus), "")

    def _offers(self) -> list[tuple[str, Offer]]:
        config, addons = self.config, features.addons()
        offers = [(image_sources.KUBERNETES, registries.kubernetes(config, self.release))]
        if self.release.etcd_pin and (unpinned := catalogue.release(self.release.version)):
            # A cluster that was founded on kubeadm's own etcd needs that one for a further master, or a restore.
            offers.append((image_sources.KUBERNETES, registries.kubernetes(config, unpinned)))
        for choices in self.prospect.choices:
            offers += [(addon.name, addon.images(choices, None)) for addon in addons if addon.stage < Stage.SITE_ADDONS]
        if not config.verify_image:
            offers.append(("verify", image_sources.verify_offer(config)))
        if self.for_load:
            vendors = {vendor.name for vendor in features.VENDORS if self.prospect.may_have(vendor.name)}
            may_have_ports = any(variant.rdma != "no" for variant in config.variants())
            for_load = [*([load_images.for_ports()] if may_have_ports else []), *load_images.for_vendors(vendors)]
            offers += [("load", image.offer(config)) for image in for_load]
        for_the_site = [addon for addon in addons if addon.stage == Stage.SITE_ADDONS]
        return offers + [(addon.name, addon.images(self.prospect.choices[0], None)) for addon in for_the_site]

    def images(self) -> list[Image]:
        by_original = {
            original: Image(part, original, [names[short_name] for names in offer.candidates])
            for part, offer in self._offers()
            for short_name, original in offer.originals.items()
        }
        return list(by_original.values())

    def files(self, machine: str) -> list[Download]:
        """Return the files for a kind of CPU, less those that env.conf names by their own path."""
        manifests = [
            manifest
            for addon in features.addons()
            for choices in self.prospect.choices
            for manifest in addon.manifests(choices, machine)
        ]
        files = manifests + [
            file for concern in features.concerns() for file in concern.bundle_files(self.prospect, machine)
        ]
        wanted = [file for file in files if "urls" in file or "name" in file]
        return [file for index, file in enumerate(wanted) if file not in wanted[:index]]

    def dispensable(self, machine: str) -> dict[str, str]:
        """Return the files' names and the images that a bundle can do without, each with what then follows."""
        consequences: dict[str, str] = {}
        for addon in features.addons():
            for choices in self.prospect.choices if (words := addon.if_not_bundled(self.config)) else []:
                names = {*map(name_of, addon.manifests(choices, machine))}
                names.update(addon.images(choices, None).originals.values())
                consequences |= dict.fromkeys(names.difference(addon.always_bundled(choices)), words)
        return consequences

    def packages(self, platform: Platform) -> tuple[Pins, list[list[PackageSource]]]:
        """Return the packages, and the candidates for each repository beyond the system's own."""
        pins: Pins = {}
        repositories = []
        for packages in filter(None, (concern.packages for concern in features.concerns())):
            if wanted := packages.for_bundle(self.prospect, platform):
                pins |= wanted
                repositories.append(packages.sources(self.config, self.release, platform))
        return pins, [candidates for candidates in repositories if candidates]

    def chosen_packages(self, index: PackageIndex) -> Pins:
        """Return the further packages that can be chosen only once the repositories have been read."""
        pins: Pins = {}
        for packages in filter(None, (concern.packages for concern in features.concerns())):
            pins |= packages.choose_for_bundle(self.prospect, index)
        return pins
