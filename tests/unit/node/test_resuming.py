import pytest

from provision.cluster.plugins.module_utils.core import files, unfinished
from provision.cluster.plugins.module_utils.kube import membership
from provision.cluster.plugins.module_utils.kubeadm import kubeadm
from provision.cluster.plugins.module_utils.linux import containers, mounts, package_manager, proxy
from provision.cluster.plugins.module_utils.runtime import images
from tests.unit.node.states import container, refusal

FSTAB = r"""# /dev/sdz /old ext4 defaults 0 0
UUID=1 / ext4 defaults 0 1
/dev/sdb /big\040disk xfs nofail 0 0
/dev/sdc /var/lib/etcd/ xfs defaults 0 0
/dev/sdd /spare ext4 ro,noauto 0 0
/dev/sde none swap sw 0 0
files:/models /models nfs4 defaults 0 0
"""


def test_absent_mounts_and_what_they_hold():
    assert mounts.absent(FSTAB, "/dev/sda / ext4 rw 0 0\n", ["/var/lib/etcd", "/big disk/kubelet", "/big"]) == [
        {"point": "/big disk", "remote": False, "holds": ["/big disk/kubelet"]},
        {"point": "/var/lib/etcd", "remote": False, "holds": ["/var/lib/etcd"]},
        {"point": "/models", "remote": True, "holds": []},
    ]


@pytest.mark.parametrize(
    ("note", "has_pods", "expected"),
    [
        ({"unfinished": "init", "authority": "ours"}, True, "init"),
        ({"unfinished": "init", "authority": "another"}, True, ""),
        ({"unfinished": "init", "authority": ""}, True, ""),
        ({"unfinished": "init", "authority": ""}, False, "init"),
        ({"unfinished": "init"}, True, "init"),
    ],
)
def test_a_control_plane_is_half_ours_only_under_our_authority(note, has_pods, expected):
    assert membership._unfinished(note, {"ca.crt": "ours"}, has_pods) == expected


def test_only_credentials_made_since_we_began_are_discarded(monkeypatch, tmp_path, tool):
    tool("systemctl", "")
    pki = tmp_path / "pki"
    (pki / "etcd").mkdir(parents=True)
    monkeypatch.setattr(kubeadm, "_CREDENTIALS", (f"{pki}/**",))
    (pki / "ca.crt").write_text("the site's")
    kubeadm.begin("init")
    (pki / "etcd/ca.crt").touch()
    kubeadm.begin("init")
    kubeadm.discard_credentials()
    assert sorted(path.name for path in pki.rglob("*")) == ["ca.crt", "etcd"]


def test_images_are_doubted_only_after_a_power_cut(monkeypatch):
    unfinished.begin(images.NOTE, images=["pause"])
    assert images._doubtful() == []
    monkeypatch.setattr(unfinished, "boot_id", lambda: "a later boot")
    assert images._doubtful() == ["pause"]


def test_a_package_of_an_interrupted_install_counts_as_absent(monkeypatch):
    monkeypatch.setattr(package_manager.current(), "installed", lambda names: dict.fromkeys(names))
    unfinished.begin(package_manager.NOTE, packages=["kubelet"])
    assert list(package_manager.installed(["kubelet", "ufw"])) == ["ufw"]


def test_a_busy_package_manager_is_named_once_the_wait_is_over(monkeypatch):
    monkeypatch.setattr(package_manager, "BUSY_SECONDS", 0)
    monkeypatch.setattr(package_manager.current(), "busy", lambda: ["1"])
    problem = refusal(package_manager.hold, ["kubelet"])
    assert (problem["id"], problem["evidence"][:3]) == ("package-manager-busy", "1: ")


def test_containers_that_we_stopped_are_owed_until_each_was_tried(tool, tmp_path):
    tool("docker", 'echo $2 >> tried; [ $2 != web ] || { echo "port is taken" >&2; exit 1; }')
    running = [container("web", restarts=True), container("db", restarts=True), container("once")]
    containers.note([*running, container("k8s_dns", pod=True, restarts=True)])
    assert containers.diff(containers.owed())[0].summary.endswith("web, db")
    assert refusal(containers.revive)["message"] == "web did not start again."
    assert ((tmp_path / "tried").read_text().split(), containers.owed()) == (["db", "web"], [])


def test_a_daemons_earlier_proxy_is_written_back_as_it_was(monkeypatch, tmp_path):
    for name in ("environment_path", "drop_in_path"):
        monkeypatch.setattr(proxy, name, lambda daemon, name=name: str(tmp_path / name))
    variables = proxy.variables({"proxy": {"HTTP_PROXY": 'http://a:$"@proxy.example'}, "ca_checksum": ""})
    proxy.put_back("docker", {"PATH": "/bin", **variables})
    assert files.read(tmp_path / "environment_path") == proxy._texts("docker", variables)[1]
    proxy.put_back("docker", {"PATH": "/bin"})
    assert list(tmp_path.iterdir()) == []
