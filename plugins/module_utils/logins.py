"""Keeps the logins inside URLs out of what we print and return."""

from __future__ import annotations

import hashlib
import re

_LOGIN = re.compile(r"(?<=://)[^/\s]+(?=@)")


def redact(text: str) -> str:
    return _LOGIN.sub("***", text)


def seal(text: str) -> str:
    """Replace each login by its hash, so that two texts can be compared off the node."""
    return _LOGIN.sub(lambda login: hashlib.sha256(login.group().encode(errors="replace")).hexdigest(), text)


def strip(url: str) -> str:
    return redact(url).replace("***@", "")
