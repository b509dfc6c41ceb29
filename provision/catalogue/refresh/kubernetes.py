"""Refreshes Kubernetes' patches, end dates, and the image tags that each kubeadm uses."""

import datetime
import re
import textwrap
from collections.abc import Iterator

import yaml

from provision.catalogue.refresh.tables import Tables
from provision.catalogue.refresh.upstream import Unusable, Upstream
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.core.system import version_of

CONSTANTS = "raw.githubusercontent.com/kubernetes/kubernetes/v{version}/cmd/kubeadm/app/constants/constants.go"
DATES = "raw.githubusercontent.com/kubernetes/website/main/data/releases/{name}.yaml"
#: The tags that move within a minor.
MOVING = ("coredns", "etcd")


def later(tables: Tables) -> Data:
    return dict(tables.get(("kubernetes", "later")))


def entries(tables: Tables) -> list[tuple[str, str]]:
    """The section and name of each minor."""
    return [(section, minor) for section in ("minors", "later") for minor in tables.get(("kubernetes", section))]


def _rendered(minor: str, entry: Data) -> str:
    fields = yaml.safe_dump(entry, default_flow_style=True, sort_keys=False, width=1000).strip().replace("'", '"')
    # A line may break only between two fields.
    unbroken = re.sub(r"(?<!,) | (?=\d)", "\0", fields)
    return f'"{minor}": ' + ("\n" + " " * 11).join(textwrap.wrap(unbroken, 108, break_on_hyphens=False)).replace(
        "\0", " "
    )


def _end_of_life(upstream: Upstream, minor: str) -> datetime.date:
    """The date from the list of ended minors, else the planned one."""
    for name, key in (("eol", "branches"), ("schedule", "schedules")):
        place = DATES.format(name=name)
        try:
            # Any other loader reads an unquoted 1.30 as 1.3.
            branches = yaml.load(upstream.get(place), yaml.BaseLoader)[key]
            for branch in (one for one in branches if one["release"] == minor):
                return datetime.date.fromisoformat(branch["endOfLifeDate"])
        except (yaml.YAMLError, ValueError, LookupError, TypeError) as error:
            raise Unusable(f"{place} is no list of releases") from error
    raise Unusable(f"the website has no end date for {minor}")


def _tags(upstream: Upstream, minor: str, patch: int) -> dict[str, str]:
    place = CONSTANTS.format(version=f"{minor}.{patch}")
    names = {"pause": "PauseVersion", "coredns": "CoreDNSVersion", "etcd": "DefaultEtcdVersion"}
    tags = {image: upstream.find(place, rf'\b{name}\s*=\s*"([\w.-]+)"') for image, name in names.items()}
    # kubeadm prefers its table of supported releases to its default.
    row = rf'SupportedEtcdVersion = map\[uint8\]string\{{[^}}]*?\n\s*{version_of(minor)[1]}:\s*"([\w.-]+)"'
    supported = re.search(row, upstream.get(place).decode(errors="replace"))
    return tags | ({"etcd": supported[1]} if supported else {})


def _known_tags(entry: Data, patch: int) -> dict[str, str]:
    """Empty for a patch that the entry does not cover."""
    if "pause" not in entry or patch > entry["newest"]:
        return {}
    moving = {image: entry[image][max(first for first in entry[image] if first <= patch)] for image in MOVING}
    return {"pause": entry["pause"], **moving}


def _with_tags(upstream: Upstream, minor: str, entry: Data, newest: int) -> Data:
    """Reads back from the newest patch, as far as the first on which the entry is right."""
    by_patch = {patch: _known_tags(entry, patch) for patch in range(newest + 1)}
    for patch in reversed(by_patch):
        known, by_patch[patch] = by_patch[patch], _tags(upstream, minor, patch)
        if known == by_patch[patch]:
            break
    pauses = sorted({tags["pause"] for tags in by_patch.values()})
    if len(pauses) > 1:
        raise Unusable(f"its patches use pause {' and '.join(pauses)}, and an entry holds only one")
    found: Data = {"pause": pauses[0]}
    for image in MOVING:
        tags = [one[image] for one in by_patch.values()]
        found[image] = {patch: tag for patch, tag in enumerate(tags) if patch == 0 or tag != tags[patch - 1]}
    return entry | found


def _set_later(tables: Tables, minors: Data) -> None:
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
    place = ("kubernetes", section, minor)
    entry = tables.get(place)
    newest = int(upstream.find(f"dl.k8s.io/release/stable-{minor}.txt", rf"^v{re.escape(minor)}\.(\d+)\s*$"))
    if newest < entry["newest"]:
        raise Unusable(f"upstream's newest is {minor}.{newest}, and the catalogue knows a later one")
    dated = entry | {"end_of_life": _end_of_life(upstream, minor)}
    fresh = _with_tags(upstream, minor, dated, newest) | {"newest": newest}
    if fresh != entry:
        tables.set_entry(place, _rendered(minor, fresh))
    for key in (key for key in fresh if fresh[key] != entry.get(key)):
        yield f"{key} {entry.get(key, 'unknown')} -> {fresh[key]}"
