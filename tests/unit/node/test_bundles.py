"""Reading a bundle, and cutting parcels out of it."""

import base64
import hashlib
import json
import os
import tarfile

import pytest

from provision.bundle import archive
from provision.cluster.plugins.plugin_utils.artifacts import bundles, downloads, parcels
from tests.unit.node.states import refusal

FILES = {
    "files/calico.yaml": b"kind: DaemonSet\n" * 2000,
    "packages/debian-12/arm64/Packages": b"index",
    "packages/debian-12/arm64/kubelet_1.34.3_arm64.deb": b"kubelet",
    "packages/debian-12/arm64/kubeadm_1.34.3_arm64.deb": b"kubeadm",
    "packages/debian-12/amd64/kubelet_1.34.3_amd64.deb": b"kubelet",
}


def write(tmp_path, **contents):
    """With the images `a` and `b`, for two architectures. Each layer is a JSON text that says whose it is."""
    members = dict(FILES)

    def blob(document):
        content = json.dumps(document).encode()
        members[f"images/blobs/sha256/{hashlib.sha256(content).hexdigest()}"] = content
        return {"digest": f"sha256:{hashlib.sha256(content).hexdigest()}", "size": len(content)}

    def image(name):
        manifests = [
            blob({"config": blob([name, one]), "layers": [blob(f"{name} {one}")]}) | {"platform": {"architecture": one}}
            for one in ("amd64", "arm64")
        ]
        return blob({"manifests": manifests}) | {"annotations": {bundles.REFERENCE: name}}

    members["images/index.json"] = json.dumps({"manifests": [image("a"), image("b")]}).encode()
    for name, content in members.items():
        (tmp_path / "contents" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "contents" / name).write_bytes(content)
    archive.write(tmp_path / "contents", {"kubernetes": "1.34.3", "platforms": [], **contents}, tmp_path / "bundle.tar")
    return tmp_path / "bundle.tar"


@pytest.fixture
def path(tmp_path):
    return write(tmp_path)


@pytest.fixture
def want(path, tmp_path):
    return {"bundle": str(path), "cache": str(tmp_path / "cache"), "platform": "debian-12/arm64"}


def refused(path):
    problem = refusal(lambda: bundles.Bundle(path).verify(lambda done, total: None))
    assert problem["id"] == "bundle-invalid"
    return f"{problem['message']} {problem['evidence']}"


def test_a_whole_bundle_is_read_to_its_end(path):
    shown = []
    bundles.Bundle(path).verify(lambda done, total: shown.append(done / total))
    assert shown[-1] == 1


@pytest.mark.parametrize(
    "size", [0, 100, 512, tarfile.RECORDSIZE, 2 * tarfile.RECORDSIZE, -tarfile.RECORDSIZE, -512, -1]
)
def test_a_truncated_bundle_is_refused(path, size):
    path.write_bytes(path.read_bytes()[:size])
    assert "cut short" in refused(path)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"DaemonSet", b"DaemonSat", "files/calico.yaml does not have its listed checksum"),
        (b'"1.34.3"', b'"1.35.0"', "bundle.json does not have its listed checksum"),
        (b"  files/calico", b"  files/calica", "files/calica.yaml is missing"),
    ],
)
def test_an_altered_bundle_is_refused(path, old, new, cause):
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    assert cause in refused(path)


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("files/../../escape", tarfile.REGTYPE, "leaves its folder"),
        ("/escape", tarfile.REGTYPE, "leaves its folder"),
        ("files/link", tarfile.SYMTYPE, "is a link"),
        ("files/link", tarfile.LNKTYPE, "is a link"),
        ("./files/calico.yaml", tarfile.REGTYPE, "twice"),
        ("files/stray", tarfile.REGTYPE, "not in its list"),
    ],
)
def test_an_added_member_is_refused(path, name, kind, cause):
    with tarfile.open(path, "a") as bundle:
        entry = tarfile.TarInfo(name)
        entry.type = kind
        bundle.addfile(entry)
    assert cause in refused(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[" * 100_000, "nested more than 100"),
        (b'{"a":' * 200 + b"1" + b"}" * 200, "nested more than 100"),
        (b"[" + b"{}," * 1_000_000 + b"{}]", "more than 200,000 values"),
        (b"[]", "not a JSON object"),
        (b'{"format": 1, "platforms": []}', "no valid kubernetes"),
        (b'{"format": 1, "kubernetes": "1.34.3", "platforms": [1]}', "no valid platforms"),
    ],
    ids=["very deep", "deep", "huge", "a list", "incomplete", "mistyped"],
)
def test_a_bad_bundle_json_is_named(tmp_path, content, cause):
    members = {"bundle.json": content, "SHA256SUMS": f"{hashlib.sha256(content).hexdigest()}  bundle.json\n".encode()}
    with tarfile.open(tmp_path / "bundle.tar", "w") as bundle:
        for name, data in members.items():
            (tmp_path / name).write_bytes(data)
            bundle.add(tmp_path / name, name)
    assert "bundle.json " in refused(tmp_path / "bundle.tar") and cause in refused(tmp_path / "bundle.tar")


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "bundle.tar")
    assert "a pipe" in refused(tmp_path / "bundle.tar")


def test_a_newer_format_is_refused(tmp_path):
    assert "A newer provision" in refused(write(tmp_path, format=bundles.FORMAT + 1))


def test_a_file_comes_from_the_bundle_only_in_its_pinned_version(server, want):
    def fetch(content):
        file = {"urls": [f"{server.url}/calico.yaml"], "sha256": hashlib.sha256(content).hexdigest()}
        return downloads.fetch(file, want["cache"], {}, bundle=want["bundle"]).read_bytes()

    assert fetch(FILES["files/calico.yaml"]) == FILES["files/calico.yaml"]
    assert refusal(fetch, b"another")["id"] == "bundle-unsuitable"
    assert server.requests == []


def test_a_parcel_holds_only_the_packages_asked_for(want):
    with tarfile.open(parcels.packages(["kubelet"], want)) as parcel:
        assert parcel.getnames() == ["kubelet_1.34.3_arm64.deb"]
    assert parcels.package_index(want) == {"Packages": base64.b64encode(b"index").decode()}


def test_a_parcel_holds_only_the_images_asked_for_under_the_nodes_names(want):
    want |= {"architecture": "arm64", "bundled": {"hub/a:1": "a", "hub/b:1": "b"}}
    with tarfile.open(parcels.images(["hub/a:1"], want)) as parcel:
        held = {entry.name: json.load(parcel.extractfile(entry)) for entry in parcel}
    (image,), (descriptor,) = held["manifest.json"], held["index.json"]["manifests"]
    assert (image["RepoTags"], [held[layer] for layer in image["Layers"]]) == (["hub/a:1"], ["a arm64"])
    assert descriptor["annotations"] == {"io.containerd.image.name": "hub/a:1"}
    blobs = {bundles.blob(descriptor["digest"]), image["Config"], *image["Layers"]}
    assert set(held) == {"oci-layout", "index.json", "manifest.json", *blobs}
