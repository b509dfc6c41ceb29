"""kubeadm, kubelet and kubectl, pinned and held."""

from provision.catalogue import Platform, Release
from provision.cluster.plugins.module_utils.kubeadm import packages
from provision.cluster.plugins.module_utils.linux.package_types import PackageSource
from provision.config import Config
from provision.model.cluster_settings import ClusterSettings, Prospect
from provision.model.concern import Concern, Packages, Pins
from provision.model.desired import Node
from provision.model.feature import SOURCE_KEYS
from provision.model.stages import Stage
from provision.supply import sources


def _sources(config: Config, release: Release, platform: Platform) -> list[PackageSource]:
    return sources.package_sources(config, release, platform.system.family)


def _settings(node: Node, cluster: ClusterSettings) -> packages.Settings:
    candidates = _sources(node.config, cluster.release, node.platform)
    source = sources.choose_repository(node.config, candidates, node.parts["packages"]["source"], node.seen)
    return {"version": cluster.release.version, "source": source, "proxy": {}}


def _lacking(node: Node, settings: packages.Settings) -> Pins | None:
    return packages.lacking(node.parts["packages"], settings["version"]) or None


def _for_bundle(prospect: Prospect, platform: Platform) -> Pins:
    return packages.wanted(prospect.release.version, platform.system.family)


KUBERNETES_PACKAGES = Concern(
    name="kubernetes_packages",
    stage=Stage.PACKAGES,
    node=packages,
    part="packages",
    settings=_settings,
    packages=Packages(lacking=_lacking, for_bundle=_for_bundle, sources=_sources),
    keys=SOURCE_KEYS,
)
