"""A program that fails has not said that nothing is there."""

import json
from functools import partial

import pytest

from provision.cluster.plugins.module_utils.core import files, system
from provision.cluster.plugins.module_utils.linux import apt, containers, daemon, dnf, systemd
from provision.cluster.plugins.module_utils.runtime import cri, docker, images, pod_containers
from provision.cluster.plugins.module_utils.vendors import holders
from provision.cluster.plugins.module_utils.vendors.nvidia.declaration import VENDOR as NVIDIA
from tests.unit.node.states import bare, refusal

JOB = json.dumps([{"Name": "/job", "Config": {"Labels": None}, "HostConfig": {"AutoRemove": False}}])


@pytest.fixture(autouse=True)
def _node(tool, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "STATE", tmp_path / "state")
    monkeypatch.setattr(cri, "SOCKET", str(tmp_path / "absent"))
    monkeypatch.setattr(systemd, "BOOTED", str(tmp_path))
    tool("systemctl", "echo ActiveState=active")


@pytest.mark.parametrize(
    ("program", "status", "look"),
    [
        ("dpkg-query", 2, partial(apt.installed, ["kubelet"])),
        ("rpm", 1, partial(dnf.installed, ["kubelet"])),
        ("apt-cache", 100, partial(apt.offered, ["kubelet"], [])),
        ("dnf", 1, partial(dnf.offered, ["kubelet"], [])),
        ("systemctl", 1, partial(systemd.unit, "docker")),
        ("dockerd", 127, partial(daemon.version, "dockerd", "docker")),
        ("docker", 1, partial(holders.observe, NVIDIA, [])),
        ("docker", 1, pod_containers.count),
        ("docker", 1, partial(docker.removal, bare("docker", live={"runtimes": {}}))),
    ],
)
def test_a_look_fails_with_its_program(tool, program, status, look):
    tool(program, f"echo broken >&2; exit {status}")
    assert refusal(look)["evidence"].strip() == "broken"


def test_what_is_really_absent_is_no_failure(tool, tmp_path, monkeypatch):
    tool("dpkg-query", "echo 'kubelet 1.34.3 hold ok installed'; echo no packages found matching kubeadm >&2; exit 1")
    assert list(apt.installed(["kubelet", "kubeadm"])) == ["kubelet"]
    assert system.output("ip", optional=True) == ""
    assert refusal(system.output, "ip")["evidence"] == "ip is not installed"
    monkeypatch.setattr(systemd, "BOOTED", str(tmp_path / "absent"))
    tool("systemctl", "echo System has not been booted with systemd >&2; exit 1")
    assert not systemd.unit("docker")["exists"]


def test_only_a_container_that_has_gone_may_be_missing_from_an_inspection(tool):
    script = f"[ $1 = ps ] && echo 1 2 && exit; echo '{JOB}'; echo 'Error response from daemon: %s' >&2; exit 1"
    tool("docker", script % "No such container: 2")
    assert containers.running() == [{"name": "job", "pod": False, "restarts": True}]
    tool("docker", script % "context deadline exceeded")
    assert refusal(containers.running)["id"] == "runtime-unresponsive"


def test_a_runtime_that_lists_no_images_matters_only_if_it_is_kubelets(tool):
    tool("docker", "echo broken >&2; exit 1")
    state = images.observe()
    assert refusal(images.diff, state, {"runtime": "docker", "images": []})["evidence"] == "broken"
    assert images.diff(state, {"runtime": "containerd", "images": []}) == []
