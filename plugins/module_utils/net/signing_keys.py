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
    last = max(openpgp.keys(key), key=lambda found: found.expires, default=None)
    if not last or last.expires > time.time():
        return ""
    return f"key {last.fingerprint} expired on {time.strftime('%Y-%m-%d', time.gmtime(last.expires))}"


def _fingerprints(key: bytes) -> set[str]:
    return {found.fingerprint for found in openpgp.keys(key)}


def renews(copy: bytes, key: bytes) -> bool:
    """Whether `copy` is valid and holds no key but those of `key`. Any other would be a new signer to trust."""
    fingerprints = _fingerprints(copy)
    return bool(fingerprints) and fingerprints <= _fingerprints(key) and not expiry(copy)


def _verified(web: Web, url: str, checksums: list[str]) -> bytes:
    """Whoever supplies the key decides which packages root installs, so it needs TLS or a listed checksum."""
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
    """The key at `key_url`. If it has expired, the first of `renewed_key_urls` that renews it, should there be one."""
    checksums = source.get("checksums", [])
    key = _verified(web, source["key_url"], checksums)
    for url in source.get("renewed_key_urls", []) if expiry(key) else []:
        try:
            copy = _verified(web, url, checksums)
        except (urllib.error.HTTPError, Unverified):
            # Not every mirror has every minor, and not every copy is listed.
            continue
        if renews(copy, key):
            return copy
    return key
