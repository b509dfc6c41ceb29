"""Which clusters get the API server's optional features, and when."""

from tests.unit.driver.fleets import Fleet

NO_FLAGS = {"feature-gates": {}, "runtime-config": {}}


def restarts(fleet):
    return [(step.node, step.consent) for step in fleet.steps() if step.role == "api_server"]


def test_a_new_cluster_gets_mutating_policies_before_it_has_an_npu(tmp_path):
    assert Fleet("bare", tmp_path).node("m1").settings["control_plane"]["api_features"] == ["mutating-policies"]


def test_one_worker_on_docker_is_enough_for_cri_dockerds_gate(tmp_path):
    fleet = Fleet("bare", tmp_path).set(K8S_VERSION="1.36.3")
    assert fleet.node("m1").settings["control_plane"]["api_features"] == []
    fleet.host_vars("w1", "CONTAINER_RUNTIME: docker")
    assert fleet.node("m1").settings["control_plane"]["api_features"] == ["cri-dockerd-streams"]


def test_a_running_server_is_restarted_only_for_npus_and_only_if_it_is_ours(tmp_path):
    fleet = Fleet("built-1.34", tmp_path)
    fleet.m1["api_server"] |= {"flags": NO_FLAGS, "stored": NO_FLAGS}
    assert restarts(fleet) == []
    fleet.equip("w1", "a2")
    assert restarts(fleet) == [("m1", {"api-restart"})]
    fleet.m1["adopted"] = True
    assert restarts(fleet) == []
    assert "api_features" not in fleet.node("m1").settings["control_plane"]
