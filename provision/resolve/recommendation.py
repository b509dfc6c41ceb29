"""The minor of Kubernetes to advise for a new cluster, of which only some machines are in sight."""

import datetime
from collections.abc import Collection

from provision.catalogue import Release
from provision.resolve.default_version import supported


def recommend(vendors: Collection[str], today: datetime.date) -> Release:
    """The newest that these vendors' add-ons support. With none, that of GPUs for as long as it gets fixes."""
    for_gpus = supported(["nvidia"])[-1]
    return for_gpus if not vendors and for_gpus.end_of_life >= today else supported(vendors)[-1]
