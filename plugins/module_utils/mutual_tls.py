"""Requests to the API server and to etcd, which both know a client by its certificate."""

from __future__ import annotations

import contextlib
import http.client
import ssl
import tempfile
from typing import Iterator
from urllib.parse import urlsplit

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


@contextlib.contextmanager
def request(
    tls: ssl.SSLContext, url: str, timeout: float, method: str = "GET", body: str | None = None, kind: str = ""
) -> Iterator[http.client.HTTPResponse]:
    place = urlsplit(url)
    with contextlib.closing(http.client.HTTPSConnection(place.netloc, timeout=timeout, context=tls)) as connection:
        headers = {"Content-Type": kind or "application/json", "User-Agent": "provision"}
        connection.request(method, place._replace(scheme="", netloc="").geturl(), body, headers)
        yield connection.getresponse()
