"""Pulls, stops and removals in containerd give the same result with crictl, with one too old, and with none."""

import pytest

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.runtime import crictl, pod_containers

IMAGE = "registry.example/busybox:1"


@pytest.fixture(params=["installed", "too old", "absent"])
def master(request, built):
    node = built.m1
    if request.param == "installed":
        for command in ("tasks", "kill"), ("images", "delete"):
            node.fail_program(*crictl.CTR, *command)
    elif request.param == "too old":
        node.loaded["crictl"] = "v1.19.0"
        node.fail_program("crictl", "--runtime-endpoint=unix:///run/containerd/containerd.sock")
    else:
        node.disk.remove("/usr/bin/crictl")
    return node


def test_an_image_is_pulled_and_removed(master):
    others = list(master.images["containerd"])
    with master.entered():
        assert crictl.pull(IMAGE, 60) is None
        assert IMAGE in master.images["containerd"]
        crictl.remove_image(f"id:{IMAGE}")
        crictl.remove_image(f"id:{IMAGE}")
    assert master.images["containerd"] == others


def test_one_pod_is_stopped_and_one_that_is_gone_counts_as_stopped(master):
    with master.entered():
        crictl.stop_pod("etcd")
        crictl.stop_pod("gone")
        crictl.stop_container("gone")
    assert (master.runs_pod("etcd"), master.runs_pod("kube-apiserver")) == (False, True)


def test_a_container_that_does_not_stop_is_a_problem(master):
    master.fail_containerd("StopContainer")
    master.fail_program(*crictl.CTR, "tasks", "kill")
    with master.entered(), pytest.raises(Problem, match="could not stop the container etcd"):
        crictl.stop_container("etcd")


def test_a_container_that_ignores_the_request_to_end_is_killed(built):
    built.m1.disk.remove("/usr/bin/crictl")
    built.m1.fail_program(*crictl.CTR, "tasks", "kill", "--signal=SIGTERM")
    with built.m1.entered():
        crictl.stop_container("etcd")
    assert not built.m1.runs_pod("etcd")


@pytest.mark.parametrize("network_plugin_fails", [False, True])
def test_every_pod_is_removed(master, network_plugin_fails):
    if network_plugin_fails:
        master.fail_containerd("StopPodSandbox")
    with master.entered():
        pod_containers.remove_from_containerd()
    assert not any(container["running"] for container in master.containers.values())


def test_crictl_removes_the_pods_where_it_is_installed(built):
    built.m1.fail_program("ctr")
    with built.m1.entered():
        pod_containers.remove_from_containerd()
    assert built.m1.containers == {}


def test_a_failed_pull_gives_containerds_reason(built):
    built.m1.fail_containerd("PullImage")
    with built.m1.entered():
        assert crictl.pull(IMAGE, 60) == "pulling image: rpc error: code = Unknown desc = failed"
