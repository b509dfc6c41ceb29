import pytest

from provision.cluster.plugins.module_utils import probes
from provision.cluster.plugins.module_utils.web import Web

PATH, FOUND = "/v2/calico/node/manifests/v3", (200, {}, b"")


def cause(server, name="calico/node:v3", insecure=None):
    request = {"mirrors": [], "insecure": [server.host] if insecure is None else insecure}
    failure = probes.image(Web({}, timeout=5), f"{server.host}/{name}", request)
    return failure and failure["cause"]


@pytest.mark.parametrize(
    ("status", "expected"), [(200, None), (404, probes.MISSING), (401, probes.LOGIN), (503, probes.UNREACHABLE)]
)
def test_the_registrys_answer_gives_the_cause(server, status, expected):
    server.pages[PATH] = (status, {}, b"")
    assert cause(server) == expected


def test_plain_http_must_be_declared_by_name_or_range(server):
    server.pages[PATH] = FOUND
    assert cause(server, insecure=[]) == probes.PLAIN_HTTP
    assert cause(server, insecure=["127.0.0.0/8"]) is None


@pytest.mark.parametrize(
    ("name", "version"), [("a", "latest"), ("a@sha256:0f", "sha256:0f"), ("a:1@sha256:0f", "sha256:0f")]
)
def test_a_reference_may_have_a_digest_or_no_tag(server, name, version):
    server.pages[f"/v2/a/manifests/{version}"] = FOUND
    assert cause(server, name) is None


@pytest.mark.parametrize(
    ("grant", "expected"),
    [
        (b'{"token": "t"}', None),
        (b'{"access_token": "t"}', None),
        (b"[]", probes.UNREACHABLE),
        (b"<p>", probes.UNREACHABLE),
    ],
)
def test_an_anonymous_token_is_fetched(server, grant, expected):
    challenge = (401, {"WWW-Authenticate": f'Bearer realm="{server.url}/token",service="hub"'}, b"")
    server.pages[PATH] = lambda headers: FOUND if headers["Authorization"] == "Bearer t" else challenge
    server.pages["/token?service=hub"] = (200, {}, grant)
    assert cause(server) == expected


def test_mirrors_are_asked_in_order(server):
    server.pages[f"/second{PATH}"] = FOUND
    request = {"mirrors": [f"{server.url}/first", f"{server.url}/second"], "insecure": []}
    # Should the mirrors fail, the request for Docker Hub ends at this server too.
    assert probes.image(Web({"HTTPS_PROXY": server.url}), "docker.io/calico/node:v3", request) is None
    assert [path for path, _ in server.requests] == [f"/first{PATH}", f"/second{PATH}"]
