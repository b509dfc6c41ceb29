"""A node that fails, is silent or is locked costs only itself, and a rerun finishes the work."""

import pytest

from tests.command.node import OBSERVERS


def test_a_broken_step_stops_only_its_node(bare):
    bare.w1.break_step("containerd")
    run = bare.run("apply").expect(1)
    assert run.errors() == [("w1", "step-failed")]
    assert run.roles("w1") == ["host"]
    assert bare.api.names("Node") == ["m1", "w2"]

    bare.w1.mend()
    rerun = bare.run("apply").expect(0)
    assert rerun.roles("w1")[0] == "containerd"
    assert rerun.roles("w2") == []
    assert bare.api.names("Node") == ["m1", "w1", "w2"]


def test_a_kubeadm_that_failed_is_finished_without_a_reset(bare):
    bare.w1.fail_program("kubeadm", "join", times=1)
    assert bare.run("apply").expect(1).errors() == [("w1", "kubeadm-failed")]
    assert bare.run("apply").expect(0).changes("done", node="w1", summary="Finish the interrupted kubeadm join")


def test_a_silent_worker_does_not_hold_up_the_others(bare):
    bare.w1.silence()
    assert bare.run("apply").expect(1).errors() == [(bare.w1.address, "node-unreachable")]
    assert bare.api.names("Node") == ["m1", "w2"]


def test_nothing_joins_while_the_master_is_silent(bare):
    bare.m1.silence()
    run = bare.run("apply --yes").expect(1)
    assert "join" not in [effect.role for effect in run.effects]


def test_a_dead_api_is_named(built):
    built.api.down = True
    assert built.run("apply --yes").expect(1).errors() == [("", "api-server-down")]


def test_a_locked_master_refuses_the_run_before_any_look(built):
    built.m1.lock("another run")
    run = built.run("apply --yes").expect(1)
    assert run.errors() == [("m1", "node-locked")]
    assert "another run" in run.findings(id="node-locked")[0]["message"]
    assert run.playbooks == []


def test_a_locked_worker_is_left_alone(bare):
    bare.w1.lock()
    run = bare.run("apply").expect(1)
    assert run.errors() == [("w1", "node-locked")]
    assert run.roles("w1") == []
    assert bare.api.names("Node") == ["m1", "w2"]


@pytest.mark.parametrize("line", ["apply --limit w2", "apply --limit 198.51.100.22", "maintain w2 --yes --reason x"])
def test_a_command_about_some_workers_locks_only_them_and_the_masters(built, line):
    built.w1.lock()
    built.w2.lock()
    assert ("w2", "node-locked") in built.run(line).expect(1).errors()
    built.w2.lock("")
    run = built.run(line).expect(0)
    assert built.world.locked == ["m1", "w2"]
    # Only its first look shows which address is w2, so it gets another under the lock.
    assert (run.node("w1")["calls"], run.node("w2")["calls"]) == (1, 2 if "w2" in line else 1)


def test_a_look_needs_no_lock(built):
    built.m1.lock()
    assert built.run("plan").expect(0).errors() == []


@pytest.mark.parametrize(("hang", "id"), [(False, "probe-failed"), (True, "node-hung")])
def test_a_failed_probe_blocks_its_node(bare, hang, id):
    bare.w1.fail_probe("containerd", hang)
    run = bare.run("apply").expect(1)
    assert run.errors() == [("w1", id)]
    assert run.roles("w1") == []


@pytest.mark.parametrize("observer", OBSERVERS)
def test_no_probe_that_fails_on_every_node_leads_to_a_change(built, observer):
    for node in built.nodes:
        node.fail_probe(observer)
    assert built.run("apply --yes").effects == []


def test_a_hung_tool_blocks_its_node(mixed):
    mixed.w2.break_tool(hang=True)
    assert ("w2", "accelerator-tool-hung") in mixed.run("plan").expect(1).errors()
