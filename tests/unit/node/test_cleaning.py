"""What `reset` and `restore` delete on a node, and when they refuse to."""

import fcntl
import shutil

import pytest

from provision.cluster.plugins.module_utils.core import files
from provision.cluster.plugins.module_utils.kube import membership
from provision.cluster.plugins.module_utils.lifecycle import cluster_files, cluster_traces, pod_network, set_aside
from provision.cluster.plugins.module_utils.linux import survivors, systemd
from provision.cluster.plugins.module_utils.runtime import cri
from tests.unit.node.states import bare, refusal

POD = "data/pods/0b7a2c1e-3f4d-4a5b-8c6d-7e8f9a0b1c2d"
OURS = [
    f"{POD}/volumes/kubernetes.io~empty-dir/scratch/file",
    f"data/pods/{'a1' * 16}/etc-hosts",
    "data/cpu_manager_state",
    "data/pod-resources/kubelet.sock",
    "kubelet/device-plugins/kubelet_internal_checkpoint",
    "kubelet/config.yaml",
    "kubelet/pki/kubelet-client-2026-01-01-00-00-00.pem",
    "kubernetes/admin.conf",
    "kubernetes/manifests/etcd.yaml",
    "kubernetes/pki/etcd/ca.key",
    "kubernetes/tmp/kubeadm-backup-etcd-2026/db",
    "etcd/member/snap/db",
]
THEIRS = [
    "data/checkpoints/model.pt",
    "data/checkpoints/checkpoint-web_default-app-2026-01-01T00:00:00Z.tar",
    "data/pods/notes/volumes/1.txt",
    "data/pods/11111111-2222-4333-8444-555555555555/episode.mp3",
    "data/plugins/share/file",
    "data/job_manager_state",
    "data/pod-resources/quota.csv",
    "kubelet/my-config.yaml",
    "kubernetes/cloud.conf",
    "kubernetes/manifests/kube-vip.yaml",
    "kubernetes/pki/oidc-ca.crt",
    "kubernetes/tmp/notes",
]


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def left(node):
    return {str(path.relative_to(node)) for path in node.rglob("*") if path.is_file()}


@pytest.fixture
def node(tool, tmp_path, monkeypatch):
    """A master whose runtime is stopped, and whose kubelet has its folder at `data`."""
    root = tmp_path / "node"
    for name in OURS + THEIRS:
        write(root / name)
    member = bare("membership", static_pods={"etcd": {"flags": {"data-dir": f"{root}/etcd"}}})
    monkeypatch.setattr(membership, "observe", lambda: member)
    monkeypatch.setattr(systemd, "next_start", lambda _: (["kubelet", f"--root-dir={root}/data"], {}))
    monkeypatch.setattr(cluster_files, "KUBERNETES", f"{root}/kubernetes")
    monkeypatch.setattr(cluster_files, "KUBELET", f"{root}/kubelet")
    monkeypatch.setattr(cluster_files, "CALICO", ())
    monkeypatch.setattr(pod_network, "clear", lambda _: None)
    monkeypatch.setattr(files, "STATE", tmp_path / "state")
    monkeypatch.setattr(cri, "SOCKET", str(tmp_path / "absent"))
    monkeypatch.setattr(survivors, "PROC", str(tmp_path / "proc"))
    monkeypatch.setattr(survivors, "SECONDS", 0)
    tool("sync", "")
    return root


def reset(state=None):
    cluster_traces.remove(state or cluster_traces.observe(), "10.244.0.0/16")


def test_only_the_clusters_files_go_and_the_plan_names_each(node):
    named = [line[1:] for change in cluster_traces.diff(cluster_traces.observe()) for line in change.diff.splitlines()]
    reset()
    assert left(node) == set(THEIRS)
    assert [name for name in OURS if not any(f"{node}/{name}/".startswith(f"{path}/") for path in named)] == []


