import pytest

from provision.cluster.plugins.module_utils.core.change import Change
from provision.findings import Finding
from provision.model.steps import Step
from provision.planning import gates
from tests.unit.driver.fleets import PROXY


def error(node, id="any"):
    return Finding(id, "error", node, "")


def install(fleet, **needs):
    """The steps of a first install. `needs` gives the role that needs consent on a node."""
    steps = [*fleet.set(HTTP_PROXY=PROXY).steps(), Step(None, "calico")]
    for step in steps:
        if needs.get(step.node) == step.role:
            step.changes[0].consent = ["runtime-restart"]
    return steps


def waiting(steps, node):
    return [step.role for step in steps if step.node == node and not step.due]


def finish(steps):
    for step in steps:
        if step.due:
            step.state = "done"
    return steps


def test_a_held_restart_holds_its_dependents_and_the_rest_proceeds(bare):
    gates.hold(steps := install(bare, w1="containerd"), ["firewall"])
    assert waiting(steps, "w1") == ["proxy", "containerd", "kubelet", "images", "join", "labels"]
    assert {step.node for step in steps if step.state == "held"} == {"w1"}


def test_consent_lets_everything_through(bare):
    gates.hold(steps := install(bare, w1="containerd"), ["runtime-restart"])
    assert all(step.due for step in steps)


def test_a_held_master_lets_workers_be_prepared_but_not_join(bare):
    gates.hold(steps := install(bare, m1="containerd"), [])
    assert (waiting(steps, "w1"), waiting(steps, None)) == (["join", "labels"], ["calico"])


def test_labels_wait_with_the_kubelet_that_would_register_their_node():
    restart = Change("docker.service", "Restart", consent=["runtime-restart"])
    gates.hold(steps := [Step("w1", "docker", [restart]), Step("w1", "kubelet"), Step("w1", "labels")], [])
    assert [step.state for step in steps] == ["held"] * 3


def test_an_error_on_a_worker_blocks_that_worker(bare):
    gates.block(steps := install(bare), [error("w1")], *bare.observe())
    assert [step.blocked for step in steps] == [step.node == "w1" for step in steps]


def test_an_error_about_the_cluster_blocks_all(bare):
    gates.block(steps := install(bare), [error(None)], *bare.observe())
    assert not any(step.due for step in steps)


def test_an_error_on_a_bare_master_blocks_whatever_needs_the_api(bare):
    gates.block(steps := install(bare), [error("m1")], *bare.observe())
    assert (waiting(steps, "w1"), waiting(steps, None)) == (["join", "labels"], ["calico"])


def test_an_error_on_a_working_master_blocks_add_ons_but_no_worker(built):
    gates.block(steps := [Step("w1", "join"), Step(None, "calico")], [error("m1")], *built.observe())
    assert [step.blocked for step in steps] == [False, True]


def test_an_install_awaits_the_nodes_that_got_through(bare):
    gates.hold(steps := install(bare, w1="containerd"), [])
    assert gates.awaited(finish(steps), [], *bare.observe()) == {"m1", "w2"}
    assert gates.awaited(steps, [error("w2")], *bare.observe()) == {"m1"}
    assert gates.awaited(steps, [error(None)], *bare.observe()) == set()


def test_nothing_is_awaited_while_a_wrong_interface_keeps_calico_back(bare):
    steps = finish([step for step in bare.steps() if step.node != "w1"])
    assert gates.awaited(steps, [error("w1", "calico-wrong-interface")], *bare.observe()) == set()


@pytest.mark.parametrize(
    ("steps", "awaited"),
    [
        ([], set()),
        ([Step("w1", "labels", state="done")], set()),
        ([Step("w1", "kubelet", state="done")], {"w1"}),
        ([Step(None, "calico", state="done")], {"m1", "w1", "w2"}),
        ([Step("w1", "kubelet", state="done"), Step(None, "calico", state="held")], set()),
    ],
)
def test_a_rerun_awaits_only_what_it_touched(built, steps, awaited):
    assert gates.awaited(steps, [], *built.observe()) == awaited


def test_a_node_that_was_not_ready_is_awaited(built):
    built.m1["cluster"]["nodes"]["w2"]["ready"] = False
    assert gates.awaited([], [], *built.observe()) == {"w2"}
