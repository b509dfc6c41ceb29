"""Encrypts the Secrets that were stored before the key, and clears their plain text out of etcd's database."""

from __future__ import annotations

import json
import os

from ..core.change import Data
from ..kube import etcd, kinds
from ..kube.kubectl import Kubectl, failure
from . import encryption

#: A Secret may hold 1 MiB, and a page of them is held in memory.
PAGE = 100


def _reference(secret: Data) -> str:
    return json.dumps(kinds.reference({**secret, "apiVersion": "v1", "kind": "Secret"}))


def rewrite(kubectl: Kubectl) -> None:
    """Send each Secret an empty patch, on which the API server stores it anew if it is not yet encrypted.

    `kubectl replace` would change the annotation that `kubectl apply` goes by.
    """
    # The list's token ends after five minutes, so all names are read first.
    references = kubectl.listing("/api/v1/secrets", _reference, size=PAGE).summaries
    for start in range(0, len(references), PAGE):
        names = "\n".join(references[start : start + PAGE])
        done = kubectl.attempt("patch", "--type=merge", "--patch={}", "--filename=-", stdin=names, timeout=600)
        complaints = [line for line in done.stderr.splitlines() if not line.startswith("Warning:")]
        were_deleted = bool(complaints) and all("(NotFound)" in line for line in complaints)
        if done.returncode and not were_deleted:
            raise failure("patch", done.stderr)


def clear(etcd_folder: str) -> None:
    """Carry out the last stage on this master.

    A rewrite is not enough: the database keeps earlier versions, and then their pages, until it is told to drop them.
    """
    rewrite(Kubectl())
    if etcd.is_here():
        etcd.drop_history(etcd_folder)
    # No copy of the key is left among the backups of replaced files.
    os.unlink(encryption.READING_CONFIG)
