"""No cluster is founded on an etcd that can corrupt its data, and the pin that sees to it harms nothing later."""

import dataclasses

import pytest

from provision.cluster.plugins.module_utils.kubeadm import kubeadm_documents
from provision.cluster.plugins.module_utils.lifecycle import etcd_pin
from provision.engine.phases import upgrade
from provision.model.snapshot import Running
from provision.planning import upgrades
from provision.resolve import resolve
from provision.resolve.needs import Needs
from provision.resolve.releases import release_for
from tests.unit.driver.test_bundled import pack

SOUND = "3.5.6-0"


def etcd_images(node):
    return [name.rpartition(":")[2] for name in node.settings["images"]["images"] if "/etcd:" in name]


def stored(node):
    return kubeadm_documents.for_init(node.settings["control_plane"])[1]


def runs(built, version, etcd):
    built.m1["membership"]["static_pods"]["etcd"]["image"] = f"registry.lab:5000/etcd:{etcd}"
    return built.runs_version(version)


@pytest.mark.parametrize("version", ["1.23.0", "1.23.14", "1.24.3", "1.25.4"])
def test_a_release_with_an_unsound_etcd_is_founded_on_a_sound_one(bare, version):
    master = bare.set(K8S_VERSION=version).node("m1")
    assert master.settings["control_plane"]["version"] == version
    assert (etcd_images(master), stored(master)["etcd"]) == ([SOUND], {"local": {"imageTag": SOUND}})
    assert bare.found("etcd-unsound") == []


@pytest.mark.parametrize("version", ["1.23.15", "1.27.0", "1.34.3"])
def test_any_other_release_keeps_kubeadms_choice(bare, version):
    assert "etcd" not in stored(bare.set(K8S_VERSION=version).node("m1"))


def test_an_init_that_was_cut_short_before_etcds_manifest_is_finished_on_a_sound_one(built):
    member = built.runs_version("1.23.0").m1["membership"]
    member |= {"joined": False, "unfinished": "init"}
    del member["static_pods"]["etcd"]
    assert stored(built.node("m1"))["etcd"]["local"]["imageTag"] == SOUND


@pytest.mark.parametrize(("etcd", "found"), [("3.5.1-0", [("warning", None)]), (SOUND, [])])
def test_a_cluster_that_exists_keeps_its_etcd(built, etcd, found):
    assert etcd_images(runs(built, "1.23.0", etcd).node("m1")) == [etcd]
    assert built.found("etcd-unsound") == found


@pytest.mark.parametrize(("recorded", "etcd"), [({}, "3.5.1-0"), ({"etcd": SOUND}, SOUND)])
def test_a_restore_runs_the_etcd_of_its_backup(bare, recorded, etcd):
    running = Running("1.23.0", "10.8.0.0/16", "10.9.0.0/16", "registry.k8s.io", **recorded)
    assert resolve(bare.config, dataclasses.replace(bare.observe()[0], assumed=running)).release.etcd == etcd


@pytest.mark.parametrize(
    ("goal", "etcd", "pinned"), [("1.24.3", SOUND, True), ("1.24.17", SOUND, False), ("1.27.16", "3.5.12-0", False)]
)
def test_an_upgrade_keeps_the_pin_only_while_it_is_needed(built, goal, etcd, pinned):
    fleet = runs(built, "1.23.0", SOUND).observe()[0]
    desired = resolve(built.config, dataclasses.replace(fleet, assumed=upgrades.assumed(fleet, goal)))
    pin = upgrade.module_settings(desired.master, desired)["kubeadm_upgrade"]["etcd_pin"]
    config = etcd_pin.config_for({"etcd": {"local": {"dataDir": "/var/lib/etcd", "imageTag": SOUND}}}, **pin)
    assert config["etcd"]["local"] == {"dataDir": "/var/lib/etcd"} | ({"imageTag": SOUND} if pinned else {})
    assert etcd_images(desired.master) == [etcd]


@pytest.mark.parametrize("wanted", [True, False])
@pytest.mark.parametrize("etcd", [{"local": {"imageTag": "3.5.9-0"}}, {"external": {"endpoints": []}}])
def test_someone_elses_etcd_is_left_alone(etcd, wanted):
    assert etcd_pin.config_for({"etcd": etcd}, SOUND, wanted) == {"etcd": etcd}


def test_a_bundle_with_only_the_unsound_etcd_founds_nothing_unasked_and_still_serves_its_cluster(bare, built):
    pack(bare, "1.23.0")
    assert bare.found("etcd-unsound") == [("error", None)]
    assert bare.found("bundle-unsuitable") == []
    assert runs(built, "1.23.0", "3.5.1-0").set(BUNDLE="site.bundle").found("etcd-unsound") == [("warning", None)]


def test_a_new_bundle_holds_both(bare):
    config = bare.set(K8S_VERSION="1.23.0").config
    held = {image.original for image in Needs(config, release_for(config, None)).images()}
    assert {f"registry.k8s.io/etcd:{tag}" for tag in (SOUND, "3.5.1-0")} <= held
