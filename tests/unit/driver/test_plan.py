import pytest

from provision.cluster.plugins.module_utils.core.change import Change
from provision.model.steps import Step
from provision.planning import plan
from provision.planning.repairs import repairs
from tests.unit.driver.fleets import PROXY


def roles(fleet, name):
    return [step.role for step in fleet.steps() if step.node == name]


def test_a_built_cluster_needs_nothing(built):
    assert [plan.for_node(node) for node in built.desired.nodes] == [([], [])] * 3
    assert built.steps() == []


def test_bare_nodes_need_every_role_in_order_and_no_consent(bare):
    common = ["host", "containerd", "kubernetes_packages", "kubelet", "images"]
    assert roles(bare, "m1") == [*common, "control_plane", "upkeep", "labels"]
    assert roles(bare, "w1") == [*common, "join", "labels"]
    assert not any(step.consent for step in bare.steps())


@pytest.mark.parametrize(
    ("drift", "role"),
    [
        (lambda fleet: fleet.w1["host"]["swap"].update(active=["/swapfile"]), "host"),
        (lambda fleet: fleet.w1["host"]["sysctls"].update({"net.ipv4.ip_forward": "0"}), "host"),
        (lambda fleet: fleet.w1["kubelet"]["service"].update(active=False, enabled=False), "kubelet"),
        (lambda fleet: fleet.w1["kubelet"].update(registered=False), "kubelet"),
        (lambda fleet: fleet.w1["containerd"]["live"].update({"systemd cgroups": []}), "containerd"),
        (lambda fleet: fleet.w1["packages"]["installed"]["kubeadm"].update(held=False), "kubernetes_packages"),
        (lambda fleet: fleet.m1["cluster"]["nodes"]["w1"]["labels"].pop("host-arch"), "labels"),
    ],
    ids=["swap", "forwarding", "kubelet-stopped", "node-deleted", "stale-daemon", "unheld", "label"],
)
def test_a_drift_gives_one_step(built, drift, role):
    drift(built)
    assert [(step.node, step.role) for step in built.steps()] == [("w1", role)]


def test_a_new_proxy_plans_the_daemons_restart_too_and_shows_no_password(built):
    built.set(HTTP_PROXY=PROXY.replace("://", "://me:hunter2@"))
    assert roles(built, "w1") == ["proxy", "containerd"]
    assert "hunter2" not in str([change.public() for step in built.steps() for change in step.changes])


def test_new_packages_plan_kubelets_restart_too(built):
    built.w1["packages"]["installed"]["kubelet"]["version"] = "1.34.1-1.1"
    planned = [(step.role, step.consent) for step in built.steps()]
    assert planned == [("kubernetes_packages", {"package-change"}), ("kubelet", set())]


def test_a_refusal_is_an_error_with_the_line(bare):
    bare.run_docker("w1")["text"] = '{\n  "debug": true\n  "x": 1\n}'
    (refusal,) = plan.for_node(bare.set(K8S_VERSION="1.23").node("w1"))[1]
    assert (refusal.id, refusal.severity, refusal.node) == ("docker-daemon-json-invalid", "error", "w1")
    assert "line 3" in refusal.message + refusal.evidence


def test_repairs_are_warnings_once_for_each_fault(bare):
    warnings = [(one.id, one.severity, one.repair) for one in repairs(bare.steps()) if one.node == "w1"]
    assert warnings == [("swap-enabled", "warning", "auto"), ("br-netfilter-missing", "warning", "auto")]


def test_a_restart_that_stops_containers_names_them_and_the_consent():
    restart = Change("docker.service", "Restart Docker", "training", ["runtime-restart"], "cgroup-driver-mismatch")
    fault, disruption = repairs([Step("w1", "docker", [restart])])
    assert (fault.id, fault.repair) == ("cgroup-driver-mismatch", "consent")
    assert (disruption.id, disruption.evidence) == ("existing-runtime-disrupted", "training")
    assert "--allow runtime-restart" in disruption.fix
