"""kubelet's reservation, managers and pulls, on nodes with 64 CPUs and 256 GiB."""

import re

import pytest

from provision.cluster.plugins.module_utils.kubeadm import kubelet
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.command.standins import services
from tests.command.standins.programs import Fault

DEFAULT = "cpu=1200m,memory=9152Mi"
CHECKPOINT = "/var/lib/kubelet/cpu_manager_state"
OPERATORS = "/etc/default/kubelet"


def running(node, flag):
    assert node.runs("kubelet")
    return node.loaded["kubelet's settings"].value(flag)


def restart_kubelet(node):
    with node.entered():
        services.start(node, "kubelet")
    node.world.settle()


def as_the_last_release_left_it(node):
    text = node.disk.read(kubelet.DROP_IN)
    node.disk.write(kubelet.DROP_IN, re.sub(r' --config-dir=[^"]*', "", text))
    node.disk.remove("/etc/provision/kubelet.d")
    restart_kubelet(node)


def adopt(node):
    as_the_last_release_left_it(node)
    node.disk.remove("/var/lib/provision/kubeadm.json")


def add_to_its_file(node, text):
    node.disk.write(kubelet.CONFIG, node.disk.read(kubelet.CONFIG) + text)


def add_job(fleet, node="w1", **requests):
    fleet.api.add_pod("job", node)
    fleet.api.stored("Pod")["default/job"]["spec"]["containers"][0]["resources"]["requests"] = requests


def use_memory(node, gib, cache_gib=0):
    node.disk.write("/sys/fs/cgroup/kubepods.slice/memory.current", str((gib + cache_gib) << 30))
    node.disk.write("/sys/fs/cgroup/kubepods.slice/memory.stat", f"anon 1\ninactive_file {cache_gib << 30}\n")


def has_the_job(fleet):
    return "default/job" in fleet.api.stored("Pod")


def held_for(run):
    return sorted({kind for change in run.changes("held") for kind in change["consent"]})


def give_numa_nodes(node, count):
    for number in range(count):
        node.disk.write(f"/sys/devices/system/node/node{number}/cpulist", "")


@pytest.mark.parametrize(
    ("version", "runtime", "folder", "deadline"),
    [
        ("1.23.17", "docker", "", "30m"),
        ("1.23.17", "containerd", "", ""),
        ("1.28.15", "docker", "", ""),
        ("1.34.3", "containerd", "/etc/provision/kubelet.d", ""),
    ],
)
def test_a_new_node_gets_what_its_release_has(bare, version, runtime, folder, deadline):
    bare.set(K8S_VERSION=version, CONTAINER_RUNTIME=runtime).run("apply").expect(0)
    names = ("system-reserved", "serialize-image-pulls", "runtime-request-timeout", "image-pull-progress-deadline")
    assert [running(bare.w1, name) for name in (*names, "config-dir")] == [DEFAULT, "false", "10m", deadline, folder]
    assert ("maxParallelImagePulls: 5" in (bare.w1.disk.read(kubelet.PULLS_FILE) or "")) == bool(folder)
    shims_unit = bare.w1.disk.read("/etc/systemd/system/cri-docker.service") or ""
    assert ("--image-pull-progress-deadline=30m --runtime-request-timeout=10m" in shims_unit) == (version == "1.28.15")
    assert bare.run("apply").expect(0).changes() == []


def test_an_older_cluster_gets_the_defaults_with_no_consent_where_its_pods_fit(built):
    as_the_last_release_left_it(built.w1)
    add_job(built, cpu="60", memory="200Gi")
    use_memory(built.w1, 200, cache_gib=50)
    assert built.run("apply").expect(0).roles("w1") == ["kubelet"]
    assert (running(built.w1, "system-reserved"), has_the_job(built)) == (DEFAULT, True)


