"""Masks secrets in a case's free text, on the controller."""

import functools
import re
from collections.abc import Callable, Iterable

from provision.cluster.plugins.module_utils.core import logins
from provision.cluster.plugins.module_utils.core.scrub import MASK, scrub
from provision.doctor.case import Case

_FREE_TEXT = {"message", "evidence", "why", "log", "logs", "control_plane_logs", "rejected_token"}
#: A shorter password would mask ordinary words, and show itself by that.
SHORTEST = 6


def _rewritten(case: Case, mask: Callable[[str], str]) -> Case:
    """Return the case with `mask` applied to all its free text. Names and keys stay as they are."""

    def walk(value: object, is_free: bool) -> object:
        if isinstance(value, dict):
            return {key: walk(item, is_free or key in _FREE_TEXT) for key, item in value.items()}
        if isinstance(value, list):
            return [walk(item, is_free) for item in value]
        return mask(value) if is_free and isinstance(value, str) else value

    return Case.model_validate(walk(case.model_dump(mode="json", exclude_defaults=True), False))


def _spellings(url: str) -> tuple[str, str, str]:
    """Return a URL's password decoded, as the URL writes it, and as HTTP's basic login sends it."""
    as_written = url.rpartition("@")[0].rpartition(":")[2]
    return logins.parts(url)[1], as_written, logins.basic(url)


def without(urls: Iterable[str], case: Case) -> Case:
    """Take out the passwords of env.conf's URLs. They are known, so they are found whatever stands around them."""
    secrets = {spelling for url in urls for spelling in _spellings(url) if len(spelling) >= SHORTEST}
    if not secrets:
        return case
    longest_first = sorted(secrets, key=len, reverse=True)
    pattern = re.compile("|".join(map(re.escape, longest_first)))
    return _rewritten(case, functools.partial(pattern.sub, MASK))


def scrubbed(case: Case) -> Case:
    """Scrub all free text. A support file from an earlier release was scrubbed by fewer rules."""
    return _rewritten(case, functools.cache(scrub))
