"""Chooses a runtime's packages by the node's system, for a role that is given none.

The driver always names them. A role that runs without it has only the node to tell which system this is.
"""

from __future__ import annotations

import re
from typing import Mapping

from ...core.change import Problem
from ...linux import daemon, distribution
from ...linux.package_types import PackageSource
from .systems import DOCKER_REPOSITORY, SYSTEMS, System


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def find_system(os_release: Mapping[str, str]) -> System | None:
    """Find the newest listed system that is not newer than this one, by its own name or by what it is built from."""
    family, version = distribution.family_of(os_release), os_release.get("VERSION_ID", "")
    candidates = [(os_release.get("ID", "").lower(), version)]
    rhel_release = re.fullmatch(r"platform:el(\d+)", os_release.get("PLATFORM_ID", ""))
    if rhel_release:
        candidates.append(("rhel", rhel_release[1]))
    if family == distribution.DEB:
        # ID_LIKE says nothing sure about an rpm system: those built from openEuler name RHEL there too.
        candidates += [(name, version) for name in os_release.get("ID_LIKE", "").split()]
    for name, number in candidates:
        listed = [system for system in SYSTEMS if (system.name, system.family) == (name, family)]
        # A rolling release has no version.
        not_newer = [system for system in listed if not number or _numbers(system.version) <= _numbers(number)]
        if not_newer:
            return max(not_newer, key=lambda system: _numbers(system.version))
    return None


def _docker_source(system: System, package: str) -> PackageSource:
    return {
        "url": f"{DOCKER_REPOSITORY}/{system.rhel_release}/$basearch/stable",
        "key_url": f"{DOCKER_REPOSITORY}/gpg",
        "family": system.family,
        "package": package,
        "version": "",
    }


def fill_in(want: daemon.Settings, runtime: str) -> None:
    """Put the usual packages into settings that name none, and Docker's repository where they come from there."""
    if want["packages"]:
        return
    os_release = distribution.release()
    system = find_system(os_release)
    if system is None:
        message = f"The packages of {runtime} are not known for {os_release.get('PRETTY_NAME', 'this system')}."
        fix = f"Name them in {runtime}_packages, and their repository in {runtime}_source if the node lacks it."
        raise Problem("system-unsupported", message, fix=fix)
    want["packages"] = list(system.packages[runtime])
    if runtime in system.from_docker and not want.get("source") and not want.get("offline"):
        want["source"] = _docker_source(system, want["packages"][0])