@pytest.mark.parametrize(
    ("requests", "used_gib", "reserved"),
    [({"memory": "250Gi"}, 0, "cpu=1200m"), ({}, 240, "cpu=1200m"), ({"cpu": "63"}, 0, "memory=9152Mi")],
)
def test_a_default_waits_for_the_pods_that_it_would_harm(built, requests, used_gib, reserved):
    as_the_last_release_left_it(built.w1)
    add_job(built, **requests)
    use_memory(built.w1, used_gib)
    run = built.run("apply --yes").expect(0)
    assert [finding["node"] for finding in run.findings(id="kubelet-setting-deferred")] == ["w1"]
    assert (running(built.w1, "system-reserved"), running(built.w1, "serialize-image-pulls")) == (reserved, "false")
    assert has_the_job(built)
    assert built.run("apply --yes").expect(0).changes() == []

    del built.api.stored("Pod")["default/job"]
    use_memory(built.w1, 0)
    assert built.run("apply").expect(0).findings(id="kubelet-setting-deferred") == []
    assert running(built.w1, "system-reserved") == DEFAULT


def test_nothing_more_is_reserved_while_the_pods_are_not_known_and_repairs_go_on(built):
    as_the_last_release_left_it(built.w1)
    built.w1.stop("kubelet")
    built.host_vars("w1", "CPU_MANAGER_POLICY: static\n")
    built.api.failing.append("spec.nodeName=w1&resourceVersion")
    run = built.run("apply --yes").expect(0)
    assert (running(built.w1, "system-reserved"), running(built.w1, "cpu-manager-policy")) == ("", "")
    assert run.findings(id="kubelet-setting-deferred", node="w1")


def test_a_key_that_the_pods_do_not_fit_under_needs_more_than_yes_and_drains(built):
    add_job(built, memory="200Gi")
    built.host_vars("w1", "SYSTEM_RESERVED_MEMORY: 100Gi\n")
    run = built.run("apply --yes").expect(3)
    assert held_for(run) == ["less-allocatable", "runtime-restart"]
    assert (running(built.w1, "system-reserved"), has_the_job(built), built.w1.is_cordoned) == (DEFAULT, True, False)
    run = built.run("apply --yes --allow less-allocatable").expect(0)
    assert [effect.role for effect in run.effects][:3] == ["drain", "kubelet", "uncordon"]
    assert running(built.w1, "system-reserved") == "cpu=1200m,memory=100Gi"


def test_zero_reserves_nothing_and_its_loss_waits(built):
    built.set(SYSTEM_RESERVED_CPU=0, SYSTEM_RESERVED_MEMORY=0).run("apply").expect(0)
    assert built.w1.registered["status"]["allocatable"]["cpu"] == "64000m"
    run = built.unset("SYSTEM_RESERVED_CPU", "SYSTEM_RESERVED_MEMORY").run("apply --yes").expect(3)
    assert held_for(run) == ["remove-settings"]


def test_a_reservation_that_leaves_nothing_is_refused(built):
    built.host_vars("w1", "SYSTEM_RESERVED_MEMORY: 1Ti\n")
    run = built.run("apply --yes --allow less-allocatable").expect(1)
    assert (run.errors(), run.roles("w1")) == ([("w1", "kubelet-setting-refused")], [])


def test_the_reservation_follows_the_memory_only_when_that_really_changes(built):
    built.w1.parts["facts"]["memory_kib"] -= 2 << 20
    assert built.run("apply").expect(0).changes() == []
    built.w1.parts["facts"]["memory_kib"] = 1024 << 20
    built.run("apply").expect(0)
    assert running(built.w1, "system-reserved") == "cpu=1200m,memory=24896Mi"


def test_an_adopted_node_gets_the_defaults_on_request_and_keeps_them(built):
    adopt(built.w1)
    assert built.run("apply --yes").expect(0).changes(node="w1") == []
    built.set(HARDEN="yes").run("apply --yes").expect(0)
    assert (running(built.w1, "system-reserved"), running(built.w1, "serialize-image-pulls")) == (DEFAULT, "false")
    assert built.unset("HARDEN").run("apply --yes").expect(0).changes(node="w1") == []


