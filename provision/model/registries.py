"""The names that each mirror has for an image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from provision import catalogue
from provision.catalogue import Release
from provision.catalogue.tables import ImageMirror
from provision.config import Config

MASTER_ONLY = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd")


def _homes(config: Config) -> list[ImageMirror]:
    table = catalogue.table("mirrors")
    if config.image_registry:
        return [{"region": "site", "root": config.image_registry, "layouts": table["site"]}]
    return [home for home in table["images"] if config.mirror in ("auto", home["region"])]


def _reference(home: ImageMirror, original: str, architecture: str = "") -> str:
    """Return an image's name at a mirror. It is "" if that does not copy its registry, or needs an architecture."""
    registry, _, rest = original.partition("/")
    path, _, tag = rest.partition(":")
    layout = home["layouts"].get(registry) or home["layouts"].get("*")
    suffix = home["tag_suffixes"].get(architecture) if "tag_suffixes" in home else ""
    if layout is None or suffix is None:
        return ""
    parts = {"root": home["root"], "registry": registry, "path": path, "name": path.rpartition("/")[2]}
    return str(catalogue.table("mirrors")["layouts"][layout].format(**parts, tag=tag + suffix))


def places(config: Config, original: str, architecture: str) -> list[str]:
    """Return every reference by which a node may get an image, in order."""
    return list(filter(None, (_reference(home, original, architecture) for home in _homes(config))))


def mirrored(config: Config, originals: Mapping[str, str]) -> list[dict[str, str]]:
    """Return, for each source that has them all, the names that a cluster may use for some images."""
    by_source = [{name: _reference(home, image) for name, image in originals.items()} for home in _homes(config)]
    return [names for names in by_source if all(names.values())] or [dict(originals)]


@dataclass(frozen=True)
class Offer:
    """One part's images, by the last part of their names: as their makers name them, and as each source does."""

    originals: dict[str, str]
    candidates: list[dict[str, str]]

    @classmethod
    def of(cls, config: Config, originals: dict[str, str]) -> "Offer":
        return cls(originals, mirrored(config, originals))


@dataclass(frozen=True)
class Repository:
    """A home of kubeadm's images."""

    kubernetes: str
    dns: str

    @classmethod
    def of(cls, home: ImageMirror) -> "Repository":
        paths = (_reference(home, f"registry.k8s.io/{path}:tag") for path in ("pause", "coredns/coredns"))
        return cls(*(path.rpartition("/")[0] for path in paths))

    @classmethod
    def at(cls, name: str) -> "Repository":
        by_name = {known.kubernetes: known for known in map(cls.of, catalogue.table("mirrors")["images"])}
        return by_name.get(name) or cls(name, f"{name}/coredns" if name == "k8s.gcr.io" else name)

    def images(self, release: Release) -> dict[str, str]:
        tags = dict.fromkeys(
            ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"), f"v{release.version}"
        )
        tags |= {"etcd": release.etcd, "pause": release.pause}
        images = {name: f"{self.kubernetes}/{name}:{tag}" for name, tag in tags.items()}
        return images | {"coredns": f"{self.dns}/coredns:{release.coredns}"}


def repositories(config: Config) -> list[Repository]:
    return [Repository.at(home.kubernetes) for home in map(Repository.of, _homes(config)) if home.kubernetes]


def kubernetes(config: Config, release: Release) -> Offer:
    return Offer(
        Repository.at("registry.k8s.io").images(release),
        [repository.images(release) for repository in repositories(config)],
    )


def calico(config: Config, release: Release, more: Sequence[str] = ()) -> Offer:
    """Offer the images that every Calico has, and `more` of its images by their short names."""
    table = catalogue.table("calico")
    registry = table["releases"][release.calico]["registry"]
    names = [*table["images"], *more]
    return Offer.of(config, {name: f"{registry}/calico/{name}:v{release.calico}" for name in names})
