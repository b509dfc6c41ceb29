import hashlib

import pytest

from provision.cluster.plugins.plugin_utils.downloads import fetch
from tests.unit.node.states import refusal

SHA256 = hashlib.sha256(b"right").hexdigest()


@pytest.fixture
def file(server):
    server.pages.update({"/right": (200, {}, b"right"), "/wrong": (200, {}, b"wrong")})
    return lambda *names: {"urls": [f"{server.url}/{name}" for name in names], "sha256": SHA256}


def test_the_first_right_copy_is_kept_and_fetched_once(server, file, tmp_path):
    for _ in range(2):
        assert fetch(file("absent", "wrong", "right"), str(tmp_path / "cache"), {}).read_bytes() == b"right"
    assert [path for path, _ in server.requests] == ["/absent", "/wrong", "/right"]


def test_a_damaged_copy_is_fetched_again(file, tmp_path):
    (tmp_path / SHA256).write_bytes(b"damaged")
    assert fetch(file("right"), str(tmp_path), {}).read_bytes() == b"right"


def test_each_failure_is_named_and_nothing_is_kept(server, file, tmp_path):
    assert refusal(fetch, file("absent", "wrong"), str(tmp_path), {})["evidence"].splitlines() == [
        f"{server.url}/absent: Not Found",
        f"{server.url}/wrong: the content is not the pinned one (SHA-256 {SHA256})",
    ]
    assert list(tmp_path.iterdir()) == []


def test_a_cache_that_cannot_be_written_is_named(file, tmp_path):
    (tmp_path / "cache").touch()
    assert f"{tmp_path}/cache" in refusal(fetch, file("right"), str(tmp_path / "cache"), {})["message"]