def test_what_the_operator_has_set_stays_theirs(built):
    as_the_last_release_left_it(built.w1)
    add_to_its_file(built.w1, "systemReserved:\n  memory: 1Gi\nserializeImagePulls: true\n")
    built.w1.disk.write(OPERATORS, "KUBELET_EXTRA_ARGS=--runtime-request-timeout=3m\n")
    restart_kubelet(built.w1)
    assert built.run("apply --yes").expect(0).changes() == []


def test_the_operators_folder_of_settings_is_read_and_not_replaced(built):
    built.w1.disk.write(OPERATORS, "KUBELET_EXTRA_ARGS=--config-dir=/etc/site\n")
    built.w1.disk.write("/etc/site/a/10.conf", "kubeReserved: {memory: 2Gi}\n")
    built.run("apply").expect(0)
    assert built.w1.loaded["kubelet's settings"].flags["config-dir"] == ["/etc/site"]
    assert (running(built.w1, "system-reserved"), built.w1.disk.read(kubelet.PULLS_FILE)) == ("cpu=1200m", None)


def test_a_new_node_leaves_room_for_the_clusters_own_settings(built):
    add_to_its_file(built.m1, "kubeReserved:\n  cpu: 1\n  memory: 1Gi\n")
    built.add("w3")
    (drop_in,) = built.run("plan").changes(node="w3", target=kubelet.DROP_IN)
    assert "system-reserved" not in drop_in["diff"]


def test_a_key_beats_the_operators_file_only_with_consent_and_keeps_its_other_entries(built):
    as_the_last_release_left_it(built.w1)
    add_to_its_file(built.w1, "systemReserved:\n  memory: 1Gi\n  pid: '1000'\n")
    built.host_vars("w1", "SYSTEM_RESERVED_MEMORY: 4Gi\n")
    assert held_for(built.run("apply --yes").expect(3)) == ["operator-setting"]
    built.run("apply --allow operator-setting").expect(0)
    assert running(built.w1, "system-reserved") == "memory=4Gi,pid=1000"


def test_a_key_that_the_operators_flag_beats_is_reported_with_its_line(built):
    built.w1.disk.write(OPERATORS, "KUBELET_EXTRA_ARGS=--topology-manager-policy=none\n")
    built.host_vars("w1", "TOPOLOGY_MANAGER_POLICY: restricted\n")
    run = built.run("apply --yes").expect(0)
    (finding,) = run.findings(id="kubelet-flag-conflict")
    assert (f"{OPERATORS}:1" in finding["evidence"], run.changes()) == (True, [])


@pytest.mark.parametrize(
    ("key", "flag", "policy"),
    [
        ("CPU_MANAGER_POLICY", "cpu-manager-policy", "static"),
        ("TOPOLOGY_MANAGER_POLICY", "topology-manager-policy", "best-effort"),
    ],
)
def test_a_new_policy_takes_the_nodes_through_a_drain_in_turn(built, key, flag, policy):
    add_job(built)
    before = built.set(**{key: policy}).picture()["nodes"]["w1"]
    assert held_for(built.run("apply").expect(3)) == ["runtime-restart"]
    assert (built.picture()["nodes"]["w1"], has_the_job(built)) == (before, True)

    run = built.run("apply --yes").expect(0)
    turns = [(effect.node, effect.role) for effect in run.effects if effect.role in ("drain", "kubelet", "uncordon")]
    assert turns == [
        pair for name in ("m1", "w1", "w2") for pair in (("m1", "drain"), (name, "kubelet"), ("m1", "uncordon"))
    ]
    assert [(running(node, flag), node.is_cordoned) for node in built.nodes] == [(policy, False)] * 3
    assert not has_the_job(built)
    assert built.run("apply").expect(0).changes() == []


