"""Takes env.conf's own passwords out of a case. Unlike other secrets, they are known in any company."""

import re
from collections.abc import Iterable

from provision.cluster.plugins.module_utils import logins
from provision.doctor.case import Case

_FREE_TEXT = {"message", "evidence", "why", "log", "logs", "control_plane_logs", "rejected_token"}
#: A shorter one would mask ordinary words, and show itself by that.
SHORTEST = 6


def without(urls: Iterable[str], case: Case) -> Case:
    forms = {
        form
        for url in urls
        for form in (logins.parts(url)[1], url.rpartition("@")[0].rpartition(":")[2], logins.basic(url))
        if len(form) >= SHORTEST
    }
    pattern = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))))

    def walk(value: object, is_free: bool) -> object:
        if isinstance(value, dict):
            return {key: walk(item, is_free or key in _FREE_TEXT) for key, item in value.items()}
        if isinstance(value, list):
            return [walk(item, is_free) for item in value]
        return pattern.sub("***", value) if is_free and isinstance(value, str) else value

    return Case.model_validate(walk(case.model_dump(mode="json", exclude_defaults=True), False)) if forms else case
