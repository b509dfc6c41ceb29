"""`provision upgrade drivers`, for both vendors."""

import time

import pytest

from tests.command.fleet import Fleet
from tests.command.standins import modules, packages, services

OLD, NEW = "nvidia-driver-580-server", "nvidia-driver-590-server"
UPGRADE = "upgrade drivers --yes --reboot"


def installer(fleet, version, part="driver", flaw=""):
    return str(fleet.write(f"Ascend-hdk-910b{flaw}-npu-{part}_{version}_linux-x86-64.run", "an installer\n"))


def name_drivers(fleet, flaw=""):
    return fleet.set(NVIDIA_DRIVER=NEW + flaw, ASCEND_DRIVER=installer(fleet, "26.0.0", flaw=flaw))


def with_packages(fleet):
    for node in [node for node in fleet.nodes if node.kind and node.kind.vendor == "nvidia"]:
        with node.entered():
            packages.add(node, OLD)
    return fleet


def drivers(fleet):
    return [node.nvidia.version if node.nvidia else node.npu_driver for node in fleet.nodes[1:]]


def is_open(node):
    return not (node.taints or node.is_cordoned)


@pytest.fixture
def fleet(converged):
    return with_packages(converged("nvidia", "a2"))


@pytest.fixture
def gpus(converged):
    return with_packages(converged("nvidia", "nvidia", "nvidia", "nvidia"))


def test_plan_says_so_and_apply_replaces_nothing(fleet):
    assert (
        not fleet.set(NVIDIA_DRIVER=OLD, ASCEND_DRIVER=installer(fleet, "25.5.0"))
        .run("plan")
        .findings(id="driver-differs")
    )
    found = name_drivers(fleet).run("plan").expect(0).findings(id="driver-differs")
    assert [one["evidence"] for one in found] == [f"Driver 580.178.04 becomes {NEW}", "Driver 25.5.0 becomes 26.0.0"]
    assert fleet.run("apply --yes --reboot").expect(0).changes() == []


def test_both_vendors_drivers_are_upgraded_and_proved_while_closed(fleet):
    fleet.api.add_pod("default/train", "w1", devices=[0])
    name_drivers(fleet).set(ASCEND_FIRMWARE=installer(fleet, "7.8.0.6.201", "firmware"))
    assert fleet.run("upgrade drivers --reboot").expect(3).effects == []
    run = fleet.run(UPGRADE).expect(0)
    assert drivers(fleet) == ["590.10.01", "26.0.0"] and fleet.api.evictions[0] == "default/train"
    assert ["reboot" in run.roles(name) for name in ("w1", "w2")] == [False, True]
    assert [(name, was_open) for name, _, was_open in fleet.api.trials.values()] == [("w1", False), ("w2", False)]
    assert is_open(fleet.w1) and is_open(fleet.w2) and fleet.w1.runs("kubelet")
    assert (OLD in fleet.w1.packages, fleet.w1.packages[NEW]["held"]) == (False, True)
    assert fleet.run(UPGRADE).expect(0).changes() == []
    again = fleet.run("apply").expect(0)
    assert (again.changes(), again.findings(id="driver-differs"), again.findings(id="reboot-required")) == ([], [], [])


def test_one_node_goes_first_and_then_a_batch(gpus):
    run = gpus.set(NVIDIA_DRIVER=NEW).run("upgrade drivers --yes --batch 2").expect(0)
    assert [len(effect.changes) for effect in run.effects if effect.role == "drain"] == [1, 2, 1]
    assert set(drivers(gpus)) == {"590.10.01"}


def test_a_package_that_no_source_has_drains_nothing(gpus):
    run = gpus.set(NVIDIA_DRIVER=f"{NEW}-absent").run(UPGRADE).expect(1)
    assert (run.errors(), run.effects) == ([("w1", "package-install-failed")], [])


