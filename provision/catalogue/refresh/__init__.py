"""Brings the catalogue's releases, image tags and checksums up to date from upstream. For maintainers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from provision.catalogue.refresh import kubernetes, pins
from provision.catalogue.refresh.tables import Tables
from provision.catalogue.refresh.upstream import Unusable, Upstream


@dataclass
class Report:
    """What a refresh has changed, left to a maintainer, and failed at."""

    changes: list[str] = field(default_factory=list)
    #: What upstream has, and only a maintainer can decide to take.
    news: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def refresh(folder: Path, upstream: Upstream) -> Report:
    """Rewrite the tables in a folder. An entry that cannot be read whole from upstream stays as it was."""
    tables, report = Tables(folder), Report()

    def attempt(name: str, edit: Callable[[], Iterator[str]], lines: list[str]) -> None:
        """Make one edit, and add what it says to `lines`. If upstream lets it down, undo all of it."""
        before = dict(tables.texts)
        try:
            lines += [f"{name}: {line}" for line in edit()]
        except Unusable as error:
            tables.texts = before
            report.failures.append(f"{name}: {error}")

    attempt("Kubernetes", partial(kubernetes.add_minors, tables, upstream), report.changes)
    for section, minor in kubernetes.entries(tables):
        attempt(f"Kubernetes {minor}", partial(kubernetes.update, tables, upstream, section, minor), report.changes)
    report.news += [
        f"Kubernetes {minor}: choose its Calico, and move it to `minors`" for minor in kubernetes.later(tables)
    ]
    for pin in pins.listed(tables):
        attempt(pin.name, partial(pins.update, tables, upstream, pin), report.changes)
    for pin in pins.newest_of_each(tables):
        attempt(pin.name, partial(pins.newer_series, upstream, pin), report.news)
    tables.save()
    return report
