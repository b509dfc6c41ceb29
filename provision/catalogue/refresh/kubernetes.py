"""Refreshes Kubernetes' patches, end dates, and the image tags that each kubeadm uses."""

import datetime
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Literal

import yaml

from provision import catalogue
from provision.catalogue.refresh.tables import Tables
from provision.catalogue.refresh.upstream import Unusable, Upstream
from provision.catalogue.tables import LaterMinor
from provision.cluster.plugins.module_utils.core.system import version_of

CONSTANTS = "raw.githubusercontent.com/kubernetes/kubernetes/v{version}/cmd/kubeadm/app/constants/constants.go"
DATES = "raw.githubusercontent.com/kubernetes/website/main/data/releases/{name}.yaml"
#: Puts an entry's further lines under its first field.
_INDENT = " " * 11
#: The tags that move within a minor.
MOVING: tuple[Literal["coredns", "etcd"], ...] = ("coredns", "etcd")
#: An entry of `minors` or of `later`, as far as upstream decides it. Its other keys are kept as they are.
Entry = LaterMinor


def later(tables: Tables) -> dict[str, Entry]:
    """Return the minors that are released and not yet supported."""
    return dict(tables.get(("kubernetes", "later")))


def entries(tables: Tables) -> list[tuple[str, str]]:
    """List the section and name of each minor."""
    return [(section, minor) for section in ("minors", "later") for minor in tables.get(("kubernetes", section))]


def _rendered(minor: str, entry: Entry) -> str:
    """Write a minor's entry in the layout of kubernetes.yml."""
    fields = yaml.safe_dump(entry, default_flow_style=True, sort_keys=False, width=1000).strip().replace("'", '"')
    # A line may break only between two fields.
    unbroken = re.sub(r"(?<!,) | (?=\d)", "\0", fields)
    lines = textwrap.wrap(unbroken, 108, break_on_hyphens=False)
    wrapped = f"\n{_INDENT}".join(lines).replace("\0", " ")
    return f'"{minor}": {wrapped}'


def _end_of_life(upstream: Upstream, minor: str) -> datetime.date:
    """Return a minor's date from the list of ended minors, else the planned one."""
    for name, key in (("eol", "branches"), ("schedule", "schedules")):
        place = DATES.format(name=name)
        try:
            # Any other loader reads an unquoted 1.30 as 1.3.
            branches = yaml.load(upstream.get(place), yaml.BaseLoader)[key]
            for branch in branches:
                if branch["release"] == minor:
                    return datetime.date.fromisoformat(branch["endOfLifeDate"])
        except (yaml.YAMLError, ValueError, LookupError, TypeError) as error:
            raise Unusable(f"{place} is no list of releases") from error
    raise Unusable(f"the website has no end date for {minor}")


def _tags(upstream: Upstream, minor: str, patch: int) -> dict[str, str]:
    """Read the images' tags from the source of that release's kubeadm."""
    place = CONSTANTS.format(version=f"{minor}.{patch}")
    names = {"pause": "PauseVersion", "coredns": "CoreDNSVersion", "etcd": "DefaultEtcdVersion"}
    tags = {image: upstream.find(place, rf'\b{name}\s*=\s*"([\w.-]+)"') for image, name in names.items()}
    # kubeadm prefers its table of supported releases to its default.
    row = rf'SupportedEtcdVersion = map\[uint8\]string\{{[^}}]*?\n\s*{version_of(minor)[1]}:\s*"([\w.-]+)"'
    supported = re.search(row, upstream.get(place).decode(errors="replace"))
    if supported:
        tags["etcd"] = supported[1]
    return tags


def _known_tags(entry: Entry, patch: int) -> dict[str, str]:
    """Return the tags that an entry gives for a patch, or none for a patch that it does not cover."""
    if "pause" not in entry or patch > entry["newest"]:
        return {}
    moving: dict[str, str] = {image: catalogue.tag_at(entry[image], patch) for image in MOVING}
    return {"pause": entry["pause"], **moving}


def _with_tags(upstream: Upstream, minor: str, entry: Entry, newest: int) -> Entry:
    """Return the entry with upstream's tags.

    It reads back from the newest patch, as far as the first on which the entry is right.
    """
    by_patch = {patch: _known_tags(entry, patch) for patch in range(newest + 1)}
    for patch in reversed(by_patch):
        known = by_patch[patch]
        by_patch[patch] = _tags(upstream, minor, patch)
        if known == by_patch[patch]:
            break
    pauses = sorted({tags["pause"] for tags in by_patch.values()})
    if len(pauses) > 1:
        raise Unusable(f"its patches use pause {' and '.join(pauses)}, and an entry holds only one")
    fresh = entry.copy()
    fresh["pause"] = pauses[0]
    for image in MOVING:
        tags = [of_patch[image] for of_patch in by_patch.values()]
        fresh[image] = {patch: tag for patch, tag in enumerate(tags) if patch == 0 or tag != tags[patch - 1]}
    return fresh


def _set_later(tables: Tables, minors: Mapping[str, Entry]) -> None:
    lines = ["later:", *(_rendered(minor, entry) for minor, entry in minors.items())]
    tables.set_entry(("kubernetes", "later"), "\n  ".join(lines))


def add_minors(tables: Tables, upstream: Upstream) -> Iterator[str]:
    """List each minor that has come out. Its entry is filled in afterwards, like any other."""
    newest = int(upstream.find("dl.k8s.io/release/stable.txt", r"^v1\.(\d+)\.\d+\s*$"))
    known = max(version_of(minor)[1] for _, minor in entries(tables))
    for minor in (f"1.{number}" for number in range(known + 1, newest + 1)):
        _set_later(tables, later(tables) | {minor: {"newest": 0}})
        yield f"{minor} is out"


def update(tables: Tables, upstream: Upstream, section: str, minor: str) -> Iterator[str]:
    """Bring one minor's entry up to date, and yield a line for each change."""
    place = ("kubernetes", section, minor)
    entry: Entry = tables.get(place)
    newest = int(upstream.find(f"dl.k8s.io/release/stable-{minor}.txt", rf"^v{re.escape(minor)}\.(\d+)\s*$"))
    if newest < entry["newest"]:
        raise Unusable(f"upstream's newest is {minor}.{newest}, and the catalogue knows a later one")
    dated = entry.copy()
    dated["end_of_life"] = _end_of_life(upstream, minor)
    fresh = _with_tags(upstream, minor, dated, newest)
    fresh["newest"] = newest
    if fresh != entry:
        tables.set_entry(place, _rendered(minor, fresh))
    for key, value in fresh.items():
        if value != entry.get(key):
            yield f"{key} {entry.get(key, 'unknown')} -> {value}"
