"""On Docker, kubelet evicts pods for disk space and cannot reach other people's images."""

import re

import pytest

from provision.cluster.plugins.module_utils.kubeadm import kubelet
from provision.cluster.plugins.module_utils.runtime import cri_dockerd
from provision.cluster.plugins.module_utils.runtime.guards import image_guard
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.command.fleet import Fleet
from tests.command.standins import services

GUARDED = f"--docker-endpoint=unix://{image_guard.SOCKET}"
THRESHOLDS = (
    "--eviction-hard=memory.available<100Mi,nodefs.available<{0},nodefs.inodesFree<5%,"
    "imagefs.available<{0},imagefs.inodesFree<5%"
)
EVICTION_OFF = "--image-gc-high-threshold=100 --eviction-hard=memory.available<100Mi"
GIB = 1 << 30


@pytest.fixture
def on_docker(once, tmp_path):
    return once(lambda: Fleet(tmp_path / "site", workers=("cpu",)).set(K8S_VERSION="1.23").after("apply"))


def command(node, service="kubelet"):
    return node.disk.read(f"/proc/{node.service(service).pid}/cmdline").replace("\0", " ")


def restart(node, service="kubelet"):
    with node.entered():
        services.start(node, service)


def set_disk(node, size, free):
    node.parts["disks"]["/"] |= {"size": size * GIB, "free": free * GIB}


def without_the_guard(node, flags=""):
    """As the first release left a Docker node."""
    node.disk.write(kubelet.DROP_IN, re.sub(r'--docker-endpoint[^"]*', flags, node.disk.read(kubelet.DROP_IN)))
    with node.entered():
        image_guard.remove()
    restart(node)


def test_someones_container_during_an_apply_turns_nothing_off(on_docker):
    on_docker.w1.add_container("training")
    assert on_docker.run("apply").expect(0).changes() == []
    assert f"{GUARDED} {THRESHOLDS.format('10%')}" in command(on_docker.w1)
    assert "image-gc" not in command(on_docker.w1)
    assert on_docker.w1.runs(image_guard.NAME)


def test_containerd_beside_docker_keeps_kubelets_defaults(built):
    built.w1.add_container("training")
    built.run("apply").expect(0)
    assert not re.search("eviction|image-gc|docker", command(built.w1))
    assert image_guard.UNIT not in built.w1.disk


def test_a_large_disk_keeps_a_fixed_reserve_also_when_it_cannot_be_measured(on_docker):
    set_disk(on_docker.w1, 7000, 3000)
    on_docker.run("apply").expect(0)
    on_docker.w1.fail_probe("disks")
    assert on_docker.run("apply").changes() == []
    assert THRESHOLDS.format("50Gi") in command(on_docker.w1)


def test_eviction_that_an_earlier_release_turned_off_comes_back(on_docker):
    without_the_guard(on_docker.w1, EVICTION_OFF)
    set_disk(on_docker.w1, 7000, 300)
    docker = on_docker.w1.service("docker").starts
    assert on_docker.run("plan").findings(id="disk-eviction-off", node="w1", repair="auto")
    on_docker.run("apply").expect(0)
    assert f"{GUARDED} {THRESHOLDS.format('50Gi')}" in command(on_docker.w1)
    assert "image-gc" not in command(on_docker.w1)
    assert on_docker.w1.service("docker").starts == docker
    assert on_docker.run("apply").expect(0).changes() == []


def test_on_a_full_disk_it_comes_back_only_with_its_own_consent(on_docker):
    without_the_guard(on_docker.w1, EVICTION_OFF)
    set_disk(on_docker.w1, 100, 4)
    (held,) = on_docker.run("apply --yes").expect(3).changes("held", target=kubelet.DROP_IN)
    assert held["consent"] == ["disk-eviction"]
    assert "4096 of 102400 MiB free, and the threshold is 10%" in held["diff"]
    assert EVICTION_OFF in command(on_docker.w1)
    on_docker.run("apply --allow disk-eviction").expect(0)
    assert THRESHOLDS.format("10%") in command(on_docker.w1)


