import pytest

from provision.planning import gates, plan
from tests.unit.driver.fleets import pci

RUNC = [{"path": "/usr/bin/runc", "flaw": "belongs to uid 1000", "cure": "chown root /usr/bin/runc"}]
LOCAL = [{"path": "/usr/local", "flaw": "has mode 2775", "cure": "chmod go-w /usr/local"}]
REFUSED, ERROR, WARNING = "ascend-path-untrusted", [("error", "w1")], [("warning", "w1")]


def refuse(fleet, runtime=(), installer=()):
    fleet.w1["ascend_runtime"]["untrusted"] = {"runtime": list(runtime), "installer": list(installer)}


def saved(fleet, *addresses, folder=False):
    fleet.w1["npu_network"]["conf"] = {"folder": folder, "entries": [], "addresses": list(addresses)}


def test_containers_are_not_put_under_a_runtime_that_would_refuse_them(built):
    built.equip("w1", "a2")
    refuse(built, runtime=RUNC)
    finding, steps = built.finding(REFUSED), built.steps()
    assert "/usr/bin/runc belongs to uid 1000" in finding.evidence and "chown root /usr/bin/runc" in finding.fix
    gates.block(steps, [finding], *built.observe())
    assert [step.blocked for step in steps if plan.selects_a_runtime(step)] == [True]


def test_on_a_member_it_is_an_error_only_until_the_switch(built):
    built.equip("w1", "a2")
    refuse(built, runtime=RUNC)
    assert built.found(REFUSED) == ERROR
    built.settle("w1")
    assert built.found(REFUSED) == WARNING


@pytest.mark.parametrize(("installed", "expected"), [("", ERROR), ("26.0.0", ERROR), ("26.1.0", [])])
def test_the_installers_rules_count_only_while_it_has_to_run(bare, installed, expected):
    bare.equip("w1", "a2")
    bare.w1["ascend_runtime"]["version"] = installed
    refuse(bare, installer=LOCAL)
    assert bare.found(REFUSED) == expected


def test_a_node_that_gets_no_ascend_runtime_may_have_any_runc(bare):
    refuse(bare, RUNC, LOCAL)
    assert bare.findings() == []


@pytest.mark.parametrize(("kind", "expected"), [("a2", WARNING), ("a3", WARNING), ("310p", []), ("910", [])])
def test_an_a2_or_a3_is_told_that_it_has_no_npu_addresses(bare, kind, expected):
    bare.equip("w1", kind)
    saved(bare)
    assert bare.found("npu-addresses-missing") == expected
    saved(bare, "203.0.113.11")
    assert bare.found("npu-addresses-missing") == []


def test_no_addresses_are_asked_of_cards_without_ports_or_of_a_node_that_is_due_some(bare):
    bare.equip("w1", "a2", board="0x28")
    bare.w1["facts"]["pci"] = [pci("19e5", "120000", "d802", "19e5:4000")] * 8
    saved(bare)
    assert bare.findings() == []
    bare.w1["ascend_driver"]["board"] = "0x38"
    bare.host_vars("w1", "NPU_ADDRESSES: 203.0.113.11-18/24")
    assert bare.findings() == []


def test_a_folder_in_the_files_place_is_named(bare):
    bare.equip("w1", "a2")
    saved(bare, folder=True)
    finding = bare.finding("npu-addresses-missing")
    assert "is a folder" in finding.evidence and "rmdir /etc/hccn.conf" in finding.fix
