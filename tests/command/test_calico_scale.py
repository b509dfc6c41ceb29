"""Typha and route reflectors, on a few nodes that ask for them. tests/unit has the numbers at which they come."""

import pytest

from provision import catalogue
from provision.cluster.plugins.plugin_utils.addons.calico import BGP_PEER, REFLECTOR_LABEL
from provision.features.addons import typha
from tests.command.standins import controllers, downloads

TYPHA, CALICO_NODE = "kube-system/calico-typha", "kube-system/calico-node"
BOTH = {"CALICO_TYPHA": "yes", "CALICO_REFLECTORS": "yes"}


def uses_typha(fleet):
    container = fleet.api.get("DaemonSet", CALICO_NODE)["spec"]["template"]["spec"]["containers"][0]
    return any(variable["name"] == "FELIX_TYPHAK8SSERVICENAME" for variable in container["env"])


def reflectors(fleet):
    return [name for name, node in fleet.api.stored("Node").items() if REFLECTOR_LABEL in node["metadata"]["labels"]]


def has_mesh(fleet):
    settings = fleet.api.get("BGPConfiguration", "default")
    return settings is None or settings["spec"]["nodeToNodeMeshEnabled"]


def roles(run):
    return [effect.role for effect in run.effects]


@pytest.fixture
def large(converged):
    return converged("nvidia", "cpu", "cpu")


def test_a_new_cluster_has_both_from_the_start_and_needs_no_consent(bare):
    run = bare.set(**BOTH).run("apply").expect(0)
    assert (uses_typha(bare), has_mesh(bare), sorted(reflectors(bare))) == (True, False, ["m1", "w1", "w2"])
    assert roles(run).count("calico") == 1
    assert bare.run("apply").expect(0).effects == []


def test_typhas_image_costs_no_second_look(bare, monkeypatch):
    monkeypatch.setattr(typha, "ABOVE_NODES", 2)
    assert bare.run("precheck").expect(0).playbooks == ["snapshot"]


def test_the_master_alone_becomes_ready_and_the_workers_follow(bare):
    bare.set(**BOTH).run("master").expect(0)
    assert reflectors(bare) == ["m1"]
    bare.run("worker").expect(0)
    assert sorted(reflectors(bare)) == ["m1", "w1", "w2"]
    assert bare.run("apply").expect(0).effects == []


def test_a_running_cluster_gets_typha_only_with_consent_and_open_ports(built):
    built.w1.enable_ufw()
    built.run("apply --allow firewall").expect(0)
    built.set(CALICO_TYPHA="yes")
    for consent in ("", "--allow addon-restart"):
        built.run(f"apply {consent}").expect(3)
        assert not uses_typha(built)
    built.run("apply --allow addon-restart,firewall").expect(0)
    assert uses_typha(built) and any("5473" in rule for rule in built.w1.firewall_rules)
    assert built.run("apply").expect(0).effects == []


def test_calico_node_is_left_as_it_is_while_no_typha_is_ready(built, monkeypatch):
    with monkeypatch.context() as patch:
        fits = controllers._fits
        patch.setattr(controllers, "_fits", lambda spec, node: not spec.get("hostNetwork") and fits(spec, node))
        run = built.set(CALICO_TYPHA="yes").run("apply --yes").expect(1)
        assert "calico-typha had no ready pod" in run.printed
        assert built.api.get("Deployment", TYPHA) and not uses_typha(built)
    built.run("apply --yes").expect(0)
    assert uses_typha(built)


def test_a_running_cluster_leaves_the_mesh_only_with_consent_and_in_order(large):
    assert large.set(CALICO_REFLECTORS="yes").run("apply --yes").expect(3).effects == []
    run = large.run("apply --allow pod-network").expect(0)
    assert roles(run) == ["calico", "labels", "calico"]
    assert (has_mesh(large), sorted(reflectors(large))) == (False, ["m1", "w2", "w3"])
    assert large.run("apply").expect(0).effects == []


def test_no_worker_leaves_the_mesh_before_it_has_a_peering(built):
    built.set(CALICO_REFLECTORS="yes").run("worker --yes").expect(0)
    assert reflectors(built) == []


def test_the_mesh_stays_while_there_is_one_reflector_and_the_rest_of_the_move_needs_consent_again(built):
    built.set(CALICO_REFLECTORS="yes").run("apply --yes --allow pod-network --limit m1").expect(0)
    assert (has_mesh(built), reflectors(built)) == (True, ["m1"])
    assert built.run("apply").expect(3).effects == []
    built.run("apply --yes --allow pod-network").expect(0)
    assert not has_mesh(built)


