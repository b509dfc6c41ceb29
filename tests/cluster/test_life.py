"""A cluster's later life on one master and one worker. The tests share one lab and run in order."""

import base64
import json
import stat
import time
import zipfile

import pytest

from lab.network import REGISTRY, RUN, WORK
from provision.store import backups
from tests.cluster import ageing, planted, workloads
from tests.cluster.drifts import CONFIG_TOML, DAEMON_JSON, is_ready
from tests.support import errors, eventually, kubectl, lab, main_pid, on, provision, put

BACKUP = WORK / "cluster.backup"
KEPT = "/var/lib/provision/cluster-backups"
THEIRS = {
    DAEMON_JSON: '{"shutdown-timeout": 12, "exec-opts": ["native.cgroupdriver=cgroupfs"]}',
    CONFIG_TOML: "# Theirs.\nversion = 2\noom_score = -500",
}


@pytest.fixture(scope="module")
def settings_file(request):
    k8s = request.config.getoption("--k8s")
    lab("up", "--k8s", k8s, "--workers", "cpu")
    path = DAEMON_JSON if k8s == "1.23" else CONFIG_TOML
    put("w1", path, THEIRS[path])
    provision("apply --yes --allow operator-setting").expect(0)
    yield path
    lab("down")


def test_a_damaged_backup_is_refused_with_the_cluster_untouched(settings_file):
    kubectl("create configmap before --from-literal=made=before")
    provision(f"backup {BACKUP}").expect(0)
    kubectl("create configmap after")
    assert stat.S_IMODE(BACKUP.stat().st_mode) == 0o600
    assert zipfile.ZipFile(BACKUP).read("env.conf") == (WORK / "env.conf").read_bytes()
    assert on("m1", "ls -A /var/lib/provision/staged") == ""
    content, etcd = bytearray(BACKUP.read_bytes()), on("m1", "pidof etcd-3.5")
    content[len(content) // 2] ^= 1
    (WORK / "damaged").write_bytes(content)
    assert errors(provision(f"restore {WORK}/damaged --yes").expect(1)) == [("", "backup-invalid")]
    assert provision(f"restore {BACKUP}").expect(3).changes("held", role="set_aside")
    assert on("m1", "pidof etcd-3.5") == etcd


def test_a_backup_brings_the_cluster_back_on_a_new_disk(settings_file):
    kubelet = main_pid("w1", "kubelet")
    lab("power", "m1", "blank")
    (RUN / "known_hosts").unlink()
    provision(f"restore {BACKUP} --yes").expect(0)
    assert kubectl("get configmap before -o jsonpath={.data.made}") == "before"
    assert "configmap/after" not in kubectl("get configmaps -o name")
    with workloads.created(
        workloads.pod("new", "true", f"{REGISTRY}/busybox:lab", nodeName="w1", restartPolicy="Never")
    ):
        workloads.reach("pod new", ".status.phase", "Succeeded", 300)
    assert main_pid("w1", "kubelet") == kubelet


def test_a_restore_over_a_running_cluster_keeps_what_it_replaces(settings_file):
    kubectl("delete configmap before")
    provision(f"restore {BACKUP} --yes").expect(0)
    assert kubectl("get configmap before -o jsonpath={.data.made}") == "before"
    on("m1", "cd /var/lib/provision/replaced/*; test -s etcd/member/snap/db -a -s kubernetes/pki/ca.key")
    provision("plan").expect(0)


def test_a_planted_secret_is_back_from_a_masters_own_daily_backup(settings_file):
    planted.plant("daily")
    assert planted.files_with("daily", "m1") == []
    on("m1", "systemctl is-active provision-backup.timer; systemctl start provision-backup.service")
    newest = on("m1", f"ls {KEPT}/daily-* | tail -1")
    assert on("m1", f"stat -c %a {newest}") == "600"
    (WORK / "daily.zip").write_bytes(base64.b64decode(on("m1", f"base64 {newest}")))

    lab("power", "m1", "blank")
    (RUN / "known_hosts").unlink()
    provision(f"restore {WORK}/daily.zip --yes").expect(0)
    assert (planted.reads("daily"), planted.files_with("daily", "m1")) == (True, [])


def test_a_master_renews_certificates_near_their_end_by_itself(settings_file):
    before = ageing.control_plane_pids("m1")
    on("m1", "systemctl stop provision-renew.timer; install -D -m 600 /etc/kubernetes/admin.conf /root/.kube/config")
    ageing.end_in("m1", days=10)
    assert provision("plan").findings(id="certificates-expired", node="m1", severity="warning")
    on("m1", "systemctl start provision-renew.timer")
    eventually(lambda: ageing.days_left("m1") > 360, 600)
    eventually(lambda: ageing.renewal_state("m1") != "activating", 900)
    assert ageing.renewal_state("m1") == "inactive", on("m1", "journalctl -u provision-renew")

    after = ageing.control_plane_pids("m1")
    assert len(after) == len(before) == 4 and after.isdisjoint(before)
    on("m1", "cmp /etc/kubernetes/admin.conf /root/.kube/config")
    pod = workloads.pod("renewed", "true", f"{REGISTRY}/busybox:lab", restartPolicy="Never")
    with workloads.created(pod):
        workloads.reach("pod renewed", ".status.phase", "Succeeded", 300)
    assert not provision("certs").expect(0).findings(id="certificates-expired")


def test_expired_certificates_are_named_and_cured(settings_file):
    # Or the master would cure itself.
    on("m1", "systemctl stop provision-renew.timer provision-backup.timer")
    for node in ("m1", "w1"):
        on(node, "systemctl stop kubelet; date --set '+400 days'; lab-clock synchronised")
    on("m1", "pkill -x kube-apiserver || :; systemctl start kubelet")
    on("w1", "systemctl start kubelet")
    assert {("m1", "certificates-expired"), ("w1", "certificates-expired")} <= set(
        errors(provision("doctor").expect(1))
    )
    renewed = provision("certs renew --yes").expect(0)
    assert min(one["days"] for one in renewed.document["certificates"]) >= 363
    # This machine's clock is a year behind the new certificates, so the kubeconfig is tried on a node.
    put("w1", "/root/fetched", (WORK / "home/.kube/config").read_text())
    eventually(lambda: on("w1", "kubectl --kubeconfig /root/fetched get nodes").count(" Ready ") == 2)
    assert not provision("certs").expect(0).findings(id="certificates-expired")


def test_reset_leaves_other_peoples_things_and_a_node_that_can_be_built_again(settings_file):
    docker = settings_file == DAEMON_JSON
    run = (
        "docker run -d --network none --name theirs"
        if docker
        else "ctr -n k8s.io images export - {0} | ctr images import -; ctr run -d"
    )
    image = f"{REGISTRY}/busybox:lab"
    on("w1", f"{run.format(image)} {image} {'' if docker else 'theirs'} sleep 86399")
    volume = "/var/lib/kubelet/pods/00000000-0000-4000-8000-000000000000/volumes/data"
    on("w1", f"mkdir -p /srv/data {volume}; echo kept > /srv/data/file; mount --bind /srv/data {volume}")
    on("w1", "iptables -A INPUT -s 203.0.113.9 -j DROP")
    theirs = on("w1", "pgrep -fx 'sleep 86399'")

    assert provision("reset --allow remove-node").expect(3).changes("held", node="w1")
    (last,) = provision("reset --yes").expect(0).document["last_backups"]
    (WORK / "last.zip").write_bytes(base64.b64decode(on("m1", f"base64 {last['path']}")))
    assert backups.verify(WORK / "last.zip")
    assert on("w1", "pgrep -fx 'sleep 86399'; cat /srv/data/file").split() == [theirs, "kept"]
    read = json.loads if docker else str.split
    assert read(on("w1", f"cat {settings_file}")) == read(THEIRS[settings_file])
    rules = on("w1", "iptables-save")
    assert ("203.0.113.9" in rules, "KUBE-" in rules, "cali" in rules) == (True, False, False)
    for node in ("m1", "w1"):
        assert on(node, "pgrep -l 'kube|etcd|pause|calico' || :") == ""
        left = on(node, "find /etc -type f -a '(' -path '*provision*' -o -path '/etc/kubernetes/*' ')'").split()
        assert set(left) <= set(on(node, "dpkg --listfiles kubelet").split()), "only the package's own files stay"
        assert "/swapfile" in on(node, "cat /proc/swaps")
    assert provision("reset --yes").expect(0).changes() == []

    for node in ("m1", "w1"):
        on(node, f"date --set @{time.time():.0f}; lab-clock synchronised")
    provision("apply --yes --allow operator-setting").expect(0)
    assert is_ready("w1")
    on("m1", f"test -s {last['path']}")
