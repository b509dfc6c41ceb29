"""Local mode, from an env.conf written for the MindIE guide's script, on stand-in NPUs and cgroup v1.

The tests share one lab and run in order.
"""

import json
import shlex

import pytest
import yaml

from lab import nodes, programs, vendors
from lab.network import FILES, REGISTRY, address
from tests.support import lab, need, on, provision_on, put

KUBECTL = "kubectl --kubeconfig /etc/kubernetes/admin.conf"
MINDIE = f"""# 管理节点的 IP 地址
HOST_IP="{address("m1")}"
# 网卡名称
IP_AUTODETECTION_IFACE="enp.*"
HTTP_PROXY="http://198.51.100.xx:8080"
HTTPS_PROXY="http://198.51.100.xx:8080"
NO_PROXY="localhost,127.0.0.1,10.0.0.0/8,192.168.0.0/16"
"""
#: Like the guide's, it selects a runtime that it does not define.
DOCKERS = {
    "default-runtime": "ascend",
    "exec-opts": ["native.cgroupdriver=systemd"],
    "insecure-registries": ["registry.cn-hangzhou.aliyuncs.com"],
    "registry-mirrors": ["https://quay.io"],
}


@pytest.fixture(scope="module", autouse=True)
def servers():
    need(vendors.available(), "The vendors' real manifests")
    lab("up", "--k8s", "1.23", "--cgroup", "v1", "--master-kind", "a2", "--workers", "cpu")
    lab("equip", "w1", "310p", "--no-driver")
    keys = nodes.sources("1.23") | nodes.ACCELERATOR_KEYS | {"KUBEADM_PATCHES": "patches", "K8S_VERSION": "1.23"}
    for node in ("m1", "w1"):
        lab("install", node)
        put(node, "/etc/docker/daemon.json", json.dumps(DOCKERS))
        for patch in nodes.PATCHES.iterdir():
            put(node, f"/root/patches/{patch.name}", patch.read_text())
        put(
            node,
            "/root/env.conf",
            MINDIE + "".join(f"{key}={shlex.quote(value)}\n" for key, value in keys.items()),
        )
    on("w1", f"printf 'NODE_LABELS=rack=7\\nASCEND_DRIVER={FILES}/ascend/{vendors.DRIVER}\\n' >> /root/env.conf")
    put("m1", "/root/.kube/config", "theirs\n")
    yield
    lab("down")


@pytest.fixture(scope="module")
def founded():
    provision_on("m1", "precheck").expect(0)
    return provision_on("m1", "master").expect(0)


def node(name):
    return json.loads(on("m1", f"{KUBECTL} get node {name} -o json"))


def test_the_unchanged_file_selects_the_guides_versions():
    put("m1", "/root/guide/env.conf", MINDIE)
    run = provision_on("m1", "precheck", "-c", "/root/guide/env.conf")
    newest_offered = programs.RELEASES["1.23"]
    wanted = {"kubernetes": newest_offered, "calico": "3.24.5", "pod_cidr": "192.168.0.0/16"}
    assert {key: run.document["resolved"][key] for key in wanted} == wanted
    assert run.findings(id="config-placeholder-proxy", severity="warning")
    assert run.findings(id="kubernetes-end-of-life", severity="warning")


def test_master_refuses_a_machine_that_lacks_host_ip():
    run = provision_on("w1", "master").expect(1)
    assert run.findings(id="node-ip-wrong", severity="error")
    assert run.changes("done") == []


def test_master_alone_runs_pods_and_leaves_another_kubeconfig_alone(founded):
    assert "taints" not in node("m1")["spec"]
    assert on("m1", "cat /root/.kube/config") == "theirs"
    assert on("m1", f"kubectl --kubeconfig {founded.document['kubeconfig']} get --raw /readyz") == "ok"


