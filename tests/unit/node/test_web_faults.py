import socket
import ssl
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from provision.cluster.plugins.module_utils.net.web import Web
from provision.cluster.plugins.module_utils.net.web_faults import diagnose

pytestmark = pytest.mark.usefixtures("no_names", "server")


def fault(url, proxy="", **options):
    web = Web({"HTTP_PROXY": proxy, "HTTPS_PROXY": proxy}, **options)
    try:
        web.get(url)
    except OSError as error:
        return diagnose(error, url, web)
    return None


class Empty(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n")


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    """The port of a TLS server, and the certificate that it has signed itself."""
    folder = tmp_path_factory.mktemp("tls")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate"
    names = ["-subj", "/CN=Site Authority", "-addext", "subjectAltName=IP:127.0.0.1,DNS:files.invalid"]
    subprocess.run([*command.split(), *names], cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "certificate", folder / "key")
    with ThreadingHTTPServer(("127.0.0.1", 0), Empty) as http:
        http.socket = context.wrap_socket(http.socket, server_side=True)
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http.server_port, (folder / "certificate").read_text()
        http.shutdown()


@pytest.mark.parametrize("proxy", ["", "http://me:secret@proxy.invalid:3128"])
def test_a_name_that_does_not_resolve_is_the_servers_or_the_proxys(proxy):
    failure = fault("https://files.invalid/", proxy)
    assert (failure["cause"], "the proxy" in failure["evidence"]) == ("dns", bool(proxy))


@pytest.mark.parametrize(("listens", "timeout", "cause"), [(False, 30, "refused"), (True, 0.05, "time-out")])
def test_a_closed_port_is_told_from_a_silent_one(listens, timeout, cause):
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        assert fault(f"http://127.0.0.1:{port.getsockname()[1]}/", timeout=timeout)["cause"] == cause


@pytest.mark.parametrize(
    ("scheme", "status", "cause"),
    [
        ("http", 407, "proxy-login"),
        ("https", 407, "proxy-login"),
        ("https", 401, "proxy-login"),
        ("http", 401, "login"),
        ("http", 404, "missing"),
        ("https", 502, "unreachable"),
    ],
)
def test_what_comes_back_through_a_proxy(server, scheme, status, cause):
    server.pages.update(dict.fromkeys(["http://files.invalid/", "files.invalid:443"], (status, {}, b"")))
    failure = fault(f"{scheme}://files.invalid/", f"http://me:secret@{server.host}")
    assert failure["cause"] == cause
    assert "secret" not in failure["evidence"]


@pytest.mark.parametrize("proxied", [False, True])
def test_an_untrusted_certificate_names_its_issuer_and_passes_with_the_authority(server, secure, proxied):
    port, authority = secure
    server.pages["files.invalid:443"] = port
    route = ("https://files.invalid/", server.url) if proxied else (f"https://127.0.0.1:{port}/",)
    failure = fault(*route)
    assert (failure["cause"], failure["evidence"].partition("; ")[2]) == ("certificate", "issued by CN=Site Authority")
    assert fault(*route, authorities=f"# 公司\n{authority}") is None


def test_a_port_that_is_no_number_is_a_fault_like_any_other():
    assert fault("http://files.invalid:port/")["cause"] == "unreachable"
