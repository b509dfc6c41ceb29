# ruff: noqa: F811
"""The patch that a new bundle gets, from the real apt and a repository on loopback."""

import hashlib

import pytest

from provision import catalogue
from provision.config import load
from provision.engine import bundle_release
from tests.unit.node.apt_node import node, signer  # noqa: F401


@pytest.mark.parametrize(("asked", "chosen"), [("1.34", "1.34.3"), ("1.34.1", "1.34.1")])
def test_a_minor_means_what_the_source_offers(node, signer, tmp_path, asked, chosen):
    node.publish("k8s/deb", {"kubeadm": {"version": "1.34.3-1.1"}})
    node.serve("k8s/deb/Release.key", signer.renewed)
    (tmp_path / "env.conf").write_text(
        f"MASTERS=198.51.100.11\nK8S_VERSION={asked}\nCHECKSUMS={hashlib.sha256(signer.renewed).hexdigest()}\nPACKAGE_MIRROR={node.server.url}/k8s"
    )
    platforms = [catalogue.platforms()["debian-12/arm64"]]
    assert bundle_release.choose(load(tmp_path / "env.conf", {}), platforms).version == chosen