def test_neither_goes_when_the_cluster_no_longer_calls_for_it(built):
    built.set(**BOTH).run("apply --yes --allow pod-network").expect(0)
    assert built.unset(*BOTH).run("apply --yes").expect(0).effects == []
    assert built.set(**dict.fromkeys(BOTH, "no")).run("apply --yes").expect(0).effects == []


def test_a_deleted_peering_is_put_back_without_consent(bare):
    bare.set(**BOTH).run("apply").expect(0)
    bare.api.delete("BGPPeer", BGP_PEER)
    bare.run("apply").expect(0)
    assert bare.api.get("BGPPeer", BGP_PEER)


def test_a_removed_reflector_is_replaced(large):
    large.set(CALICO_REFLECTORS="yes").run("apply --yes --allow pod-network").expect(0)
    large.run("remove w3 --yes").expect(0)
    large.set(WORKERS=f"{large.w1.address},{large.w2.address}")
    large.run("apply").expect(3)
    large.run("apply --allow pod-network").expect(0)
    assert sorted(reflectors(large)) == ["m1", "w1", "w2"]


@pytest.fixture(params=["bare", "built"])
def without_typha(request, monkeypatch):
    """A fleet that is large enough for Typha, before its install and after."""
    fleet = request.getfixturevalue(request.param)
    monkeypatch.setattr(typha, "ABOVE_NODES", 2)
    return fleet


def goes_without_typha_unless_asked(fleet, error):
    for _ in range(2):
        run = fleet.run("apply --yes").expect(0)
        assert "Calico goes without Typha" in run.printed
    assert (run.effects, uses_typha(fleet), fleet.api.get("Deployment", TYPHA)) == ([], False, None)
    assert {id for _, id in fleet.set(CALICO_TYPHA="yes").run("apply --yes").expect(1).errors()} == {error}
    assert not uses_typha(fleet)
    fleet.unset("CALICO_TYPHA")


def test_a_registry_without_typha_fails_no_run(without_typha):
    image = f"registry.lab:5000/calico/typha:v{catalogue.release('1.34.3').calico}"
    for node in without_typha.nodes:
        node.mirror_faults[image] = {"direct": "refused"}
    goes_without_typha_unless_asked(without_typha, "registry-unreachable")
    for node in without_typha.nodes:
        node.mirror_faults.clear()
    without_typha.run("apply --yes --allow pod-network").expect(0)
    assert uses_typha(without_typha)


def test_a_timer_does_not_give_a_growing_cluster_typha_and_its_new_node_joins_meanwhile(bare, monkeypatch):
    """A security group may close Typha's port, and nothing on the nodes shows that."""
    bare.run("apply --limit m1,w1").expect(0)
    monkeypatch.setattr(typha, "ABOVE_NODES", 2)
    assert "closes TCP 5473" in bare.run("apply --yes").expect(3).printed
    assert (bare.api.names("Node"), uses_typha(bare)) == (["m1", "w1", "w2"], False)
    bare.run("apply --yes --allow pod-network").expect(0)
    assert uses_typha(bare)


def test_a_mirror_without_typhas_manifest_fails_no_run(without_typha, monkeypatch):
    downloads.withhold(monkeypatch, "calico-typha.yaml")
    goes_without_typha_unless_asked(without_typha, "download-failed")


def unmark(fleet, *names):
    for name in names:
        del fleet.api.stored("Node")[name]["metadata"]["labels"][REFLECTOR_LABEL]


@pytest.mark.parametrize("command", ["remove w3 --yes", "maintain w3 --reason fan --yes", "reset --limit w3 --yes"])
def test_the_last_reflector_is_not_taken_out_of_service(large, command):
    large.set(CALICO_REFLECTORS="yes").run("apply --yes --allow pod-network").expect(0)
    unmark(large, "m1", "w2")
    run = large.run(command).expect(1)
    assert (run.errors(), run.effects) == ([("", "calico-reflectors-down")], [])
    large.run("apply --allow pod-network").expect(0)
    large.run(command).expect(0)


def test_reflectors_in_maintenance_are_made_up_for(large):
    large.set(CALICO_REFLECTORS="yes").run("apply --yes --allow pod-network").expect(0)
    for name in ("w2", "w3"):
        large.run(f"maintain {name} --reason fan --yes").expect(0)
    large.run("apply --allow pod-network").expect(0)
    assert sorted(reflectors(large)) == ["m1", "w1", "w2", "w3"]


def test_a_cluster_that_has_lost_every_reflector_is_repaired_without_consent(bare):
    bare.set(**BOTH).run("apply").expect(0)
    unmark(bare, "m1", "w1", "w2")
    bare.run("apply").expect(0)
    assert sorted(reflectors(bare)) == ["m1", "w1", "w2"]
