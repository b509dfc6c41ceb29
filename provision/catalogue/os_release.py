"""Finds the listed system that a node's /etc/os-release stands for.

`ID` alone does not tell: some makers sell a RHEL and an openEuler under one name, and Kylin's service packs share a
version number.
"""

import re
from collections.abc import Mapping

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.linux import distribution

OsRelease = Mapping[str, str]
RHEL = "rhel"
#: A number outside these is the maker's own, such as EulerOS 2.0 or BCLinux 21.10.
_RHEL_RELEASES = range(6, 20)


def _numbers(version: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", version)))


def _field(release: OsRelease, name: str) -> str:
    return release.get(name, "").lower()


def _nearest(version: str, known: list[str]) -> str:
    """The newest that is not newer, else the oldest. A rolling release has no version, and gets the newest."""
    if not version:
        return known[-1]
    return max((one for one in known if _numbers(one) <= _numbers(version)), key=_numbers, default=known[0])


def _rhel_release(release: OsRelease, table: Data) -> str:
    """The release of RHEL that a system is built from, or "" when its file names none."""
    for name, pattern, number in table["rhel_signs"]:
        if found := re.fullmatch(pattern, _field(release, name)):
            return found.expand(number)
    major = _numbers(_field(release, "VERSION_ID"))[:1]
    related = {RHEL, "centos"} & {_field(release, "ID"), *_field(release, "ID_LIKE").split()}
    return str(major[0]) if related and major and major[0] in _RHEL_RELEASES else ""


def _name_and_version(release: OsRelease, table: Data) -> tuple[str, str] | None:
    own, version, systems = _field(release, "ID"), _field(release, "VERSION_ID"), table["systems"]
    rhel = _rhel_release(release, table)
    candidates = [(own, version)]
    candidates += [(name, version) for name, entry in systems.items() if own in entry.get("rebuilds", [])]
    candidates += [(RHEL, rhel)] if rhel else []
    candidates += [(name, version) for name, entry in systems.items() if own in entry.get("relatives", [])]
    candidates += [(name, version) for name in _field(release, "ID_LIKE").split()]
    # Kylin's desktop has the ID of its server, and is of Debian's family.
    family = distribution.family_of(release)
    return next((one for one in candidates if one[0] in systems and systems[one[0]]["family"] == family), None)


def is_too_old(release: OsRelease, table: Data) -> bool:
    """Whether it is of RHEL's family, and older than any release that has the packages."""
    found = _name_and_version(release, table)
    if not found:
        return False
    entry, version = table["systems"][found[0]], found[1]
    oldest = next(iter(entry["versions"]))
    return bool(entry.get("refuses_older") and version and _numbers(version) < _numbers(oldest))


def identify(release: OsRelease, table: Data) -> tuple[str, str, bool] | None:
    """The name and version of a listed system, and whether this is that very one. None when nothing is near."""
    found = _name_and_version(release, table)
    if not found or is_too_old(release, table):
        return None
    name, version = found
    versions, is_own = table["systems"][name]["versions"], name == _field(release, "ID")
    described = " ".join(_field(release, field) for field in ("VERSION", "PRETTY_NAME"))
    for known, entry in versions.items():
        if "codename" in entry and entry["codename"] in described:
            return name, known, is_own
    nearest = _nearest(version, list(versions))
    is_exact = nearest in (version, version.split(".")[0]) and "codename" not in versions[nearest]
    return name, nearest, is_own and is_exact
