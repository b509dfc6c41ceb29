"""Refreshes what is pinned to a version and its checksums: Calico, the add-ons, and programs.

A pin follows the patches of its series. A new series may need new code, so it is only reported.
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from provision.catalogue.refresh.tables import Place, Tables
from provision.catalogue.refresh.upstream import VERSION, Unusable, Upstream
from provision.catalogue.tables import Addons, Architecture, Calico, Kubernetes, MetricsServer, Provisioner
from provision.cluster.plugins.module_utils.core.system import version_of

_STORAGE = {"local-path": "rancher/local-path-provisioner", "nfs": "kubernetes-csi/csi-driver-nfs"}


@dataclass(frozen=True)
class Pin:
    """Something that the catalogue holds at one version, and the entries that must move with it."""

    name: str
    #: Where GitHub lists its releases. Empty for a pin that stays at its version.
    repository: str
    version: str
    #: The entries that name the version.
    mentions: list[Place]
    #: The address of each file, by the place of its checksum.
    files: dict[Place, str]
    #: The tables of images whose tags its manifests decide.
    images: list[Place] = field(default_factory=list)


def _version_in(url: str) -> str:
    return str(re.findall(VERSION, url)[0])


def _calico(tables: Tables) -> Iterator[Pin]:
    calico: Calico = tables.get(("calico",))
    kubernetes: Kubernetes = tables.get(("kubernetes",))
    # The default release and its Calico are those of the MindIE guide.
    kept = kubernetes["minors"][kubernetes["local_default"]]["calico"]
    for version in calico["releases"]:
        place = ("calico", "releases", version)
        users = [minor for minor, entry in kubernetes["minors"].items() if entry["calico"] == version]
        mentions = [place, *(("kubernetes", "minors", minor, "calico") for minor in users)]
        files: dict[Place, str] = {
            (*place, "sha256"): calico["manifest"].format(version=version),
            (*place, "typha_sha256"): calico["typha_manifest"].format(version=version),
        }
        yield Pin("Calico", "" if version == kept else "projectcalico/calico", version, mentions, files)


def _addons(tables: Tables) -> Iterator[Pin]:
    addons: Addons = tables.get(("addons",))
    for version in addons["volcano"]["releases"]:
        place: Place = ("addons", "volcano", "releases", version)
        url = addons["volcano"]["manifest"].format(version=version)
        yield Pin("Volcano", "volcano-sh/volcano", version, [place], {(*place, "sha256"): url})
    for name, repository, key, url in (
        ("NVIDIA's device plugin", "NVIDIA/k8s-device-plugin", "nvidia_plugin", addons["nvidia_plugin"]["manifest"]),
        ("HAMi", "Project-HAMi/HAMi", "hami", addons["hami"]["chart"]),
        ("The DCGM exporter", "NVIDIA/dcgm-exporter", "dcgm_exporter", addons["dcgm_exporter"]["manifest"]),
        ("RDMA's plugin", "Mellanox/k8s-rdma-shared-dev-plugin", "rdma_plugin", addons["rdma_plugin"]["manifest"]),
    ):
        place = ("addons", key)
        yield Pin(name, repository, _version_in(url), [place], {(*place, "sha256"): url}, [(*place, "images")])
    place = ("addons", "toolkit", "version")
    yield Pin("NVIDIA's toolkit", "NVIDIA/nvidia-container-toolkit", addons["toolkit"]["version"], [place], {})


def _metrics_server(tables: Tables) -> Iterator[Pin]:
    table: MetricsServer = tables.get(("addons", "metrics_server"))
    for version, release in table["releases"].items():
        place, folder = ("addons", "metrics_server", "releases", version), table["folder"].format(version=version)
        files: dict[Place, str] = {(*place, "manifests", file): f"{folder}/{file}" for file in release["manifests"]}
        yield Pin("metrics-server", "kubernetes-sigs/metrics-server", version, [place], files)


def _storage(tables: Tables) -> Iterator[Pin]:
    for name, repository in _STORAGE.items():
        place = ("storage", name)
        entry: Provisioner = tables.get(place)
        files: dict[Place, str] = {
            (*place, "manifests", file): f"{entry['folder']}/{file}" for file in entry["manifests"]
        }
        images: list[Place] = [(*place, "master_images"), (*place, "node_images")]
        yield Pin(name, repository, _version_in(entry["folder"]), [(*place, "folder")], files, images)


def _programs(tables: Tables) -> Iterator[Pin]:
    architectures: dict[str, Architecture] = tables.get(("systems", "architectures"))
    # Python's builds are named by date, and any will do.
    for name, repository in (("cri_dockerd", "Mirantis/cri-dockerd"), ("python", "")):
        url = tables.get(("programs", name, "url"))
        files: dict[Place, str] = {
            ("programs", name, "sha256", entry["name"]): url.format(machine=machine, architecture=entry["name"])
            for machine, entry in architectures.items()
        }
        yield Pin(name, repository, _version_in(url), [("programs", name, "url")], files)


def listed(tables: Tables) -> list[Pin]:
    """List every pin in the tables as they now stand."""
    return [*_calico(tables), *_addons(tables), *_metrics_server(tables), *_storage(tables), *_programs(tables)]


def newest_of_each(tables: Tables) -> list[Pin]:
    """List the newest pin of each project that has releases to follow."""
    by_age = sorted(listed(tables), key=lambda pin: version_of(pin.version))
    return list({pin.repository: pin for pin in by_age if pin.repository}.values())


def _numbers(version: str) -> list[int]:
    """Return what versions are ordered by. One of two parts may differ from another only in its second."""
    return [int(number) for number in re.findall(r"\d+", version)]


def _series(version: str) -> tuple[int, ...]:
    """Return a version's major and minor."""
    return version_of(version)[:2]


