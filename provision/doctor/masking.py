"""Masks secrets in a case's free text, on the controller."""

import functools
import re
from collections.abc import Callable, Iterable

from provision.cluster.plugins.module_utils.core import logins
from provision.cluster.plugins.module_utils.core.scrub import MASK, scrub
from provision.doctor.case import Case

_FREE_TEXT = {"message", "evidence", "why", "log", "logs", "control_plane_logs", "rejected_token"}
#: A shorter one would mask ordinary words, and show itself by that.
SHORTEST = 6


def _rewritten(case: Case, mask: Callable[[str], str]) -> Case:
    def walk(value: object, is_free: bool) -> object:
        if isinstance(value, dict):
            return {key: walk(item, is_free or key in _FREE_TEXT) for key, item in value.items()}
        if isinstance(value, list):
            return [walk(item, is_free) for item in value]
        return mask(value) if is_free and isinstance(value, str) else value

    return Case.model_validate(walk(case.model_dump(mode="json", exclude_defaults=True), False))


def without(urls: Iterable[str], case: Case) -> Case:
    """Take out the passwords of env.conf's URLs. Unlike other secrets, they are known in any company."""
    forms = {
        form
        for url in urls
        for form in (logins.parts(url)[1], url.rpartition("@")[0].rpartition(":")[2], logins.basic(url))
        if len(form) >= SHORTEST
    }
    pattern = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))))
    return _rewritten(case, functools.partial(pattern.sub, MASK)) if forms else case


def scrubbed(case: Case) -> Case:
    """Scrub all free text. A support file from an earlier release was scrubbed by fewer rules."""
    return _rewritten(case, functools.cache(scrub))
