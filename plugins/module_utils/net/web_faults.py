"""Tells apart the ways in which a request fails."""

from __future__ import annotations

import re
import socket
import ssl
import urllib.error

from ..core.logins import redact
from ..core.system import attempt
from ..core.typed import TypedDict
from .web import Unverified, Web, proxy_for

DNS, REFUSED, TIMEOUT, PROXY_LOGIN, CERTIFICATE = "dns", "refused", "time-out", "proxy-login", "certificate"
UNREACHABLE = "unreachable"
MISSING, LOGIN, PLAIN_HTTP, WRONG_ARCHITECTURE = "missing", "login", "plain-http", "wrong-architecture"
EXPIRED_KEY, OLD_SIGNATURE = "expired-key", "old-signature"
UNVERIFIED = "unverified"
#: The finding for that cause.
UNVERIFIED_FAULT = "download-unverified"
#: The causes that show a server was reached, and so would be the same by any route.
ANSWERS = MISSING, LOGIN, PLAIN_HTTP, WRONG_ARCHITECTURE, EXPIRED_KEY, OLD_SIGNATURE, UNVERIFIED


class Failure(TypedDict):
    #: One of the causes above.
    cause: str
    evidence: str


def failure(cause: str, evidence: object) -> Failure:
    return {"cause": cause, "evidence": redact(str(evidence))}


def _issuer(web: Web) -> str:
    shown = attempt("openssl", "x509", "-noout", "-issuer", "-nameopt", "RFC2253", stdin=web.certificate()).stdout
    return f"; issued by {shown.partition('=')[2].strip()}" if shown else ""


def _of_status(error: urllib.error.HTTPError, proxied: bool) -> str:
    # tinyproxy answers a wrong password with 401.
    if error.code == 407 or (error.code == 401 and proxied and "proxy" in error.headers.get("Server", "").lower()):
        return PROXY_LOGIN
    return {404: MISSING, 410: MISSING, 401: LOGIN}.get(error.code, UNREACHABLE)


def diagnose(error: OSError, url: str, web: Web) -> Failure:
    reason = getattr(error, "reason", error) if isinstance(error, urllib.error.URLError) else error
    proxied, evidence = bool(proxy_for(web.asked or url, web.proxies)), f"{url}: {reason}"
    if isinstance(error, Unverified):
        return failure(UNVERIFIED, evidence)
    if isinstance(error, urllib.error.HTTPError):
        return failure(_of_status(error, proxied), evidence)
    if isinstance(reason, ssl.SSLCertVerificationError):
        return failure(CERTIFICATE, f"{url}: {reason.verify_message}{_issuer(web)}")
    if re.search(r"Tunnel connection failed: 40[17]", str(reason)):
        return failure(PROXY_LOGIN, evidence)
    if re.search("WRONG_VERSION_NUMBER|record layer failure", str(reason)):
        return failure(PLAIN_HTTP, evidence)
    # Through a proxy, the only name that we look up and the only port that we open are the proxy's.
    for kind, cause in ((socket.gaierror, DNS), (ConnectionRefusedError, REFUSED)):
        if isinstance(reason, kind):
            return failure(cause, f"{url}: the proxy: {reason}" if proxied else evidence)
    return failure(TIMEOUT if isinstance(reason, (socket.timeout, TimeoutError)) else UNREACHABLE, evidence)
