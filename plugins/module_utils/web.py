"""HTTP by the route that a container runtime would take. urllib alone ignores address ranges in NO_PROXY."""

from __future__ import annotations

import contextlib
import functools
import http.client
import ipaddress
import ssl
import urllib.parse
import urllib.request
from typing import Mapping


def excluded(host: str, no_proxy: str) -> bool:
    """Go's reading of NO_PROXY."""
    for entry in filter(None, (entry.strip().lower() for entry in no_proxy.split(","))):
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False):
                return True
        name = entry.split(":")[0].lstrip("*")
        if entry == "*" or host == name or (name and host.endswith("." + name.lstrip("."))):
            return True
    return host == "localhost" or host.startswith("127.")


def proxy_for(url: str, proxies: Mapping[str, str]) -> str | None:
    parts = urllib.parse.urlsplit(url)
    if excluded(parts.hostname or "", proxies.get("NO_PROXY", "")):
        return None
    return proxies.get(f"{parts.scheme.upper()}_PROXY") or None


@functools.lru_cache(maxsize=None)
def _context(authorities: str, verify: bool) -> ssl.SSLContext:
    context = ssl.create_default_context() if verify else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif authorities:
        context.load_verify_locations(cadata=authorities)
    return context


class Web:
    def __init__(self, proxies: Mapping[str, str], authorities: str = "", timeout: float = 30) -> None:
        self.proxies, self.authorities, self.timeout = proxies, authorities, timeout

    def get(
        self, url: str, headers: Mapping[str, str] | None = None, method: str = "GET", verify: bool = True
    ) -> bytes:
        """The body of an answer. Every failure is an OSError."""
        proxy = proxy_for(url, self.proxies)
        routes = {"http": proxy, "https": proxy} if proxy else {}
        secure = urllib.request.HTTPSHandler(context=_context(self.authorities, verify))
        opener = urllib.request.build_opener(urllib.request.ProxyHandler(routes), secure)
        request = urllib.request.Request(url, headers=dict(headers or {}), method=method)
        try:
            with opener.open(request, timeout=self.timeout) as answer:
                return bytes(answer.read())
        except http.client.HTTPException as error:
            raise OSError(f"not a complete HTTP answer: {error!r}") from error
