"""Resolving and checking with BUNDLE, on a tiny bundle whose files are empty."""

import json

import pytest

from provision import catalogue
from provision.bundle import archive
from provision.cluster.plugins.plugin_utils.artifacts.bundles import FAULT, REFERENCE
from provision.resolve.needs import Needs
from provision.resolve.request import snapshot_request
from tests.unit.driver.fleets import OPENEULER, PUBLIC_SOURCES

PACKAGES = ("kubeadm", "kubelet", "kubectl", "containerd")


def pack(fleet, version="1.34.2", without=""):
    needs, folder = Needs(fleet.config, catalogue.release(version)), fleet.folder / "contents"
    names = [image.original for image in needs.images() if not without or without not in image.original]
    packages = set(needs.packages(catalogue.platforms()["debian-12/amd64"])[0]) - {without}
    documents = {
        "images/index.json": {"manifests": [{"digest": "sha256:0", "annotations": {REFERENCE: one}} for one in names]},
        "images/blobs/sha256/0": {"manifests": [{"platform": {"architecture": "amd64"}}]},
        **{f"packages/debian-12/amd64/{name}_1_amd64.deb": {} for name in packages},
    }
    for name, document in documents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(document))
    archive.write(folder, {"kubernetes": version, "platforms": ["debian-12/amd64"]}, fleet.folder / "site.bundle")
    return fleet.set(**PUBLIC_SOURCES, BUNDLE="site.bundle", K8S_VERSION="")


@pytest.mark.parametrize(("asked", "version"), [("", "1.34.2"), ("1.34", "1.34.2"), ("1.34.1", "1.34.1")])
def test_the_bundles_version_is_the_default(bare, asked, version):
    assert pack(bare).set(K8S_VERSION=asked).desired.release.version == version


def test_a_bundle_holds_all_that_accelerators_need_and_no_source_is_used(bare):
    bare.equip("w1", "a2")
    bare.equip("w2", "nvidia")
    assert pack(bare).findings() == []
    desired = bare.desired
    for node in desired.nodes:
        assert snapshot_request(node.seen.target, desired.release, "", "always", {})["probe"] == "never"
        assert not any(settings.get("source") for settings in node.settings.values())
        assert list(node.settings["images"]["bundled"]) == node.settings["images"]["images"]
        assert desired.verify_image in node.settings["images"]["images"]
        assert set(PACKAGES) <= set(node.settings["bundle_packages"]["packages"])


def test_a_node_is_sent_only_the_packages_that_it_lacks(bare, built):
    bare.w1["containerd"] = built.w1["containerd"]
    assert "containerd" not in pack(bare).node("w1").settings["bundle_packages"]["packages"]
    assert "bundle_packages" not in built.set(BUNDLE="site.bundle").node("w1").settings


@pytest.mark.parametrize(
    ("alter", "lacking"),
    [
        (lambda fleet: pack(fleet).w1["facts"].update(machine="aarch64"), "packages for debian-12/arm64, which w1 "),
        (lambda fleet: pack(fleet).install("w1", OPENEULER), "packages for openeuler-22.03/amd64, which w1 "),
        (lambda fleet: pack(fleet).set(K8S_VERSION="1.34.3"), "Kubernetes 1.34.3"),
        (lambda fleet: pack(fleet).set(CONTAINER_RUNTIME="docker"), "the packages docker.io"),
        (lambda fleet: pack(fleet, without="etcd"), "registry.k8s.io/etcd:"),
    ],
    ids=["architecture", "system", "version", "runtime", "image"],
)
def test_an_unsuitable_bundle_blocks_every_node(bare, alter, lacking):
    alter(bare)
    finding = bare.finding(FAULT)
    assert (finding.severity, finding.node) == ("error", None)
    assert finding.message.startswith(f"The bundle lacks {lacking}")
