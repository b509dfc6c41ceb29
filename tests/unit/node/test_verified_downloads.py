"""A download needs a known checksum, or TLS at every step."""

import hashlib

import pytest

from provision.cluster.plugins.plugin_utils.artifacts.downloads import fetch
from tests.unit.node.states import refusal

SHA256 = hashlib.sha256(b"right").hexdigest()


@pytest.fixture(params=["plain", "redirected", "redirected and back"])
def file(request, server, tls_server):
    """One whose way has a step without TLS. Its checksum is published beside it."""
    for name, content in (("a.run", b"right"), ("a.run.sha256sum", SHA256.encode())):
        for one, other in ((server, tls_server), (tls_server, server)):
            one.pages[f"/{name}"] = (200, {}, content)
            one.pages[f"/away/{name}"] = (302, {"Location": f"{other.url}/{name}"}, b"")
        tls_server.pages[f"/back/{name}"] = (302, {"Location": f"{server.url}/away/{name}"}, b"")
    roots = {"plain": server.url, "redirected": f"{tls_server.url}/away"}
    return {"urls": [f"{roots.get(request.param, f'{tls_server.url}/back')}/a.run"], "sha256": ""}


@pytest.mark.parametrize("more", [{}, {"sum_file": "required"}, {"sum_file": "optional"}, {"checksums": ["0" * 64]}])
def test_it_is_refused_and_nothing_is_kept(file, more, tmp_path):
    problem = refusal(fetch, file | more, str(tmp_path), {})
    assert (problem["id"], problem["message"].split()[0]) == ("download-unverified", "a.run")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("more", [{"sha256": SHA256}, {"checksums": ["0" * 64, SHA256], "sum_file": "optional"}])
def test_a_known_checksum_makes_up_for_tls(file, more, tmp_path):
    assert fetch(file | more, str(tmp_path), {}).read_bytes() == b"right"


def test_a_copy_that_an_earlier_release_kept_is_not_trusted(file, tmp_path):
    (tmp_path / f"{hashlib.sha256(file['urls'][0].encode()).hexdigest()[:16]}-a.run").write_bytes(b"wrong")
    assert refusal(fetch, file, str(tmp_path), {})["id"] == "download-unverified"


def test_a_checksum_that_came_over_tls_covers_a_file_that_does_not(server, tls_server, tmp_path):
    server.pages["/a.run"] = (200, {}, b"right")
    tls_server.pages["/a.run"] = (302, {"Location": f"{server.url}/a.run"}, b"")
    tls_server.pages["/a.run.sha256sum"] = (200, {}, SHA256.encode())
    file = {"urls": [f"{tls_server.url}/a.run"], "sha256": "", "sum_file": "required"}
    assert fetch(file, str(tmp_path), {}).read_bytes() == b"right"
