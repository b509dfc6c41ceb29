"""What a bare node hands to kubeadm and kubelet: harmless things are got past, and a failing kubelet is quoted."""

import re

import pytest

from tests.support import lab, main_pid, on, provision, put

OLD_PROGRAM = "#!/bin/sh\necho Kubernetes v1.21.5; exit 1\n"


@pytest.fixture(scope="module", autouse=True)
def bare():
    lab("up", "--workers", "cpu")
    yield
    lab("down")


def test_a_master_is_founded_beside_lost_and_found_with_mutating_policies():
    on("m1", "mkdir -p /var/lib/etcd/lost+found; touch /var/lib/etcd/theirs")
    assert provision("precheck").findings(id="kubeadm-folder-not-empty", severity="error")
    on("m1", "rm /var/lib/etcd/theirs")
    provision("master").expect(0)
    on("m1", "kubectl --kubeconfig=/etc/kubernetes/admin.conf get mutatingadmissionpolicies")


def test_a_removed_flag_is_named_before_the_package_is_there():
    put("w1", "/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--network-plugin=cni\n")
    (finding,) = provision("precheck").findings(id="kubelet-flag-refused")
    assert "/etc/default/kubelet:1" in finding["evidence"]


def test_a_kubelet_that_keeps_dying_stops_the_join():
    put("w1", "/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--system-reserved=memory=1Ti\n")
    (finding,) = provision("worker").findings(id="kubeadm-failed")
    assert "does not stay up" in finding["message"]
    assert re.search("reservation of.*memory|memory.*reservation", finding["evidence"])


def test_a_rerun_joins_despite_systemds_proxy_and_old_programs():
    put("w1", "/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--housekeeping-interval=60s\n")
    for name in ("kubeadm", "kubelet", "kubectl"):
        put("w1", f"/usr/local/bin/{name}", OLD_PROGRAM)
    on("w1", "chmod 755 /usr/local/bin/kube*; systemctl set-environment HTTPS_PROXY=http://127.0.0.1:3128")
    provision("worker --yes").expect(0)
    assert "--housekeeping-interval=60s" in on("w1", "pgrep -a kubelet")
    # Before that run, systemd has started the failing kubelet again, with its proxy.
    pid = main_pid("w1", "kubelet")
    assert "HTTPS_PROXY" not in on("w1", f"cat /proc/{pid}/environ")
    assert "proxyconnect" not in on("w1", f"journalctl _PID={pid}")
