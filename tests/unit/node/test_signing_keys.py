# ruff: noqa: F811
import hashlib
import math
import subprocess

import pytest

from lab import keys
from provision.cluster.plugins.module_utils.inspection import probes
from provision.cluster.plugins.module_utils.kubeadm import packages
from provision.cluster.plugins.module_utils.linux import apt, package_manager
from provision.cluster.plugins.module_utils.net import openpgp, signing_keys
from provision.cluster.plugins.module_utils.net.web import Web
from tests.unit.node.apt_node import Signer, node, signer  # noqa: F401
from tests.unit.node.states import refusal

#: As a user of Debian 13 reported it.
SQV = (
    "W: OpenPGP signature verification failed: https://example.com/deb InRelease: Sub-process /usr/bin/sqv returned an "
    "error code (1), error message is: Error: Policy rejected packet type  Caused by:     Signature Packet v3 is not "
    "considered secure since 2026-02-01T00:00:00Z"
)


@pytest.fixture(scope="module")
def stranger(signer):
    return Signer()


def listed_by_gpg(signer, path):
    rows = [line.split(":") for line in keys.gpg(signer.folder, "--with-colons", "--show-keys", path).splitlines()]
    pairs = [(row, rows[index + 1]) for index, row in enumerate(rows) if row[0] == "pub"]
    return [openpgp.Key(fingerprint[9], int(key[5]), int(key[6]) if key[6] else math.inf) for key, fingerprint in pairs]


@pytest.mark.parametrize("name", ["Expired.key", "Release.key"])
def test_a_key_is_read_as_gpg_reads_it(signer, name):
    path = signer.folder / name
    binary = subprocess.run(["gpg", "--dearmor"], input=path.read_bytes(), capture_output=True, check=True).stdout
    assert openpgp.keys(path.read_bytes()) == openpgp.keys(binary) == listed_by_gpg(signer, path)


@pytest.mark.parametrize(
    "data", [b"", b"<html>Log in", b"\x99\x00", b"-----BEGIN PGP PUBLIC KEY BLOCK-----\nx\n-----END"]
)
def test_what_is_no_key_has_not_expired_and_renews_nothing(signer, data):
    assert (signing_keys.expiry(data), signing_keys.renews(data, signer.expired)) == ("", False)


def test_an_expired_copy_is_replaced_by_a_newer_minors(node, signer):
    source = node.kubernetes(signer.expired)
    node.serve("v1.36/Release.key", signer.expired)
    node.serve("v1.35/Release.key", signer.renewed)
    assert probes.offer(Web({}), source) == {"failure": None, "versions": ["1.34.3"]}


def test_a_valid_copy_is_the_only_one_asked_for(node, signer):
    assert signing_keys.fetch(Web({}), node.kubernetes(signer.renewed)) == signer.renewed
    assert len(node.server.requests) == 1


@pytest.mark.parametrize("with_ours", [False, True])
def test_another_key_is_never_taken_and_the_failure_says_expired(node, signer, stranger, with_ours):
    other, source = (signer.renewed if with_ours else b"") + stranger.renewed, node.kubernetes(signer.expired)
    node.serve("v1.35/Release.key", other)
    source["checksums"].append(hashlib.sha256(other).hexdigest())
    failure = probes.packages(Web({}), source)
    assert failure["cause"] == "expired-key"
    assert f"key {openpgp.keys(signer.expired)[0].fingerprint} expired on 2024-11-02" in failure["evidence"]


def test_a_source_that_lacks_the_version_still_tells_what_it_has(node, signer):
    offer = probes.offer(Web({}), node.kubernetes(signer.renewed, "1.34.11"))
    assert (offer["failure"]["cause"], offer["versions"]) == ("missing", ["1.34.11"])


def test_a_signature_that_sqv_refuses_is_told_from_a_bad_key(node, signer, tool):
    tool("apt-get", f"echo '{SQV}' >&2; exit 100")
    assert probes.packages(Web({}), node.kubernetes(signer.renewed))["cause"] == "old-signature"


def with_our_source(node, signer, on_disk):
    """Leave the node as an earlier run did, and return the settings and the key's file."""
    want = {"version": "1.34.3", "source": node.kubernetes(on_disk), "proxy": {}}
    packages.SOURCE.apply(packages.observe(), want)
    node.serve("v1.34/Release.key", signer.expired)
    return want, node.root / f"{apt.KEY_STEM.format('kubernetes')}.asc"


def test_the_key_on_disk_is_brought_up_to_date_before_an_install(node, signer, monkeypatch):
    want, key = with_our_source(node, signer, signer.expired)
    node.serve("v1.35/Release.key", signer.renewed)
    used = []
    monkeypatch.setattr(package_manager, "install", lambda *arguments: used.append(key.read_bytes()))
    monkeypatch.setattr(package_manager, "hold", lambda names: None)
    state = packages.observe()
    packages.apply(state, want, packages.diff(state, want))
    assert used == [signer.renewed]


def test_an_expired_key_is_renewed_once_when_nothing_else_is_due(node, signer):
    want, key = with_our_source(node, signer, signer.expired)
    node.serve("v1.35/Release.key", signer.renewed)
    for name in packages.wanted("1.34.3", "deb"):
        node.has(name, "1.34.3-1.1", "hold ok installed")
    assert packages.diff(packages.observe(), want) == []
    want["source"]["renew_key"] = True
    state = packages.observe()
    (change,) = packages.diff(state, want)
    packages.apply(state, want, [change])
    assert (change.target, key.read_bytes(), packages.diff(packages.observe(), want)) == (str(key), signer.renewed, [])


def test_a_valid_key_on_disk_is_not_given_up_for_an_expired_copy(node, signer):
    want, key = with_our_source(node, signer, signer.renewed)
    packages.SOURCE.apply(packages.observe(), want)
    assert key.read_bytes() == signer.renewed


@pytest.mark.parametrize("checksums", [[], ["0" * 64]])
def test_a_key_with_neither_tls_nor_a_listed_checksum_is_refused_and_not_installed(node, signer, checksums):
    source = node.kubernetes(signer.renewed) | {"checksums": checksums}
    assert probes.packages(Web({}), source)["cause"] == "unverified"
    before = node.tree()
    assert "TLS" in refusal(packages.SOURCE.apply, packages.observe(), {"source": source, "proxy": {}})["evidence"]
    assert node.tree() == before


def test_a_key_over_tls_serves_a_plain_repository_unless_it_is_redirected_there(node, signer, tls_server):
    source = node.kubernetes(signer.renewed)
    tls_server.pages = {"/key": (200, {}, signer.renewed), "/moved": (302, {"Location": source["key_url"]}, b"")}
    key, moved = (source | {"checksums": [], "key_url": tls_server.url + path} for path in tls_server.pages)
    assert (probes.packages(Web({}), key), probes.packages(Web({}), moved)["cause"]) == (None, "unverified")


def test_a_mirror_that_gains_tls_is_not_listed_beside_the_nodes_own_entry_for_it(node, signer):
    source = node.kubernetes(signer.renewed)
    node.write("etc/apt/sources.list.d/theirs.list", f"deb {source['url']} /\n")
    assert packages.SOURCE.diff(packages.observe(), source | {"url": source["url"].replace("http:", "https:")}) == []
