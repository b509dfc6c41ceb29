"""A cluster built with plain kubeadm, in the MindIE guide's way, and then adopted. The tests run in order."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lab import manifests, nodes
from lab.network import PROXY, REGISTRY, WORK, address
from lab.programs import RELEASES
from tests.support import configure, errors, eventually, kubectl, lab, main_pid, need, on, provision, provision_on, put

K8S = "1.23"
NODES = ("m1", "w1")
THEIR_KUBECONFIG = WORK / "theirs.conf"
KUBELET_CONF = "/etc/kubernetes/kubelet.conf"
SYSCTLS = "/etc/sysctl.d/99-zz-provision.conf"


def get(what):
    return json.loads(kubectl(f"--kubeconfig {THEIR_KUBECONFIG} get {what} -o json"))


def build(node, role):
    put(node, "/root/by_hand.sh", Path(__file__).with_name("by_hand.sh").read_text())
    on(node, f"sh /root/by_hand.sh {role} {RELEASES[K8S]} {manifests.CALICO[K8S]}")


def await_pods():
    def all_ready():
        pods = get("pods -A")["items"]
        waiting = {
            pod["metadata"]["name"]: pod["status"].get("containerStatuses") or pod["status"]
            for pod in pods
            if not any(
                one["type"] == "Ready" and one["status"] == "True" for one in pod["status"].get("conditions", [])
            )
        }
        assert not waiting, json.dumps(waiting, indent=1)
        return sum(pod["metadata"]["name"].startswith("calico-node") for pod in pods) == len(NODES)

    eventually(all_ready, 400)


@pytest.fixture(scope="module", autouse=True)
def by_hand():
    need(manifests.calico(K8S), "Calico's real manifest")
    lab("up", "--k8s", K8S, "--workers", "cpu")
    for patch in nodes.PATCHES.iterdir():
        put("m1", f"/root/patches/{patch.name}", patch.read_text())
    with ThreadPoolExecutor() as pool:
        list(pool.map(build, NODES, ("master", "worker")))
    on("w1", on("m1", "kubeadm token create --print-join-command"))
    THEIR_KUBECONFIG.write_text(on("m1", "cat /etc/kubernetes/admin.conf"))
    placement = json.dumps({"spec": {"nodeName": "w1"}})
    theirs = f"--kubeconfig {THEIR_KUBECONFIG}"
    kubectl(f"{theirs} label node w1 node-role.kubernetes.io/worker=")
    kubectl(f"{theirs} run job --image={REGISTRY}/busybox:lab --overrides='{placement}' -- tail -f /dev/null")
    lab("install", "m1")
    await_pods()
    yield
    lab("down")


@pytest.fixture(scope="module")
def written():
    """What `init` writes on the master. It becomes the lab's env.conf, with the nodes switched on and an SSH key."""
    provision_on("m1", "init").expect(0)
    text = on("m1", "cat /root/env.conf")
    (WORK / "env.conf").write_text(re.sub(r"(?m)^#(MASTERS|WORKERS)=", r"\1=", text))
    configure(SSH_USER="root", SSH_KEY=str(WORK / "id_ed25519"))
    return text


def what_must_stay():
    calico, registered = get("daemonset calico-node -n kube-system"), get("nodes")["items"]
    return {
        "container": get("pod job")["status"]["containerStatuses"][0]["containerID"],
        "in Docker": on("w1", "docker ps --quiet --no-trunc --filter name=k8s_job_"),
        "certificates": on("m1", "cd /etc/kubernetes; sha256sum pki/*.crt pki/*.key admin.conf manifests/*"),
        "API server": on("m1", "pidof kube-apiserver"),
        "Docker": [main_pid(node, "docker") for node in NODES],
        "Calico": [calico["metadata"]["uid"], calico["metadata"]["generation"], calico["spec"]],
        "nodes": [
            [one["metadata"]["name"], one["metadata"]["uid"], one["spec"], one["status"]["addresses"]]
            for one in registered
        ],
        "role": registered[1]["metadata"]["labels"]["node-role.kubernetes.io/worker"],
    }


