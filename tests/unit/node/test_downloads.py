import hashlib
import time

import pytest

from provision.cluster.plugins.plugin_utils.artifacts import downloads
from provision.cluster.plugins.plugin_utils.artifacts.downloads import fetch
from tests.unit.node.states import refusal

SHA256 = hashlib.sha256(b"right").hexdigest()


@pytest.fixture
def server(tls_server):
    return tls_server


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(downloads, "PAUSES", (0, 0))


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


def test_a_download_that_breaks_at_every_byte_resumes(server, file, tmp_path):
    def one_byte(headers):
        rest = b"right"[int(headers.get("Range", "bytes=0-")[6:-1]) :]
        return 206 if headers["Range"] else 200, {"Content-Length": len(rest)}, rest[:1]

    server.pages["/frail"], shown = one_byte, []
    assert fetch(file("frail"), str(tmp_path), {}, meter=lambda *now: shown.append(now)).read_bytes() == b"right"
    assert shown == [(done, 5) for done in range(1, 6)]


def test_a_busy_server_is_asked_again_but_not_for_ever(server, file, tmp_path):
    server.pages["/busy"] = (503, {}, b"")
    fetch(file("busy", "right"), str(tmp_path), {})
    assert [path for path, _ in server.requests] == ["/busy"] * 3 + ["/right"]


@pytest.mark.parametrize("left", [b"ri", b"xx", b"far too long"])
@pytest.mark.parametrize("ranges", [True, False])
def test_whatever_an_earlier_run_left_the_file_ends_right(server, file, tmp_path, left, ranges):
    def rest(headers):
        start = int(headers.get("Range", "bytes=0-")[6:-1]) if ranges else 0
        return 416 if start >= 5 else 206 if start else 200, {}, b"right"[start:]

    server.pages["/right"] = rest
    (tmp_path / f"{SHA256}.part").write_bytes(left)
    assert fetch(file("right"), str(tmp_path), {}).read_bytes() == b"right"


@pytest.fixture
def stalling(server, monkeypatch):
    """A mirror that is silent while it fetches the file, for longer than the first try waits."""
    monkeypatch.setattr(downloads, "SECONDS", 0.3)
    server.pages["/stalling"] = lambda headers: time.sleep(1) or (200, {}, b"right")


def test_a_mirror_that_stalls_is_waited_for_after_the_others_were_tried(server, file, stalling, tmp_path):
    assert fetch(file("stalling", "absent"), str(tmp_path), {}).read_bytes() == b"right"
    assert [path for path, _ in server.requests] == ["/stalling", "/absent", "/stalling"]


def test_a_mirror_that_stalls_is_not_waited_for_for_ever(server, file, stalling, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "PATIENT_SECONDS", 0.4)
    assert "timed out" in refusal(fetch, file("stalling"), str(tmp_path), {})["evidence"]
    assert len(server.requests) == 2