@pytest.fixture
def static(once, built):
    built.host_vars("w1", "CPU_MANAGER_POLICY: static\n")
    return once(lambda: built.after("apply --yes"))


@pytest.mark.parametrize(("cpus", "drains"), [("2", False), ("4", True), ("1", True)])
def test_under_the_static_policy_another_number_of_reserved_cpus_needs_a_drain(static, cpus, drains):
    run = static.set(SYSTEM_RESERVED_CPU=cpus).run("apply --yes").expect(0)
    assert [change["node"] for change in run.changes(role="drain")] == ["w1"] * drains
    assert bool(run.changes(target=CHECKPOINT)) == drains


def test_a_policy_that_has_gone_stays_until_its_removal_is_allowed(static):
    (static.folder / "host_vars/w1.yml").unlink()
    del static.api.stored("ConfigMap")["kube-system/provision-applied"]
    assert "remove-settings" in held_for(static.run("apply --yes").expect(3))
    assert running(static.w1, "cpu-manager-policy") == "static"
    static.run("apply --yes --allow remove-settings").expect(0)
    assert (running(static.w1, "cpu-manager-policy"), "none" in static.w1.disk.read(CHECKPOINT)) == ("", True)


def test_lost_files_come_back_with_no_drain(static):
    before = {path: static.w1.disk.read(path) for path in (kubelet.DROP_IN, kubelet.PULLS_FILE)}
    for path in before:
        static.w1.disk.remove(path)
    static.run("apply").expect(0)
    assert {path: static.w1.disk.read(path) for path in before} == before


def test_a_kubelet_that_refuses_its_checkpoint_is_repaired(static):
    static.api.add_pod("default/web", "w1")
    static.w1.disk.write(CHECKPOINT, '{"policyName": "none"}')
    static.w1.reboot()
    assert not static.w1.runs("kubelet")
    static.run("apply --yes").expect(0)
    assert (running(static.w1, "cpu-manager-policy"), static.w1.is_cordoned) == ("static", False)


def test_a_kubelet_that_fails_gets_its_earlier_policy_back_and_the_rollout_stops(built):
    built.m1.fatal_kubelet_flags = {"cpu-manager-policy": "static"}
    before = built.m1.disk.read(kubelet.DROP_IN)
    run = built.set(CPU_MANAGER_POLICY="static").run("apply --yes").expect(1)
    assert run.errors() == [("m1", "service-failed")]
    assert (built.m1.disk.read(kubelet.DROP_IN), "none" in built.m1.disk.read(CHECKPOINT)) == (before, True)
    assert [running(node, "cpu-manager-policy") for node in built.nodes] == [""] * 3


def test_the_checkpoint_stays_while_kubelet_does_not_stop(built):
    built.host_vars("w1", "CPU_MANAGER_POLICY: static\n")
    built.w1.fail_program("systemctl", "stop")
    assert built.run("apply --yes").expect(1).errors() == [("w1", "step-failed")]
    assert "none" in built.w1.disk.read(CHECKPOINT)


@pytest.mark.parametrize("loses_power", [False, True])
@pytest.mark.parametrize("last_words", [("systemctl", "stop"), ("sync",), ("systemctl", "restart")])
def test_a_change_of_policy_that_is_killed_halfway_is_finished(built, monkeypatch, last_words, loses_power):
    built.host_vars("w1", "CPU_MANAGER_POLICY: static\n")
    built.w1.faults.append(Fault(last_words, KeyboardInterrupt(), 1))
    with monkeypatch.context() as patch:
        # A process that is killed puts no file back.
        patch.setattr("provision.cluster.plugins.module_utils.core.files._put_back", lambda *_: None)
        assert built.run("apply --yes").status != 0
    assert built.w1.is_cordoned
    if loses_power:
        built.w1.reboot()
        assert built.w1.runs("kubelet")
    built.run("apply --yes").expect(0)
    assert (running(built.w1, "cpu-manager-policy"), built.w1.is_cordoned) == ("static", False)


