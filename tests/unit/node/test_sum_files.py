"""Downloads whose maker publishes a `.sha256sum` file beside each."""

import hashlib

import pytest

from provision.cluster.plugins.plugin_utils.artifacts.downloads import fetch
from tests.unit.node.states import refusal

SUM = f"{hashlib.sha256(b'right').hexdigest()}  a.run\n".encode()


@pytest.fixture
def server(tls_server):
    return tls_server


@pytest.fixture
def get(server, tmp_path):
    def fetched(content, published, need="required"):
        server.pages = {"/a.run": (200, {}, content), "/a.run.sha256sum": published}
        file = {"name": "a.run", "urls": [f"{server.url}/a.run"], "sha256": "", "sum_file": need}
        return fetch(file, str(tmp_path / "cache"), {}).read_bytes()

    return fetched


@pytest.mark.parametrize("text", [SUM, SUM.upper().replace(b"  ", b" *").replace(b"\n", b"\r\n"), SUM[:64]])
def test_a_file_that_matches_is_fetched_once_and_then_needs_no_server(get, server, text):
    assert get(b"right", (200, {}, text)) == b"right"
    server.requests.clear()
    assert (get(b"", (500, {}, b"")), server.requests) == (b"right", [])


@pytest.mark.parametrize("need", ["required", "optional"])
def test_a_file_that_does_not_match_is_refused_and_neither_is_kept(get, need):
    assert "SHA-256" in refusal(get, b"wrong", (200, {}, SUM), need)["evidence"]
    assert get(b"new", (200, {}, hashlib.sha256(b"new").hexdigest().encode()), need) == b"new"


@pytest.mark.parametrize("published", [(404, {}, b""), (200, {}, b"please log in")])
def test_the_maker_must_give_a_checksum(get, published):
    assert "a.run.sha256sum" in refusal(get, b"right", published)["message"]
    assert get(b"right", (200, {}, SUM)) == b"right"


def test_a_sites_mirror_may_lack_the_checksum_but_not_fail_to_say_so(get, server):
    assert refusal(get, b"right", (500, {}, b""), "optional")["id"] == "download-failed"
    assert get(b"right", (404, {}, b""), "optional") == b"right"
    server.requests.clear()
    assert (get(b"", (500, {}, b""), "optional"), server.requests) == (b"right", [])


def test_a_copy_that_was_kept_unchecked_is_not_trusted(get):
    assert get(b"wrong", (404, {}, b""), "") == b"wrong"
    assert get(b"right", (200, {}, SUM)) == b"right"


def test_a_file_on_this_machine_is_checked_against_a_checksum_beside_it(tmp_path):
    path = tmp_path / "a.run"
    file = {"name": "a.run", "path": str(path), "sum_file": "optional"}
    path.write_bytes(b"cut sh")
    assert fetch(file, "", {}) == path
    (tmp_path / "a.run.sha256sum").write_bytes(SUM)
    assert "a.run.sha256sum" in refusal(fetch, file, "", {})["message"]
    path.write_bytes(b"right")
    assert fetch(file, "", {}) == path
