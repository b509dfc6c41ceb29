import contextlib
import os
import select
import socket
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from provision.cluster.plugins.module_utils.core import system
from provision.cluster.plugins.module_utils.net import web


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


class TlsHandler(Handler):
    handle = BaseHTTPRequestHandler.handle


class Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        """A client may hang up on a slow page. The report would land in the output of whichever test runs by then."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


@contextlib.contextmanager
def _serving(monkeypatch, context=None):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with Server(("127.0.0.1", 0), TlsHandler if context else Handler) as http:
        http.socket = context.wrap_socket(http.socket, server_side=True) if context else http.socket
        http.pages, http.requests, http.host = {}, [], f"127.0.0.1:{http.server_port}"
        http.url = f"{'https' if context else 'http'}://{http.host}"
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


@pytest.fixture
def server(monkeypatch):
    """A server on loopback. `pages` maps a path to (status, headers, body), or to a function of the headers."""
    with _serving(monkeypatch) as http:
        yield http


@pytest.fixture(scope="session")
def _certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificate")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate"
    names = ["-subj", "/CN=loopback", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *names], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def tls_server(monkeypatch, _certificate):
    """The same with TLS, under an authority that this process trusts."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(_certificate / "certificate", _certificate / "key")
    monkeypatch.setenv("SSL_CERT_FILE", str(_certificate / "certificate"))
    web._context.cache_clear()
    with _serving(monkeypatch, context) as https:
        yield https
    web._context.cache_clear()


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
