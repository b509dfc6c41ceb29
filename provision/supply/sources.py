"""Says where each package and file may come from, and chooses among several sources."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from provision import catalogue
from provision.catalogue import Platform, Release
from provision.cluster.plugins.module_utils.core.installers import Download
from provision.cluster.plugins.module_utils.linux.package_types import PackageSource
from provision.cluster.plugins.plugin_utils.artifacts import bundles
from provision.config import Config
from provision.model.snapshot import Seen

T = TypeVar("T")
#: How many minors beyond the catalogue's a source is asked for a renewed key: two years' worth.
UNKNOWN_MINORS = 6


Verifiable = TypeVar("Verifiable", Download, PackageSource)


def bundle(config: Config) -> bundles.Bundle | None:
    return bundles.opened(config.bundle) if config.bundle else None


def in_region(config: Config, by_region: Mapping[str, T]) -> list[T]:
    return [value for region, value in by_region.items() if config.mirror in ("auto", region)]


def site_url(config: Config, host_and_path: str) -> str:
    """Return a public file's URL, or that of its copy on FILE_MIRROR."""
    return f"{config.file_mirror}/{host_and_path}" if config.file_mirror else f"https://{host_and_path}"


def roots(config: Config, by_region: Mapping[str, str]) -> list[str]:
    """Return the URLs of something that each region serves under its own name. FILE_MIRROR copies the official one."""
    places = [by_region["official"]] if config.file_mirror else in_region(config, by_region)
    return [site_url(config, place) for place in places]


def with_checksums(config: Config, source: Verifiable) -> Verifiable:
    """Add CHECKSUMS to a file or a repository that has no pin of ours. They let it, or its key, come without TLS."""
    return {**source, "checksums": list(config.checksums)} if config.checksums else source


def _of_minor(url: str, minor: int) -> str:
    return url.replace("{minor}", f"1.{minor}")


def _kubernetes_source(config: Config, release: Release, family: str, url: str, key: str, suite: str) -> PackageSource:
    """Describe one repository. The same source's newer minors are listed too, since they may have a renewed key."""
    # A PACKAGE_MIRROR that spells out its minor may have the others beside it.
    key = key.replace(f"/v1.{release.minor}/", "/v{minor}/")
    source: PackageSource = {
        "url": _of_minor(url, release.minor),
        "suite": suite,
        "key_url": config.package_key or _of_minor(key, release.minor),
        "family": family,
        "package": "kubeadm",
        "version": release.version,
    }
    if not config.package_key:
        newest = max(catalogue.minors())
        newer = [*range(newest, release.minor, -1), *range(newest + 1, newest + 1 + UNKNOWN_MINORS)]
        source["renewed_key_urls"] = [_of_minor(key, minor) for minor in newer] if "{minor}" in key else []
    return with_checksums(config, source)


def package_sources(config: Config, release: Release, family: str) -> list[PackageSource]:
    """Return the repositories of Kubernetes' packages, in the order of preference."""
    table = catalogue.table("mirrors")
    key_file = table["keys"][family]
    if config.package_mirror:
        url = f"{config.package_mirror}/{family}/"
        return [_kubernetes_source(config, release, family, url, url + key_file, "/")]
    return [
        _kubernetes_source(
            config, release, family, entry["url"], entry.get("key", entry["url"] + key_file), entry.get("suite", "/")
        )
        for entry in table["packages"][family]
        if config.mirror in ("auto", entry["region"]) and entry["minors"][0] <= release.minor <= entry["minors"][1]
    ]


def runtime_sources(config: Config, platform: Platform, runtime: str) -> list[PackageSource]:
    """Return Docker's repositories, for a system that does not package the runtime itself."""
    system = platform.system
    if runtime not in system.entry.get("from_docker", []):
        return []
    candidates: list[PackageSource] = [
        {
            "url": f"{root}/{system.entry['el']}/$basearch/stable",
            "key_url": f"{root}/gpg",
            "family": system.family,
            "package": system.packages[runtime][0],
            "version": "",
        }
        for root in roots(config, catalogue.table("mirrors")["docker"])
    ]
    return [with_checksums(config, source) for source in candidates]


@functools.cache
def usual_runtime_packages(runtime: str) -> dict[str, list[str]]:
    """Return a runtime's packages by `ID-VERSION_ID`, for the systems that have it in their own repositories."""
    systems = [platform.system for platform in catalogue.platforms().values()]
    return {
        f"{system.name}-{system.version}": system.packages[runtime]
        for system in systems
        if runtime not in system.entry.get("from_docker", []) and system.packages.get(runtime)
    }


def file_urls(config: Config, host_and_path: str) -> list[str]:
    """Return a public file's URL at each mirror that env.conf allows."""
    if config.file_mirror:
        return [site_url(config, host_and_path)]
    return [root + host_and_path for root in in_region(config, catalogue.table("mirrors")["files"])]


def program(config: Config, name: str, machine: str) -> Download:
    """Say where to get one of the catalogue's programs, for a kind of CPU."""
    entry, architecture = catalogue.table("programs")[name], catalogue.architecture(machine)
    urls = file_urls(config, entry["url"].format(machine=machine, architecture=architecture))
    return {"name": urls[0].rpartition("/")[2], "urls": urls, "sha256": entry["sha256"].get(architecture, "")}


def choose(
    candidates: Sequence[T], in_use: Callable[[T], bool], probed: Callable[[T], Iterable[str]], nodes: Sequence[Seen]
) -> T:
    """Take the candidate in use, so that a rerun changes nothing. Else take the first with the fewest failed probes."""

    def failures(candidate: T) -> int:
        return sum(bool(node.parts["probes"].get(name)) for node in nodes for name in probed(candidate))

    return next(filter(in_use, candidates), None) or min(candidates, key=failures)


def choose_repository(
    config: Config, candidates: list[PackageSource], listed: str | None, seen: Seen
) -> PackageSource | None:
    """Take the repository that the node lists already, unless it fails and another does not. A bundle needs none."""
    if config.bundle or not candidates:
        return None
    failures = seen.parts["probes"]
    chosen = min(
        candidates, key=lambda source: (bool(failures.get(source["url"])), source["url"] not in (listed or ""))
    )
    is_known_to_work = chosen["url"] in failures and not failures[chosen["url"]]
    return {**chosen, "renew_key": True} if is_known_to_work and has_expired_key(seen, chosen) else chosen


def has_expired_key(seen: Seen, source: PackageSource | None) -> bool:
    """Whether this is the node's source of Kubernetes, and the key that we gave it has expired since."""
    state = seen.parts["packages"]
    return bool(source and state.get("key_expiry") and source["url"] in (state["source"] or ""))
