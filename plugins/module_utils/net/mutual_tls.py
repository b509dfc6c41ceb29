"""Requests to the API server and to etcd, which both know a client by its certificate."""

from __future__ import annotations

import contextlib
import http.client
import ssl
import tempfile
from typing import ContextManager

#: Whatever keeps a request from being answered.
FAILURES = (OSError, http.client.HTTPException)


def context(authority: str, client: str) -> ssl.SSLContext:
    """`client` is a certificate with its key. ssl reads those only from a file, so it gets one with no name."""
    made = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    made.load_verify_locations(cadata=authority)
    with tempfile.TemporaryFile() as file:
        file.write(client.encode())
        file.flush()
        made.load_cert_chain(f"/proc/self/fd/{file.fileno()}")
    return made


def connect(tls: ssl.SSLContext, address: str, timeout: float) -> ContextManager[http.client.HTTPSConnection]:
    return contextlib.closing(http.client.HTTPSConnection(address, timeout=timeout, context=tls))


def ask(
    connection: http.client.HTTPSConnection, method: str, path: str, body: str | None = None
) -> http.client.HTTPResponse:
    """The only patch that is sent this way is a server-side apply."""
    kind = "application/apply-patch+yaml" if method == "PATCH" else "application/json"
    connection.request(method, path, body, {"Content-Type": kind, "User-Agent": "provision"})
    return connection.getresponse()