def newer_series(upstream: Upstream, pin: Pin) -> Iterator[str]:
    """Yield a line if upstream has a newer series than the pin's."""
    newest = max([pin.version, *upstream.releases(pin.repository)], key=_numbers)
    if _series(newest) != _series(pin.version):
        yield f"{newest} is out, and the catalogue ends at {pin.version}"


def _checksums(tables: Tables, upstream: Upstream, pin: Pin, has_moved: bool) -> Iterator[str]:
    """Store the checksums of a pin's files, and yield a line for each change.

    A file that has changed under the same version is refused.
    """
    for place, url in pin.files.items():
        known, actual = tables.get(place), hashlib.sha256(upstream.get(url)).hexdigest()
        if known == actual:
            continue
        if known and not has_moved:
            raise Unusable(f'{url} has changed under its name, to {actual}. To accept that, set its checksum to ""')
        tables.set_text(place, actual)
        yield f"sha256 of {url} is {actual}"


def _image_tags(tables: Tables, upstream: Upstream, pin: Pin) -> Iterator[str]:
    """Take the images' tags from a pin's manifests, and yield a line for each change.

    An image that the manifests name with no tag keeps ours.
    """
    manifests = "\n".join(upstream.get(url).decode(errors="replace") for url in pin.files.values())
    tags = dict(re.findall(r"""(?m)^[\s-]*image: *["']?(?:\S*/)?([\w.-]+):([\w.-]+)""", manifests))
    for place in pin.images:
        for name, image in tables.get(place).items():
            path, _, tag = image.rpartition(":")
            if tags.get(name, tag) != tag:
                tables.set_text((*place, name), f"{path}:{tags[name]}")
                yield f"{path} {tag} -> {tags[name]}"


def update(tables: Tables, upstream: Upstream, pin: Pin) -> Iterator[str]:
    """Move a pin to the newest patch of its series, and yield a line for each change."""
    released = upstream.releases(pin.repository) if pin.repository else []
    patches = [version for version in released if _series(version) == _series(pin.version)]
    newest = max([pin.version, *patches], key=_numbers)
    has_moved = newest != pin.version
    if has_moved:
        for place in pin.mentions:
            tables.replace_version(place, pin.version, newest)
        yield f"{pin.version} -> {newest}"
        pin = next(moved for moved in listed(tables) if (moved.name, moved.version) == (pin.name, newest))
    yield from _checksums(tables, upstream, pin, has_moved)
    yield from _image_tags(tables, upstream, pin)