def test_init_describes_the_cluster(written):
    assert dict(re.findall(r"(?m)^(\w+)='?(.*?)'?$", written)) == {
        "HOST_IP": address("m1"),
        "K8S_VERSION": RELEASES[K8S],
        "CONTAINER_RUNTIME": "docker",
        "POD_CIDR": "192.168.0.0/16",
        "SERVICE_CIDR": "10.96.0.0/12",
        "SCHEDULE_ON_MASTER": "yes",
        "IP_AUTODETECTION_IFACE": "enp.*",
        "HTTP_PROXY": PROXY,
        "HTTPS_PROXY": PROXY,
        "NO_PROXY": "registry.lab",
    }
    assert re.findall(r"(?m)^#(?:MASTERS|WORKERS)=(.*)", written) == [f"{node}={address(node)}" for node in NODES]


def test_doctor_finds_no_error_in_a_cluster_that_is_not_ours(written):
    assert provision("doctor").expect(0).findings(severity="error") == []


def test_apply_adopts_it_and_disturbs_nothing(written):
    before = what_must_stay()
    adopted = provision("apply --yes").expect(0)
    assert [change for change in adopted.changes() if change["consent"] or change["node"] is None] == []
    assert {change["node"] for change in adopted.changes("done", role="kubelet")} == set(NODES), adopted.printed
    assert adopted.findings(id="pod-network-foreign", severity="info"), adopted.printed
    await_pods()
    assert what_must_stay() == before


def test_nothing_drifts_afterwards_and_the_metrics_say_so(written):
    provision(f"plan --metrics {WORK}/plan.prom").expect(0)
    gauges = (WORK / "plan.prom").read_text()
    assert 'provision_drift_changes{node="w1"} 0\n' in gauges, gauges
    expiring = re.findall(r'expiry_timestamp_seconds\{node="(\w+)",path=".*/(.*)"', gauges)
    assert {("m1", "apiserver.crt"), ("m1", "admin.conf"), ("w1", "kubelet-client-current.pem")} <= set(expiring)


def test_doctor_has_no_false_warning_afterwards(written):
    warnings = provision("doctor").expect(0).findings(severity="warning")
    # Plain kubeadm of this release gives the cluster etcd 3.5.1.
    assert "etcd:3.5.1-0" in on("m1", "cat /etc/kubernetes/manifests/etcd.yaml")
    on_request = {"image-guard-missing", "secrets-not-encrypted", "audit-log-missing", "upkeep-off"}
    assert {one["id"] for one in warnings} == {"etcd-unsound", "kubernetes-end-of-life", *on_request}, warnings


def test_what_cannot_change_in_place_is_refused(written):
    other = configure("other.conf", K8S_VERSION="1.34", POD_CIDR="10.244.0.0/16", CONTAINER_RUNTIME="containerd")
    on("m1", "ip address add 198.51.100.111/24 dev enp1s0")
    (WORK / "host_vars").mkdir()
    (WORK / "host_vars/m1.yml").write_text("NODE_IP: 198.51.100.111\n")
    refused = provision("apply --yes", other)
    (WORK / "host_vars/m1.yml").unlink()
    on("m1", "ip address delete 198.51.100.111/24 dev enp1s0")
    immutable = [(node, "setting-immutable") for node in ("", "", *NODES)]
    assert errors(refused.expect(1)) == sorted([*immutable, ("m1", "node-ip-wrong")]), refused.printed
    assert refused.changes("done") == []


def test_a_node_of_another_cluster_is_refused_whatever_is_given(written):
    another = on("m1", "base64 -w0 /etc/kubernetes/pki/front-proxy-ca.crt")
    on("w1", f"rm {SYSCTLS}; sed -i.ours 's|\\(certificate-authority-data:\\).*|\\1 {another}|' {KUBELET_CONF}")
    refused = provision("apply --yes --skip-check kubeadm-leftover-state")
    on("w1", f"mv {KUBELET_CONF}.ours {KUBELET_CONF}")
    assert errors(refused.expect(1)) == [("w1", "kubeadm-leftover-state")], refused.printed
    assert refused.changes("planned", node="w1", target=SYSCTLS), refused.printed
    assert refused.changes("done") == []
