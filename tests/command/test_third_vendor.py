"""A vendor that only a test declares gets all that a vendor gets, with no file of the product edited."""

import pytest

from tests.command import acme

HELD = 3


@pytest.fixture
def site(built, monkeypatch):
    """A cluster whose w1 has just been given two of Acme's devices."""
    acme.declare(monkeypatch)
    acme.equip(built.w1)
    built.w1.add_program(acme.ACME.runtime["path"])
    return built


@pytest.fixture
def serving(site):
    """The same after `apply`. Acme has no Ansible roles, so the test does the work of its two."""
    site.w1.disk.write(acme.SETTINGS_FILE, "fast\n")
    site.m1.run_module("objects", **acme.plugin_arguments())
    site.run("apply --yes").expect(0)
    return site


def findings(run):
    return {(finding["id"], finding["node"]) for finding in run.document["findings"]}


def test_precheck_detects_the_devices(site):
    assert "w1 has 2 × Acme X1, with driver 1.2." in site.run("precheck").expect(0).document["next"]


def test_the_plan_has_its_driver_runtime_labels_and_plugin(site):
    changes = site.run("plan").expect(HELD).document["changes"]
    steps = {(change["node"], change["role"]) for change in changes}
    assert {("w1", "acme_driver"), ("w1", "containerd"), ("w1", "labels"), (None, "acme_plugin")} <= steps
    assert {node for node, _ in steps} == {"w1", "m1", None}


def test_its_node_is_labelled_and_offers_the_devices(serving):
    assert serving.w1.labels["acme.example/product"] == "Acme-X1"
    assert serving.w1.default_runtime == "acme"
    assert serving.run("plan").expect(0).changes() == []


def test_status_counts_the_devices(serving):
    serving.w1.disk.write(acme.HEALTH, "OK\nOverheated\n")
    run = serving.run("status")
    row = next(node for node in run.document["nodes"] if node["name"] == "w1")
    assert (row["accelerator"], row["found"], row["healthy"], row["allocatable"]) == ("Acme X1", 2, 1, 2)
    assert ("accelerator-unhealthy", "w1") in findings(run)


def test_doctor_names_a_dead_driver(serving):
    assert serving.run("doctor").expect(0).errors() == []
    serving.w1.disk.remove(acme.HEALTH)
    assert ("acme-driver-unavailable", "w1") in findings(serving.run("doctor").expect(1))


def test_doctor_names_a_missing_label(serving):
    serving.api.patch("Node", "w1", {"metadata": {"labels": {acme.PRESENT: None}}})
    assert ("accelerator-label-mismatch", "w1") in findings(serving.run("doctor").expect(1))


def test_a_lost_device_holds_the_node_as_it_is(serving):
    serving.w1.slots.remove(1)
    run = serving.run("apply --yes").expect(1)
    assert (run.errors(), run.roles("w1")) == ([("w1", "accelerator-missing")], [])