def test_a_driver_that_does_not_load_stops_after_one_node_which_gets_its_own_back(gpus):
    run = gpus.set(NVIDIA_DRIVER=f"{NEW}-broken").run(f"{UPGRADE} --batch 4").expect(1)
    assert set(run.errors()) == {("w1", "nvidia-driver-unavailable"), ("w1", "driver-upgrade-failed")}
    assert {effect.node for effect in run.effects} == {"m1", "w1"}
    assert set(drivers(gpus)) == {"580.178.04"} and all(map(is_open, gpus.nodes[1:]))
    assert "w2, w3, w4" in run.findings(id="rollout-stopped")[0]["message"]
    gpus.run("status").expect(0)


def test_a_node_whose_pods_get_no_device_with_either_driver_stays_closed(gpus):
    gpus.w1.gives_devices = False
    gpus.set(NVIDIA_DRIVER=NEW).run(UPGRADE).expect(1)
    gpus.run("apply")
    assert gpus.w1.taints == ["driver-upgrade"] and gpus.w1.is_cordoned and is_open(gpus.w2)
    assert gpus.run("status").findings(id="driver-upgrade-unfinished")[0]["node"] == "w1"


def test_a_corrupt_installer_leaves_the_driver_that_runs(fleet):
    run = fleet.set(ASCEND_DRIVER=installer(fleet, "26.0.0", flaw="-corrupt")).run(UPGRADE).expect(1)
    assert set(run.errors()) == {("w2", "vendor-install-failed"), ("w2", "driver-upgrade-failed")}
    assert drivers(fleet)[1] == "25.5.0" and is_open(fleet.w2) and "reboot" not in run.roles("w2")


def test_ascends_earlier_driver_comes_back_only_from_an_installer_that_we_have_kept(fleet):
    broken = installer(fleet, "26.1.0", flaw="-broken")
    fleet.set(ASCEND_DRIVER=broken).run(UPGRADE).expect(1)
    assert (fleet.w2.driver_is_loaded, fleet.w2.taints) == (False, ["driver-upgrade"])
    fleet.set(ASCEND_DRIVER=installer(fleet, "26.0.0")).run(UPGRADE).expect(0)
    fleet.set(ASCEND_DRIVER=broken).run(UPGRADE).expect(1)
    assert fleet.w2.driver_is_loaded and drivers(fleet)[1] == "26.0.0" and is_open(fleet.w2)


def test_nothing_reboots_without_the_option(fleet):
    fleet.w1.has_a_desktop = True
    run = name_drivers(fleet).run("upgrade drivers --yes").expect(1)
    assert {("w1", "driver-upgrade-refused"), ("w2", "reboot-required")} <= set(run.errors())
    assert drivers(fleet) == ["580.178.04", "25.5.0"] and is_open(fleet.w1) and run.roles("w2") == []
    assert "reboot" in fleet.run(UPGRADE).expect(0).roles("w1")
    assert drivers(fleet) == ["590.10.01", "26.0.0"]


def test_a_node_whose_devices_are_held_outside_kubernetes_is_refused(fleet):
    fleet.w1.add_holder(0)
    run = name_drivers(fleet).run(f"{UPGRADE} --allow shared-devices --skip-check nvidia-device-busy").expect(1)
    assert run.errors() == [("w1", "nvidia-device-busy")]
    assert drivers(fleet) == ["580.178.04", "26.0.0"] and is_open(fleet.w1)


def test_the_vendors_services_and_the_mig_instances_come_back(gpus):
    gpus.host_vars("w1", "MIG_PROFILES: 3g.71gb*2\n")
    gpus.run("apply --yes").expect(0)
    gpus.w1.disk.write(
        "/lib/systemd/system/nvidia-persistenced.service", "[Service]\nExecStart=/usr/bin/persistenced\n"
    )
    gpus.w1.service("nvidia-persistenced").enabled = True
    gpus.w1.reboot()
    gpus.set(NVIDIA_DRIVER=NEW).run("upgrade drivers --yes --limit w1").expect(0)
    assert gpus.w1.runs("nvidia-persistenced") and gpus.w1.offers == {"nvidia.com/mig-3g.71gb": 8}
    assert drivers(gpus)[:2] == ["590.10.01", "580.178.04"]


