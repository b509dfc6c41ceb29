"""A command shows the titles of its phases, and ends with only what is still true."""

import re

import pytest

from provision.cluster.plugins.module_utils.core import files
from provision.cluster.plugins.module_utils.core.change import Change, Held
from provision.cluster.plugins.module_utils.core.consent import OPERATOR_SETTING
from provision.cluster.plugins.module_utils.kube import labels
from provision.cluster.plugins.module_utils.vendors.ascend import ascend_driver
from provision.commands.converge import APPLY_PHASES


def titles(run):
    return re.findall(r"==> (.*)", run.printed)


def warnings(run):
    return {(finding["node"], finding["id"]) for finding in run.findings(severity="warning")}


def test_an_install_shows_the_phases_that_it_needs_in_order(bare):
    shown = list(dict.fromkeys(titles(bare.run("apply").expect(0))))
    assert shown == [phase.title for phase in APPLY_PHASES if phase.title in shown]
    assert "Converge the nodes" in shown and "Install drivers" not in shown


def test_a_run_with_nothing_to_do_shows_no_phase_that_changes_nodes(built):
    assert not [title for title in titles(built.run("apply").expect(0)) if title.startswith("Converge")]


def test_an_install_does_not_warn_of_what_it_has_done(bare):
    assert ("w1", "swap-enabled") in warnings(bare.run("precheck").expect(0)) & warnings(bare.run("plan").expect(3))
    assert warnings(bare.run("apply").expect(0)) == set()


def test_an_installs_report_is_a_few_lines_for_each_node(bare):
    report = bare.run("apply", json=False).expect(0).printed.partition("\napply:")[0]
    assert "To do" not in report
    assert len(report.splitlines()) <= 10


def test_verbose_shows_every_change_and_no_stale_warning(bare):
    printed = bare.run("apply -v", json=False).expect(0).printed
    assert "/etc/containerd/config.toml" in printed and "To do" not in printed


def test_a_node_that_is_blocked_keeps_its_warnings(bare):
    bare.w1.locked_by = "someone else"
    assert {node for node, id in warnings(bare.run("apply").expect(1)) if id == "swap-enabled"} == {"w1"}


def test_a_held_step_keeps_its_warnings(bare):
    bare.w1.enforce_selinux()
    predicted = {(node, id) for node, id in warnings(bare.run("plan")) if node == "w1"}
    assert warnings(bare.run("apply --yes").expect(3)) == predicted != set()


@pytest.mark.parametrize(("broken", "is_kept"), [("host", True), ("containerd", False)])
def test_a_failure_keeps_the_warnings_of_the_steps_that_were_not_done(bare, broken, is_kept):
    bare.w1.break_step(broken)
    assert (("w1", "swap-enabled") in warnings(bare.run("apply").expect(1))) is is_kept


@pytest.mark.parametrize("is_cut_short", [False, True])
def test_a_node_counts_as_ready_only_after_the_wait_for_it(built, monkeypatch, is_cut_short):
    def hold(*_):
        raise Held(Change("w2", "Replace a label that someone has just set", consent=[OPERATOR_SETTING]))

    built.w1.stop("kubelet")
    built.host_vars("w2", "NODE_LABELS: rack=7\n")
    if is_cut_short:
        monkeypatch.setattr(labels, "apply", hold)
    run = built.run("apply").expect(3 if is_cut_short else 0)
    assert (("w1", "node-not-ready") in warnings(run)) is is_cut_short


def test_a_notice_that_nothing_repairs_outlasts_the_install(bare):
    bare.w1.parts["facts"]["hostname"] = "W1"
    assert warnings(bare.run("apply").expect(0)) == {("w1", "hostname-uppercase")}


def test_a_failing_tool_stays_an_error_while_its_unfinished_install_is_held(built):
    node = built.add("w3", "a2")
    built.set(ASCEND_DRIVER=built.write("Ascend-hdk-910b-npu-driver_25.5.0_linux-x86-64.run", "a stand-in"))
    with node.entered():
        files.save_record(ascend_driver.NOTE, {"since": 0})
    node.break_tool()
    assert built.run("apply").expect(1).errors() == [("w3", "ascend-driver-unavailable")]
    assert "ascend-driver-unavailable" in built.run("apply", json=False).printed


def test_a_renewal_is_held_as_a_whole_and_then_takes_the_master_first(built):
    held = built.run("certs renew").expect(3)
    assert (held.effects, held.changes("planned"), titles(held)[-1]) == ([], [], "Check consent")
    done = built.run("certs renew --yes").expect(0)
    assert list(dict.fromkeys(change["node"] for change in done.changes("done"))) == ["m1", "w1", "w2"]
