import pytest

from provision.cluster.plugins.module_utils import images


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
    changes = images.diff({"docker": ["a"], "containerd": ["b"]}, {"runtime": "containerd", "images": ["a", "b"]})
    assert [change.target for change in changes] == ["a"]
