"""Gets a repository's signing key, or a renewed copy of it where the repository's own has expired.

Kubernetes signs every minor with one key, and stops renewing a minor's copy when that minor ends.
"""

from __future__ import annotations

import hashlib
import time
import urllib.error

from ..core.typed import NotRequired, TypedDict
from . import openpgp
from .web import Unverified, Web, check_listed


class KeyPlace(TypedDict):
    """Where a repository's signing key is."""

    key_url: str
    #: Where a renewed copy may be, should that key have expired.
    renewed_key_urls: NotRequired[list[str]]
    #: The SHA-256 sums that the user has listed. A key that comes without TLS must match one.
    checksums: NotRequired[list[str]]


def expiry(key: bytes) -> str:
    """Say which key has expired, and when. Empty while any key in the file is valid."""
    last = max(openpgp.keys(key), key=lambda primary: primary.expires, default=None)
    if not last or last.expires > time.time():
        return ""
    return f"key {last.fingerprint} expired on {time.strftime('%Y-%m-%d', time.gmtime(last.expires))}"


def _fingerprints(key: bytes) -> set[str]:
    return {primary.fingerprint for primary in openpgp.keys(key)}


def renews(copy: bytes, key: bytes) -> bool:
    """Tell whether `copy` is valid and holds no key but those of `key`. Any other would be a new signer to trust."""
    fingerprints = _fingerprints(copy)
    return bool(fingerprints) and fingerprints <= _fingerprints(key) and not expiry(copy)


def _verified(web: Web, url: str, checksums: list[str]) -> bytes:
    """Download a key over TLS, or else check it against the listed checksums.

    Whoever supplies the key decides which packages root installs.
    """
    try:
        with web.tls_only():
            return web.get(url)
    except Unverified:
        if not checksums:
            raise
    key = web.get(url)
    check_listed(hashlib.sha256(key).hexdigest(), checksums)
    return key


def fetch(web: Web, source: KeyPlace) -> bytes:
    """Download a repository's key. If it has expired, return the first renewed copy instead, should there be one."""
    checksums = source.get("checksums", [])
    key = _verified(web, source["key_url"], checksums)
    if not expiry(key):
        return key
    for url in source.get("renewed_key_urls", []):
        try:
            copy = _verified(web, url, checksums)
        except (urllib.error.HTTPError, Unverified):
            # Not every mirror has every minor, and not every copy is listed.
            continue
        if renews(copy, key):
            return copy
    return key
