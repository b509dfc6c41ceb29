"""Real faults on a cluster with both vendors' stand-in hardware. The tests share one lab and run in order."""

import gzip
import json

import pytest

from lab import vendors
from lab.network import REGISTRY, WORK
from tests.cluster.drifts import CONFIG_TOML, is_ready, restart
from tests.support import STATE_OF_A_NODE, eventually, kubectl, lab, need, on, provision, put

PLANTED = "hunter2-planted"


@pytest.fixture(scope="module", autouse=True)
def built():
    need(vendors.available(), "The vendors' real manifests")
    lab("up", "--workers", "a2,nvidia")
    provision("apply").expect(0)
    yield
    lab("down")


def causes(run):
    return {(one["node"], one["id"]) for one in run.findings() if one["severity"] != "info"}


def start(name, script, image="docker.io/library/busybox:1.36.1-musl", limits=None, env=None, **spec):
    container = {"name": "main", "image": image, "command": ["sh", "-c", script], "resources": {"limits": limits or {}}}
    container["env"] = [{"name": key, "value": value} for key, value in (env or {}).items()]
    spec |= {"containers": [container], "terminationGracePeriodSeconds": 0}
    metadata = {"name": name, "labels": {"test": "doctor"}}
    kubectl(
        "create --validate=false -f -",
        json.dumps({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}),
    )


def waits(name):
    return kubectl(f"get pod {name} -o jsonpath={{.status.containerStatuses[0].state.waiting.reason}}") not in (
        "",
        "ContainerCreating",
    )


def test_a_healthy_cluster_has_no_finding_and_is_left_as_it_was():
    def state():
        return [line for line in on("w1", STATE_OF_A_NODE).splitlines() if not line.startswith("/var/lib/")]

    before, run = state(), provision("doctor").expect(0)
    assert (run.findings(), state()) == ([], before)
    assert [node["calls"] for node in run.document["nodes"]] == [2, 2, 2]
    assert causes(provision(f"doctor --kubeconfig {WORK}/.provision/kubeconfig").expect(0)) == set()


def test_pods_and_a_dead_driver():
    put("w2", "/run/lab-hardware/dead", "")
    start("gpu", "sleep 999", env={"NVIDIA_VISIBLE_DEVICES": "all"}, nodeName="w2")
    start(
        "crash",
        'printf "fatal: <b>\\033[2J no database, password=$KEY\\n"; exit 3',
        env={"KEY": PLANTED},
        nodeName="w1",
    )
    start("absent", "true", f"{REGISTRY}/absent:1", nodeName="w1")
    start("greedy", "true", limits={"huawei.com/Ascend910": 9})
    start("elsewhere", "true", nodeSelector={"accelerator-type": "card"})
    eventually(lambda: all(map(waits, ("gpu", "crash", "absent"))))

    run = provision(f"doctor --save {WORK}/case --html {WORK}/page.html").expect(1)
    on("w2", "rm /run/lab-hardware/dead")
    kubectl("delete pods -l test=doctor")
    first = run.findings()[0]
    assert (first["id"], "default/gpu" in first["symptoms"][0]) == ("nvidia-driver-unavailable", True)
    assert causes(run) == {
        ("w2", "nvidia-driver-unavailable"),
        ("w1", "pod-failing"),
        ("w1", "pod-image-unavailable"),
        (None, "pod-pending"),
        (None, "accelerator-label-mismatch"),
    }
    assert "no database" in run.findings(id="pod-failing")[0]["evidence"]
    assert (
        PLANTED
        not in run.printed + gzip.decompress((WORK / "case").read_bytes()).decode() + (WORK / "page.html").read_text()
    )
    assert provision(f"doctor --from {WORK}/case").findings() == run.findings()


def test_faults_of_nodes_are_found_and_apply_repairs_them():
    on("w1", "swapon /swapfile; systemctl restart kubelet; sysctl -w net.ipv4.ip_forward=0")
    on("w2", f"sed -i /default_runtime_name/d {CONFIG_TOML}; {restart('containerd')}; rm /dev/char/195:0")
    eventually(lambda: "swap on" in on("w1", "journalctl -u kubelet -n 20") and not is_ready("w1"))
    run = provision("doctor").expect(1)
    assert causes(run) == {
        ("w1", "swap-enabled"),
        ("w1", "br-netfilter-missing"),
        ("w2", "nvidia-runtime-not-default"),
        ("w2", "runtime-config-overwritten"),
        ("w2", "device-access-lost"),
    }
    assert {one["repair"] for one in run.findings()} == {"auto"}
    assert {"service-failed", "node-not-ready"} <= {line.split(":")[0] for line in run.findings()[0]["symptoms"]}
    provision("apply").expect(0)
    assert causes(provision("doctor")) == set()


def test_with_the_api_down_a_hung_daemon_and_a_certificate_near_its_end():
    short = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=x -keyout /dev/null"
    on("m1", f"cd /etc/kubernetes; {short} -out pki/front-proxy-client.crt; mv manifests/etcd.yaml /root")
    on("w1", "systemctl kill --kill-who=main --signal=STOP containerd")
    eventually(lambda: not on("m1", "pidof etcd-3.5 || true"))
    run = provision("doctor").expect(1)
    assert {id for _, id in causes(run)} == {"control-plane-incomplete", "certificates-expired", "node-hung"}
    assert run.findings(id="control-plane-incomplete")[0]["symptoms"] == [
        "api-server-down: The API server does not answer."
    ]
    assert run.findings(id="not-examined")
