"""Parses the addresses of proxies and registries, and the logins in them."""

import re
from urllib.parse import quote, unquote_to_bytes

from provision.config import values
from provision.config.mistakes import Invalid

NAMES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")

_SCHEME = re.compile(r"(?:([A-Za-z][A-Za-z0-9+]*)://)?")

exclusion = values.matching(r"[A-Za-z0-9._*:/\[\]-]+", "is not a host, a domain, an address or a network")


class Placeholder(Invalid):
    """The value is the sample's proxy, which working files often still hold. It only gets a warning."""


def proxy_url(text: str) -> str:
    """Parse a proxy into `scheme://[login@]host[:port]`.

    A password may hold any character, so the last @ ends the login.
    """
    prefix = _SCHEME.match(text)
    assert prefix is not None
    scheme = (prefix[1] or "http").lower()
    login, _, server = text[prefix.end() :].rpartition("@")
    server = server.rstrip("/")
    if values.is_placeholder(server.partition(":")[0]):
        raise Placeholder("is the sample's placeholder and is ignored", "Write your proxy there, or delete the line.")
    if scheme not in ("http", "https"):
        raise Invalid("is not an http:// or https:// proxy")
    # A quote before the scheme, or a mistyped scheme, would otherwise pass as part of the user's name.
    if not prefix[1] and re.match(r"[^:]*://|https?:?/", login):
        raise Invalid("does not start with http:// or https://")
    if "/" in server:
        raise Invalid("needs to end with the proxy's host and port")
    return f"{scheme}://{_encoded(login)}{'@' if login else ''}{values.host_and_port(server)}"


def _encoded(login: str) -> str:
    """Percent-encode `user:password`. What is encoded already is not encoded twice."""
    return ":".join(quote(unquote_to_bytes(part), safe="") for part in login.split(":", 1))


def registry_login(text: str) -> tuple[str, str]:
    """Parse `user:password@host[:port]` into the registry's host, and a URL with the login in it."""
    login, _, server = text.rpartition("@")
    if ":" not in login or re.match(r"https?://", login):
        raise Invalid("is not user:password@host", "Leave out https://. Write a comma as %2C and a space as %20.")
    host = values.registry_host(server)
    return host, f"https://{_encoded(login)}@{host}"
