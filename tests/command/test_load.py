"""`verify --load` on simulated servers, whose programs are stand-ins."""

import itertools

import pytest

from provision.cluster.plugins.module_utils.kube import trial_pods
from provision.cluster.plugins.module_utils.kube.kubectl import Kubectl, failure
from provision.features.fabric.perftest import IMAGE
from tests.command.standins import gpus, rdma

OURS = f"registry.lab:5000/{IMAGE.partition('/')[2]}"
TESTS = ("compute", "all-reduce", "cross-all-reduce", "bandwidth")


@pytest.fixture
def servers(converged):
    """w1, w2 and w3, each with four GPUs."""
    return converged("nvidia", "nvidia", "nvidia")


def results(run, node):
    checks = [check for check in run.document["checks"] if check["node"] == node and check["check"] in TESTS]
    return [(check["check"], check["result"]) for check in checks]


def gaps(run):
    return [(finding["node"], finding["evidence"]) for finding in run.findings(id="load-not-tested")]


def devices_taken(fleet, node):
    """How many devices each pod of the load test has had on a node."""
    pods = [pod for pod in fleet.api.load_pods.values() if pod["spec"]["nodeName"] == node]
    limits = [pod["spec"]["containers"][0]["resources"]["limits"] for pod in pods]
    return [int(count) for limit in limits for name, count in limit.items() if not name.startswith("rdma/")]


def leftovers(fleet):
    items = [item for kind in ("Pod", "Secret", "PriorityClass") for item in fleet.api.stored(kind).values()]
    return [item["metadata"]["name"] for item in items if trial_pods.LABEL in item["metadata"].get("labels", {})]


def test_plain_verify_loads_nothing(servers):
    assert "load" not in servers.run("verify").expect(0).document
    assert servers.api.load_pods == {}


def test_a_healthy_fleet_passes_and_is_left_as_it_was(servers):
    before = servers.picture()
    run = servers.run("verify --load").expect(0)
    assert run.findings() == []
    assert results(run, "w2") == [("all-reduce", "passed"), ("compute", "passed"), ("cross-all-reduce", "passed")]
    assert results(run, "m1") == []
    load = run.document["load"]
    assert load["rounds"] == 3
    assert load["ratings"][0] == {
        "test": "compute",
        "node": "w1",
        "part": gpus.address(0),
        "kind": "NVIDIA H200",
        "value": 650.0,
        "typical": 650.0,
        "rated": 989,
        "verdict": "good",
    }
    assert len(load["figures"]) == 12 + 3 + 3
    assert {pod["spec"]["containers"][0]["image"] for pod in servers.api.load_pods.values()} == {OURS}
    assert leftovers(servers) == []
    assert servers.picture() == before


def test_a_slow_device_is_named(servers):
    servers.api.speeds.shares = {("w2", gpus.address(3)): 0.7}
    run = servers.run("verify --load", json=False).expect(1)
    assert "GPU 0000:13:00.0 is slow in the computation." in run.printed
    assert "455 TFLOPS at best, 70% of the 650 TFLOPS that is typical of NVIDIA H200" in run.printed
    assert set(servers.run("verify --load").errors()) == {("w2", "load-slow")}


def test_only_the_idle_devices_of_a_busy_node_are_loaded(servers):
    servers.api.add_pod("training", "w1", devices=[0, 2, 3])
    servers.api.add_pod("serving", "w2", devices=[0, 1, 2, 3])
    run = servers.run("verify --load").expect(0)
    assert (devices_taken(servers, "w1"), devices_taken(servers, "w2")) == ([1], [])
    assert [entry["part"] for entry in run.document["load"]["ratings"] if entry["node"] == "w1"] == [gpus.address(1)]
    assert {("w1", "pods use 3 of its 4 devices"), ("w1", "pods there use nvidia.com/gpu")} < set(gaps(run))
    assert ("w3", "no other idle node is of its kind") in gaps(run)
    assert {result for _, result in results(run, "w2")} == {"not tested"}


