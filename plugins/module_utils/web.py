"""HTTP by the route that a container runtime would take. urllib alone ignores address ranges in NO_PROXY."""

from __future__ import annotations

import contextlib
import functools
import http.client
import ipaddress
import re
import shutil
import ssl
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any, Iterator, Mapping


def within(host: str, network: str) -> bool:
    """Whether `host` is an address, and `network` is that address or a range that holds it."""
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(network, strict=False)
    return False


def excluded(host: str, no_proxy: str, port: int | None = None) -> bool:
    """Go's reading of NO_PROXY. With no port given, an entry for any port counts."""
    host = host.lower()
    is_address = within(host, host)
    for entry in filter(None, (entry.strip().lower() for entry in no_proxy.split(","))):
        with_port = re.fullmatch(r"(\[.*\]|[^:]*):(\d+)", entry)
        if with_port and port not in (None, int(with_port.group(2))):
            continue
        name = (with_port.group(1) if with_port else entry).strip("[]").lstrip("*")
        below = not is_address and name and host.endswith("." + name.lstrip("."))
        if entry == "*" or host == name or below or within(host, name):
            return True
    return host == "localhost" or within(host, "127.0.0.0/8") or within(host, "::1")


def proxy_for(url: str, proxies: Mapping[str, str]) -> str | None:
    parts = urllib.parse.urlsplit(url)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    if excluded(parts.hostname or "", proxies.get("NO_PROXY", ""), port):
        return None
    return proxies.get(f"{parts.scheme.upper()}_PROXY") or None


@functools.lru_cache(maxsize=None)
def _context(authorities: str, verify: bool) -> ssl.SSLContext:
    context = ssl.create_default_context() if verify else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif authorities:
        # Only ASCII is accepted, and the comments between certificates may be anything.
        context.load_verify_locations(cadata=authorities.encode("ascii", "ignore").decode())
    # From 3.13 Python refuses home-made authorities that the runtimes and apt accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


class Web:
    def __init__(self, proxies: Mapping[str, str], authorities: str = "", timeout: float = 30) -> None:
        self.proxies, self.authorities, self.timeout = proxies, authorities, timeout

    @contextlib.contextmanager
    def _answer(self, url: str, headers: Mapping[str, str], method: str, verify: bool) -> Iterator[Any]:
        """Every failure is an OSError."""
        proxy = proxy_for(url, self.proxies)
        routes = {"http": proxy, "https": proxy} if proxy else {}
        secure = urllib.request.HTTPSHandler(context=_context(self.authorities, verify))
        opener = urllib.request.build_opener(urllib.request.ProxyHandler(routes), secure)
        request = urllib.request.Request(url, headers=dict(headers), method=method)
        try:
            with opener.open(request, timeout=self.timeout) as answer:
                yield answer
        except http.client.HTTPException as error:
            raise OSError(f"not a complete HTTP answer: {error!r}") from error
        except ValueError as error:
            raise OSError(f"not a usable URL: {error}") from error

    def get(
        self, url: str, headers: Mapping[str, str] | None = None, method: str = "GET", verify: bool = True
    ) -> bytes:
        with self._answer(url, headers or {}, method, verify) as answer:
            return bytes(answer.read())

    def save(self, url: str, path: Path) -> None:
        with self._answer(url, {}, "GET", verify=True) as answer, path.open("wb") as stream:
            shutil.copyfileobj(answer, stream)
            # Reading in pieces, http.client does not mind a body that ends early.
            if answer.length:
                raise http.client.IncompleteRead(b"", answer.length)