def test_a_worker_on_its_own_must_be_drained_by_hand(built):
    add_job(built)
    run = built.on_its_own(built.w1).set(CPU_MANAGER_POLICY="static").run("apply --yes").expect(1)
    assert (run.errors(), run.roles("w1")) == ([("w1", "node-not-drained")], [])
    del built.api.stored("Pod")["default/job"]
    built.api.patch("Node", "w1", {"spec": {"unschedulable": True}}, "kubectl")
    built.run("apply --yes").expect(0)
    assert running(built.w1, "cpu-manager-policy") == "static"


def test_the_role_alone_does_not_change_a_policy_under_pods(built):
    add_job(built)
    settings = {"address": built.w1.address, "resolv_conf": "", "root_dir": "", "keep_images": False}
    settings = with_texts(settings | {"flags": {"topology-manager-policy": "restricted"}}, "kubelet")
    starts = built.w1.service("kubelet").starts
    result = built.w1.run_module("kubelet", settings=settings, consent=["runtime-restart"])
    assert (result["problem"]["id"], built.w1.service("kubelet").starts) == ("node-not-drained", starts)


def test_the_static_policy_is_refused_only_where_it_takes_devices_away(mixed):
    run = mixed.set(CPU_MANAGER_POLICY="static").run("precheck").expect(1)
    assert run.errors() == [("w2", "device-access-lost")]


def test_the_static_policy_is_refused_with_no_cpu_reserved(built):
    built.host_vars("w1", "CPU_MANAGER_POLICY: static\nSYSTEM_RESERVED_CPU: 0\n")
    run = built.run("apply --yes").expect(1)
    assert (run.errors(), built.w1.is_cordoned) == ([("w1", "kubelet-setting-refused")], False)


@pytest.mark.parametrize(
    ("version", "count", "option"), [("1.30.14", 8, ""), ("1.30.14", 16, None), ("1.31.14", 16, "=16")]
)
def test_more_than_eight_numa_nodes_need_the_option_of_1_31(bare, version, count, option):
    give_numa_nodes(bare.w1, count)
    run = bare.set(K8S_VERSION=version, TOPOLOGY_MANAGER_POLICY="best-effort").run("apply")
    if option is None:
        assert (run.errors(), run.roles("w1")) == ([("w1", "kubelet-setting-refused")], [])
    else:
        assert running(bare.w1, "topology-manager-policy-options") == (option and f"max-allowable-numa-nodes{option}")


def test_an_upgrade_keeps_the_settings_and_brings_the_bound(bare):
    bare.set(K8S_VERSION="1.29.15", CPU_MANAGER_POLICY="static").run("apply").expect(0)
    bare.set(K8S_VERSION="1.30.14").run("upgrade --yes").expect(0)
    names = ("cpu-manager-policy", "system-reserved", "config-dir")
    assert [running(bare.w1, name) for name in names] == ["static", DEFAULT, "/etc/provision/kubelet.d"]


def test_dockershims_deadline_goes_before_a_kubelet_that_refuses_it_comes(bare):
    bare.set(K8S_VERSION="1.23.17").run("apply").expect(0)
    settings = {"version": "1.24.17", "name": "w1", "address": bare.w1.address, "runtime": "docker"}
    assert bare.w1.run_module("runtime_move", settings=settings, consent=["upgrade"])["changed"]
    assert (running(bare.w1, "image-pull-progress-deadline"), running(bare.w1, "system-reserved")) == ("", DEFAULT)


def test_reset_takes_it_all_away(static):
    static.run("reset --yes").expect(0)
    assert [static.w1.disk.read(path) for path in (kubelet.DROP_IN, kubelet.PULLS_FILE, CHECKPOINT)] == [None] * 3
