"""The minor of Kubernetes to advise for a new cluster, of which only some machines are in sight."""

import datetime
from collections.abc import Collection

from provision import features
from provision.catalogue import Release
from provision.model.vendor import Vendor
from provision.resolve.default_version import supported


def recommend(vendors: Collection[Vendor], today: datetime.date) -> Release:
    """Return the newest that these vendors' add-ons support.

    With no vendor in sight, leave room for one that has no limit of its own, while that release still gets fixes.
    """
    without_limits = [vendor for vendor in features.VENDORS if vendor.supports is None]
    with_room = supported(without_limits)[-1]
    return with_room if not vendors and with_room.end_of_life >= today else supported(vendors)[-1]


def limited_vendors(release: Release) -> list[tuple[Vendor, Release]]:
    """Return each vendor whose own add-ons do not reach this release, with the newest that they do."""
    newest = [(vendor, supported([vendor])[-1]) for vendor in features.VENDORS if vendor.supports]
    return [(vendor, limit) for vendor, limit in newest if limit.minor < release.minor]
