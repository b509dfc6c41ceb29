"""The looks that the driver asks of a node without Ansible. None changes anything."""

from __future__ import annotations

import json
from functools import partial
from typing import Callable

from ..core import answers
from ..core.change import Data, PublishedChange
from ..core.system import run_parallel
from ..kube.addons import objects
from . import examination, snapshot


def _changes(want: objects.Settings) -> list[PublishedChange]:
    return [change.public() for change in objects.diff(objects.observe(want), want)]


def _compare(request: Data) -> dict[str, list[PublishedChange]]:
    """Return what the role of each of the request's `addons` would change."""
    return run_parallel({role: partial(_changes, want) for role, want in request["addons"].items()})


LOOKS: dict[str, Callable[..., object]] = {
    "snapshot": snapshot.take,
    "comparison": _compare,
    "examination": examination.take,
}


def answer(look: str, request: Data) -> str:
    """Take a look, and return JSON that has the result under the look's name. The request's logins are masked."""
    text = json.dumps(answers.of(lambda: {look: LOOKS[look](request)}))
    for login in request.get("logins", {}).values():
        text = text.replace(json.dumps(login)[1:-1], "********")
    return text
