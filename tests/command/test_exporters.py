"""MONITORING=yes: the exporters of the GPUs' and NPUs' metrics."""

import re

import pytest

from provision import catalogue
from provision import config as settings
from provision.cluster.plugins.plugin_utils.artifacts.downloads import name_of
from provision.resolve.needs import Needs
from tests.command.fleet import Fleet
from tests.command.standins import manifests
from tests.command.test_driver_upgrades import NEW, with_packages

DCGM, NPU = "kube-system/dcgm-exporter", "npu-exporter/npu-exporter"


@pytest.fixture
def monitored(once, mixed):
    """m1, w1 with GPUs and w2 with NPUs."""
    return once(lambda: mixed.set(MONITORING="yes").after("apply --yes"))


def exporters(fleet):
    return {name for name in fleet.api.names("DaemonSet") if "exporter" in name}


def pods(fleet):
    """The uid of each exporter's pod, by its node."""
    found = [pod for name, pod in fleet.api.stored("Pod").items() if "exporter" in name]
    return {pod["spec"]["nodeName"]: pod["metadata"]["uid"] for pod in found}


def install_by_hand(fleet, kind, name):
    fleet.api.create(manifests._namespace(name.partition("/")[0]))
    fleet.api.create(manifests._workload(kind, name, "theirs", nodeSelector={"theirs": "only"}))
    return fleet.api.get(kind, name)["spec"]


def notes(run, id="addon-foreign"):
    return [finding["message"] for finding in run.findings(id=id)]


def test_each_runs_on_its_vendors_nodes_whatever_their_taints(monitored):
    assert exporters(monitored) == {DCGM, NPU} and sorted(pods(monitored)) == ["w1", "w2"]
    assert monitored.run("plan").expect(0).changes() == []
    before = pods(monitored)
    monitored.set(NODE_TAINTS="team=a:NoExecute").run("apply --allow taint-eviction").expect(0)
    assert pods(monitored) == before
    listed = {addon["name"]: addon["image"] for addon in monitored.run("status").expect(0).document["addons"]}
    assert listed[DCGM].startswith("registry.lab:5000/nvidia/k8s/dcgm-exporter:")


def test_without_the_key_or_the_hardware_there_is_none(mixed, built):
    built.set(MONITORING="yes").run("apply --yes").expect(0)
    assert exporters(mixed) == exporters(built) == set()


def test_drift_is_planned_and_repaired(monitored):
    monitored.api.delete("DaemonSet", NPU)
    monitored.api.delete("ConfigMap", f"{DCGM}-counters")
    assert {change["role"] for change in monitored.run("plan").expect(3).changes()} == {"mindcluster", "dcgm_exporter"}
    monitored.run("apply --yes").expect(0)
    assert sorted(pods(monitored)) == ["w1", "w2"] and monitored.api.get("ConfigMap", f"{DCGM}-counters")


@pytest.mark.parametrize("value", ["no", None])
def test_they_go_only_with_consent(monitored, value):
    monitored.set(MONITORING=value).run("apply --yes").expect(3)
    assert exporters(monitored) == {DCGM, NPU}
    monitored.run("apply --yes --allow remove-addon,remove-settings").expect(0)
    assert exporters(monitored) == set() and monitored.run("plan").expect(0).changes() == []


def test_the_npu_exporter_that_ascend_components_names_is_the_same_one_and_outlasts_the_key(mixed):
    mixed.set(ASCEND_COMPONENTS="npu-exporter").run("apply").expect(0)
    before = pods(mixed)
    assert exporters(mixed) == {NPU}
    mixed.set(MONITORING="yes").run("apply --yes").expect(0)
    mixed.set(MONITORING="no").run("apply --yes --allow remove-addon").expect(0)
    assert pods(mixed) == before


@pytest.mark.parametrize("fault", ["silence", "kill_driver"])
def test_nodes_out_of_sight_keep_them(monitored, fault):
    for node in (monitored.w1, monitored.w2):
        getattr(node, fault)()
    monitored.run("apply --yes --allow remove-addon")
    assert exporters(monitored) == {DCGM, NPU}


