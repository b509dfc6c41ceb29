"""From what nvidia-smi really printed to labels, findings and `verify`."""

import pytest

from provision.cluster.plugins.module_utils.vendors.nvidia import nvidia_smi
from provision.cluster.plugins.module_utils.vendors.nvidia.nvidia_packages import FABRIC
from provision.engine.phases import verify
from provision.features.vendors.nvidia.vendor import NVIDIA
from tests.unit.driver.fleets import pci
from tests.unit.node.states import hardware, printed

GPU, A100 = "nvidia.com/gpu", "nvidia-smi/a100-sxm4-v12.xml"
MIG = {"mig": True, "healthy": False, "health": nvidia_smi.MIG}
SWITCH = pci("10de", "068000", "22a3")


def fit(fleet, recording):
    fleet.equip("w1", "nvidia", **nvidia_smi.parse(hardware(recording)))
    del fleet.w1["facts"]["pci"][-3:]
    return fleet


def verified(fleet):
    """The id of the finding that keeps a trial pod from w1, or None when one is tried."""
    snapshot, desired = fleet.observe()
    results = verify.trials(snapshot, desired, {"w1"})[1]
    return next((verify.finding(one, desired).id for one in results), None)


@pytest.mark.parametrize(
    ("recording", "product", "memory", "driver", "healthy", "pids"),
    [
        ("nvidia-h200-query.xml", "NVIDIA-H200", 143771, "580.178.04", 1, []),
        (A100, "NVIDIA-A100-SXM4-80GB", 81920, "535.54.03", 0, []),
        ("nvidia-smi/rtx-3090-v12.xml", "NVIDIA-GeForce-RTX-3090", 24576, "525.147.05", 1, []),
        ("nvidia-smi/tesla-t4.xml", "Tesla-T4", 15360, "515.105.01", 1, [5762]),
    ],
)
def test_each_real_gpu_is_read_rightly(bare, recording, product, memory, driver, healthy, pids):
    found = fit(bare, recording).node("w1").hardware
    assert (found.found, found.healthy, found.driver) == (1, healthy, driver)
    labels = NVIDIA.node_labels(found)
    assert (labels[f"{GPU}.product"], labels[f"{GPU}.memory"]) == (product, str(memory))
    assert [process["pid"] for process in bare.w1["nvidia_driver"]["processes"]] == pids
    assert [one.id for one in bare.findings()] == ([] if healthy else ["nvidia-mig-enabled"])


def test_a_real_h200s_pci_entry_alone_makes_a_gpu_node_without_switches(bare):
    row = printed("nvidia-h200.txt", "subsystem_device); done").split()[1:6]
    kind, vendor, device, *subsystem = (number[2:] for number in row)
    bare.w1["facts"]["pci"].append(pci(vendor, kind, device, ":".join(subsystem)))
    node = bare.node("w1")
    assert (node.hardware.vendor, node.hardware.found, node.settings["nvidia_driver"]["switches"]) == (
        "nvidia",
        1,
        False,
    )


@pytest.mark.parametrize(
    ("gpu", "expected"),
    [
        ("<gpu_reset_status><reset_required>Yes</reset_required></gpu_reset_status>", {"healthy": False}),
        ("<compute_mode>Prohibited</compute_mode>", {"healthy": False}),
        (
            "<mig_mode><current_mig>Disabled</current_mig><pending_mig>Enabled</pending_mig></mig_mode>",
            {"healthy": True},
        ),
        ("<fabric><state>In Progress</state></fabric>", {"healthy": True, "fabric": "In Progress"}),
    ],
)
def test_other_states_of_a_gpu(gpu, expected):
    assert expected.items() <= nvidia_smi.parse(f"<log><gpu>{gpu}</gpu></log>")["devices"][0].items()


@pytest.mark.parametrize("offered", [0, 1])
def test_a_gpu_in_mig_mode_is_not_awaited_and_fails_verify(built, offered):
    fit(built, A100).settle("w1")
    built.registered("w1")["offers"] = {GPU: offered}
    assert "w1" not in built.desired.devices
    assert verified(built) == "nvidia-mig-enabled"


def test_a_plugin_that_still_offers_it_is_restarted_and_the_whole_gpus_are_then_tried(built):
    built.equip("w1", "nvidia")["devices"][2] |= MIG
    built.settle("w1")
    built.m1["cluster"]["plugin_pods"] = [{"name": "plugin-x", "node": "w1", "uid": "1"}]
    for offered, restarts, finding in ((4, True, "nvidia-mig-enabled"), (3, False, None)):
        built.registered("w1")["offers"] = {GPU: offered}
        assert (any(step.role == "plugin_restart" for step in built.steps()), verified(built)) == (restarts, finding)


def test_a_site_that_offers_instances_as_gpus_is_left_alone(built):
    (built.folder / "patches").mkdir()
    fit(built.set(ADDON_PATCHES="patches"), A100).settle("w1")
    built.registered("w1")["offers"] = {GPU: 4}
    assert verified(built) == "device-not-tested"


def test_hami_is_told_to_leave_it_out(bare):
    bare.set(GPU_SHARING="hami").equip("w1", "nvidia")["devices"][2] |= MIG
    assert bare.desired.addons["gpu_plugin"]["reserved"] == {"w1": [2]}


@pytest.mark.parametrize("b200", [False, True])
def test_verify_fails_until_the_switches_are_set_up(built, b200):
    state = built.equip("w1", "nvidia", subnet={"loaded": True, "loadable": True, "file": None} if b200 else None)
    built.w1["facts"]["pci"] += [] if b200 else [SWITCH]
    built.settle("w1")
    assert verified(built) == "nvidia-fabric-manager-down"
    state["fabric"] |= {"exists": True, "active": True}
    assert verified(built) is None
    state["devices"][0]["fabric"] = "In Progress"
    assert verified(built) == "nvidia-fabric-manager-down"
    assert built.finding("nvidia-fabric-manager-down").evidence == "GPU 0: In Progress"


def test_a_virtual_machines_switches_are_not_the_nodes(bare):
    bare.equip("w1", "nvidia")
    bare.w1["facts"]["pci"].append(SWITCH | {"driver": "vfio-pci"})
    assert not bare.node("w1").settings["nvidia_driver"]["switches"]


@pytest.mark.parametrize(("working", "severity"), [(False, "error"), (True, "warning")])
def test_precheck_says_when_no_fabric_manager_fits(bare, working, severity):
    bare.set(NVIDIA_DRIVER="nvidia-driver").equip("w1", "nvidia", **({} if working else {"devices": [], "tool": False}))
    bare.w1["facts"]["pci"].append(SWITCH)
    selection = {"version": "535.261.03", "packages": {}, "lacking": {FABRIC: "no such package"}}
    bare.w1["rehearsal"] = {"installs": {}, "problems": [], "held": [], "nvidia": selection}
    assert bare.found("nvidia-package-unavailable") == [(severity, "w1")]
    if working:
        assert bare.found("nvidia-fabric-manager-down") == [("warning", "w1")]
        assert not [step for step in bare.steps() if step.role == "nvidia_driver"]
