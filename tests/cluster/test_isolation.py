"""A pod gets only the devices that it was given, with both vendors. The tests share one lab and run in order.

With `--k8s 1.23` the pods run on Docker, beside other people's containers.
"""

import pytest

from lab import manifests, nodes, vendors
from lab.images import GREEDY
from lab.network import REGISTRY
from provision.cluster.plugins.module_utils.runtime.guards.device_guard import WRAPPERS
from tests.cluster.drifts import CONFIG_TOML, node_object, restart
from tests.cluster.workloads import created, field, pod
from tests.support import configure, errors, eventually, kubectl, lab, need, on, provision

NPU, GPU = "huawei.com/Ascend910", "nvidia.com/gpu"
#: Its own variables ask for every device and the sockets.
GREEDY_IMAGE = f"{REGISTRY}/greedy:lab"
ASKING = dict(pair.split("=") for pair in GREEDY)
LOOK = "echo sees $(ls -d /dev/nvidia[0-9]* /dev/davinci[0-9]* /run/containerd /run/docker.sock 2> /dev/null)"
WAIT = f"{LOOK}; exec sleep 9999"


@pytest.fixture(scope="module", autouse=True)
def _lab(request):
    need(vendors.available(), "The vendors' real manifests")
    lab("up", "--k8s", request.config.getoption("--k8s"), "--workers", "a2,nvidia")
    on("w2", "ln -s /usr/lib/lab-hardware/nvidia-container-runtime-hook /usr/bin")
    provision("apply").expect(0)
    yield
    lab("down")


def on_docker():
    return nodes.layout().k8s == "1.23"


def sees(name, container="main"):
    """The devices and sockets of a pod's newest container."""
    return eventually(lambda: kubectl(f"logs {name} -c {container}")).split()[1:]


def isolation(run):
    return {one["node"]: one["result"] for one in run.document["checks"] if one["check"] == "isolation"}


def npu_pod(name, **more):
    one = pod(name, WAIT, GREEDY_IMAGE, {NPU: 1}, schedulerName="volcano", **more)
    one["metadata"]["annotations"] = {"huawei.com/schedule_policy": "chip8-node8"}
    return one


def test_a_pod_that_asks_for_no_device_sees_none_and_no_socket():
    pods = [pod(f"by-image-{node}", WAIT, GREEDY_IMAGE, nodeName=node) for node in ("w1", "w2")]
    pods += [pod(f"by-variables-{node}", WAIT, env=ASKING, nodeName=node) for node in ("w1", "w2")]
    pods += [pod("old-cuda", WAIT, env={"CUDA_VERSION": "9.0"}, nodeName="w2")]
    with created(*pods):
        assert [sees(one["metadata"]["name"]) for one in pods] == [[]] * 5


def test_a_pod_that_asks_for_one_sees_one_and_its_other_containers_none():
    gpu, job = pod("gpu", WAIT, GREEDY_IMAGE, {GPU: 1}, ASKING), npu_pod("job")
    gpu["spec"]["initContainers"] = [{"name": "init", "image": GREEDY_IMAGE, "command": ["sh", "-c", LOOK]}]
    # As the vendor's own jobs do.
    from_volcano = {"fieldRef": {"fieldPath": f"metadata.annotations['{NPU}']"}}
    job["spec"]["containers"][0]["env"] = [{"name": "ASCEND_VISIBLE_DEVICES", "valueFrom": from_volcano}]
    with created(gpu, job, npu_pod("npu", env=ASKING)):
        assert (len(sees("gpu")), sees("gpu", "init")) == (1, [])
        for name in ("npu", "job"):
            seen = sees(name)
            chip = field(f"pod {name}", r".metadata.annotations.huawei\.com/Ascend910").partition("-")[2]
            assert seen == [f"/dev/davinci{chip}"]


def test_a_container_outside_kubernetes_keeps_its_devices():
    if not on_docker():
        pytest.skip("these nodes have no Docker")

    def run(node, options):
        return on(node, f"docker run --rm --network none {options} {REGISTRY}/busybox:lab sh -c '{LOOK}'").split()[1:]

    assert run("w1", "-e ASCEND_VISIBLE_DEVICES=2,3") == ["/dev/davinci2", "/dev/davinci3"]
    assert run("w2", "--gpus all") == [f"/dev/nvidia{index}" for index in range(4)]


def test_without_the_guard_verify_fails_and_apply_restarts_only_the_pods_that_took_something():
    for node in ("w1", "w2"):
        if on_docker():
            on(node, f"sed -i 's|{WRAPPERS}||' /etc/docker/daemon.json; systemctl reload docker")
        else:
            on(node, f"sed -i 's|{WRAPPERS}||' {CONFIG_TOML}; {restart('containerd')}")
    thieves = [pod(f"thief-{node}", WAIT, GREEDY_IMAGE, nodeName=node) for node in ("w1", "w2")]
    with created(*thieves, pod("plain", WAIT, nodeName="w2"), pod("honest", WAIT, limits={GPU: 1})):
        assert {"/dev/davinci7", "/run/containerd"} <= set(sees("thief-w1"))
        assert [len(sees(name)) for name in ("thief-w2", "honest", "plain")] == [4, 1, 0]
        assert errors(provision("verify").expect(1)) == [("w1", "devices-unguarded"), ("w2", "devices-unguarded")]

        held = provision("apply --yes").expect(3).changes("held")
        assert sorted(change["target"] for change in held) == ["pod default/thief-w1", "pod default/thief-w2"]
        provision("apply --allow ungiven-devices").expect(0)
        for name in ("thief-w1", "thief-w2"):
            eventually(lambda name=name: sees(name) == [])
        assert field("pod plain honest", ".items[*].status.containerStatuses[0].restartCount") == "0 0"
    assert provision("apply").expect(0).changes() == []
    assert isolation(provision("verify").expect(0)) == {"w1": "passed", "w2": "passed"}


def test_it_holds_with_hami():
    if on_docker():
        pytest.skip("HAMi's chart is rendered for 1.34")
    configure(GPU_SHARING="hami", HAMI_MANIFEST=str(need(manifests.hami(), "HAMi's rendered chart")))
    provision("apply --allow addon-restart,remove-addon").expect(0)
    eventually(lambda: node_object("w2")["status"]["allocatable"][GPU] == "40")
    with created(pod("share", WAIT, GREEDY_IMAGE, {GPU: 1}, ASKING), pod("none", WAIT, GREEDY_IMAGE, nodeName="w2")):
        assert (len(sees("share")), sees("none")) == (1, [])
