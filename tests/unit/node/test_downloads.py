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


def test_files_of_one_name_with_no_pin_are_kept_apart_and_fetched_once(server, tmp_path):
    server.pages.update({f"/{version}/a.zip": (200, {}, version.encode()) for version in "12"})
    for version in "121":
        unpinned = {"urls": [f"{server.url}/{version}/a.zip"], "sha256": ""}
        assert fetch(unpinned, str(tmp_path), {}).read_text() == version
    assert len(server.requests) == 2


@pytest.mark.parametrize("page", [(200, {}, b"\n<html>Log in"), (200, {"Content-Length": 99}, b"PK, cut short")])
def test_with_no_pin_a_login_page_or_half_a_file_is_not_kept(server, tmp_path, page):
    server.pages["/a.zip"] = page
    unpinned = {"urls": [f"{server.url}/a.zip"], "sha256": "", "instead": "ASCEND_PACKAGES"}
    assert "set ASCEND_PACKAGES" in refusal(fetch, unpinned, str(tmp_path), {})["fix"]
    assert list(tmp_path.iterdir()) == []
