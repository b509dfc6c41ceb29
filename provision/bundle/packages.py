"""A bundle's packages for one platform, with all their dependencies, fetched by that family's own package manager."""

import os
import tempfile
import urllib.parse
from functools import partial
from pathlib import Path

from provision.bundle import tools
from provision.catalogue import Platform
from provision.cluster.plugins.module_utils.core.change import Data, Problem
from provision.cluster.plugins.module_utils.inspection import probes
from provision.cluster.plugins.module_utils.linux import distribution, package_manager, package_source
from provision.cluster.plugins.module_utils.net import signing_keys, web
from provision.cluster.plugins.module_utils.net.web import Web
from provision.config import Config
from provision.model.concern import PackageIndex
from provision.model.options import Packing
from provision.resolve.needs import Needs
from provision.supply import sources
from provision.supply.downloads import ca_bundle

PROGRAMS = {distribution.DEB: ("apt-get", "apt-ftparchive"), distribution.RPM: ("dnf", "createrepo_c")}


def system_sources(config: Config, platform: Platform, own: Packing) -> list[list[Data]]:
    """For each mirror, the system's repositories there. A `key_url` with no scheme is a file on this machine."""
    entry = platform.system.entry | platform.system.entry.get(platform.architecture, {})
    found = []
    for root in sources.in_region(config, entry["roots"])[: 1 if own.repositories else None]:
        fields = {"root": root, "release": entry["release"], "machine": platform.machine}
        lines = own.repositories or [line.format(**fields) for line in entry["repositories"]]
        key = str(own.keyring.resolve()) if own.keyring else entry["key"].format(**fields)
        found.append(
            [{"url": line.split()[0], "suite": line.partition(" ")[2] or "./", "key_url": key} for line in lines]
        )
    return found


def foreign_options(platform: Platform, state: Path) -> list[str]:
    """The options that make the package manager act for an empty system of that platform."""
    if platform.system.entry["family"] == distribution.DEB:
        own = ["Dir::State::status=/dev/null", "Dir::Etc::preferences=-", "Dir::Etc::preferencesparts=-"]
        own += [f"APT::{key}={platform.architecture}" for key in ("Architecture", "Architectures")]
        return [f"-o{option}" for option in own]
    release = f"--releasever={platform.system.version}"
    (state / "dnf.conf").write_text("[main]\n")
    return [f"--config={state}/dnf.conf", f"--installroot={state}/root", release, f"--forcearch={platform.machine}"]


def _key(source: Data, route: Web, target: Path) -> Path:
    place = source["key_url"]
    if "://" not in place and not os.path.isfile(place):
        fix = "Copy that file from such a server, and name it with --keyring."
        raise Problem(tools.FAULT, f"This machine has no {place}, which proves the system's packages.", fix=fix)
    key = signing_keys.fetch(route, source) if "://" in place else Path(place).read_bytes()
    path = target.with_suffix(package_source.key_suffix(key))
    path.write_bytes(key)
    return path


def _environment(chosen: list[tuple[Data, Web]]) -> dict[str, str]:
    """One proxy for all, with the hosts that need none left out."""
    route = next((dict(used.proxies) for _, used in chosen if used.proxies), {})
    direct = [urllib.parse.urlsplit(source["url"]).hostname or "" for source, used in chosen if not used.proxies]
    route = route and route | {"NO_PROXY": ",".join([route.get("NO_PROXY", ""), *direct])}
    return web.for_programs(route, [source["url"] for source, _ in chosen])


def _download(family: str, specs: list[str], options: list[str], environment: Data, folder: Path) -> None:
    if family == distribution.RPM:
        only = ["--downloadonly", f"--downloaddir={folder}", "--setopt=install_weak_deps=0"]
        tools.run("dnf", *options, "--assumeyes", "install", *only, *specs, route=environment)
        # The oldest dnf that we serve reads no other compression.
        tools.run("createrepo_c", "--no-database", "--general-compress-type=gz", folder)
        return
    (folder / "partial").mkdir()
    only = ["--download-only", "--no-install-recommends", f"-oDir::Cache::archives={folder}", "-oAcquire::Retries=3"]
    tools.run("apt-get", *options, "install", "--yes", *only, *specs, route=environment)
    (folder / "partial").rmdir()
    (folder / "lock").unlink(missing_ok=True)
    # apt would read the escaped colon of an epoch as part of a URL.
    for file in folder.glob("*%*"):
        file.rename(file.with_name(file.name.replace("%", "_")))
    (folder / "Packages").write_text(tools.run("apt-ftparchive", "packages", ".", cwd=folder), encoding="utf-8")


def gather(needs: Needs, platform: Platform, own: Packing, folder: Path) -> None:
    """Signatures are checked here. On the nodes, the bundle's checksums stand for them."""
    config, family = needs.config, platform.system.entry["family"]
    manager, (packages, repositories) = package_manager.MANAGERS[family], needs.packages(platform)
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        state = Path(scratch)
        foreign, mirrors = foreign_options(platform, state), system_sources(config, platform, own)
        system, route = tools.first_working(
            config,
            f"the packages of {platform}",
            mirrors,
            lambda web, one: probes.server(web, one[0]["url"].split("$")[0]),
        )
        test = partial(probes.packages, more_options=foreign)
        chosen = [(source, route) for source in system]
        chosen += [tools.first_working(config, f"all packages for {platform}", one, test) for one in repositories]
        text = "".join(
            manager.source_text(str(number), source, str(_key(source, used, state / str(number))))
            for number, (source, used) in enumerate(chosen)
        )
        options = [*manager.private(state, text, probes.trust_file(ca_bundle(config), state)), *foreign]
        environment = _environment(chosen)
        if complaints := manager.refresh(options, environment):
            fix = "Name the system's repositories with --repository, and their key with --keyring."
            raise Problem(tools.FAULT, f"The repositories of {platform} cannot all be read.", complaints, fix)
        packages |= needs.chosen_packages(PackageIndex(manager, options, environment))
        _download(family, package_manager.specs(manager, packages, options), options, environment, folder)
