"""Sends HTTP requests by the route that a container runtime would take.

urllib alone would not: it ignores the ranges of addresses in NO_PROXY.
"""

from __future__ import annotations

import contextlib
import functools
import http.client
import ipaddress
import re
import ssl
import threading
import urllib.parse
import urllib.request
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Mapping

#: Loading the trust store is slow, and the cache alone would let each probe's thread load its own.
_LOADING_TRUST = threading.Lock()


def within(host: str, network: str) -> bool:
    """Tell whether `host` is an address, and `network` is that address or a range that holds it."""
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(network, strict=False)
    return False


def excluded(host: str, no_proxy: str, port: int | None = None) -> bool:
    """Tell whether NO_PROXY excludes a host, as Go reads it. With no port given, an entry for any port counts."""
    host = host.lower()
    is_address = within(host, host)
    for entry in filter(None, (entry.strip().lower() for entry in no_proxy.split(","))):
        with_port = re.fullmatch(r"(\[.*\]|[^:]*):(\d+)", entry)
        if with_port and port not in (None, int(with_port.group(2))):
            continue
        name = (with_port.group(1) if with_port else entry).strip("[]").lstrip("*")
        is_subdomain = not is_address and name and host.endswith("." + name.lstrip("."))
        if entry == "*" or host == name or is_subdomain or within(host, name):
            return True
    return host == "localhost" or within(host, "127.0.0.0/8") or within(host, "::1")


def proxy_for(url: str, proxies: Mapping[str, str]) -> str | None:
    """Return the proxy through which a URL is reached, or None for a direct connection."""
    try:
        parts = urllib.parse.urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return None
    if excluded(parts.hostname or "", proxies.get("NO_PROXY", ""), port):
        return None
    return proxies.get(f"{parts.scheme.upper()}_PROXY") or None


@functools.lru_cache(maxsize=None)
def _context(authorities: str, verify: bool) -> ssl.SSLContext:
    """Return a TLS context that trusts the system's authorities and these, or that verifies nothing."""
    context = ssl.create_default_context() if verify else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif authorities:
        # Only ASCII is accepted, and the comments between certificates may be anything.
        context.load_verify_locations(cadata=authorities.encode("ascii", "ignore").decode())
    # From 3.13 Python refuses home-made authorities that the runtimes and apt accept.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


def for_programs(proxies: Mapping[str, str], urls: Iterable[str]) -> dict[str, str]:
    """Return the proxy variables with which apt or dnf reach `urls`.

    They read only lower-case names and know no ranges of addresses, so each excluded host is listed by itself.
    """
    if not proxies:
        return {}
    hosts = {urllib.parse.urlsplit(re.sub(r"[\[\]]", "", url)).hostname or "" for url in urls}
    listed = proxies.get("NO_PROXY", "")
    direct = ",".join(filter(None, [listed, *sorted(host for host in hosts if excluded(host, listed))]))
    return {**{name.lower(): value for name, value in proxies.items()}, "no_proxy": direct}


class _Routed(urllib.request.ProxyHandler):
    """Chooses a proxy for each request, since a redirect may lead to a host with another route."""

    def __init__(self, web: Web) -> None:
        super().__init__({"http": "", "https": ""})
        self._web = web

    def proxy_open(self, req: urllib.request.Request, proxy: str, type: str) -> Any:
        self._web.visited.add(urllib.parse.urlsplit(req.full_url).hostname or "")
        self._web.asked = req.full_url
        if req.has_proxy():
            return None
        # A redirect inherits the proxy's login, and may go straight to a server.
        req.remove_header("Proxy-authorization")
        chosen = proxy_for(req.full_url, self._web.proxies)
        return super().proxy_open(req, chosen, type) if chosen else None


class Unverified(OSError):
    """Neither verified TLS nor a checksum shows that a download is what its maker published."""


class _TlsOnly(urllib.request.BaseHandler):
    """Refuses each request without TLS before it is sent, those of redirects too."""

    def default_open(self, request: urllib.request.Request) -> None:
        if not request.full_url.lower().startswith(("https:", "file:")):
            raise Unverified(f"{request.full_url} has no TLS")


