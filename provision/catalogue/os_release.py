"""Finds the listed system that a node's /etc/os-release stands for.

`ID` alone does not tell: some makers sell a RHEL and an openEuler under one name, and Kylin's service packs share a
version number.
"""

import re
from collections.abc import Iterator, Mapping

from provision.catalogue.tables import Systems
from provision.cluster.plugins.module_utils.linux import distribution

OsRelease = Mapping[str, str]
RHEL = "rhel"
#: A number outside these is the maker's own, such as EulerOS 2.0 or BCLinux 21.10.
_RHEL_RELEASES = range(6, 20)


def identify(release: OsRelease, table: Systems) -> tuple[str, str, bool] | None:
    """Return the name and version of the nearest listed system, and whether this is that very one.

    None means that nothing is near.
    """
    match = _name_and_version(release, table)
    if not match or is_too_old(release, table):
        return None
    name, version = match
    versions = table["systems"][name]["versions"]
    has_its_name = name == _field(release, "ID")
    description = f"{_field(release, 'VERSION')} {_field(release, 'PRETTY_NAME')}"
    for listed_version, entry in versions.items():
        if "codename" in entry and entry["codename"] in description:
            return name, listed_version, has_its_name
    nearest = _nearest(version, list(versions))
    has_its_version = nearest in (version, version.split(".")[0]) and "codename" not in versions[nearest]
    return name, nearest, has_its_name and has_its_version


def is_too_old(release: OsRelease, table: Systems) -> bool:
    """Tell whether a system is of RHEL's family, and older than any release that has the packages."""
    match = _name_and_version(release, table)
    if not match:
        return False
    name, version = match
    listed = table["systems"][name]
    oldest = next(iter(listed["versions"]))
    return bool(listed.get("refuses_older") and version and _numbers(version) < _numbers(oldest))


def _name_and_version(release: OsRelease, table: Systems) -> tuple[str, str] | None:
    """Return the first candidate that is listed, and that has the node's kind of packages."""
    # Kylin's desktop has the ID of its server, and is of Debian's family.
    family = distribution.family_of(release)
    for name, version in _candidates(release, table):
        if name in table["systems"] and table["systems"][name]["family"] == family:
            return name, version
    return None


def _candidates(release: OsRelease, table: Systems) -> Iterator[tuple[str, str]]:
    """Yield the names and versions that a system may be treated as, closest first."""
    system_id, version = _field(release, "ID"), _field(release, "VERSION_ID")
    systems = table["systems"].items()
    yield system_id, version
    yield from ((name, version) for name, listed in systems if system_id in listed.get("rebuilds", []))
    if rhel_release := _rhel_release(release, table):
        yield RHEL, rhel_release
    yield from ((name, version) for name, listed in systems if system_id in listed.get("relatives", []))
    yield from ((name, version) for name in _field(release, "ID_LIKE").split())


def _rhel_release(release: OsRelease, table: Systems) -> str:
    """Return the release of RHEL that a system is built from, or "" when its file names none."""
    for field, pattern, number in table["rhel_signs"]:
        if match := re.fullmatch(pattern, _field(release, field)):
            return match.expand(number)
    names = [_field(release, "ID"), *_field(release, "ID_LIKE").split()]
    is_related = RHEL in names or "centos" in names
    numbers = _numbers(_field(release, "VERSION_ID"))
    return str(numbers[0]) if is_related and numbers and numbers[0] in _RHEL_RELEASES else ""


def _nearest(version: str, listed_versions: list[str]) -> str:
    """Pick the newest version that is not newer, else the oldest. A rolling release has none, and gets the newest."""
    if not version:
        return listed_versions[-1]
    not_newer = [listed for listed in listed_versions if _numbers(listed) <= _numbers(version)]
    return max(not_newer, key=_numbers, default=listed_versions[0])


def _numbers(version: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", version)))


def _field(release: OsRelease, name: str) -> str:
    return release.get(name, "").lower()
