"""What a real kubelet and containerd make of the settings for big servers. Each test leaves the node as it was."""

import contextlib
import json

import pytest

from lab.network import REGISTRY, WORK
from provision.cluster.plugins.module_utils.kube import amounts
from tests.cluster import workloads
from tests.cluster.drifts import is_ready, node_object
from tests.support import eventually, kubectl, lab, main_pid, on, provision

CHECKPOINT = "/var/lib/kubelet/cpu_manager_state"
MIB = 1 << 20
#: No name server of the lab knows it, so only a mirror can serve its images.
MIRRORED = "models.invalid"


@pytest.fixture(scope="module")
def node():
    lab("up", "--workers", "cpu")
    # User-Mode Linux puts its CPU in socket -1, at which kubelet's topology manager crashes.
    on("w1", "echo 0 > /run/socket; mount --bind /run/socket /sys/devices/system/cpu/cpu0/topology/physical_package_id")
    provision("apply").expect(0)
    yield "w1"
    lab("down")


def configz(node):
    """The settings that the running kubelet reports."""
    return eventually(lambda: json.loads(kubectl(f"get --raw /api/v1/nodes/{node}/proxy/configz")), 90)["kubeletconfig"]


def _versions(node):
    """kubelet's minor, and the runtime's name."""
    info = node_object(node)["status"]["nodeInfo"]
    return int(info["kubeletVersion"].split(".")[1]), info["containerRuntimeVersion"].partition("://")[0]


def _memory(node, field):
    return amounts.parse("memory", node_object(node)["status"][field]["memory"])


def _kept_from_pods(node):
    """The reserved memory, by the Node. kubelet also keeps its threshold for eviction free."""
    return _memory(node, "capacity") - _memory(node, "allocatable") - 100 * MIB


def _saved_policy(node):
    return json.loads(on(node, f"cat {CHECKPOINT}"))["policyName"]


def _container_of(pod):
    return workloads.field(f"pod/{pod}", ".status.containerStatuses[0].containerID")