@pytest.mark.parametrize(
    ("asked", "used", "taken"),
    [([], [1], []), ([0], [0, 1], []), ([0, 1], [0, 1, 1], [2])],
    ids=["none", "fewer", "all"],
)
def test_a_pod_that_uses_devices_it_has_not_asked_for_is_left_in_peace(servers, asked, used, taken):
    servers.api.add_pod("privileged", "w1", devices=asked)
    uid = servers.api.get("Pod", "default/privileged")["metadata"]["uid"].replace("-", "_")
    for device in used:
        servers.w1.add_holder(device, cgroup=f"kubepods.slice/kubepods-pod{uid}.slice/cri-containerd-1f.scope")
    run = servers.run("verify --load").expect(0)
    assert devices_taken(servers, "w1") == taken
    reason = "pods compute on devices that they have not asked for: default/privileged"
    assert (("w1", reason) in gaps(run)) is not bool(taken)
    assert ("compute", "passed") in results(run, "w2")


def test_a_job_that_starts_meanwhile_is_left_in_peace(servers, monkeypatch):
    def start_a_job(cluster, pod):
        if "-load2-" in pod and not cluster.get("Pod", "default/late"):
            cluster.add_pod("late", "w3", devices=[0])

    monkeypatch.setattr(type(servers.api), "after_a_log", start_a_job)
    monkeypatch.setattr("tests.command.standins.trials._devices", lambda *_: list(map(gpus.address, range(4))))
    run = servers.run("verify --load").expect(0)
    assert devices_taken(servers, "w3") == [4]
    assert results(run, "w3") == [
        ("all-reduce", "not tested"),
        ("compute", "passed"),
        ("cross-all-reduce", "not tested"),
    ]
    assert ("cross-all-reduce", "passed") in results(run, "w1")


@pytest.mark.parametrize(
    ("close", "reason"),
    [
        (lambda fleet: fleet.api.patch("Node", "w1", {"spec": {"unschedulable": True}}), "it is cordoned"),
        (lambda fleet: fleet.w1.add_holder(0), "held outside Kubernetes"),
        (lambda fleet: fleet.api.free_gib.update(w1=170), "may take 30 GiB, which would fill a disk past 85%"),
    ],
    ids=["cordoned", "held", "full"],
)
def test_a_node_that_could_be_harmed_gets_no_pod(servers, close, reason):
    close(servers)
    run = servers.run("verify --load").expect(0)
    assert [(node, reason in evidence) for node, evidence in gaps(run)] == [("w1", True)]
    assert "w1" not in {pod["spec"]["nodeName"] for pod in servers.api.load_pods.values()}


def test_shared_gpus_are_not_loaded(servers):
    servers.host_vars("w1", "GPU_SHARING: time-slicing\n")
    servers.run("apply --yes").expect(0)
    run = servers.run("verify --load").expect(0)
    assert gaps(run) == [("w1", "its devices are divided or shared, so a pod cannot have one to itself")]


def test_limit_loads_only_the_named_nodes(servers):
    servers.run("verify --load --limit w1,w3").expect(0)
    assert {pod["spec"]["nodeName"] for pod in servers.api.load_pods.values()} == {"w1", "w3"}


def test_a_lost_device_fails_although_the_rest_are_fast(servers):
    servers.w2.lose_device(1)
    assert ("w2", "load-parts-missing") in servers.run("verify --load").expect(1).errors()


def test_an_image_that_cannot_be_pulled_fails_before_any_device_is_taken(servers):
    servers.api.absent_images.add(OURS)
    run = servers.run("verify --load").expect(1)
    assert run.errors() == [(name, "load-image-unusable") for name in ("w1", "w2", "w3")]
    assert "LOAD_GPU_IMAGE" in run.findings(id="load-image-unusable")[0]["fix"]
    assert devices_taken(servers, "w1") == []
    servers.set(LOAD_GPU_IMAGE="registry.example.com/mine:1").run("verify --load").expect(0)


