import contextlib
import os
import select
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from provision.cluster.plugins.module_utils import system


class Handler(BaseHTTPRequestHandler):
    def handle(self):
        if self.rfile.peek(1).startswith(b"\x16"):
            # A TLS greeting, which may hold no line end to wait for.
            self.wfile.write(b"HTTP/1.0 400 Bad Request\r\n\r\n")
        else:
            super().handle()

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        page = self.server.pages.get(self.path, (404, {}, b""))
        status, headers, body = page(self.headers) if callable(page) else page
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def do_CONNECT(self):
        """Whatever host is named, the tunnel ends at the port in `pages`, on loopback."""
        page = self.server.pages[self.path]
        if not isinstance(page, int):
            self.do_GET()
            return
        with socket.create_connection(("127.0.0.1", page)) as far, contextlib.suppress(OSError):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            while piece := (ready := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                other[ready].sendall(piece)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    """A server on loopback. `pages` maps a path to (status, headers, body), or to a function of the headers."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.pages, http.requests, http.host = {}, [], f"127.0.0.1:{http.server_port}"
        http.url = f"http://{http.host}"
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


@pytest.fixture
def tool(monkeypatch, tmp_path):
    """Writes a shell script under a program's name. No other program can then be found by name."""
    monkeypatch.setattr(system, "PATH", str(tmp_path))

    def write(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\nPATH=/usr/bin:/bin\ncd '{tmp_path}'\n{script}\n")
        (tmp_path / name).chmod(0o700)
        return str(tmp_path / name)

    return write


@pytest.fixture
def no_names(monkeypatch):
    """No name resolves, so nothing can leave loopback."""
    real = socket.getaddrinfo

    def resolve(host, *arguments, **options):
        if host != "127.0.0.1":
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
