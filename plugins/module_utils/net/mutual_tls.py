"""Sends requests to the API server and to etcd, which both know a client by its certificate."""

from __future__ import annotations

import contextlib
import http.client
import ssl
import tempfile
from typing import ContextManager

#: Whatever keeps a request from being answered.
FAILURES = (OSError, http.client.HTTPException)
JSON = "application/json"


def context(authority: str, client: str) -> ssl.SSLContext:
    """Make a TLS context from PEM texts. `client` is a certificate with its key.

    ssl reads those only from a file, so it gets one with no name.
    """
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.load_verify_locations(cadata=authority)
    with tempfile.TemporaryFile() as file:
        file.write(client.encode())
        file.flush()
        tls.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
    return tls


def connect(tls: ssl.SSLContext, address: str, timeout: float) -> ContextManager[http.client.HTTPSConnection]:
    return contextlib.closing(http.client.HTTPSConnection(address, timeout=timeout, context=tls))


def ask(
    connection: http.client.HTTPSConnection, method: str, path: str, body: str | None = None, kind: str = JSON
) -> http.client.HTTPResponse:
    """Send a request. `kind` is the media type of its body, if it has one."""
    connection.request(method, path, body, {"Content-Type": kind, "User-Agent": "provision"})
    return connection.getresponse()
