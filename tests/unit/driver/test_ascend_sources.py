"""The names of MindCluster's images, and the checks on its downloads."""

from types import SimpleNamespace

import pytest

from provision.features.vendors.ascend import releases
from provision.resolve.needs import Needs
from provision.resolve.releases import release_for
from provision.supply import sources
from tests.unit.driver.fleets import PUBLIC_SOURCES, failure, pci

HUB, SITE = "swr.cn-south-1.myhuaweicloud.com/ascendhub", "registry.lab:5000/ascendhub"
PLUGIN = "ascend-k8sdeviceplugin"


def listed(fleet):
    config = fleet.config
    images = Needs(config, release_for(config, None)).images()
    return {
        name for image in images for name in [image.original, *image.places(config, "amd64")] if "ascendhub" in name
    }


def tags(names):
    return {name.rpartition(":")[2] for name in names}


def as_850(fleet):
    fleet.host_vars("w1", "ACCELERATOR_TYPE: 850-Atlas-8p-8")
    fleet.equip("w1", "a2", driver="25.6.rc1")
    fleet.w1["facts"]["pci"] = [pci("19e5", "120000", "d806")] * 8


def test_only_tags_that_the_vendor_publishes_are_listed(bare):
    assert tags(listed(bare.set(**PUBLIC_SOURCES))) == {"v26.1.0-ubuntu22.04", "v1.12.0-v26.1.0-alpinelatest"}
    assert tags(listed(bare.set(MINDCLUSTER_VERSION="26.0", K8S_VERSION="1.28"))) == {"v26.0.0", "v1.9.0-v26.0.0"}


def test_an_850_gets_the_openeuler_image_and_so_does_its_bundle(bare):
    as_850(bare)
    assert f"{SITE}/{PLUGIN}:v26.1.0-openeuler24.03" in bare.node("w1").settings["images"]["images"]
    assert f"{SITE}/clusterd:v26.1.0-ubuntu22.04" in bare.node("m1").settings["images"]["images"]
    assert f"{HUB}/{PLUGIN}:v26.1.0-openeuler24.03" in listed(bare)


def test_an_850s_image_is_built_from_the_openeuler_dockerfile(bare):
    as_850(bare)
    bare.set(K8S_VERSION="1.23").w1["probes"][f"{SITE}/{PLUGIN}:v26.1.0-openeuler24.03"] = failure("missing")
    assert [build["dockerfile"] for build in bare.node("w1").settings["ascend_images"]["builds"]] == [
        "Dockerfile.openeuler"
    ]


@pytest.mark.parametrize("where", ["deployed", "on the node"])
def test_a_cluster_keeps_the_plain_tags_that_it_runs(built, where):
    built.equip("w1", "a2")
    plain = f"{SITE}/{PLUGIN}:v26.1.0"
    assert plain not in built.node("w1").settings["images"]["images"]
    if where == "deployed":
        built.deploy("mindcluster")
        built.m1["cluster"]["daemonsets"]["kube-system/ascend-device-plugin-daemonset"]["image"] = plain
    else:
        built.w1["images"]["containerd"].append(plain)
    assert plain in built.node("w1").settings["images"]["images"]


def test_a_sites_registry_that_has_only_plain_tags_still_serves(bare):
    bare.equip("w1", "a2")
    bare.w1["probes"][f"{SITE}/{PLUGIN}:v26.1.0-ubuntu22.04"] = failure("missing")
    assert f"{SITE}/{PLUGIN}:v26.1.0" in bare.node("w1").settings["images"]["images"]
    public = bare.set(**PUBLIC_SOURCES).desired.candidates["mindcluster"]
    assert tags(names[PLUGIN] for names in public) == {"v26.1.0-ubuntu22.04"}


def test_a_bundle_that_holds_plain_tags_is_read_by_them(bare, monkeypatch):
    bare.equip("w1", "a2")
    config, stack = bare.config, bare.desired.stack
    monkeypatch.setattr(sources, "bundle", lambda config: SimpleNamespace(images={f"{HUB}/{PLUGIN}:v26.1.0": {}}))
    assert tags(releases.images(config, stack, None).originals.values()) == {
        "v26.1.0",
        "v1.12.0-v26.1.0",
    }


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, "required"), ({"FILE_MIRROR": "https://files.lab"}, "optional"), ({"MINDCLUSTER_VERSION": "26.0"}, None)],
)
def test_only_the_vendor_must_serve_the_checksum_files(bare, settings, expected):
    bare.set(**settings).equip("w1", "a2")
    assert bare.node("w1").settings["ascend_runtime"]["installer"].get("sum_file") == expected


def test_a_file_in_ascend_packages_is_checked_if_its_checksum_lies_beside_it(bare, tmp_path):
    (tmp_path / "Ascend-docker-runtime_26.1.0_linux-x86_64.run").touch()
    bare.set(ASCEND_PACKAGES=str(tmp_path)).equip("w1", "a2")
    assert bare.node("w1").settings["ascend_runtime"]["installer"]["sum_file"] == "optional"
