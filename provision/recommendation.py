"""The minor of Kubernetes that a new cluster should get."""

import datetime

from provision import catalogue
from provision.catalogue import Release
from provision.resolve import stack


def _suits_npus(minor: int) -> bool:
    versions = catalogue.table("mindcluster")["releases"]
    return any(stack.suits_kubernetes(version, minor, with_volcano=True) for version in versions)


def recommend(npus: bool, today: datetime.date) -> Release:
    """The best of the minors that the accelerators allow: one that still gets fixes, then one with a Volcano."""
    known = filter(None, (catalogue.release(f"1.{minor}") for minor in catalogue.minors()))
    allowed = [release for release in known if not npus or _suits_npus(release.minor)]
    maintained = [release for release in allowed if release.end_of_life >= today]
    with_volcano = [release for release in maintained if npus or stack.community_volcano(release.minor)]
    return (with_volcano or maintained or allowed)[-1]
