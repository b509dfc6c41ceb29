"""Unknown is not absent: no change follows from a look that failed."""

import json

import pytest

from provision.cluster.plugins.module_utils.runtime.guards import device_pods

HELD = 3
GPU = "nvidia.com/gpu"
FAULTS = {"w1": "nvidia-driver-unavailable", "w2": "ascend-driver-unavailable"}


def assert_nothing_changes(fleet, line="apply --yes", status=1):
    before = fleet.picture()
    run = fleet.run(line).expect(status)
    assert (run.effects, run.deletions, fleet.picture()) == ([], [], before)
    return run


def give_a_device(node, namespace, name, running=True):
    """Leave what kubelet leaves when it has given a pod a device."""
    uid, listed = f"{len(name)}-uid", json.loads(node.disk.read(device_pods.CHECKPOINT) or "{}")
    entries = [*listed.get("Data", {}).get("PodDeviceEntries", []), {"PodUID": uid, "ResourceName": node.kind.resource}]
    node.disk.write(device_pods.CHECKPOINT, json.dumps({"Data": {"PodDeviceEntries": entries}}))
    node.disk.write(f"/var/log/pods/{namespace}_{name}_{uid}/main/0.log", "")
    if running:
        node.disk.write(f"/sys/fs/cgroup/kubepods.slice/kubepods-pod{uid.replace('-', '_')}.slice/cgroup.procs", "")


@pytest.mark.parametrize("name", FAULTS)
def test_a_tool_that_fails_changes_nothing_and_names_the_pods_that_hold_devices(mixed, name):
    node = getattr(mixed, name)
    give_a_device(node, "team", "training")
    give_a_device(node, "team", "done", running=False)
    node.break_tool()
    run = assert_nothing_changes(mixed)
    (finding,) = run.findings(severity="error")
    assert (finding["node"], finding["id"], run.changes()) == (name, FAULTS[name], [])
    assert finding["evidence"].splitlines() == ["Unknown Error", "Pods that hold its devices: team/training"]


def test_with_that_check_skipped_the_rest_of_the_node_is_repaired(mixed):
    mixed.w1.break_tool()
    mixed.w1.stop("kubelet")
    assert mixed.run(f"apply --yes --skip-check {FAULTS['w1']}").roles("w1") == ["kubelet"]
    assert (mixed.w1.default_runtime, mixed.w1.labels[f"{GPU}.count"]) == ("nvidia", "4")


def test_a_dead_driver_is_known_for_one_while_the_api_is_down_too(mixed):
    mixed.w1.kill_driver()
    mixed.api.down = True
    assert ("w1", FAULTS["w1"]) in assert_nothing_changes(mixed).errors()


def test_a_worker_in_local_mode_keeps_its_runtime_and_its_report(mixed):
    mixed.on_its_own(mixed.w1).run("apply").expect(0)
    mixed.w1.kill_driver()
    assert assert_nothing_changes(mixed).errors() == [("w1", FAULTS["w1"])]


def test_a_reboot_still_cures_a_version_mismatch(mixed):
    mixed.w1.disk.write("/run/reboot-required", "")
    mixed.w1.break_tool(times=1)
    run = mixed.run("apply --yes --reboot").expect(0)
    assert {change["role"] for change in run.changes("done")} == {"drain", "reboot", "uncordon"}


@pytest.mark.parametrize("names", [["w1"], ["w2"], ["w1", "w2"]])
def test_no_add_on_goes_when_such_a_node_then_falls_silent(mixed, names):
    for name in names:
        getattr(mixed, name).kill_driver()
    assert_nothing_changes(mixed)
    for name in names:
        getattr(mixed, name).silence()
    assert assert_nothing_changes(mixed).changes() == []


@pytest.mark.parametrize("names", [["w1"], ["w2"], ["w1", "w2"]])
def test_no_add_on_goes_with_the_last_node_that_had_its_hardware(mixed, names):
    for name in names:
        mixed.run(f"remove {name} --yes").expect(0)
    mixed.set(WORKERS=",".join(node.address for node in (mixed.w1, mixed.w2) if node.name not in names))
    run = mixed.run("apply --yes --allow remove-addon,remove-settings").expect(0)
    assert run.deletions == []


def test_add_ons_go_when_env_conf_and_a_person_both_say_so(mixed):
    mixed.set(ACCELERATOR="none")
    assert mixed.run("apply --yes").expect(HELD).deletions == []
    assert (mixed.w1.default_runtime, mixed.w1.labels[f"{GPU}.count"]) == ("nvidia", "4")
    run = mixed.run("apply --yes --allow remove-settings,remove-addon").expect(0)
    assert "Deployment volcano-system/volcano-scheduler" in run.deletions
    assert (mixed.w1.default_runtime, f"{GPU}.count" in mixed.w1.labels) == ("runc", False)
    assert mixed.run("apply").expect(0).effects == []


@pytest.mark.parametrize("settings", [{"ACCELERATOR": "none", "VOLCANO": "yes"}, {"VOLCANO": "no"}], ids=str)
def test_ascends_volcano_is_not_swapped_under_its_plugin(mixed, settings):
    run = mixed.set(**settings).run("apply --yes").expect(HELD)
    assert {effect.role for effect in run.effects} <= {"images"}
    mixed.run("apply --yes --allow remove-addon,remove-settings").expect(0)
    assert mixed.run("apply").expect(0).effects == []


