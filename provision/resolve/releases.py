"""Chooses the release of Kubernetes: the cluster's, the bundle's, env.conf's, or the newest that the sources offer."""

from collections.abc import Iterable, Sequence

from provision import catalogue
from provision.catalogue import Release
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.net import web_faults
from provision.config import Config
from provision.model import registries
from provision.model.snapshot import Running, Seen, Snapshot
from provision.resolve import default_version
from provision.supply import sources

#: Every node needs this image, and its tag is the release. So it shows whether a registry has a patch.
_WITNESS = "kube-proxy"


def release_for(config: Config, running: Running | None, fleet: Snapshot | None = None) -> Release:
    """Return the release, as far as it can be told without asking a source.

    A cluster that exists keeps its version and its etcd; a check reports an env.conf that says otherwise.
    """
    bundle = sources.bundle(config)
    # K8S_VERSION=1.34 means the bundle's 1.34.3, not the newest patch.
    bundled = bundle and f"{bundle.kubernetes}.".startswith(f"{config.k8s_version or 1}.") and bundle.kubernetes
    versions = (running and running.version, bundled, config.k8s_version)
    named = next(filter(None, (catalogue.release(version) for version in versions if version)), None)
    release = named or catalogue.release(default_version.choose(config, fleet or Snapshot([])))
    assert release
    if running is None:
        return _for_founding(config, release)
    sound = release.on_sound_etcd()
    return sound if running.etcd == sound.etcd else release


def _for_founding(config: Config, release: Release) -> Release:
    """Put the release on a sound etcd. A bundle with only kubeadm's own leaves that, and a check refuses it."""
    sound, bundle = release.on_sound_etcd(), sources.bundle(config)
    if bundle and _etcd_image(config, sound) not in bundle.images and _etcd_image(config, release) in bundle.images:
        return release
    return sound


def _etcd_image(config: Config, release: Release) -> str:
    return registries.kubernetes(config, release).originals["etcd"]


def is_open(config: Config) -> bool:
    """Whether env.conf leaves the patch to the sources."""
    return len(version_of(config.k8s_version or "")) < 3 and not config.bundle


def is_our_choice(config: Config, fleet: Snapshot) -> bool:
    """Whether neither env.conf, a bundle nor the nodes have said which minor a new cluster gets."""
    return not (config.k8s_version or config.bundle or fleet.running or default_version.installed(fleet))


def is_founding(fleet: Snapshot) -> bool:
    """Whether this run would found the cluster, or finish founding it."""
    master = fleet.master
    return bool(master and not master.joined and not fleet.assumed)


def choose(config: Config, fleet: Snapshot) -> Release:
    release = release_for(config, fleet.running, fleet)
    if fleet.running is None and is_open(config) and (config.k8s_version or is_our_choice(config, fleet)):
        return newest_offered(config, release.minor, fleet.nodes)
    # An interrupted init may have written the API server's manifest, and not yet etcd's.
    return _for_founding(config, release) if is_founding(fleet) else release


def patches_among(versions: Iterable[str], minor: int) -> set[int]:
    """Find one minor's patches among packages' versions. A release candidate, as in 1.34.0~rc.1, is none."""
    upstream = (version.partition("-")[0].split(".") for version in versions)
    return {int(parts[2]) for parts in upstream if parts[:-1] == ["1", str(minor)] and parts[2].isdigit()}


def _release(minor: int, patch: int | None = None) -> Release:
    release = catalogue.release(f"1.{minor}" if patch is None else f"1.{minor}.{patch}")
    assert release
    return release


def _installable(config: Config, minor: int, seen: Seen) -> set[int]:
    """Return the patches that one node has, or can get from any source. Empty when nothing is known."""
    kubelet = seen.parts["packages"]["installed"].get("kubelet")
    installed = patches_among([kubelet["version"]] if kubelet else [], minor)
    if installed and seen.joined:
        return installed
    candidates = sources.package_sources(config, _release(minor), seen.parts["packages"]["family"])
    answers = [answer for source in candidates for answer in seen.parts["routes"].get(source["url"], {}).values()]
    return installed | patches_among((version for answer in answers for version in answer.get("versions", [])), minor)


def _common_patches(config: Config, minor: int, nodes: Sequence[Seen]) -> list[int]:
    """Return the patches that all nodes can install, newest first.

    A node that heard from no source has no say. If the others share none, the first decides.
    """
    known = [patches for seen in nodes if (patches := _installable(config, minor, seen))]
    return sorted(set.intersection(*known) or known[0], reverse=True) if known else []


def _witnesses(config: Config, release: Release) -> list[str]:
    return [names[_WITNESS] for names in registries.kubernetes(config, release).candidates]


def _lacks_images(config: Config, release: Release, seen: Seen) -> bool:
    """Whether a registry has said that it lacks this patch, and none may have it."""
    names = _witnesses(config, release)
    if any(name in seen.parts["images"][store] for name in names for store in ("docker", "containerd")):
        return False
    failures = [seen.parts["probes"].get(name) for name in names]
    return all(failures) and any(failure["cause"] == web_faults.MISSING for failure in failures if failure)


def newest_offered(config: Config, minor: int, nodes: Sequence[Seen]) -> Release:
    """Return the newest patch whose packages and images all nodes can get. With no answer, the catalogue's."""
    offered = [_release(minor, patch) for patch in _common_patches(config, minor, nodes)]
    complete = [release for release in offered if not any(_lacks_images(config, release, seen) for seen in nodes)]
    return [*complete, *offered, _release(minor)][0].on_sound_etcd()


def images_to_test(config: Config, minor: int, nodes: Sequence[Seen]) -> list[str]:
    """Return one image of every offered patch, once a registry is known to lag behind the packages."""
    offered = [_release(minor, patch) for patch in _common_patches(config, minor, nodes)]
    lags = offered and any(_lacks_images(config, offered[0], seen) for seen in nodes)
    return [name for release in offered if lags for name in _witnesses(config, release)]


def for_a_bundle(minor: int, versions: Iterable[str]) -> Release:
    """Return the newest offered patch whose image tags are known, else the nearest after those.

    A site with no route out cannot make up for a tag that kubeadm has moved since.
    """
    offered, known = patches_among(versions, minor), version_of(_release(minor).version)[2]
    patch = max((patch for patch in offered if patch <= known), default=min(offered, default=known))
    return _release(minor, patch).on_sound_etcd()
