import pytest

from provision.planning import upgrades
from tests.unit.node.states import refusal


def at(fleet, version):
    for pod in fleet.m1["membership"]["static_pods"].values():
        pod["image"] = pod["image"].replace("1.34.3", version)
    for parts in fleet.parts.values():
        for name in ("kubelet", "kubeadm"):
            parts["packages"]["installed"][name]["version"] = f"{version}-1.1"
    return fleet


def stages(fleet, asked):
    return upgrades.stages(fleet.set(K8S_VERSION=asked).config, fleet.observe()[0])


@pytest.mark.parametrize(
    ("now", "asked", "passed"),
    [
        ("1.34.3", "1.34", []),
        ("1.34.3", "", []),
        ("1.34.1", "1.34.3", ["1.34.3"]),
        ("1.31.4", "1.34.3", ["1.32.13", "1.33.13", "1.34.3"]),
    ],
)
def test_it_goes_one_minor_at_a_time(built, now, asked, passed):
    assert stages(at(built, now), asked) == passed


@pytest.mark.parametrize("asked", ["1.33", "1.34.2"])
def test_a_downgrade_is_refused(built, asked):
    assert "cannot be downgraded" in refusal(stages, built, asked)["message"]


@pytest.mark.parametrize("note", [{}, {"done": "1.34.3"}])
def test_a_lagging_worker_is_finished_first_and_apply_keeps_off_it(built, note):
    built.w1["upgrade"] = note
    built.w1["packages"]["installed"]["kubelet"]["version"] = "1.33.4-1.1"
    built.m1["upgrade"] = {"done": "1.34.3"}
    assert built.found("upgrade-unfinished") == [("error", "w1")]
    assert stages(built, "1.35.1") == ["1.34.3", "1.35.1"]


def test_a_master_that_had_only_begun_is_finished(built):
    at(built, "1.33.4").m1["upgrade"] = {"to": "1.34.3", "leads": True}
    assert built.found("upgrade-unfinished") == [("error", None)]
    assert stages(built, "1.34.3") == ["1.34.3"]


def test_an_addon_that_a_later_stage_breaks_is_found_before_the_first(built):
    built.equip("w1", "a2")
    found = upgrades.incompatibilities(built.config, built.observe()[0], ["1.34.11", "1.35.8"])
    assert [(one.id, "1.35" in one.message) for one in found] == [("addon-version-unsupported", True)]


@pytest.mark.parametrize(
    ("version", "repository"), [("1.24.3", "k8s.gcr.io"), ("1.24.17", "registry.k8s.io"), ("1.25.0", "registry.k8s.io")]
)
def test_kubeadm_renames_the_retired_registry(built, version, repository):
    built.m1["membership"]["static_pods"]["kube-apiserver"]["image"] = "k8s.gcr.io/kube-apiserver:v1.23.0"
    assert upgrades.assumed(built.observe()[0], version).image_repository == repository


@pytest.mark.parametrize(
    ("verb", "goal", "count"), [("POST", "1.25.3", 1), ("LIST", "1.25.3", 0), ("POST", "1.24.3", 0)]
)
def test_writes_to_an_api_that_goes_are_found(verb, goal, count):
    line = f'apiserver_request_total{{group="policy",resource="podsecuritypolicies",verb="{verb}",version="v1beta1"'
    assert len(list(upgrades.removed_apis([line], "1.23.6", goal))) == count


def test_no_kubelet_is_left_two_minors_behind(built):
    built.registered("w2")["info"]["kubeletVersion"] = "v1.33.4"
    assert [one.id for one in upgrades.unfit_nodes(built.observe()[0], {"m1", "w1"}, "1.35.1")] == ["upgrade-refused"]