def test_a_driver_that_leaves_one_gpu_undivided_at_boot_is_taken_back(gpus, monkeypatch):
    gpus.host_vars("w1", "MIG_PROFILES: 3g.71gb*2\n")
    gpus.run("apply --yes").expect(0)
    gpus.w1.has_a_desktop = True
    divide = services.ON_START["provision-mig"]

    def divide_all_but_one(node):
        divide(node)
        if node.nvidia.version.startswith("590"):
            node.nvidia.gpus[1].instances = []

    monkeypatch.setitem(services.ON_START, "provision-mig", divide_all_but_one)
    run = gpus.set(NVIDIA_DRIVER=NEW).run(UPGRADE).expect(1)
    assert set(run.errors()) == {("w1", "nvidia-mig-refused"), ("w1", "driver-upgrade-failed")}
    assert set(drivers(gpus)) == {"580.178.04"} and gpus.w1.offers["nvidia.com/mig-3g.71gb"] == 8 and is_open(gpus.w1)


def test_a_run_that_is_killed_before_any_of_its_steps_is_finished_by_the_next(converged, monkeypatch):
    real, allowed = modules.run, [0]

    def run_until_killed(node, task, arguments, check):
        if not check:
            allowed[0] -= 1
            if allowed[0] < 0:
                raise KeyboardInterrupt
        return real(node, task, arguments, check)

    monkeypatch.setattr(modules, "run", run_until_killed)
    for steps in range(1, 40):
        fleet = name_drivers(with_packages(converged("nvidia", "a2")))
        allowed[0] = steps
        status = fleet.run(UPGRADE).status
        allowed[0] = 1000
        fleet.run(UPGRADE).expect(0)
        assert drivers(fleet) == ["590.10.01", "26.0.0"] and is_open(fleet.w1) and is_open(fleet.w2), steps
        assert fleet.w2.driver_installs == 1
        if status == 0:
            break
    assert 15 < steps < 39


def test_an_ascend_driver_that_is_too_old_is_upgraded_before_there_is_a_cluster(tmp_path):
    fleet = Fleet(tmp_path / "site", workers=("a2",))
    fleet.w1.npu_driver = "23.0.7"
    fleet.w1.disk.write("/usr/local/Ascend/driver/version.info", "Version=23.0.7\n")
    assert (
        "`provision upgrade drivers --reboot`" in fleet.run("precheck").expect(1).findings(severity="error")[0]["fix"]
    )
    run = fleet.set(ASCEND_DRIVER=installer(fleet, "25.5.0")).run(UPGRADE).expect(0)
    assert run.document["next"] == ["Next: provision precheck"]
    fleet.run("precheck").expect(0)


@pytest.mark.parametrize(
    ("name", "id"),
    [
        ("driver_24.1.0_linux-x86-64", "driver-version-unsupported"),
        ("driver_26.0.0_linux-aarch64", "driver-package-mismatch"),
    ],
)
def test_an_installer_that_does_not_suit_is_refused_before_any_change(fleet, name, id):
    run = fleet.set(ASCEND_DRIVER=fleet.write(f"Ascend-hdk-910b-npu-{name}.run", "")).run(UPGRADE).expect(1)
    assert (run.errors(), run.effects) == ([("w2", id)], [])


def test_a_node_in_maintenance_is_upgraded_only_by_name_and_stays_closed(fleet):
    fleet.run("maintain w1 --reason driver").expect(0)
    assert fleet.set(NVIDIA_DRIVER=NEW).run(UPGRADE).expect(0).effects == []
    fleet.run(f"{UPGRADE} --limit w1").expect(0)
    assert (drivers(fleet)[0], fleet.w1.taints, fleet.w1.is_cordoned) == ("590.10.01", ["maintenance"], True)


