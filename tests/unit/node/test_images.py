import pytest

from provision.cluster.plugins.module_utils.runtime import image_archive, images
from tests.unit.node.states import bare, consents, summaries


@pytest.mark.parametrize(
    ("listed", "prefix"),
    [
        ("busybox:1.36", "docker.io/library/"),
        ("calico/node:v3", "docker.io/"),
        ("hub:5000/a:1", ""),
        ("localhost/a:1", ""),
    ],
)
def test_full_name(listed, prefix):
    assert images.full_name(listed) == prefix + listed


def test_only_the_store_that_kubelet_uses_counts():
    changes = images.diff(
        bare("images", docker=["a"], containerd=["b"]), {"runtime": "containerd", "images": ["a", "b"]}
    )
    assert [change.target for change in changes] == ["a"]


def test_an_image_comes_from_the_bundle_or_under_its_mirrors_name():
    want = {"runtime": "docker", "images": ["a", "b"], "bundled": {"a": "a"}, "pull_from": {"b": "mirror/b"}}
    expected = ["Load the image from the bundle", "Pull the image as mirror/b"]
    assert summaries(images.diff(bare("images"), want)) == expected


@pytest.mark.parametrize(
    ("found", "count", "consent"), [({}, 1, []), ({"a": "2"}, 0, []), ({"a": "3"}, 1, ["operator-setting"])]
)
def test_an_archive_replaces_another_image_of_its_name_only_with_consent(found, count, consent):
    changes = image_archive.diff({"ids": {"docker": found}}, {"runtime": "docker", "images": {"a": ["1", "2"]}})
    assert (len(changes), consents(changes)) == (count, consent)


def test_an_image_that_is_loaded_again_is_pinned_again():
    want = {"runtime": "containerd", "images": ["a", "b"], "bundled": {"a": "a", "b": "b"}}
    load, pin = images.diff(bare("images", containerd=["b"], pinned=["a", "b"]), want)
    assert (load.step, pin.step) == ("load", ("pin", ["a"]))
