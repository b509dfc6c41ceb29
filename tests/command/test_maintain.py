"""`provision maintain`: a node is drained and left alone, and comes back only once its devices pass."""

import pytest

START = "maintain w1 --reason 'GPU 2 换卡 {{ x }}'"
END = "maintain w1 --end"


@pytest.fixture
def resting(once, mixed):
    return once(lambda: mixed.after(START))


def is_closed(node):
    return node.is_cordoned and node.taints == ["maintenance"]


def test_it_drains_and_marks_the_node_and_a_second_run_changes_nothing(mixed):
    mixed.api.add_pod("default/train", "w1", devices=[0])
    mixed.run(START).expect(0)
    assert is_closed(mixed.w1) and "default/train" in mixed.api.evictions
    assert mixed.run(START).expect(0).changes() == []
    (note,) = mixed.run("status").expect(0).findings(node="w1")
    assert note["id"] == "node-in-maintenance" and note["evidence"].startswith("GPU 2 换卡 {{ x }} (")


def test_a_pod_that_would_not_come_back_holds_it_all(mixed):
    mixed.api.add_pod("default/notebook", "w1", owner=None)
    mixed.run(f"{START} --yes").expect(3)
    assert (mixed.w1.taints, mixed.w1.is_cordoned) == ([], False)
    mixed.run(f"{START} --allow unowned-pods").expect(0)


def test_a_drain_that_fails_marks_nothing(mixed):
    mixed.api.failing.append("drain node/w1")
    assert mixed.run(START).expect(1).errors() == [("m1", "drain-failed")]
    assert (mixed.w1.taints, mixed.w1.is_cordoned) == ([], False)


@pytest.mark.parametrize("command", ["apply", "plan", "status", "precheck", "doctor", "worker", "certs", "upgrade"])
@pytest.mark.parametrize("state", ["off", "broken"])
def test_every_command_leaves_it_alone_and_succeeds(resting, command, state):
    resting.w1.stop("kubelet")
    resting.w1.kill_driver()
    if state == "off":
        resting.w1.silence()
    before = resting.picture()
    run = resting.run(command).expect(0)
    assert (run.changes(), run.effects, resting.picture()) == ([], [], before)
    assert run.node("w1")["outcome"] == "skipped"
    assert [finding["id"] for finding in run.findings(node="w1")] == ["node-in-maintenance"]


def test_the_other_nodes_are_still_repaired(resting):
    resting.w1.silence()
    resting.w2.stop("kubelet")
    resting.set(NODE_LABELS="a=b").run("apply").expect(0)
    assert resting.w2.runs("kubelet") and "a" not in resting.w1.labels and is_closed(resting.w1)


def test_it_is_left_alone_while_the_api_is_down(resting):
    resting.w1.stop("kubelet")
    resting.api.down = True
    assert resting.run("apply --yes").roles("w1") == []


def test_a_node_that_is_off_already_can_be_marked_by_its_name(mixed):
    mixed.w1.silence()
    mixed.run(START).expect(0)
    mixed.run("apply").expect(0)
    assert mixed.run(END).expect(1).errors() == [(mixed.w1.address, "node-unreachable")]
    assert is_closed(mixed.w1)


def test_the_end_converges_it_and_tries_a_device_while_it_is_still_closed(resting):
    resting.w1.stop("kubelet")
    resting.w2.silence()
    run = resting.run(END).expect(0)
    assert list(resting.api.trials.values()) == [("w1", "nvidia.com/gpu", False)]
    assert (resting.w1.taints, resting.w1.is_cordoned, resting.w1.runs("kubelet")) == ([], False, True)
    assert run.document["next"] == ["w1 is back in service."]
    assert resting.run(END).expect(0).changes() == []


@pytest.mark.parametrize(
    ("fault", "id"),
    [
        (lambda node: node.kill_driver(), "nvidia-driver-unavailable"),
        (lambda node: node.lose_device(1), "accelerator-missing"),
        (lambda node: node.xid(1, 48), "accelerator-unhealthy"),
        (lambda node: setattr(node, "gives_devices", False), "nvidia-runtime-not-default"),
        (lambda node: node.add_holder(0), "device-not-tested"),
    ],
)
def test_the_end_leaves_it_closed_unless_its_devices_pass(resting, fault, id):
    fault(resting.w1)
    assert resting.run(END).expect(1).errors() == [("w1", id)]
    assert resting.w1.is_cordoned and "maintenance" in resting.w1.taints
    resting.run("apply").expect(0)


def test_someone_elses_cordon_outlasts_it(mixed):
    mixed.api.patch("Node", "w1", {"spec": {"unschedulable": True}})
    mixed.run(START).expect(0)
    assert "not ours" in mixed.run(END).expect(0).document["next"][-1]
    assert (mixed.w1.taints, mixed.w1.is_cordoned) == ([], True)


def test_a_node_in_maintenance_can_be_removed(resting):
    resting.run("remove w1 --yes").expect(0)
    assert "w1" not in resting.api.names("Node") and resting.w1.cluster is None


def test_an_upgrade_passes_it_by_and_catches_up_when_it_is_named(converged):
    fleet = converged("cpu", "cpu")
    fleet.run(START).expect(0)
    fleet.set(K8S_VERSION="1.34.4").run("upgrade --yes").expect(0)
    (error,) = fleet.run(END).expect(1).findings(severity="error")
    assert error["fix"] == "Run `provision upgrade --limit w1`."
    fleet.run("upgrade --yes --limit w1").expect(0)
    assert is_closed(fleet.w1)
    fleet.run(END).expect(0)


def test_one_master_of_three_may_rest_but_not_two(converged):
    fleet = converged("cpu", masters=3)
    fleet.run("maintain m1 --reason disk").expect(0)
    fleet.m1.silence()
    for command in ("apply", "plan", "status"):
        assert fleet.run(command).expect(0).changes() == []
    assert fleet.run("maintain m2 --reason disk").expect(1).errors() == [("", "maintenance-refused")]
    fleet.m1.mend()
    fleet.run("maintain m1 --end").expect(0)


def test_the_only_master_can_rest_and_its_silence_is_still_told(built):
    built.run("maintain m1 --reason disk").expect(0)
    built.w1.stop("kubelet")
    assert {effect.node for effect in built.run("apply").expect(0).effects} == {"w1"}
    built.m1.silence()
    built.run("status").expect(1)
    built.m1.mend()
    built.run("maintain m1 --end").expect(0)
    assert not built.m1.is_cordoned


def test_a_worker_in_local_mode_leaves_itself_alone(resting):
    resting.w1.stop("kubelet")
    assert resting.on_its_own(resting.w1).run("apply").expect(0).effects == []
    assert "run on the master" in resting.run(END).expect(0).document["next"][-1]
    resting.on_its_own(resting.m1).run(END).expect(0)
    assert resting.w1.taints == []


@pytest.mark.parametrize(
    "words",
    ["w1", "--reason x", "w1 --reason ' '", "w1 --reason x --end", f"w1 --reason {'x' * 201}", "w1 --reason 'a\nb'"],
)
def test_bad_usage_contacts_no_node(mixed, words):
    assert mixed.run(f"maintain {words}").expect(2).playbooks == []


def test_an_unknown_node_is_refused_with_the_known_ones(mixed):
    (error,) = mixed.run("maintain w9 --reason x").expect(1).findings(severity="error")
    assert error["fix"] == "It has m1, w1, w2."
