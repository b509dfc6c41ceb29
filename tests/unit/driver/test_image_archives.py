import gzip
import hashlib
import io
import json
import lzma
import tarfile

import pytest

from provision.findings import UsageError
from provision.store import image_archives

LAYER = {"layer.tar": bytes(range(256)) * 40}


def digest(document):
    return f"sha256:{hashlib.sha256(json.dumps(document).encode()).hexdigest()}"


def tar(members):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name, content in members.items():
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


def saved(tags=("mindie:2.0",)):
    listing = [{"Config": "c.json", "RepoTags": tags}]
    return tar({"manifest.json": listing, "c.json": {"architecture": "arm64"}} | LAYER)


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "archive").write_bytes(content)
        return image_archives.read(tmp_path / "archive")

    return read


@pytest.mark.parametrize("compress", [bytes, gzip.compress, lzma.compress])
def test_docker_save(read, compress):
    ids = (digest({"architecture": "arm64"}),)
    assert read(compress(saved())) == [image_archives.Image("docker.io/library/mindie:2.0", "arm64", ids, True)]


def test_an_oci_index_gives_the_architectures_that_are_really_there(read):
    configs = [{"architecture": name} for name in ("amd64", "arm64", "unknown", "s390x")]
    manifests = [{"config": {"digest": digest(config)}} for config in configs]
    index = {"manifests": [{"digest": digest(manifest)} for manifest in manifests]}
    named = {"digest": digest(index), "annotations": {"io.containerd.image.name": "example.com/model:1"}}
    blobs = {f"./blobs/{digest(blob).replace(':', '/')}": blob for blob in [index, *configs[:3], *manifests[:3]]}
    images = {image.architecture: image for image in read(tar({"index.json": {"manifests": [named]}} | blobs))}
    ids = digest(configs[1]), digest(manifests[1]), digest(index)
    assert set(images) == {"amd64", "arm64"}
    assert images["arm64"] == image_archives.Image("example.com/model:1", "arm64", ids, False)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(saved()[:5000], "cut short", id="in-a-layer"),
        pytest.param(saved()[:2048], "cut short", id="between-members"),
        pytest.param(saved()[:2100], "cut short", id="in-a-header"),
        pytest.param(gzip.compress(saved())[:-60], "cut short", id="gzip"),
        pytest.param(tar({"manifest.json": {"a": 1}}), "not an archive", id="other-manifest"),
        pytest.param(b"", "not an archive", id="empty"),
        pytest.param(saved(None), "no image that has a name", id="saved-by-id"),
    ],
)
def test_refused(read, content, cause):
    with pytest.raises(UsageError) as refusal:
        read(content)
    assert cause in refusal.value.findings[0].message


def test_its_json_is_bounded_in_all(read):
    with pytest.raises(UsageError) as refusal:
        read(tar({f"{number}.json": b"{" + b" " * (3 << 20) for number in range(11)}))
    assert "more than 32 MB of JSON" in refusal.value.findings[0].message


def test_indexes_that_repeat_each_other_are_bounded(read):
    indexes = [{}]
    for _ in range(9):
        indexes.append({"manifests": [{"digest": digest(indexes[-1]), "urls": [""] * 100}] * 10})
    named = {"digest": digest(indexes[-1]), "annotations": {"io.containerd.image.name": "example.com/model:1"}}
    blobs = {f"blobs/{digest(blob).replace(':', '/')}": blob for blob in indexes}
    with pytest.raises(UsageError) as refusal:
        read(tar({"index.json": {"manifests": [named]}} | blobs))
    assert "200,000 values" in refusal.value.findings[0].message
