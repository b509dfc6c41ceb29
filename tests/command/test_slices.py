"""The resolved inventory, run in slices on simulated nodes. tests/programs has the same through the real Ansible."""

import pytest

from provision.cluster.plugins.module_utils.core import step_lock
from provision.cluster.plugins.module_utils.core.change import locked
from provision.cluster.plugins.plugin_utils import slices
from tests.command.fleet import Fleet
from tests.command.standins import modules, runner, seams


def resolve(fleet):
    return fleet.run("inventory --resolve").expect(0).document["inventory"]["all"]


def fitted(resolved, names):
    """The inventory of the slice that has these hosts, as `add_host` leaves it."""
    groups = {
        group: {name: dict(own) for name, own in members["hosts"].items() if name in names}
        for group, members in resolved["children"].items()
    }
    masters, first = groups["masters"], resolved["vars"]["provision_master"]
    for added in slices.additions(resolved["vars"]["provision_fleet"], first, masters.get(first), names, set(names)):
        masters.setdefault(added["name"], {}).update({key: added[key] for key in added.keys() - {"name", "groups"}})
    return {"all": {"vars": resolved["vars"], "children": {group: {"hosts": groups[group]} for group in groups}}}


def run_slice(fleet, resolved, *names):
    """Return each failure's host and problem."""
    events, fleet.world.effects = [], []
    with pytest.MonkeyPatch.context() as patch, seams.replaced(fleet.world):
        patch.setenv("HOME", str(fleet.home))
        for playbook in ("nodes", "cluster"):
            runner.Runner(fleet.world).play_inventory(playbook, fitted(resolved, names), {}, events.append, False)
    return {event.host: event.result.get("problem", event.result) for event in events if event.status == "failed"}


@pytest.mark.parametrize("others", [[("w1",), ("w2",)], [("w2", "w1")]])
def test_slices_build_the_cluster_and_then_change_nothing(bare, others):
    resolved = resolve(bare.set(NODE_LABELS="rack=7", STORAGE="local-path"))
    for names in [("m1",), *others]:
        assert run_slice(bare, resolved, *names) == {}
    assert bare.w2.labels["rack"] == "7"
    assert bare.run("plan").expect(0).changes() == []
    for names in [*others, ("m1",)]:
        assert (run_slice(bare, resolved, *names), bare.world.effects) == ({}, [])


def test_a_slice_that_runs_before_the_masters_prepares_its_nodes_and_says_why_it_stops(bare):
    resolved = resolve(bare)
    problem = run_slice(bare, resolved, "w1")["w1"]
    assert problem["id"] == "join-token-failed" and "has not founded the cluster" in problem["message"]
    assert bare.w1.has_program("kubeadm") and not bare.m1.has_program("kubeadm")
    assert run_slice(bare, resolved, "m1", "w2") == {}
    assert run_slice(bare, resolved, "w1") == {}
    assert [(effect.node, effect.role) for effect in bare.world.effects] == [("w1", "join"), ("m1", "labels")]


def test_a_node_that_fails_fails_only_its_own_slice(bare):
    resolved = resolve(bare.set(NODE_LABELS="rack=7"))
    bare.w1.break_step("containerd")
    assert run_slice(bare, resolved, "m1") == {}
    assert "w1" in run_slice(bare, resolved, "w1")
    assert run_slice(bare, resolved, "w2") == {}


def test_all_masters_go_with_the_first(tmp_path):
    fleet = Fleet(tmp_path / "site", masters=3)
    resolved = resolve(fleet)
    assert (run_slice(fleet, resolved, "m3"), fleet.world.effects) == ({}, [])
    assert run_slice(fleet, resolved, "m1", "w1") == {}
    assert fleet.api.names("Node") == ["m1", "m2", "m3", "w1"]
    assert run_slice(fleet, resolved, "m2", "w2") == {}
    assert "m2" not in {effect.node for effect in fleet.world.effects}
    assert fleet.run("plan").expect(0).changes() == []


def test_a_slice_waits_for_the_devices_of_its_own_nodes_only(mixed):
    resolved = resolve(mixed)
    for names in (["w1"], ["m1", "w1"]):
        health = fitted(resolved, names)["all"]["children"]["masters"]["hosts"]["m1"]["health_settings"]
        assert (health["nodes"], health["devices"]) == (names, {"w1": "nvidia.com/gpu"})
        assert health["workloads"]


def test_a_guest_labels_its_nodes_while_the_master_takes_a_step(built):
    def refuse(name):
        raise locked("another slice")

    resolved = resolve(built.set(NODE_LABELS="rack=7"))

    def label(*names):
        wanted = fitted(resolved, names)["all"]["children"]["masters"]["hosts"]["m1"]["labels_settings"]
        with seams.replaced(built.world), pytest.MonkeyPatch.context() as patch:
            patch.setattr(step_lock, "alone", refuse)
            return modules.run_module(built.m1, "labels", {"settings": wanted})

    assert label("m1")["problem"]["id"] == "node-locked"
    assert label("w1")["changed"]
    assert ("rack" in built.w1.labels, "rack" in built.w2.labels) == (True, False)


def test_workers_join_at_once_unless_the_masters_or_the_endpoint_change(bare, built):
    assert resolve(bare)["vars"]["provision_joins_at_once"]
    assert resolve(built)["vars"]["provision_joins_at_once"]
    assert not resolve(built.set(API_VIP="198.51.100.10"))["vars"]["provision_joins_at_once"]


def test_the_inventory_names_no_folder_of_this_machine(mixed):
    assert str(mixed.folder) not in mixed.run("inventory --resolve").expect(0).document["yaml"]
