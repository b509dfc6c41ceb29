"""Finds out whether the cluster takes a write, and stores nothing.

It asks to create a namespace that every cluster has and nobody can delete. That request goes all the way through etcd,
which a dry run does not, and a sound cluster answers that the namespace exists.
"""

from __future__ import annotations

import json

from ..core.scrub import scrub
from ..core.system import last_lines
from ..kube.kubectl import Kubectl, failure

#: Longer than etcd waits for a quorum.
SECONDS = 20
_EXISTING = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "kube-system"}}
#: Authorization or admission has turned the request away before it reached etcd.
_TURNED_AWAY = ("(Forbidden)", "(Unauthorized)", "(BadRequest)", "is invalid", "webhook", "denied")


def refusal(kubectl: Kubectl) -> str:
    """Say why the cluster cannot store anything, or return "" when it can. Raise when that cannot be told."""
    request = ("create", "--raw", "/api/v1/namespaces", "--filename=-")
    answer = kubectl.attempt(*request, stdin=json.dumps(_EXISTING), timeout=SECONDS).stderr
    if "(AlreadyExists)" in answer:
        return ""
    if any(words in answer for words in _TURNED_AWAY):
        raise failure("create", answer)
    return scrub(last_lines(answer, 1))
