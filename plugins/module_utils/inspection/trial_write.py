"""Finds out whether the cluster takes a write, and stores nothing.

It asks to create a namespace that every cluster has and nobody can delete. That request goes all the way through etcd,
which a dry run does not, and a sound cluster answers that the namespace exists.
"""

from __future__ import annotations

import json

from ..core.change import Problem
from ..core.system import last_lines
from ..kube.client.connections import Request
from ..kube.kubectl import Kubectl, ignoring

#: Longer than etcd waits for a quorum.
SECONDS = 20
_EXISTING = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "kube-system"}}
#: Authorization or admission has turned the request away before it reached etcd.
_TURNED_AWAY = ("(Forbidden)", "(Unauthorized)", "(BadRequest)", "is invalid", "webhook", "denied")


def refusal(kubectl: Kubectl) -> str:
    """Say why the cluster cannot store anything, or return "" when it can. Raise when that cannot be told."""
    try:
        with ignoring("AlreadyExists"):
            kubectl.send(Request("POST", "/api/v1/namespaces", json.dumps(_EXISTING)), SECONDS)
    except Problem as problem:
        if any(words in problem.details["evidence"] for words in _TURNED_AWAY):
            raise
        return last_lines(problem.details["evidence"], 1)
    return ""