def test_the_first_npu_node_swaps_volcano_only_with_consent(converged):
    fleet = converged("nvidia")
    fleet.add("w2", "a2")
    assert fleet.run("apply --yes").expect(HELD).deletions == []
    assert "Deployment volcano-system/volcano-admission" in fleet.run("apply --yes --allow remove-addon").deletions


@pytest.mark.parametrize("name", FAULTS)
@pytest.mark.parametrize("fault", ["break_tool", "kill_driver"])
def test_no_driver_is_installed_over_one_that_fails(mixed, name, fault):
    installer = mixed.write("Ascend-hdk-910b-npu-driver_24.1.0_linux-x86-64.run", "a stand-in")
    getattr(getattr(mixed, name), fault)()
    mixed.set(NVIDIA_DRIVER="nvidia-driver", ASCEND_DRIVER=installer)
    run = mixed.run(f"apply --yes --skip-check {FAULTS[name]}")
    assert (run.effects, getattr(mixed, name).driver_installs) == ([], 0)


def test_a_driver_that_we_install_is_held(built):
    node = built.add("w3", "nvidia", driver=False)
    built.set(NVIDIA_DRIVER="nvidia-driver").run("apply --yes").expect(0)
    assert node.packages["nvidia-driver"]["held"]


@pytest.mark.parametrize(("name", "left"), [("w1", 3), ("w2", 7)])
def test_a_lost_device_is_an_error_until_it_is_accepted(mixed, name, left):
    node = getattr(mixed, name)
    known = json.loads(node.registered["metadata"]["annotations"]["provision.cluster/devices"])["bus"]
    node.lose_device(2)
    for line in ("apply --yes", "doctor", "status"):
        (finding,) = assert_nothing_changes(mixed, line).findings(id="accelerator-missing", severity="error")
        assert (finding["node"], finding["message"]) == (name, f"It has lost PCI device {known[2]}.")
    assert mixed.run("apply --yes --skip-check accelerator-missing").expect(HELD).effects == []
    mixed.run("apply --allow fewer-devices").expect(0)
    assert mixed.run("status").expect(0).node(name)["found"] == left


def test_a_terminal_can_accept_a_lost_device(mixed):
    mixed.w1.lose_device(0)
    mixed.run("apply", answers=["n"]).expect(1)
    assert mixed.w1.labels[f"{GPU}.count"] == "4"
    mixed.run("apply", answers=["y"]).expect(0)
    assert mixed.w1.labels[f"{GPU}.count"] == "3"


def test_a_node_that_loses_every_device_is_no_plain_node(mixed):
    for index in range(4):
        mixed.w1.lose_device(index)
    assert assert_nothing_changes(mixed).errors() == [("w1", "accelerator-missing")]


def test_a_node_of_an_earlier_release_is_counted_by_its_label(mixed):
    mixed.api.patch("Node", "w1", {"metadata": {"annotations": {"provision.cluster/devices": None}}})
    mixed.w1.lose_device(0)
    (finding,) = assert_nothing_changes(mixed).findings(severity="error")
    assert finding["message"] == "It has lost 1 of its 4 devices."


@pytest.mark.parametrize("calls_that_work", [0, 1])
def test_a_restore_moves_no_data_while_containerd_does_not_list_its_containers(built, calls_that_work):
    built.run("backup saved.zip").expect(0)
    built.m1.fail_containerd("StopContainer" if calls_that_work else "ListContainers")
    run = built.run("restore saved.zip --yes").expect(1)
    assert ("m1", "runtime-unresponsive") in run.errors()
    assert built.m1.runs_pod("etcd") and built.m1.disk.glob("/var/lib/etcd/member")


def test_a_failed_docker_ps_does_not_read_as_no_holders(built):
    node = built.add("w3", "nvidia")
    node.add_container("training", [0])
    node.fail_program("docker", "ps")
    run = built.run("apply --yes").expect(1)
    assert ({name for name, _ in run.errors()}, run.roles("w3")) == ({"w3"}, [])


@pytest.mark.parametrize("line", ["apply --yes", "plan", "status", "doctor"])
def test_a_failed_look_that_nothing_depends_on_still_fails_the_run(built, line):
    built.w1.fail_probe("later")
    assert built.run(line).expect(1).errors() == [("w1", "probe-failed")]


def test_the_rest_of_such_a_node_is_repaired(built):
    built.w1.fail_probe("later")
    built.w1.stop("kubelet")
    assert built.run("apply").expect(1).roles("w1") == ["kubelet"]


@pytest.mark.parametrize(("driver", "status"), [(True, 1), (False, 0)], ids=["failing", "absent"])
def test_a_node_that_has_never_served_joins_as_a_plain_one(built, driver, status):
    node = built.add("w3", "nvidia", driver=driver)
    node.break_tool()
    built.run("apply --yes").expect(status)
    assert node.registered and node.default_runtime == "runc"
