"""Where each package and file comes from, and how one is chosen among several sources."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from provision import catalogue
from provision.catalogue import Platform, Release
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.plugin_utils.artifacts import bundles
from provision.config import Config
from provision.model.snapshot import Seen

T = TypeVar("T")
#: How many minors beyond the catalogue's a source is asked for a renewed key: two years' worth.
UNKNOWN_MINORS = 6


def bundle(config: Config) -> bundles.Bundle | None:
    return bundles.opened(config.bundle) if config.bundle else None


def in_region(config: Config, by_region: Mapping[str, T]) -> list[T]:
    return [value for region, value in by_region.items() if config.mirror in ("auto", region)]


def site_url(config: Config, host_and_path: str) -> str:
    return f"{config.file_mirror}/{host_and_path}" if config.file_mirror else f"https://{host_and_path}"


def roots(config: Config, by_region: Mapping[str, str]) -> list[str]:
    """The URLs of something that each region serves under a name of its own. FILE_MIRROR copies the official one."""
    return [
        site_url(config, one)
        for one in ([by_region["official"]] if config.file_mirror else in_region(config, by_region))
    ]


def listed_checksums(config: Config) -> Data:
    """For a file or a package source with no pin of ours: what lets it, or its key, come without TLS."""
    return {"checksums": list(config.checksums)} if config.checksums else {}


def _of_minor(url: str, minor: int) -> str:
    return url.replace("{minor}", f"1.{minor}")


def _keys(config: Config, url: str, minor: int) -> Data:
    """Where a minor's key is, and the same source's newer minors, which may have a renewed copy."""
    if config.package_key:
        return {"key_url": config.package_key}
    # A PACKAGE_MIRROR that spells out its minor may have the others beside it.
    url = url.replace(f"/v1.{minor}/", "/v{minor}/")
    newest = max(catalogue.minors())
    newer = [*range(newest, minor, -1), *range(newest + 1, newest + 1 + UNKNOWN_MINORS)] if "{minor}" in url else []
    return {"key_url": _of_minor(url, minor), "renewed_key_urls": [_of_minor(url, other) for other in newer]}


def package_sources(config: Config, release: Release, family: str) -> list[Data]:
    table = catalogue.table("mirrors")
    entries = [entry for entry in table["packages"][family] if config.mirror in ("auto", entry["region"])]
    if config.package_mirror:
        entries = [{"minors": [0, 99], "url": f"{config.package_mirror}/{family}/"}]
    found = []
    for entry in entries:
        if entry["minors"][0] <= release.minor <= entry["minors"][1]:
            keys = _keys(config, entry.get("key", entry["url"] + table["keys"][family]), release.minor)
            place = {"url": _of_minor(entry["url"], release.minor), "suite": entry.get("suite", "/"), **keys}
            place |= listed_checksums(config)
            found.append(place | {"family": family, "package": "kubeadm", "version": release.version})
    return found


def runtime_sources(config: Config, platform: Platform, runtime: str) -> list[Data]:
    """None where the system packages that runtime itself."""
    entry = platform.system.entry
    package = {"family": entry["family"], "package": entry["packages"][runtime][0], "version": ""}
    package |= listed_checksums(config)
    return [
        {"url": f"{root}/{entry['el']}/$basearch/stable", "key_url": f"{root}/gpg", **package}
        for root in roots(config, catalogue.table("mirrors")["docker"])
        if runtime in entry.get("from_docker", [])
    ]


@functools.cache
def usual_runtime_packages(runtime: str) -> dict[str, list[str]]:
    """By `ID-VERSION_ID`, the packages of a runtime on the systems that have it in their own sources."""
    systems = {f"{one.system.name}-{one.system.version}": one.system.entry for one in catalogue.platforms().values()}
    own = {name: entry for name, entry in systems.items() if runtime not in entry.get("from_docker", [])}
    return {name: entry["packages"][runtime] for name, entry in own.items() if entry["packages"].get(runtime)}


def file_urls(config: Config, host_and_path: str) -> list[str]:
    found = [f"{config.file_mirror}/"] if config.file_mirror else in_region(config, catalogue.table("mirrors")["files"])
    return [root + host_and_path for root in found]


def program(config: Config, name: str, machine: str) -> Data:
    entry, architecture = catalogue.table("programs")[name], catalogue.architecture(machine)
    urls = file_urls(config, entry["url"].format(machine=machine, architecture=architecture))
    return {"name": urls[0].rpartition("/")[2], "urls": urls, "sha256": entry["sha256"].get(architecture, "")}


def choose(
    candidates: Sequence[T], in_use: Callable[[T], bool], probed: Callable[[T], Iterable[str]], nodes: Sequence[Seen]
) -> T:
    """The one in use, so that a rerun changes nothing; else the first of those with the fewest failed probes."""

    def failures(candidate: T) -> int:
        return sum(bool(node.parts["probes"].get(name)) for node in nodes for name in probed(candidate))

    return next(filter(in_use, candidates), None) or min(candidates, key=failures)


def choose_repository(config: Config, candidates: list[Data], listed: str | None, seen: Seen) -> Data | None:
    """The one that the node lists already, unless it fails and another does not. With a bundle it needs none."""
    if config.bundle or not candidates:
        return None
    chosen = min(
        candidates, key=lambda one: (bool(seen.parts["probes"].get(one["url"])), one["url"] not in (listed or ""))
    )
    works = chosen["url"] in seen.parts["probes"] and not seen.parts["probes"][chosen["url"]]
    return chosen | {"renew_key": True} if works and has_expired_key(seen, chosen) else chosen


def has_expired_key(seen: Seen, source: Data | None) -> bool:
    """Whether this is the node's source of Kubernetes, and the key that we gave it has expired since."""
    state = seen.parts["packages"]
    return bool(source and state.get("key_expiry") and source["url"] in (state["source"] or ""))