def test_only_kubelets_mounts_are_unmounted(node, tool, tmp_path, monkeypatch):
    ours = [f"{node}/{POD}/volumes/secret", f"{node}/data/plugins/kubernetes.io/csi/disk"]
    table = "".join(f"x {point} nfs\n" for point in [*ours, f"{node}/data/pods/notes", f"{node}/data/plugins/share"])
    read = files.read
    monkeypatch.setattr(files, "read", lambda path: table if path == "/proc/self/mounts" else read(path))
    tool("umount", "echo $1 >> unmounted")
    reset()
    assert (tmp_path / "unmounted").read_text().split() == ours


def test_a_file_that_came_after_the_look_waits_for_the_next_run(node):
    state = cluster_traces.observe()
    write(node / "data/memory_manager_state")
    assert "memory_manager_state" in refusal(reset, state)["message"]
    assert left(node) >= set(OURS)
    reset()
    assert left(node) == set(THEIRS)


def test_a_reset_that_was_cut_short_is_finished(node, monkeypatch):
    files.save_record("reset", {"root": f"{node}/data", "etcd": f"{node}/etcd/member"})
    monkeypatch.setattr(membership, "observe", lambda: bare("membership"))
    shutil.rmtree(node / POD / "volumes")
    reset()
    assert (left(node), (node / POD).exists(), cluster_traces.observe()) == (set(THEIRS), False, None)


def test_nothing_is_deleted_under_pods_that_outlived_their_runtime(node, tmp_path):
    state = cluster_traces.observe()
    for name, text in {"cgroup": "0::/kubepods.slice/a", "cmdline": "python3", "comm": "python3"}.items():
        write(tmp_path / "proc/7" / name, text)
    assert refusal(cluster_traces.diff, cluster_traces.observe())["evidence"] == "process 7 (python3)"
    assert refusal(reset, state)["id"] == "pods-still-running"
    assert left(node) >= set(OURS)


def test_nothing_is_deleted_while_kubelet_runs(node, tool):
    tool("systemctl", 'case "$*" in show*kubelet) echo ActiveState=active;; esac')
    assert "kubelet did not stop" in refusal(reset)["message"]
    assert left(node) >= set(OURS)


@pytest.mark.parametrize("listed", [False, True])
def test_data_is_not_moved_from_under_a_live_etcd(node, tool, tmp_path, monkeypatch, listed):
    monkeypatch.setattr(set_aside, "KEPT", tmp_path / "kept")
    monkeypatch.setattr(set_aside.kubeadm, "OWN_FILES", ())
    if listed:
        tool("systemctl", 'case "$*" in show*docker) echo ActiveState=active;; esac')
        tool("docker", "[ $1 = ps ] && echo 1")
    with (node / "etcd/member/snap/db").open() as database:
        fcntl.flock(database, fcntl.LOCK_EX)
        assert refusal(set_aside.apply, membership.observe(), {}, [])["id"] == "pods-still-running"
    assert left(node) >= set(OURS)
    assert bool(files.load_record("kubeadm")) == listed
    assert not survivors.etcd_runs_on(f"{node}/etcd/member")


@pytest.mark.parametrize(
    ("cgroup", "is_ours"),
    [
        ("0::/kubepods.slice/kubepods-pod1.slice/cri-containerd-ID.scope", True),
        ("4:memory:/kubepods/besteffort/pod1/ID\n0::/", True),
        ("0::/kubepods.slice/kubepods-pod1.slice/cri-containerd-ID.scope/kubepods/pod2", True),
        ("0::/system.slice/docker-ID.scope/kubelet.slice/kubelet-kubepods.slice/pod1", False),
        ("4:memory:/docker/ID/kubepods/pod1", False),
    ],
)
def test_the_pods_of_a_cluster_inside_a_container_are_not_this_nodes(cgroup, is_ours):
    assert survivors.is_pod_cgroup(cgroup.replace("ID", "0f" * 32)) is is_ours
