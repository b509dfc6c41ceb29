"""From bare nodes to a cluster, and the rerun that changes nothing."""

import pytest

from tests.command.fleet import Fleet

ON_EVERY_NODE = ["host", "containerd", "kubernetes_packages", "kubelet", "images"]


def assert_converged(fleet):
    before = fleet.picture()
    again = fleet.run("apply --yes").expect(0)
    assert (again.changes(), again.effects, again.deletions) == ([], [], [])
    assert fleet.picture() == before


@pytest.mark.parametrize(
    ("masters", "workers", "settings"),
    [
        (1, ["cpu", "cpu"], {}),
        (1, ["nvidia", "a2"], {}),
        (1, ["a3"], {"STORAGE": "local-path"}),
        (1, ["nvidia"], {"GPU_SHARING": "hami"}),
        (1, ["nvidia"], {"CONTAINER_RUNTIME": "docker"}),
        (1, ["310p"], {"K8S_VERSION": "1.23.17"}),
        (3, ["cpu"], {}),
    ],
)
def test_a_second_run_changes_nothing(tmp_path, masters, workers, settings):
    fleet = Fleet(tmp_path, masters, workers).set(**settings)
    fleet.run("apply").expect(0)
    assert fleet.api.names("Node") == sorted(node.name for node in fleet.nodes)
    assert_converged(fleet)


def test_the_phases_come_in_order(bare):
    run = bare.run("apply").expect(0)
    assert run.playbooks == ["snapshot", "nodes", "cluster", "access", "applied"]
    assert run.roles("m1") == [*ON_EVERY_NODE, "control_plane", "calico", "upkeep", "labels"]
    assert run.roles("w1") == [*ON_EVERY_NODE, "join"]
    roles = [effect.role for effect in run.effects]
    assert roles.index("control_plane") < roles.index("join") < roles.index("labels")


@pytest.mark.parametrize("command", ["precheck", "plan", "status", "doctor"])
def test_a_command_that_looks_changes_nothing(bare, mixed, command):
    for fleet in (bare, mixed):
        before = fleet.picture()
        assert fleet.run(command).effects == []
        assert fleet.picture() == before


def test_the_plan_names_the_changes_that_apply_then_makes(bare):
    planned, done = (
        {(change["node"], change["target"]) for change in bare.run(command).changes()} for command in ("plan", "apply")
    )
    assert planned == done


def test_master_leaves_the_workers_to_worker(bare):
    assert {effect.node for effect in bare.run("master").expect(0).effects} == {"m1"}
    assert bare.api.names("Node") == ["m1"]
    bare.run("worker").expect(0)
    assert_converged(bare)


def test_accelerators_are_offered(mixed):
    assert mixed.w1.registered["status"]["allocatable"]["nvidia.com/gpu"] == "4"
    assert mixed.w2.registered["status"]["allocatable"]["huawei.com/Ascend910"] == "8"
    assert [node.default_runtime for node in mixed.nodes] == ["runc", "nvidia", "ascend"]


def test_drivers_go_first_and_the_nodes_are_looked_at_again(built):
    gpus, npus = built.add("w3", "nvidia", driver=False), built.add("w4", "a2", driver=False)
    installer = built.write("Ascend-hdk-910b-npu-driver_25.5.0_linux-x86-64.run", "a stand-in")
    built.set(NVIDIA_DRIVER="nvidia-driver", ASCEND_DRIVER=installer)
    run = built.run("apply --yes").expect(0)
    assert run.roles("w3")[:2] == ["host", "nvidia_driver"]
    assert run.playbooks[run.playbooks.index("nodes") + 1] == "snapshot"
    assert (gpus.driver_installs, npus.driver_installs) == (1, 1)
    assert gpus.labels["nvidia.com/gpu.count"] == "4"
    assert_converged(built)


def test_a_site_with_a_firewall_a_proxy_and_a_login(bare):
    bare.w1.enable_ufw()
    bare.set(HTTPS_PROXY="http://me:hidden@proxy.example.com:3128", REGISTRY_LOGINS="me:hidden@registry.lab:5000")
    run = bare.run("apply --yes").expect(0)
    assert "hidden" not in run.printed
    assert "allow from 192.168.0.0/16" in bare.w1.firewall_rules
    assert "proxy.example.com" in bare.w1.disk.read(f"/proc/{bare.w1.service('containerd').pid}/environ")
    assert "registry.lab:5000" in bare.w1.disk.read("/var/lib/kubelet/config.json")
    assert_converged(bare)


def test_local_mode_joins_a_worker_by_the_masters_line(bare):
    line = bare.on_its_own(bare.m1).run("master").expect(0).document["join"]
    run = bare.on_its_own(bare.w1).run(f"worker --join '{line}'").expect(0)
    assert {effect.node for effect in run.effects} == {"w1"}
    assert bare.api.names("Node") == ["m1", "w1"]


def test_the_kubeconfig_is_handed_over(bare):
    run = bare.run("apply", json=False).expect(0)
    assert f"kubectl finds the cluster through {bare.home}/.kube/config" in run.printed
    assert "https://198.51.100.11:6443" in (bare.home / ".kube/config").read_text()