def test_a_source_that_lacks_the_image_is_followed_by_the_next(bare):
    bare.unset("IMAGE_REGISTRY").set(MIRROR="cn").add("w3", "nvidia")
    bare.run("apply").expect(0)
    bare.api.absent_images.add(f"m.daocloud.io/{IMAGE}")
    assert ("compute", "passed") in results(bare.run("verify --load").expect(0), "w3")
    tried = [pod["spec"]["containers"][0]["image"] for pod in bare.api.load_pods.values()]
    assert list(dict.fromkeys(tried)) == [f"m.daocloud.io/{IMAGE}", f"swr.cn-north-4.myhuaweicloud.com/ddn-k8s/{IMAGE}"]


def test_an_image_that_does_not_suit_the_driver_blames_no_device(servers):
    servers.api.speeds.says["w1"] = "failed: CUDA driver version is insufficient for CUDA runtime version\n"
    run = servers.run("verify --load --limit w1").expect(0)
    assert {result for _, result in results(run, "w1")} == {"not tested"}
    assert "name another in LOAD_GPU_IMAGE" in gaps(run)[0][1]


def test_a_program_that_crashes_fails_in_its_own_words(servers):
    servers.api.speeds.says["w1"] = "Segmentation fault\n"
    findings = servers.run("verify --load").expect(1).findings(node="w1", id="load-failed")
    assert findings[0]["evidence"] == "Segmentation fault."


def test_npus_are_not_tested_without_an_image_of_the_users(mixed):
    run = mixed.run("verify --load").expect(0)
    assert ("w2", "its vendor's tools cannot be passed on: name an image of yours in LOAD_NPU_IMAGE") in gaps(run)
    assert devices_taken(mixed, "w2") == []

    mixed.api.speeds.wrong = {("w2", "6")}
    run = mixed.set(LOAD_NPU_IMAGE="mindie:2.1").run("verify --load").expect(1)
    assert run.findings(id="load-wrong-answer")[0]["message"] == "NPU 6 gave a wrong answer in the computation."
    assert devices_taken(mixed, "w2") == [8, 8]


@pytest.fixture
def cabled(once, servers):
    """Each of them also has two InfiniBand ports."""
    for node in servers.nodes[1:]:
        rdma.plug(node, rdma.port(0), rdma.port(1))
    return once(lambda: servers.after("apply"))


def test_the_ports_are_measured_both_ways_and_carry_the_all_reduce(cabled):
    run = cabled.run("verify --load").expect(0)
    assert run.findings() == []
    figures = [figure for figure in run.document["load"]["figures"] if figure["test"] == "bandwidth"]
    assert len({(figure["node"], figure["peer"], figure["part"]) for figure in figures}) == 3 * 2 * 2
    pairs = [pod["spec"] for pod in cabled.api.load_pods.values() if pod["spec"]["hostNetwork"]]
    limits = {tuple(sorted(spec["containers"][0]["resources"]["limits"].items())) for spec in pairs}
    assert limits == {(("rdma/hca", 1),), (("nvidia.com/gpu", 4), ("rdma/hca", 1))}
    assert leftovers(cabled) == []


@pytest.mark.parametrize(
    ("fault", "id"), [({"state": "DOWN"}, "rdma-port-down"), ({"rate": 100.0}, "rdma-port-slow")], ids=["down", "slow"]
)
def test_a_port_that_cannot_be_measured_fails_too(cabled, fault, id):
    cabled.w2.rdma_ports[1] |= fault
    run = cabled.run("verify --load").expect(1)
    assert run.errors() == [("w2", id)]
    assert "mlx5_1/1" in run.findings(id=id)[0]["message"]
    cabled.run("verify --load --limit w1,w3").expect(0)


def test_a_pod_that_holds_the_ports_keeps_the_test_off_them(cabled):
    cabled.api.add_pod("storage", "w1", limits={"rdma/hca": "1"})
    run = cabled.run("verify --load").expect(0)
    assert gaps(run) == [("w1", "pods there use rdma/hca")]
    assert [check for check, result in results(run, "w1") if result == "passed"] == ["compute"]


