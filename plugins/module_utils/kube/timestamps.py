"""Reads the API's timestamps, which are in UTC."""

from __future__ import annotations

import calendar
import time

#: What every timestamp starts with. A fraction of a second may follow, and then "Z".
FORMAT = "%Y-%m-%dT%H:%M:%S"


def seconds(stamp: str) -> int:
    """Return a timestamp as whole seconds since 1970."""
    return calendar.timegm(time.strptime(stamp[:19], FORMAT))
