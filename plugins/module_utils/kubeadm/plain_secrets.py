"""Encrypts the Secrets that were stored before the key, and clears their plain text out of etcd's database."""

from __future__ import annotations

import json
import os
from typing import Iterator
from urllib.parse import quote

from ..core.change import Data
from ..kube import etcd
from ..kube.kubectl import Kubectl, failure
from . import encryption

#: A Secret may hold 1 MiB, and a page of them is held in memory.
PAGE = 100


def _pages(kubectl: Kubectl) -> Iterator[list[Data]]:
    """Yield every Secret a page at a time, each with only its name and namespace."""
    token = ""
    while True:
        page = kubectl.get(f"/api/v1/secrets?limit={PAGE}&continue={quote(token, safe='')}") or {}
        names = [{key: item["metadata"][key] for key in ("name", "namespace")} for item in page.get("items", [])]
        yield [{"apiVersion": "v1", "kind": "Secret", "metadata": metadata} for metadata in names]
        token = page.get("metadata", {}).get("continue")
        if not token:
            return


def rewrite(kubectl: Kubectl) -> None:
    """Send each Secret an empty patch, on which the API server stores it anew if it is not yet encrypted.

    `kubectl replace` would change the annotation that `kubectl apply` goes by.
    """
    # The list's token ends after five minutes, so all names are read first.
    for page in list(filter(None, _pages(kubectl))):
        names = "\n".join(map(json.dumps, page))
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
