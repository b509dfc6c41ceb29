"""Fetches a bundle's packages for one platform, and all their dependencies, with that family's package manager."""

import os
import tempfile
import urllib.parse
from functools import partial
from pathlib import Path

from provision.bundle import tools
from provision.catalogue import Platform
from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.inspection import probes
from provision.cluster.plugins.module_utils.linux import distribution, package_manager, package_source
from provision.cluster.plugins.module_utils.linux.package_types import SignedRepository
from provision.cluster.plugins.module_utils.net import signing_keys, web
from provision.cluster.plugins.module_utils.net.web import Web
from provision.cluster.plugins.module_utils.net.web_faults import Failure
from provision.config import Config
from provision.model.concern import PackageIndex
from provision.model.options import Packing
from provision.resolve.needs import Needs
from provision.supply import sources
from provision.supply.downloads import ca_bundle

#: The programs that this machine needs for each family.
PROGRAMS = {distribution.DEB: ("apt-get", "apt-ftparchive"), distribution.RPM: ("dnf", "createrepo_c")}
#: A repository, and the client by whose route it answered.
_Reachable = tuple[SignedRepository, Web]


def system_sources(config: Config, platform: Platform, packing: Packing) -> list[list[SignedRepository]]:
    """Return the system's own repositories at each mirror. A `key_url` with no scheme is a file on this machine."""
    entry = platform.system.entry
    on_arm = entry.get("arm64") if platform.architecture == "arm64" else None
    roots = sources.in_region(config, on_arm["roots"] if on_arm else entry["roots"])
    if packing.repositories:
        # The user's repositories are the same at every mirror.
        roots = roots[:1]
    mirrors = []
    for root in roots:
        fields = {"root": root, "release": entry["release"], "machine": platform.machine}
        lines = packing.repositories or [line.format(**fields) for line in entry["repositories"]]
        key = str(packing.keyring.resolve()) if packing.keyring else entry["key"].format(**fields)
        mirrors.append([_repository(line, key) for line in lines])
    return mirrors


def _repository(line: str, key: str) -> SignedRepository:
    """Parse `URL [SUITE COMPONENT...]`."""
    return {"url": line.split()[0], "suite": line.partition(" ")[2] or "./", "key_url": key}


def foreign_options(platform: Platform, state: Path) -> list[str]:
    """Return the options that make the package manager act for an empty system of that platform."""
    if platform.system.family == distribution.DEB:
        settings = ["Dir::State::status=/dev/null", "Dir::Etc::preferences=-", "Dir::Etc::preferencesparts=-"]
        settings += [f"APT::{key}={platform.architecture}" for key in ("Architecture", "Architectures")]
        return [f"-o{option}" for option in settings]
    release = f"--releasever={platform.system.version}"
    (state / "dnf.conf").write_text("[main]\n")
    return [f"--config={state}/dnf.conf", f"--installroot={state}/root", release, f"--forcearch={platform.machine}"]


def _key(source: SignedRepository, route: Web, target: Path) -> Path:
    """Store a repository's signing key at `target`, with the suffix that its form needs, and return that path."""
    place = source["key_url"]
    if "://" not in place and not os.path.isfile(place):
        fix = "Copy that file from such a server, and name it with --keyring."
        raise Problem(tools.FAULT, f"This machine has no {place}, which proves the system's packages.", fix=fix)
    key = signing_keys.fetch(route, source) if "://" in place else Path(place).read_bytes()
    path = target.with_suffix(package_source.key_suffix(key))
    path.write_bytes(key)
    return path


def _environment(chosen: list[_Reachable]) -> dict[str, str]:
    """Return the proxy variables for the package manager: one proxy for all hosts that need one."""
    route = next((dict(client.proxies) for _, client in chosen if client.proxies), {})
    if route:
        direct_urls = [source["url"] for source, client in chosen if not client.proxies]
        direct = [urllib.parse.urlsplit(url).hostname or "" for url in direct_urls]
        route["NO_PROXY"] = ",".join([route.get("NO_PROXY", ""), *direct])
    return web.for_programs(route, [source["url"] for source, _ in chosen])


def _download_rpms(specs: list[str], options: list[str], environment: dict[str, str], folder: Path) -> None:
    only = ["--downloadonly", f"--downloaddir={folder}", "--setopt=install_weak_deps=0"]
    tools.run("dnf", *options, "--assumeyes", "install", *only, *specs, route=environment)
    # The oldest dnf that we serve reads no other compression.
    tools.run("createrepo_c", "--no-database", "--general-compress-type=gz", folder)


def _download_debs(specs: list[str], options: list[str], environment: dict[str, str], folder: Path) -> None:
    (folder / "partial").mkdir()
    only = ["--download-only", "--no-install-recommends", f"-oDir::Cache::archives={folder}", "-oAcquire::Retries=3"]
    tools.run("apt-get", *options, "install", "--yes", *only, *specs, route=environment)
    (folder / "partial").rmdir()
    (folder / "lock").unlink(missing_ok=True)
    # apt would read the escaped colon of an epoch as part of a URL.
    for file in folder.glob("*%*"):
        file.rename(file.with_name(file.name.replace("%", "_")))
    (folder / "Packages").write_text(tools.run("apt-ftparchive", "packages", ".", cwd=folder), encoding="utf-8")


def _probe_mirror(client: Web, repositories: list[SignedRepository]) -> Failure | None:
    """Test whether a mirror answers, by its first repository's URL up to dnf's `$basearch`."""
    return probes.server(client, repositories[0]["url"].split("$")[0])


def gather(needs: Needs, platform: Platform, packing: Packing, folder: Path) -> None:
    """Make a folder into a repository of all the packages that a node of this platform may need.

    Signatures are checked here. On the nodes, the bundle's checksums stand for them.
    """
    config, family = needs.config, platform.system.family
    manager = package_manager.MANAGERS[family]
    packages, further_repositories = needs.packages(platform)
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        state = Path(scratch)
        foreign = foreign_options(platform, state)
        mirrors = system_sources(config, platform, packing)
        mirror, route = tools.first_working(config, f"the packages of {platform}", mirrors, _probe_mirror)
        chosen: list[_Reachable] = [(source, route) for source in mirror]
        has_the_package = partial(probes.packages, more_options=foreign)
        for candidates in further_repositories:
            chosen.append(tools.first_working(config, f"all packages for {platform}", candidates, has_the_package))
        sources_text = "".join(
            manager.source_text(str(number), source, str(_key(source, client, state / str(number))))
            for number, (source, client) in enumerate(chosen)
        )
        options = [*manager.private(state, sources_text, probes.trust_file(ca_bundle(config), state)), *foreign]
        environment = _environment(chosen)
        if complaints := manager.refresh(options, environment):
            fix = "Name the system's repositories with --repository, and their key with --keyring."
            raise Problem(tools.FAULT, f"The repositories of {platform} cannot all be read.", complaints, fix)
        packages |= needs.chosen_packages(PackageIndex(manager, options, environment))
        download = _download_rpms if family == distribution.RPM else _download_debs
        download(package_manager.specs(manager, packages, options), options, environment, folder)