def test_a_worker_in_local_mode_must_have_been_drained(fleet):
    fleet.set(NVIDIA_DRIVER=NEW).on_its_own(fleet.w1)
    assert fleet.run("upgrade drivers --yes").expect(1).errors() == [("w1", "devices-in-use")]
    fleet.on_its_own(fleet.m1).run("maintain w1 --reason driver").expect(0)
    fleet.on_its_own(fleet.w1).run("upgrade drivers --yes --limit w1").expect(0)
    assert drivers(fleet)[0] == "590.10.01"


@pytest.mark.parametrize("line", ["upgrade driver", "upgrade --reboot"])
def test_another_form_is_bad_usage(fleet, line):
    assert fleet.run(line).expect(2).playbooks == []


@pytest.mark.parametrize(("sharing", "reserved"), [("none", "0"), ("hami", "0,1,2,3")])
def test_reserved_gpus_do_not_fail_the_test(gpus, sharing, reserved):
    gpus.set(GPU_SHARING=sharing).host_vars("w1", f"RESERVED_DEVICES: '{reserved}'\n")
    gpus.run("apply --yes --allow shared-devices,remove-addon").expect(0)
    gpus.set(NVIDIA_DRIVER=NEW).run(f"{UPGRADE} --limit w1").expect(0)
    assert (drivers(gpus)[0], gpus.w1.taints) == ("590.10.01", [])


def test_a_node_that_is_faulty_already_is_passed_over(gpus):
    gpus.w1.xid(0, 48)
    run = gpus.set(NVIDIA_DRIVER=NEW).run(UPGRADE).expect(1)
    assert (run.errors(), run.roles("w1")) == ([("w1", "accelerator-unhealthy")], [])
    assert drivers(gpus) == ["580.178.04", *["590.10.01"] * 3]
    gpus.run(f"{UPGRADE} --skip-check accelerator-unhealthy").expect(0)


def test_a_name_that_now_brings_another_branch_drains_nothing(gpus, monkeypatch):
    monkeypatch.setattr(packages, "_offered", lambda name: "580.178.04")
    run = gpus.set(NVIDIA_DRIVER="nvidia-driver-570-server").run(UPGRADE).expect(1)
    assert (run.errors(), run.effects) == ([("w1", "driver-upgrade-refused")], [])


def test_no_firmware_is_flashed_for_a_driver_whose_file_is_damaged(fleet):
    firmware = "/usr/local/Ascend/firmware/version.info"
    fleet.w2.disk.write(firmware, "Version=7.7.0.1.231\n")
    fleet.set(ASCEND_FIRMWARE=installer(fleet, "7.8.0.6.201", "firmware"))
    fleet.set(ASCEND_DRIVER=installer(fleet, "26.0.0", flaw="-corrupt")).run(UPGRADE).expect(1)
    assert "7.7.0.1.231" in fleet.w2.disk.read(firmware) and is_open(fleet.w2)


def test_the_test_waits_for_gpus_that_are_joining_their_fabric(gpus, monkeypatch):
    gpus.run("maintain w1 --reason fan").expect(0)
    gpus.w1.disk.write("/lib/systemd/system/nvidia-fabricmanager.service", "[Service]\nExecStart=/usr/bin/manager\n")
    gpus.w1.service("nvidia-fabricmanager").enabled = True
    gpus.w1.reboot()
    gpu, taints = gpus.w1.nvidia.gpus[0], []
    gpu.says = "<fabric><state>In Progress</state></fabric>"

    def join(seconds):
        taints.append(gpus.w1.taints)
        gpu.says = "<fabric><state>Completed</state></fabric>"

    monkeypatch.setattr(time, "sleep", join)
    gpus.run("maintain w1 --end").expect(0)
    assert taints == [["maintenance"]] and is_open(gpus.w1)