@pytest.mark.parametrize(
    ("kind", "name", "ours"),
    [
        ("DaemonSet", "monitoring/my-dcgm-exporter", NPU),
        ("Deployment", "gpu-operator/gpu-operator", NPU),
        ("DaemonSet", NPU, DCGM),
    ],
)
def test_someone_elses_copy_is_left_alone(mixed, kind, name, ours):
    theirs = install_by_hand(mixed, kind, name)
    assert notes(mixed.run("plan")) == []
    (note,) = notes(mixed.set(MONITORING="yes").run("apply --yes").expect(0))
    assert name in note and exporters(mixed) - {name} == {ours}
    mixed.set(MONITORING="no").run("apply --yes --allow remove-addon").expect(0)
    assert mixed.api.get(kind, name)["spec"] == theirs


def test_ours_can_still_be_removed_once_someone_else_has_installed_theirs(monitored):
    theirs = {"a/nvidia-dcgm-exporter", "b/npu-exporter"}
    for name in theirs:
        install_by_hand(monitored, "DaemonSet", name)
    assert monitored.run("plan").expect(0).changes() == []
    monitored.set(MONITORING="no").run("apply --yes --allow remove-addon").expect(0)
    assert exporters(monitored) == theirs


def test_ours_is_still_repaired_beside_a_gpu_operator_that_came_later(monitored):
    install_by_hand(monitored, "Deployment", "gpu-operator/gpu-operator")
    monitored.api.delete("Service", DCGM)
    monitored.run("apply --yes").expect(0)
    assert DCGM in monitored.api.names("Service")


def test_it_says_when_the_npus_get_none_because_mindcluster_is_someone_elses(mixed):
    install_by_hand(mixed, "DaemonSet", "theirs/ascend-device-plugin")
    run = mixed.set(MONITORING="yes").run("plan")
    assert any("The NPUs have no exporter" in note for note in notes(run)) and not run.changes(role="mindcluster")


def test_it_mounts_the_folder_that_most_gpu_nodes_give_kubelet(tmp_path):
    fleet = Fleet(tmp_path / "site", workers=("nvidia", "nvidia", "nvidia"))
    for name in ("w2", "w3"):
        fleet.host_vars(name, "DATA_DIR: /data\n")
    inventory = fleet.set(MONITORING="yes").run("inventory --resolve").document["yaml"]
    assert re.search(r'(?s)dcgm_exporter_settings.*?kubelet_dir: \S* "(.*?)"', inventory)[1] == "/data/kubelet"
    (note,) = notes(fleet.run("precheck"), "exporter-kubelet-dirs-differ")
    assert "of w1 will not name pods" in note


def test_a_change_of_mig_and_a_new_driver_each_make_the_dcgm_exporter_anew(monitored):
    seen = [pods(monitored)]
    monitored.host_vars("w1", "MIG_PROFILES: 3g.71gb*2\n")
    run = monitored.run("apply --yes").expect(0)
    assert any("Recreate the exporter's pod" in change["summary"] for change in run.changes(role="plugin_restart"))
    seen.append(pods(monitored))
    with_packages(monitored).set(NVIDIA_DRIVER=NEW).run("upgrade drivers --yes").expect(0)
    seen.append(pods(monitored))
    assert [len({uids[node] for uids in seen}) for node in ("w1", "w2")] == [3, 1]


def test_images_lists_them_at_each_mirror(bare):
    def listed(**keys):
        return bare.unset("IMAGE_REGISTRY").set(**keys).run("images", json=False).expect(0).printed

    assert "exporter" not in listed()
    printed = listed(MONITORING="yes", MIRROR="cn")
    assert "m.daocloud.io/nvcr.io/nvidia/k8s/dcgm-exporter:" in printed and "ascendhub/npu-exporter:" in printed


def test_a_bundle_gets_their_files(bare):
    def files(**keys):
        config = settings.load(bare.write_config("env.conf", **keys), {})
        return [name_of(file) for file in Needs(config, catalogue.release("1.34.3")).files("aarch64")]

    added = sorted(name for name in set(files(MONITORING="yes")) - set(files()) if "exporter" in name)
    assert added == ["Ascend-mindxdl-npu-exporter_26.1.0_linux-aarch64.zip", "dcgm-exporter.yaml"]


def test_reset_takes_them_with_the_cluster_and_apply_brings_them_back(monitored):
    monitored.run("reset --yes").expect(0)
    assert not any(node.cluster for node in monitored.nodes)
    monitored.run("apply --yes").expect(0)
    assert {NPU, DCGM} <= set(monitored.m1.cluster.names("DaemonSet"))