def asks_clusterd():
    conf = on("m1", f"{KUBECTL} get configmap volcano-scheduler-configmap -n volcano-system -o json")
    settings = yaml.safe_load(json.loads(conf)["data"]["volcano-scheduler.conf"])
    return settings["configurations"][0]["arguments"]["useClusterInfoManager"]


def test_that_one_command_did_the_guides_whole_page(founded):
    assert on("m1", "docker info -f '{{.DefaultRuntime}} {{.CgroupVersion}}'") == "ascend 1"
    assert "etcd:3.5.6-0" in on("m1", "cat /etc/kubernetes/manifests/etcd.yaml")
    processes = on("m1", "ps -e -o args=")
    for program in (
        "device-plugin -volcanoType",
        "kube-scheduler --config=/dev/shm",
        "vc-controller-manager",
        "clusterd",
        "infer-operator",
    ):
        assert program in processes
    assert node("m1")["status"]["allocatable"]["huawei.com/Ascend910"] == "8"
    assert asks_clusterd() == "false"


def test_a_taken_name_and_a_dead_token_are_refused(founded):
    line = founded.document["join"]
    taken = provision_on("w1", "worker", "--join", line, "--node-name", "m1").expect(1)
    assert taken.findings(id="node-identity-duplicate", severity="error")
    expired = provision_on("w1", "worker", "--join", line.replace(line.split()[4], "abcdef.0123456789abcdef")).expect(1)
    assert expired.findings(id="join-token-expired", severity="error")
    assert taken.changes("done") + expired.changes("done") == []


def test_without_a_join_line_the_worker_is_only_prepared(founded):
    run = provision_on("w1", "worker", "--allow", "driver-install").expect(0)
    assert run.changes("done", role="ascend_driver")
    assert run.changes("done", role="images")
    assert on("w1", "docker info -f '{{.DefaultRuntime}}'") == "ascend"
    assert "This node is prepared" in run.document["next"][-1]
    on("w1", "test ! -e /etc/kubernetes/kubelet.conf")


def test_the_worker_joins_and_master_labels_it(founded):
    on("w1", f"docker run -d --name training --network none --device /dev/davinci1 {REGISTRY}/busybox:lab sleep 9999")
    joined = provision_on("w1", "worker", "--join", founded.document["join"], "--node-name", "npu-01").expect(0)
    assert "provision master" in joined.document["next"][-1]
    on("w1", "test ! -e /etc/kubernetes/admin.conf")
    assert "host-arch" not in node("npu-01")["metadata"]["labels"]

    on("m1", "echo SCHEDULE_ON_MASTER=no >> /root/env.conf")
    (held,) = provision_on("m1", "master").expect(3).changes("held")
    assert (held["consent"], "container training" in held["diff"]) == (["shared-devices"], True)
    assert node("npu-01")["spec"]["unschedulable"]
    wanted = {"node-role.kubernetes.io/worker": "worker", "host-arch": "huawei-x86", "rack": "7"}
    assert (wanted | {"accelerator": "huawei-Ascend310P"}).items() <= node("npu-01")["metadata"]["labels"].items()
    assert asks_clusterd() == "true"

    provision_on("m1", "master", "--allow", "shared-devices").expect(0)
    assert node("npu-01")["status"]["allocatable"]["huawei.com/Ascend310P"] == "4"
    assert [line.split()[1] for line in on("m1", f"{KUBECTL} get nodes --no-headers").splitlines()] == [
        "Ready",
        "Ready",
    ]
    assert [taint["key"] for taint in node("m1")["spec"]["taints"]] == ["node-role.kubernetes.io/master"]


def test_neither_machine_has_anything_left_to_do(founded):
    assert [provision_on(name, "plan").expect(0).document["nodes"][0]["role"] for name in ("m1", "w1")] == [
        "master",
        "worker",
    ]


def test_verify_passes(founded):
    checks = provision_on("m1", "verify").expect(0).document["checks"]
    assert ("m1", "passed") in [(one["node"], one["result"]) for one in checks if one["check"] == "device"]
