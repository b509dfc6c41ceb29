"""Doctor knows a vendor by its declaration alone."""

import dataclasses

import pytest

from provision.doctor.diagnosis import diagnose
from provision.model.vendor import Complaint, Diagnosis
from tests.command.acme import ACME, PRESENT, RESOURCE, list_among_the_vendors
from tests.unit.doctor.cases import crashing, pod, workload

DRIVER, RUNTIME = ACME.driver.fault, ACME.runtime["fault"]
DIAGNOSIS = Diagnosis(
    plugin_words=("acme",),
    conflict_fault="acme-plugin-conflict",
    labels_must_match=True,
    breaks_with_static_cpus=True,
    complaints=(Complaint(RUNTIME, r"libxpu\.so", "it runs without Acme's runtime"),),
    selected_labels=("acme.example/product",),
    namespaces=("acme-system",),
)


@pytest.fixture
def site(site, monkeypatch):
    """The healthy site, with Acme's devices in place of w1's GPUs."""
    list_among_the_vendors(monkeypatch, dataclasses.replace(ACME, diagnosis=DIAGNOSIS))
    labels = {PRESENT: "true", "acme.example/product": "X1"}
    site.w1 |= {"vendor": "acme", "resource": RESOURCE, "hardware_labels": labels}
    site.nodes["w1"] |= {"offers": {RESOURCE: 4}, "labels": dict(labels)}
    site.plugin |= pod("kube-system/acme-device-plugin-1", ready=True)
    return site


def causes(site):
    """Each finding's id and severity, with the ids of its symptoms."""
    return [
        (finding.id, finding.severity, [symptom.partition(":")[0] for symptom in finding.symptoms])
        for finding in diagnose(site.case)
    ]


def test_a_healthy_node_has_no_finding(site):
    assert causes(site) == []


def test_a_dead_driver_is_the_error_below_all_that_follows(site):
    site.has(DRIVER).has(RUNTIME).add(pods=[pod("a/job", node="", devices={RESOURCE: 1})])
    site.nodes["w1"]["offers"] = {}
    assert causes(site) == [(DRIVER, "error", [RUNTIME, "device-not-offered", "pod-pending"])]
    assert diagnose(site.case)[0].layer == "driver"


def test_another_vendors_driver_does_not_explain_its_faults(site):
    site.has("nvidia-driver-unavailable").has(RUNTIME)
    assert site.ids() == ["nvidia-driver-unavailable", RUNTIME]


def test_a_missing_plugin_and_then_the_label_that_keeps_it_away(site):
    site.api["pods"], site.nodes["w1"]["offers"] = [], {}
    assert causes(site) == [("device-plugin-missing", "error", [])]
    site.add(daemonsets=[workload("kube-system/acme-device-plugin", selector={PRESENT: "true"})])
    del site.nodes["w1"]["labels"][PRESENT]
    assert site.only().id == "accelerator-label-mismatch"


def test_two_plugins(site):
    site.add(pods=[pod("other/acme-device-plugin-1", ready=True)])
    (finding,) = diagnose(site.case)
    assert (finding.id, finding.layer) == ("acme-plugin-conflict", "plugin")
    assert finding.message == "Two plugins offer its XPUs."


def test_a_wrong_label_on_the_node(site):
    site.nodes["w1"]["labels"]["acme.example/product"] = "X2"
    assert site.only().evidence == "acme.example/product is X2 in place of X1"


def test_a_pod_that_selects_hardware_that_no_node_has(site):
    site.add(pods=[pod("a/job", node="", selector={"acme.example/product": "X2"})])
    assert site.only().id == "accelerator-label-mismatch"


def test_a_pods_complaint_is_recognised_and_goes_under_the_nodes_own_finding(site):
    site.add(pods=[crashing("a/job")], logs={"a/job": "cannot open libxpu.so"})
    assert causes(site) == [(RUNTIME, "error", [])]
    assert causes(site.has(DRIVER)) == [(DRIVER, "error", [RUNTIME])]


def test_a_failing_pod_of_its_add_ons_is_an_error(site):
    assert causes(site.add(pods=[crashing("acme-system/exporter")])) == [("pod-failing", "error", [])]


def test_static_cpus_name_its_devices(site):
    site.w1["static_cpus"] = True
    assert "XPUs" in site.only().message