@pytest.mark.parametrize("is_closed", [True, False])
def test_a_firewall_in_the_way_is_named_once_and_no_port_is_blamed(cabled, is_closed):
    cabled.w1.enable_ufw()
    cabled.api.speeds.closed = {cabled.w1.address} if is_closed else set()
    run = cabled.run("verify --load")
    assert run.errors() == ([("w1", "load-firewalled")] if is_closed else [])
    assert (("bandwidth", "passed") in results(run, "w1")) is not is_closed
    assert ("bandwidth", "passed") in results(run, "w2")


@pytest.mark.parametrize("left", [0, 1])
def test_a_server_that_came_with_too_few_ports_fails(servers, left):
    for node in servers.nodes[1:]:
        rdma.plug(node, *map(rdma.port, range(left if node is servers.w2 else 2)))
    servers.run("apply").expect(0)
    (finding,) = servers.run("verify --load").expect(1).findings(id="load-parts-missing")
    assert (finding["node"], finding["message"]) == (
        "w2",
        f"Pods can get {left} RDMA ports here, and 2 on most servers with NVIDIA H200.",
    )


def test_nccl_gets_no_storage_port(servers):
    storage = rdma.port(2, link_layer="Ethernet", address="203.0.113.5/24", gid_index=3)
    for node in servers.nodes[1:]:
        rdma.plug(node, rdma.port(0), rdma.port(1), storage)
    servers.run("apply").expect(0)
    servers.run("verify --load").expect(0)
    variables = [entry for pod in servers.api.load_pods.values() for entry in pod["spec"]["containers"][0]["env"]]
    assert {entry["value"] for entry in variables if entry["name"] == "NCCL_IB_HCA"} == {"=mlx5_0:1,mlx5_1:1"}


@pytest.mark.parametrize("how", ["cordon", "holder"])
def test_a_node_that_is_taken_while_the_images_come_gets_no_load(servers, monkeypatch, how):
    def take(cluster, pod):
        if pod.endswith("-load1-0-0") and how == "cordon":
            cluster.patch("Node", "w1", {"spec": {"unschedulable": True}})
        elif pod.endswith("-load1-0-0"):
            servers.w1.add_holder(0)

    monkeypatch.setattr(type(servers.api), "after_a_log", take)
    run = servers.run("verify --load").expect(0)
    assert devices_taken(servers, "w1") == []
    assert {result for _, result in results(run, "w1")} == {"not tested"}


def test_one_device_that_blames_the_image_is_at_fault_if_the_others_do_not(servers):
    sound = "".join(f"device {index}: 650.0 TFLOPS, 0 wrong\n" for index in range(3))
    servers.api.speeds.says["w1"] = f"{sound}device 3: failed: invalid device function\n"
    messages = [finding["message"] for finding in servers.run("verify --load").findings(id="load-failed")]
    assert "GPU 3 gave no figure in the computation." in messages


def test_a_cluster_with_nothing_to_load_says_so(built):
    assert gaps(built.run("verify --load").expect(0)) == [(None, "no node has an accelerator or an RDMA port")]


def test_the_images_are_listed_only_on_request(bare):
    def of_the_load_test(line):
        return [entry for entry in bare.run(line).expect(0).document["images"] if entry["part"] == "load"]

    assert of_the_load_test("images") == []
    assert of_the_load_test("images --load") == [{"part": "load", "image": IMAGE, "sources": [OURS]}]
    bare.set(ACCELERATOR="ascend", RDMA="no")
    assert of_the_load_test("images --load") == []


def test_one_failed_read_of_the_api_does_not_end_a_long_run(servers, monkeypatch):
    real, reads = Kubectl.get, itertools.count()

    def get(self, path, timeout=45):
        if "labelSelector" in path and servers.world.playbooks[-1] == "load_pods" and next(reads) == 2:
            raise failure("get", "etcdserver: leader changed")
        return real(self, path, timeout)

    monkeypatch.setattr(Kubectl, "get", get)
    assert servers.run("verify --load").expect(0).findings() == []
    assert next(reads) > 3