def test_the_node_measures_its_disk_again_before_it_acts(on_docker):
    without_the_guard(on_docker.w1, EVICTION_OFF)
    set_disk(on_docker.w1, 100, 4)
    settings = {"address": on_docker.w1.address, "resolv_conf": "", "root_dir": "", "keep_images": False}
    settings = with_texts(settings | {"filesystems": {"nodefs": "/"}}, "kubelet")
    assert on_docker.w1.run_module("kubelet", settings=settings)["held"]
    assert EVICTION_OFF in command(on_docker.w1)


@pytest.mark.parametrize(
    "drift",
    [
        lambda node: node.stop(image_guard.NAME),
        lambda node: node.disk.remove(image_guard.SOCKET),
        lambda node: node.disk.remove(image_guard.UNIT),
        lambda node: node.disk.write(image_guard.PROGRAM, "pass\n"),
    ],
    ids=["stopped", "socket", "unit", "program"],
)
def test_a_broken_guard_is_repaired_without_restarting_kubelet(on_docker, drift):
    node = on_docker.w1
    guard, others = node.service(image_guard.NAME).starts, node.service("kubelet").starts
    drift(node)
    on_docker.run("apply").expect(0)
    assert (node.service(image_guard.NAME).starts, node.service("kubelet").starts) == (guard + 1, others)
    assert on_docker.run("apply").expect(0).changes() == []


def test_the_operators_thresholds_stay_and_a_missing_one_is_named(on_docker):
    node = on_docker.w1
    node.disk.write(kubelet.CONFIG, node.disk.read(kubelet.CONFIG) + "evictionHard:\n  memory.available: 1Gi\n")
    assert on_docker.run("apply").expect(0).findings(id="disk-eviction-off", node="w1", severity="warning")
    assert GUARDED in command(node)
    assert "--eviction-hard" not in command(node)


def test_an_adopted_node_is_told_and_gets_the_guard_on_request(on_docker):
    node = on_docker.w1
    without_the_guard(node)
    node.disk.remove("/var/lib/provision/kubeadm.json")
    (told,) = on_docker.run("apply").expect(0).findings(id="image-guard-missing")
    assert (told["node"], "HARDEN=yes" in told["fix"]) == ("w1", True)
    assert not re.search("eviction|docker-endpoint", command(node))
    on_docker.set(HARDEN="yes").run("apply").expect(0)
    assert GUARDED in command(node)
    assert on_docker.set(HARDEN="auto").run("apply").expect(0).changes() == []


def test_cri_dockerd_goes_through_the_guard(bare):
    bare.set(CONTAINER_RUNTIME="docker").run("apply").expect(0)
    assert GUARDED in command(bare.w1, cri_dockerd.NAME)
    assert THRESHOLDS.format("10%") in command(bare.w1)
    assert "--docker-endpoint" not in command(bare.w1)


def test_someone_elses_cri_dockerd_gets_eviction_once_it_uses_the_guard(bare):
    unit = "[Service]\nExecStart=/usr/bin/cri-dockerd {}\n[Install]\nWantedBy=multi-user.target\n"
    bare.w1.disk.write(cri_dockerd.UNIT, unit.format(""))
    bare.w1.add_container("training")
    run = bare.set(CONTAINER_RUNTIME="docker").run("apply --yes").expect(0)
    assert GUARDED in run.findings(id="image-collection-off", node="w1")[0]["fix"]
    assert EVICTION_OFF in command(bare.w1)
    bare.w1.disk.write(cri_dockerd.UNIT, unit.format(GUARDED))
    restart(bare.w1, cri_dockerd.NAME)
    bare.run("apply").expect(0)
    assert THRESHOLDS.format("10%") in command(bare.w1)


def test_no_kubelet_after_1_23_is_left_with_the_guards_flag(on_docker):
    on_docker.set(K8S_VERSION="1.24", CONTAINER_RUNTIME="docker").run("upgrade --yes --allow remove-settings").expect(0)
    assert "--docker-endpoint" not in command(on_docker.w1)
    assert GUARDED in command(on_docker.w1, cri_dockerd.NAME)


def test_reset_removes_the_guard(on_docker):
    on_docker.run("reset --yes").expect(0)
    assert not on_docker.w1.runs(image_guard.NAME)
    assert not [path for path in (image_guard.UNIT, image_guard.PROGRAM) if path in on_docker.w1.disk]
