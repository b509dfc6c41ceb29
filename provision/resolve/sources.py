"""Where each image, package and file comes from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from provision import catalogue
from provision.catalogue import Release
from provision.cluster.plugins.module_utils.change import Data
from provision.config import Config
from provision.snapshot import Seen

T = TypeVar("T")
MASTER_ONLY = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd")


def _mirrors(config: Config) -> list[Data]:
    return [mirror for name, mirror in catalogue.table("mirrors").items() if config.mirror in ("auto", name)]


@dataclass(frozen=True)
class Repository:
    """A home of kubeadm's images."""

    kubernetes: str
    dns: str

    @classmethod
    def at(cls, name: str) -> "Repository":
        homes = {mirror["kubernetes"]: mirror["dns"] for mirror in catalogue.table("mirrors").values()}
        return cls(name, f"{name}/coredns" if name == "k8s.gcr.io" else homes.get(name, name))

    def images(self, release: Release) -> dict[str, str]:
        tags = dict.fromkeys(
            ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"), f"v{release.version}"
        )
        tags |= {"etcd": release.etcd, "pause": release.pause}
        images = {name: f"{self.kubernetes}/{name}:{tag}" for name, tag in tags.items()}
        return images | {"coredns": f"{self.dns}/coredns:{release.coredns}"}


def repositories(config: Config) -> list[Repository]:
    names = [config.image_registry] if config.image_registry else [mirror["kubernetes"] for mirror in _mirrors(config)]
    return [Repository.at(name) for name in names]


def mirrored(config: Config, originals: dict[str, str]) -> list[dict[str, str]]:
    """For each candidate source, the references of images whose own are `originals`."""
    if config.image_registry:
        return [{name: f"{config.image_registry}/{image.split('/', 1)[1]}" for name, image in originals.items()}]
    return [{name: mirror["prefix"] + image for name, image in originals.items()} for mirror in _mirrors(config)]


def calico_images(config: Config, release: Release) -> list[dict[str, str]]:
    calico = catalogue.table("calico")
    registry = calico["releases"][release.calico]["registry"]
    return mirrored(config, {name: f"{registry}/calico/{name}:v{release.calico}" for name in calico["images"]})


def package_sources(config: Config, release: Release) -> list[Data]:
    entries = [entry for mirror in _mirrors(config) for entry in mirror["deb"]]
    if config.package_mirror:
        entries = [{"minors": [0, 99], "url": f"{config.package_mirror}/deb/", "suite": "/", "key": "Release.key"}]
    found = []
    for entry in entries:
        if entry["minors"][0] <= release.minor <= entry["minors"][1]:
            url = entry["url"].replace("{minor}", f"1.{release.minor}")
            found.append({"url": url, "suite": entry["suite"], "key_url": url + entry["key"]})
    return found


def file_urls(config: Config, host_and_path: str) -> list[str]:
    roots = [f"{config.file_mirror}/"] if config.file_mirror else [mirror["files"] for mirror in _mirrors(config)]
    return [root + host_and_path for root in roots]


def calico_manifest(config: Config, release: Release) -> Data:
    if config.calico_manifest:
        return {"path": str(config.calico_manifest)}
    calico = catalogue.table("calico")
    urls = file_urls(config, calico["manifest"].format(version=release.calico))
    return {"urls": urls, "sha256": calico["releases"][release.calico]["sha256"]}


def choose(
    candidates: Sequence[T], in_use: Callable[[T], bool], probed: Callable[[T], Iterable[str]], nodes: Sequence[Seen]
) -> T:
    """The one in use, so that a rerun changes nothing; else the first of those with the fewest failed probes."""

    def failures(candidate: T) -> int:
        return sum(bool(node["probes"].get(name)) for node in nodes for name in probed(candidate))

    return next(filter(in_use, candidates), None) or min(candidates, key=failures)
