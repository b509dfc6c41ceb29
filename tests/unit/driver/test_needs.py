"""`images` and `bundle create` must know every image in upstream's manifests, of which a copy may lie beside us."""

import re
from pathlib import Path

import pytest

from provision import catalogue
from provision.cluster.plugins.module_utils.runtime.images import full_name
from provision.resolve.needs import Needs
from tests.unit.driver.fleets import PUBLIC_SOURCES

UPSTREAM = Path(__file__).parents[4] / "shared/upstream"
pytestmark = pytest.mark.skipif(not UPSTREAM.is_dir(), reason="upstream's manifests are not here")


def named_in(pattern):
    """By their text, which takes in init containers and the templates inside ConfigMaps."""
    text = "".join(path.read_text() for path in UPSTREAM.glob(pattern))
    found = set(map(full_name, re.findall(r"""(?i)image"?: +["']?([\w./-]+:[\w.-]+)""", text)))
    assert found
    return found


def needed(fleet, version, **settings):
    images = Needs(
        fleet.set(**PUBLIC_SOURCES, K8S_VERSION=version, **settings).config, catalogue.release(version)
    ).images()
    return {name for image in images for name in (image.original, *image.names)}


@pytest.mark.parametrize(
    ("pattern", "version", "settings"),
    [
        ("calico/v3.24.5/calico*.yaml", "1.23", {}),
        ("calico/v3.32.1/calico*.yaml", "1.34.3", {}),
        ("volcano/v1.7.0/*", "1.23", {}),
        ("volcano/v1.15.1/*", "1.34.3", {}),
        ("nvidia-device-plugin/*/*", "1.34.3", {}),
        ("dcgm-exporter/*/*.yaml", "1.34.3", {"MONITORING": "yes"}),
        ("hami/*/*", "1.34.3", {"GPU_SHARING": "hami"}),
    ],
)
def test_every_image_of_a_manifest_is_needed(bare, pattern, version, settings):
    assert named_in(pattern) - needed(bare, version, **settings) == set()


@pytest.mark.parametrize("release", catalogue.table("mindcluster")["releases"])
def test_every_image_of_mindcluster_is_needed(bare, release):
    """Its release build fills in the tags, so only the names can be compared."""
    settings = {"ACCELERATOR": "ascend", "ASCEND_COMPONENTS": "ascend-operator,noded,npu-exporter"}
    ours = needed(bare, "1.23", MINDCLUSTER_VERSION=release, **settings)
    theirs = named_in(f"mindcluster/v{release}/*/*")
    assert [name for name in theirs if not any(name.split("/")[-1].split(":")[0] + ":" in one for one in ours)] == []
