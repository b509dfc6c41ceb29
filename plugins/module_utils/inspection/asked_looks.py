"""The looks that the driver asks of a node without Ansible. None changes anything."""

from __future__ import annotations

import json
from typing import Callable

from ..core import answers
from ..core.change import Data, PublishedChange
from ..kube.addons import objects
from . import examination, snapshot


def _compare(request: Data) -> dict[str, list[PublishedChange]]:
    """Return what the role of each of the request's `addons` would change."""
    addons = request["addons"]
    states = objects.observe_each(addons)
    return {role: [change.public() for change in objects.diff(states[role], want)] for role, want in addons.items()}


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