def check_listed(digest: str, checksums: Iterable[str]) -> None:
    """Refuse a download that came without TLS, unless the user has listed its SHA-256."""
    if digest not in checksums:
        raise Unverified(f"it came without TLS, and its SHA-256, {digest}, is not in CHECKSUMS")


class _Shown(Exception):
    """Carries a server's certificate out of the connection, before any request is sent."""


class _Peeking(http.client.HTTPSConnection):
    def connect(self) -> None:
        super().connect()
        raise _Shown(self.sock.getpeercert(binary_form=True))


class _Peeker(urllib.request.HTTPSHandler):
    def https_open(self, req: urllib.request.Request) -> Any:
        return self.do_open(_Peeking, req, context=_context("", verify=False))


class Web:
    """An HTTP client for one route: some proxy variables, and the site's authorities as PEM."""

    def __init__(self, proxies: Mapping[str, str], authorities: str = "", timeout: float = 30) -> None:
        self.proxies, self.authorities, self.timeout = proxies, authorities, timeout
        self._guards: list[urllib.request.BaseHandler] = []
        #: The hosts that were asked, those of redirects too.
        self.visited: set[str] = set()
        #: The last URL that was asked, after redirects.
        self.asked = ""

    @contextlib.contextmanager
    def tls_only(self) -> Iterator[None]:
        """Make a URL or a redirect without TLS raise `Unverified`, within this block."""
        self._guards = [_TlsOnly()]
        try:
            yield
        finally:
            self._guards = []

    @contextlib.contextmanager
    def answer(
        self, url: str, headers: Mapping[str, str] | None = None, method: str = "GET", verify: bool = True
    ) -> Iterator[Any]:
        """Send a request, and yield the open answer. Every failure is raised as an OSError."""
        with _LOADING_TRUST:
            secure = urllib.request.HTTPSHandler(context=_context(self.authorities, verify))
        try:
            request = urllib.request.Request(url, method=method)
            for name, value in (headers or {}).items():
                if name == "Authorization":
                    # A login must not follow a redirect to another host.
                    request.add_unredirected_header(name, value)
                else:
                    request.add_header(name, value)
            opener = urllib.request.build_opener(_Routed(self), secure, *self._guards)
            with opener.open(request, timeout=self.timeout) as answer:
                yield answer
        except http.client.HTTPException as error:
            raise OSError(f"not a complete HTTP answer: {error!r}") from error
        except ValueError as error:
            raise OSError(f"not a usable URL or answer: {error}") from error

    def get(
        self, url: str, headers: Mapping[str, str] | None = None, method: str = "GET", verify: bool = True
    ) -> bytes:
        with self.answer(url, headers, method, verify) as answer:
            return bytes(answer.read())

    def save(self, url: str, path: Path, progress: Callable[[int, int], None] = lambda done, total: None) -> None:
        """Download to a file. What it holds already is kept, if the server can send only the rest."""
        start = path.stat().st_size if path.exists() else 0
        with self.answer(url, {"Range": f"bytes={start}-"} if start else {}) as answer:
            done = start if answer.status == http.HTTPStatus.PARTIAL_CONTENT else 0
            total = done + (answer.length or 0)
            with path.open("ab" if done else "wb") as stream:
                for piece in iter(functools.partial(answer.read1, 1 << 20), b""):
                    done += stream.write(piece)
                    progress(done, total)
            # Reading in pieces, http.client does not mind a body that ends early.
            if answer.length:
                raise http.client.IncompleteRead(b"", answer.length)

    def certificate(self) -> str:
        """Return, as PEM, the certificate of the host that was asked last. It is empty when the host shows none."""
        try:
            urllib.request.build_opener(_Routed(self), _Peeker()).open(self.asked, timeout=self.timeout)
        except _Shown as shown:
            return ssl.DER_cert_to_PEM_cert(shown.args[0])
        except (OSError, http.client.HTTPException):
            pass
        return ""
