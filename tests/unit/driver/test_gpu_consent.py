from pathlib import Path
from types import SimpleNamespace

from provision.model import consent
from provision.model.options import Options
from provision.model.steps import Step
from provision.planning import gates, plan
from provision.planning.repairs import repairs


def with_gpu_job(fleet, systemd=True):
    fleet.equip("w1", "nvidia")
    job = {"name": "container training", "pod": False, "systemd": systemd}
    fleet.w1["nvidia_toolkit"]["access"] = {"containers": [job], "stale": []}
    return fleet


def asking(steps):
    return {(step.node, step.role) for step in steps if "gpu-access" in step.consent}


def test_the_plan_names_the_containers_at_every_step_that_reloads(bare):
    steps = with_gpu_job(bare).steps()
    assert asking(steps) >= {("w1", role) for role in ("nvidia_toolkit", "containerd", "kubernetes_packages", "join")}
    assert {node for node, _ in asking(steps)} == {"w1"}
    (finding,) = [one for one in repairs(steps) if one.id == "gpu-access-at-risk"]
    assert "container training" in finding.evidence and "--allow gpu-access" in finding.fix


def test_yes_does_not_give_it(bare):
    steps = with_gpu_job(bare).steps()
    gates.hold(steps, consent.given(Options("apply", Path(), yes=True)))
    assert {(step.node, step.role) for step in steps if step.state == "held"} >= asking(steps) > set()
    assert all(step.due for step in steps if step.node != "w1")


def test_under_cgroupfs_nothing_is_at_risk(bare):
    assert not asking(with_gpu_job(bare, systemd=False).steps())


def test_moving_docker_to_systemds_cgroups_asks_for_the_containers_that_come_back(bare):
    docker = with_gpu_job(bare, systemd=False).run_docker("w1", "training")
    docker["live"] = {"cgroup-driver": "cgroupfs"}
    node = SimpleNamespace(parts=bare.w1)

    def needed():
        restart = plan.Change("docker.service", "Restart Docker", step="restart")
        return plan.guarded(Step("w1", "docker", [restart]), node).consent

    assert needed() == set()
    docker["containers"][0]["restarts"] = True
    assert needed() == {"gpu-access"}
