"""Keeps HTTPS connections to an API server open, since a TLS handshake costs more than most requests."""

from __future__ import annotations

import contextlib
import functools
import queue
import socket
import ssl
import threading
import weakref
from http import HTTPStatus
from http.client import HTTPResponse, HTTPSConnection
from typing import Iterator, NamedTuple

from ...core import system
from ...net import mutual_tls

#: How long to keep asking a server that says it is busy.
BUSY_SECONDS = 30
#: How long a thread waits for a connection that is in use, before it opens one more.
SHARING_SECONDS = 2
_CLOSED_MEANWHILE = (ConnectionError, ssl.SSLEOFError, ssl.SSLZeroReturnError)


class Answer(NamedTuple):
    status: int
    text: str


class Request(NamedTuple):
    method: str
    path: str
    body: str | None = None
    #: The body's media type.
    kind: str = mutual_tls.JSON


def _close_all(idle: queue.LifoQueue[HTTPSConnection]) -> None:
    while not idle.empty():
        idle.get().close()


def _send(connection: HTTPSConnection, request: Request, timeout: float) -> Answer:
    """Send a request, and once more if the server has closed the connection since its last use."""
    was_open = connection.sock is not None
    connection.timeout = timeout
    try:
        if was_open:
            connection.sock.settimeout(timeout)
        response = mutual_tls.ask(connection, *request)
        return Answer(response.status, response.read().decode(errors="replace"))
    except BaseException as error:
        connection.close()
        if was_open and isinstance(error, _CLOSED_MEANWHILE):
            return _send(connection, request, timeout)
        raise


class Connections:
    """The connections to one server. There is only one, unless the server keeps several threads waiting."""

    def __init__(self, tls: ssl.SSLContext, address: str) -> None:
        self._new = functools.partial(HTTPSConnection, address, context=tls)
        self._idle: queue.LifoQueue[HTTPSConnection] = queue.LifoQueue()
        self._idle.put(self._new())
        self._streams: set[HTTPSConnection] = set()
        weakref.finalize(self, _close_all, self._idle)

    def _ask_once(self, request: Request, timeout: float) -> Answer:
        try:
            connection = self._idle.get(timeout=SHARING_SECONDS)
        except queue.Empty:
            connection = self._new()
        try:
            return _send(connection, request, timeout)
        finally:
            self._idle.put(connection)

    def ask(self, request: Request, timeout: float) -> Answer:
        """Send a request that is safe to repeat. As kubectl does, send it again after "Too Many Requests".

        A server that is busy answers so, and so does one that has just started, to the first request for a custom kind.
        """
        answers: list[Answer] = []

        def is_answered() -> bool:
            answers.append(self._ask_once(request, timeout))
            return answers[-1].status != HTTPStatus.TOO_MANY_REQUESTS

        system.wait_until(is_answered, BUSY_SECONDS, 1)
        return answers[-1]

    @contextlib.contextmanager
    def stream(self, path: str, timeout: float) -> Iterator[HTTPResponse]:
        """Give an answer that is read as it comes, on a connection of its own."""
        with contextlib.closing(self._new(timeout=timeout)) as connection:
            self._streams.add(connection)
            try:
                yield mutual_tls.ask(connection, "GET", path)
            finally:
                self._streams.discard(connection)

    def end_streams(self) -> None:
        """Wake the threads that are reading a stream. Each finds that it has ended."""
        for link in filter(None, [connection.sock for connection in list(self._streams)]):
            with contextlib.suppress(OSError):
                # The TLS layer's own method would take that layer away from under the reader.
                socket.socket.shutdown(link, socket.SHUT_RDWR)


@functools.lru_cache(maxsize=4)
def _made_once(address: str, authority: str, client: str) -> Connections:
    return Connections(mutual_tls.context(authority, client), address)


_MAKING = threading.Lock()


def shared(address: str, authority: str, client: str) -> Connections:
    """Return this process's connections to a server, for these PEM texts. `client` is a certificate with its key."""
    with _MAKING:
        return _made_once(address, authority, client)
