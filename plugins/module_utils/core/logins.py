"""Keeps the logins inside URLs out of what we print and return."""

from __future__ import annotations

import base64
import hashlib
import re
import urllib.parse

_LOGIN = re.compile(r"(?<=://)[^/\s]+(?=@)")
# A proxy may be given with no scheme. An image's `name:tag@sha256:` looks alike, and is no login.
_BARE_LOGIN = re.compile(r"""(?<![^\s="'])[^/\s="':@]+:[^/\s]+(?=@(?!sha256:))""")


def _hash(login: re.Match[str]) -> str:
    return hashlib.sha256(login.group().encode(errors="replace")).hexdigest()


def redact(text: str) -> str:
    """Replace each login in a text by three stars."""
    return _BARE_LOGIN.sub("***", _LOGIN.sub("***", text))


def seal(text: str) -> str:
    """Replace each login by its hash, so that two texts can be compared off the node."""
    return _BARE_LOGIN.sub(lambda login: f"login:{_hash(login)}", _LOGIN.sub(_hash, text))


def strip(url: str) -> str:
    """Return a URL without its login."""
    return redact(url).replace("***@", "")


def parts(url: str) -> tuple[str, str]:
    """Return the user and the password in a URL."""
    split = urllib.parse.urlsplit(url)
    return urllib.parse.unquote(split.username or ""), urllib.parse.unquote(split.password or "")


def basic(url: str) -> str:
    """Return a URL's login as HTTP's basic authentication encodes it."""
    return base64.b64encode(":".join(parts(url)).encode()).decode()
