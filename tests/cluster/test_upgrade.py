"""Upgrades of a cluster with an accelerator worker."""

import pytest

from lab import vendors
from lab.network import REGISTRY, WORK
from lab.programs import SERVED
from tests.cluster import planted
from tests.cluster.drifts import daemon_environment, edit_daemon_json, node_object
from tests.support import configure, errors, eventually, kubectl, lab, main_pid, need, on, provision, put, start


@pytest.fixture(autouse=True)
def _lab_goes_down():
    need(vendors.available(), "The vendors' real manifests")
    yield
    lab("down")


def build(k8s, worker):
    lab("up", "--k8s", k8s, "--workers", worker)
    provision("apply").expect(0)
    planted.plant("before")


def assert_upgraded(minor):
    for name in ("m1", "w1"):
        info = node_object(name)["status"]["nodeInfo"]
        assert info["kubeletVersion"].startswith(f"v{SERVED[minor]}")
        assert info["containerRuntimeVersion"].startswith("containerd")
    assert f"v{SERVED[minor]}" in kubectl("get --raw /version")
    assert len(list(WORK.glob(".provision/backup-*.zip"))) == 1
    planted.plant("after")
    assert (planted.reads("before"), planted.is_audited("after", "m1")) == (True, True)
    assert planted.files_with("before", "m1") + planted.files_with("after", "m1") == []
    provision("verify").expect(0)
    provision("plan").expect(0)


def test_docker_on_1_23_becomes_containerd_on_1_24():
    build("1.23", "a2")
    edit_daemon_json("w1", lambda settings: settings["registry-mirrors"].append("https://mirror.example.com"))
    put(
        "w1",
        "/etc/systemd/system/docker.service.d/theirs.conf",
        '[Service]\nEnvironment="HTTPS_PROXY=http://198.51.100.1:3128"\n',
    )
    on("w1", f"systemctl reload docker; docker run -d --network none --name theirs {REGISTRY}/busybox:lab sleep 86399")
    on("w1", "docker commit theirs built-here:1")
    theirs = main_pid("w1", "docker"), on("w1", "pgrep -fx 'sleep 86399'")

    configure(K8S_VERSION=SERVED["1.24"])
    provision("upgrade --yes").expect(0)
    assert (main_pid("w1", "docker"), on("w1", "pgrep -fx 'sleep 86399'")) == theirs
    assert on("w1", "docker ps --format '{{.Names}}'") == "theirs"
    assert "docker.io/library/built-here:1" in on("w1", "ctr -n k8s.io images ls -q")
    assert "mirror.example.com" in on("w1", "cat /etc/containerd/certs.d/docker.io/hosts.toml")
    assert "HTTPS_PROXY=http://198.51.100.1:3128" in daemon_environment("w1", "containerd")
    assert_upgraded("1.24")


def test_an_upgrade_to_1_34_that_is_killed_halfway_is_finished_by_a_rerun():
    build("1.33", "nvidia")
    configure(K8S_VERSION=SERVED["1.34"], CALICO_MANIFEST=None)
    killed = start("upgrade --yes --allow remove-settings")
    eventually(lambda: killed.poll() is not None or on("m1", "pgrep -f '^kubeadm upgrade'"), 900)
    assert killed.poll() is None, killed.communicate()
    killed.kill()
    eventually(lambda: on("m1", f"grep {SERVED['1.34']} /etc/kubernetes/manifests/kube-apiserver.yaml"), 600)
    on("m1", "pkill -KILL -f '^kubeadm upgrade'")
    killed.communicate()
    eventually(lambda: kubectl("get --raw /readyz") and SERVED["1.34"] in kubectl("get --raw /version"), 600)

    assert ("", "upgrade-unfinished") in errors(provision("plan").expect(1))
    provision("upgrade --yes --allow remove-settings").expect(0)
    assert kubectl("get daemonset calico-node -n kube-system -o jsonpath={..containers[0].image}").endswith(":v3.32.1")
    assert_upgraded("1.34")
    configure(K8S_VERSION=SERVED["1.33"])
    assert errors(provision("upgrade --yes").expect(1)) == [("", "upgrade-refused")]
