"""Chooses the release that a new bundle holds."""

import datetime
import tempfile
from collections.abc import Sequence
from pathlib import Path

from provision.bundle import packages, tools
from provision.catalogue import Platform, Release
from provision.cluster.plugins.module_utils.inspection import probes
from provision.config import Config
from provision.resolve import releases
from provision.supply import sources


def _offered(config: Config, release: Release, platform: Platform) -> set[str]:
    """Return the versions in the first source that answers. If none does, gathering the packages reports that."""
    with tempfile.TemporaryDirectory(prefix="provision-bundle-") as scratch:
        options = packages.foreign_options(platform, Path(scratch))
        answers = (
            probes.offer(web, source, options)["versions"]
            for source in sources.package_sources(config, release, platform.system.entry["family"])
            for web in tools.webs(config)
        )
        return set(next(filter(None, answers), []))


def choose(config: Config, platforms: Sequence[Platform]) -> Release:
    """Return env.conf's release. Where it names only a minor, that is a patch that every platform's source offers."""
    release = releases.release_for(config, None)
    if not releases.is_open(config):
        return release
    offered_for_all = set.intersection(*(_offered(config, release, platform) for platform in platforms))
    return releases.for_a_bundle(release.minor, offered_for_all)


def notes(config: Config, release: Release) -> list[str]:
    """Return what to say of a minor that we chose with no node in sight."""
    if config.k8s_version or config.bundle:
        return []
    ended = ", which gets no more security fixes" if release.end_of_life < datetime.date.today() else ""
    return [
        f"K8S_VERSION is not set, so this is for Kubernetes 1.{release.minor}{ended}. "
        "A cluster that exists, or servers that provision can observe, may need another: then set K8S_VERSION."
    ]
