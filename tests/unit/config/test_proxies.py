"""Proxy fallbacks, and passwords."""

from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from provision.config.proxies import proxy_url

HOST = "HOST_IP=198.51.100.10\n"


@pytest.mark.parametrize(
    ("content", "environ", "expected"),
    [
        (f"{HOST}HTTP_PROXY=a", {}, ("http://a", "http://a", ())),
        (f"{HOST}HTTPS_PROXY=a", {}, (None, "http://a", ())),
        (f"{HOST}HTTP_PROXY=a\nhttp_proxy=b\nhttps_proxy=c", {}, ("http://a", "http://c", ())),
        (f"{HOST}HTTP_PROXY=", {"http_proxy": "a", "no_proxy": "x,y"}, ("http://a", "http://a", ("x", "y"))),
        (f"{HOST}HTTP_PROXY=a", {"https_proxy": "b"}, ("http://a", "http://b", ())),
        (f"{HOST}http_proxy=", {"http_proxy": "a"}, (None, None, ())),
        (f"{HOST}NO_PROXY=$NO_PROXY,x", {"HTTP_PROXY": "a", "NO_PROXY": "y"}, (None, None, ("x",))),
        ("MASTERS=m", {"http_proxy": "a", "no_proxy": "x"}, (None, None, ())),
        ("MASTERS=m\nHTTP_PROXY=$http_proxy", {"http_proxy": "a"}, ("http://a", "http://a", ())),
    ],
)
def test_fallbacks(site, content, environ, expected):
    config = site.load(content, **environ)
    assert (config.http_proxy, config.https_proxy, config.no_proxy) == expected
    assert config.warnings == ()


def test_where_follows_the_fallback(site):
    config = site.load(f"{HOST}http_proxy=a", no_proxy="x")
    assert config.where("HTTPS_PROXY") == "env.conf (line 2)"
    assert config.where("NO_PROXY") == "this shell's environment"


def test_the_placeholder_is_ignored_with_a_warning(site):
    config = site.load(f'{HOST}HTTP_PROXY="http://198.51.100.xx:3128"')
    assert (config.http_proxy, config.https_proxy) == (None, None)
    assert [warning.id for warning in config.warnings] == ["config-placeholder-proxy"]


def test_an_unusable_inherited_proxy_only_warns(site):
    config = site.load(HOST, http_proxy="socks5://a:1080")
    assert config.http_proxy is None
    assert [warning.id for warning in config.warnings] == ["config-inherited-proxy"]


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("proxy:3128/", "http://proxy:3128"),
        ("ops:p@ss#/$:%@proxy", "http://ops:p%40ss%23%2F%24%3A%25@proxy"),
        ("ops:/x@proxy", "http://ops:%2Fx@proxy"),
        ("HTTPS://CORP\\ops:p%40ss@proxy", "https://CORP%5Cops:p%40ss@proxy"),
    ],
)
def test_urls_are_normalised(text, url):
    assert proxy_url(text) == url


@settings(derandomize=True, deadline=None, database=None)
@given(password=st.text("@#/%$:?&+ \\'\"z密", min_size=1))
def test_a_login_is_encoded_exactly_once(password):
    url = proxy_url(f"http://ops:{password}@proxy:3128")
    assert (unquote(urlsplit(url).password), urlsplit(url).hostname) == (password, "proxy")
    assert proxy_url(url) == url


@pytest.mark.parametrize(
    "line",
    [
        "HTTP_PROXY=http://ops:hunter2@proxy:99999",
        "HTTP_PROXY=http://ops:hunter2",
        "HTTP_PROXY=http:/ops:hunter2@proxy",
        "HTTP_PROXY=socks5://ops:hunter2@proxy",
        "HTTP_PROXY=“http://ops:hunter2@proxy”",
        "HTTP_PROXY=http://ops:a hunter2=x@proxy",
        "HTTP_PROXY=http://ops:a;hunter2=x@proxy",
        'HTTP_PROXY="http://ops:hunter2@proxy',
        "HTTP_PROXY = http://ops:hunter2@proxy",
        "HTTP_PROXI=http://ops:hunter2@proxy",
        "http://ops:hunter2@proxy",
        "NO_PROXY='http://ops:hunter2!,x@proxy'",
        "SSH_JUMP=ops:hunter2@proxy",
        "P=http://ops:hunter2@proxy\nMIRROR=$P",
        'MIRROR="cn\nHTTP_PROXY=http://ops:hunter2@proxy\n"',
    ],
)
def test_no_mistake_shows_a_password(site, line):
    assert "hunter2" not in repr(site.mistakes(HOST + line))


def test_neither_warnings_nor_repr_show_a_password(site):
    site.write("host_vars/a.yml", "HTTP_PROXY: ops:hunter2@proxy")
    config = site.load(f'{HOST}HTTP_PROXY="http://ops:hunter2$hunter2@proxy"')
    assert [warning.id for warning in config.warnings] == ["config-unset-variable"]
    assert "hunter2" not in repr(config)
