import base64

import pytest

from provision.cluster.plugins.module_utils.net import web


@pytest.mark.parametrize(
    ("host", "no_proxy", "direct"),
    [
        ("a.example", "b.example, A.example", True),
        ("sub.a.example", "a.example", True),
        ("sub.a.example", "*.a.example", True),
        ("a.example", ".a.example", False),
        ("mega.example", "a.example", False),
        ("a.example", "*", True),
        ("a.example", "", False),
        ("198.51.100.21", "198.51.100.0/25", True),
        ("198.51.100.221", "198.51.100.0/25", False),
        ("198.51.100.21", "198.51.100.21:5000", True),
        ("198.51.100.21", "100.21", False),
        ("2001:db8::1", "2001:db8::1", True),
        ("localhost", "", True),
        ("127.0.0.2", "", True),
        ("::1", "", True),
        ("127.example", "", False),
    ],
)
def test_excluded(host, no_proxy, direct):
    assert web.excluded(host, no_proxy) is direct


@pytest.mark.parametrize(
    ("url", "proxy"),
    [("https://a.example:5000/", None), ("https://a.example/", "secure"), ("http://a.example/", "plain")],
)
def test_the_proxy_follows_scheme_and_port(url, proxy):
    assert web.proxy_for(url, {"HTTP_PROXY": "plain", "HTTPS_PROXY": "secure", "NO_PROXY": "a.example:5000"}) == proxy


def test_the_proxy_gets_the_request_and_the_decoded_login(server):
    server.pages["http://files.invalid/a"] = (200, {}, b"body")
    assert web.Web({"HTTP_PROXY": f"http://me:p%40ss@{server.host}"}).get("http://files.invalid/a") == b"body"
    assert server.requests[0][1]["Proxy-Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"


@pytest.mark.parametrize("page", [(200, {"Content-Length": 9}, b"cut"), (302, {"Location": "http://[bad"}, b"")])
def test_a_broken_answer_is_an_os_error(server, page):
    server.pages["/a"] = page
    with pytest.raises(OSError, match="not a"):
        web.Web({}).get(f"{server.url}/a")


def test_the_proxys_login_does_not_follow_a_redirect_past_the_proxy(server):
    server.pages.update({"http://files.invalid/a": (302, {"Location": f"{server.url}/b"}, b""), "/b": (200, {}, b"")})
    web.Web({"HTTP_PROXY": f"http://me:secret@{server.host}"}).get("http://files.invalid/a")
    assert ["Proxy-Authorization" in headers for _, headers in server.requests] == [True, False]
