import pytest

from provision.cluster.plugins.module_utils.inspection.verify import FAILED, NOT_TESTED, PASSED, judge_isolation, result
from provision.engine.phases import verify
from provision.features.vendors.ascend.trials import npu_peers, npu_tls
from tests.unit.driver.fleets import port


def trials(fleet):
    return verify.trials(*fleet.observe(), {"m1", "w1", "w2"})


def wire(fleet, name, kind, ends, tls="0"):
    """An end of None leaves that port without an address."""
    fleet.equip(name, kind)
    ports = [port(f"203.0.113.{end}/24" if end else "", tls=tls) for end in ends]
    fleet.parts[name]["npu_network"]["ports"] = {str(index): one for index, one in enumerate(ports)}


def test_each_accelerator_node_gets_a_pod_and_npus_go_through_volcano(built):
    for name, kind in [("w1", "a2"), ("w2", "nvidia")]:
        built.equip(name, kind)
        built.settle(name)
    built.deploy("volcano")
    built.m1["cluster"]["api_versions"] = ["v1"]
    settings, results = trials(built)
    assert (settings["nodes"], settings["volcano"], results) == (["m1", "w1", "w2"], True, [])
    assert {name: (one["resource"], one["scheduler"]) for name, one in settings["devices"].items()} == {
        "w1": ("huawei.com/Ascend910", "volcano"),
        "w2": ("nvidia.com/gpu", "default-scheduler"),
    }
    assert settings["devices"]["w1"]["selector"]["accelerator-type"] == "module-910b-8"


@pytest.mark.parametrize(
    ("fault", "layer", "id"),
    [
        (lambda fleet: fleet.w1["nvidia_driver"].update(devices=[]), "driver", "nvidia-driver-unavailable"),
        (lambda fleet: fleet.host_vars("w1", "ACCELERATOR: ascend"), "pci", "ascend-driver-unavailable"),
        (lambda fleet: fleet.w1["containerd"].update(live=None), "runtime", "nvidia-runtime-not-default"),
        (lambda fleet: fleet.registered("w1").update(offers={}), "plugin", "verify-device-failed"),
        (lambda fleet: fleet.registered("w1").update(ready=False), "node", "verify-node-failed"),
        (lambda fleet: fleet.m1["cluster"]["nodes"].pop("w1"), "node", "verify-node-failed"),
    ],
)
def test_a_failure_names_its_layer_and_needs_no_pod(built, fault, layer, id):
    built.equip("w1", "nvidia")
    built.settle("w1")
    fault(built)
    settings, (failure,) = trials(built)
    finding = verify.finding(failure, built.desired)
    assert (settings["devices"], failure["layer"], finding.id, finding.severity) == ({}, layer, id, "error")


def test_busy_devices_are_not_tested_and_that_is_no_failure(built):
    driver = built.equip("w1", "a2")
    built.settle("w1")
    driver["holders"] = [{"name": "container training", "devices": [0]}]
    settings, (one,) = trials(built)
    assert (settings["devices"], one["result"], verify.finding(one, built.desired).severity) == ({}, NOT_TESTED, "info")
    assert "container training" in one["detail"]
    assert settings["isolation"] == ["w1"]


@pytest.mark.parametrize(
    ("status", "id"),
    [
        ({"terminated": {"exitCode": 64, "message": "it sees /run/containerd"}}, "devices-unguarded"),
        ({"terminated": {"exitCode": 128, "message": "the runtime failed"}}, "verify-isolation-failed"),
        ({"waiting": {"reason": "ImagePullBackOff"}}, "verify-isolation-failed"),
    ],
)
def test_isolation_passes_only_by_a_pod_that_ran_and_saw_nothing(built, status, id):
    pod = {"spec": {"nodeName": "w1"}, "status": {"containerStatuses": [{"state": status}]}}
    finding = verify.finding(judge_isolation("w1", pod), built.desired)
    assert (finding.id, finding.severity) == (id, "error")
    assert judge_isolation("w1", pod | {"status": {"phase": "Succeeded"}})["result"] == PASSED


def test_a_node_with_both_vendors_devices_does_not_pass_in_silence(built):
    built.equip("w1", "a2")
    built.equip("w1", "nvidia")
    assert [(one["check"], one["node"]) for one in trials(built)[1]] == [("device", "w1")]


def test_a_scheduler_that_places_nothing_has_its_own_id(built):
    failures = [result(check, None, FAILED, "Pending", "scheduler") for check in ("volcano", "hami")]
    ids = [verify.finding(one, built.desired).id for one in failures]
    assert ids == ["volcano-not-scheduling", "hami-webhook-unreachable"]


def test_npus_ping_only_their_own_kind(built):
    wire(built, "m1", "a3", [31, 32])
    wire(built, "w1", "a2", [11, 12])
    wire(built, "w2", "a2", [21, 22])
    assert npu_peers(built.desired.nodes) == {
        "w1": ("w2", {"0": "203.0.113.21", "1": "203.0.113.22"}),
        "w2": ("w1", {"0": "203.0.113.11", "1": "203.0.113.12"}),
    }


def test_a_port_pings_the_port_of_the_same_number(built):
    """Where each number has its own switch, no other can answer."""
    wire(built, "w1", "a2", [11, 12])
    wire(built, "w2", "a2", [None, 22])
    assert npu_peers(built.desired.nodes)["w2"] == ("w1", {"1": "203.0.113.12"})


@pytest.mark.parametrize(("tls", "outcome"), [("1", PASSED), ("0", FAILED)])
def test_the_ports_tls_must_agree(built, tls, outcome):
    assert list(npu_tls(built.desired.nodes)) == []
    wire(built, "w1", "a2", [11], "1")
    wire(built, "w2", "a2", [21], tls)
    assert [one["result"] for one in npu_tls(built.desired.nodes)] == [outcome]


def test_a_hung_hccn_tool_does_not_pass_in_silence(built):
    built.equip("w1", "a2")
    built.settle("w1")
    built.w1["npu_network"]["hung"] = True
    results = [*trials(built)[1], *npu_tls(built.desired.nodes)]
    assert [(one["node"], one["result"]) for one in results] == [("w1", FAILED)]