@contextlib.contextmanager
def _with_keys(node, **keys):
    """Give a node some keys for the length of a block, and then take off what they did."""
    path = WORK / f"host_vars/{node}.yml"
    path.parent.mkdir(exist_ok=True)
    before = path.read_text() if path.exists() else None
    path.write_text((before or "") + "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items()))
    try:
        yield
    finally:
        path.unlink() if before is None else path.write_text(before)
    provision(f"apply --limit {node} --yes --allow remove-settings").expect(0)


def test_the_defaults_are_in_force(node):
    settings, (minor, runtime) = configz(node), _versions(node)
    reserved = amounts.parse("memory", settings["systemReserved"]["memory"])
    assert 0.03 < reserved / _memory(node, "capacity") <= 0.05
    assert _kept_from_pods(node) == reserved
    limit = on(
        node, "cd /sys/fs/cgroup; cat kubepods.slice/memory.max || cat memory/kubepods.slice/memory.limit_in_bytes"
    )
    assert abs(_memory(node, "capacity") - reserved - int(limit)) < MIB
    assert (settings["serializeImagePulls"], settings["runtimeRequestTimeout"]) == (False, "10m0s")
    assert settings.get("maxParallelImagePulls") == (5 if minor >= 30 else None)
    # The folder of settings must add to kubeadm's file, and take nothing from it.
    assert (settings["cgroupDriver"], "memory.available" in settings["evictionHard"]) == ("systemd", True)
    has_a_deadline = "--image-pull-progress-deadline=30m" in on(node, "ps -ww -o args= -C kubelet")
    assert has_a_deadline == (runtime == "docker" and minor == 23)


def test_a_larger_reservation_spares_the_pods(node):
    """Their request is read with kubelet's own credentials, and their use from the real cgroup."""
    capacity = _memory(node, "capacity") // MIB
    pod = workloads.pod("big-server", "sleep 9999", limits={"memory": f"{capacity // 2}Mi"}, nodeName=node)
    with workloads.created(pod):
        workloads.reach("pod/big-server", ".status.phase", "Running")
        container = _container_of("big-server")
        with _with_keys(node, SYSTEM_RESERVED_MEMORY=f"{capacity // 2}Mi"):
            held = provision(f"apply --limit {node} --yes").expect(3).changes("held", target="Allocatable")
            assert "less-allocatable" in held[0]["consent"]
            assert not node_object(node)["spec"].get("unschedulable")
        with _with_keys(node, SYSTEM_RESERVED_MEMORY="256Mi"):
            provision(f"apply --limit {node}").expect(0)
            eventually(lambda: _kept_from_pods(node) == 256 * MIB, 90)
        assert workloads.field("pod/big-server", ".status.phase") == "Running"
        assert _container_of("big-server") == container
    # It has no owner, so it would hold up a later drain.
    eventually(lambda: not kubectl("get pod big-server --ignore-not-found -o name"), 90)


def test_the_managers_change_on_a_drained_node(node):
    with _with_keys(node, CPU_MANAGER_POLICY="static", TOPOLOGY_MANAGER_POLICY="best-effort"):
        assert provision(f"apply --limit {node}").expect(3).changes("done", node=node) == []
        run = provision(f"apply --limit {node} --yes").expect(0)
        assert run.changes("done", role="drain", node=node)
        settings = configz(node)
        assert (settings["cpuManagerPolicy"], settings["topologyManagerPolicy"]) == ("static", "best-effort")
        assert (_saved_policy(node), is_ready(node)) == ("static", True)
        assert not node_object(node)["spec"].get("unschedulable")

        # A power cut can leave the new flags beside the old checkpoint, with which kubelet does not start.
        on(node, f"systemctl stop kubelet; sed -i s/static/none/ {CHECKPOINT}; systemctl start kubelet")
        provision(f"apply --limit {node} --yes").expect(0)
        assert (_saved_policy(node), configz(node)["cpuManagerPolicy"]) == ("static", "static")
    assert (_saved_policy(node), configz(node)["cpuManagerPolicy"]) == ("none", "none")


def test_a_kubelet_that_fails_is_rolled_back(node):
    """This kubelet has written its checkpoint under the static policy by the time that it is stopped."""
    drop_in = "/etc/systemd/system/kubelet.service.d/90-fails.conf"
    watch = f"until test -f {CHECKPOINT}; do sleep 0.2; done; ! grep -q static {CHECKPOINT}"
    on(node, f"cat > {drop_in}", f"[Service]\nExecStartPost=/bin/sh -c '{watch}'\n")
    with _with_keys(node, CPU_MANAGER_POLICY="static"):
        run = provision(f"apply --limit {node} --yes")
        on(node, f"rm {drop_in}; systemctl daemon-reload")
        (error,) = run.expect(1).findings(severity="error")
        assert (error["id"], "back in place" in error["message"]) == ("service-failed", True)
        assert (configz(node)["cpuManagerPolicy"], _saved_policy(node)) == ("none", "none")
    assert not node_object(node)["spec"].get("unschedulable")


def test_a_mirror_is_tested_and_then_serves_its_registry(node):
    """It needs containerd. Port 9 of the hub is closed, and files.lab is a web server."""
    mirrors = [
        f"http://{REGISTRY}",
        *(f"{MIRRORED}=http://{host}" for host in ("registry.lab:9", "files.lab", REGISTRY)),
    ]
    containerd = main_pid(node, "containerd")
    with _with_keys(node, REGISTRY_MIRRORS=mirrors):
        unusable = provision(f"apply --limit {node}").expect(0).findings(id="mirror-unusable")
        assert ["no registry" in finding["message"] for finding in unusable] in ([False, True], [True, False])
        assert (
            on(node, f"grep -o 'http://[^\"]*' /etc/containerd/certs.d/{MIRRORED}/hosts.toml") == f"http://{REGISTRY}"
        )
        image = workloads.BUSYBOX.replace("docker.io", MIRRORED)
        on(node, f"crictl --image-endpoint=unix:///run/containerd/containerd.sock pull {image}")
        on(node, f"ctr --namespace k8s.io images delete {image}")
    assert main_pid(node, "containerd") == containerd
