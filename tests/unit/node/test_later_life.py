"""The decisions of `remove`, `reset`, `restore` and `upgrade` on a node."""

import datetime
import ipaddress
import json
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from provision.cluster.plugins.module_utils.core import files
from provision.cluster.plugins.module_utils.host import host_undo, swap
from provision.cluster.plugins.module_utils.kube import kubeconfigs
from provision.cluster.plugins.module_utils.kubeadm import api_address
from provision.cluster.plugins.module_utils.lifecycle import departure, pod_network, renewal, restore, runtime_move
from provision.cluster.plugins.module_utils.linux import dnf, mounts
from provision.cluster.plugins.module_utils.runtime import docker_images, docker_legacy, docker_settings
from tests.unit.node.states import bare, refusal


def members(*healthy):
    return [
        {"id": str(n), "name": f"m{n}", "address": "", "votes": True, "healthy": is_healthy}
        for n, is_healthy in enumerate(healthy, 1)
    ]


@pytest.mark.parametrize(
    ("healthy", "leaving", "allowed"),
    [
        ((True, True, True), "m1", True),
        ((False, True, True), "m1", True),
        ((False, True, True), "m3", False),
        ((False, False, True), "m1", False),
        ((True, True), "m2", True),
        ((True,), "m1", False),
    ],
)
def test_a_member_leaves_only_with_quorum_before_and_after(healthy, leaving, allowed):
    asked = {"members": members(*healthy), "nodes": {}}, {"seat": {"name": leaving, "address": "none"}}
    if allowed:
        assert [change.step for change in departure.diff(*asked)] == [leaving[1]]
    else:
        assert refusal(departure.diff, *asked)["id"] == "etcd-quorum-at-risk"


@pytest.mark.parametrize("count", [1, 30])
def test_a_certificates_names_are_read(count):
    names, key, now = (
        [f"name-{n}.example.com" for n in range(count)],
        ec.generate_private_key(ec.SECP256R1()),
        datetime.datetime(2026, 1, 1),
    )
    alternatives = [*map(x509.DNSName, names), x509.IPAddress(ipaddress.ip_address("198.51.100.11"))]
    subject = x509.Name.from_rfc4514_string("CN=api")
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now, now)
    made = builder.add_extension(x509.SubjectAlternativeName(alternatives), False).sign(key, hashes.SHA256())
    assert api_address.names_in(made.public_bytes(serialization.Encoding.PEM).decode()) == [*names, "198.51.100.11"]


@pytest.mark.parametrize(("signer", "stays"), [("m1-ca@1767225600", False), ("The site's authority", True)])
def test_only_a_serving_certificate_that_kubelet_signed_itself_is_made_anew(signer, stays, tmp_path, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime(2026, 1, 1)
    issuer, subject = (x509.Name.from_rfc4514_string(f"CN={name}") for name in (signer, "m1"))
    certificate = x509.CertificateBuilder(issuer, subject, key.public_key(), 1, now, now).sign(key, hashes.SHA256())
    (tmp_path / "kubelet.crt").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    (tmp_path / "kubelet.key").write_text("its key")
    monkeypatch.setattr(renewal, "FOLDER", str(tmp_path))
    monkeypatch.setattr(renewal, "CURRENT", str(tmp_path / "current.pem"))
    monkeypatch.setattr(renewal, "KUBELET", str(tmp_path / "kubelet.conf"))
    renewal.give_to_kubelet("new credentials")
    assert (tmp_path / "current.pem").read_text() == "new credentials"
    assert [(tmp_path / name).exists() for name in ("kubelet.crt", "kubelet.key")] == [stays, stays]


def test_a_fetched_kubeconfig_does_not_point_at_a_nodes_own_haproxy(monkeypatch):
    monkeypatch.setattr(kubeconfigs, "own_api_server", lambda: "198.51.100.12:6443")
    assert kubeconfigs.portable("    server: https://127.0.0.1:6444\n") == "    server: https://198.51.100.12:6443\n"
    assert kubeconfigs.portable("    server: https://lb:6443\n") == "    server: https://lb:6443\n"


def test_a_deletion_stops_at_mount_points_and_links(tmp_path, monkeypatch):
    for name in ("pods/a/volume x/data", "pods/b/scratch", "elsewhere/data"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "pods/link").symlink_to(tmp_path / "elsewhere")
    monkeypatch.setattr(files, "read", lambda _: f"/dev/sda {tmp_path}/pods/a/volume\\040x ext4 rw 0 0\n")
    mounts.remove(str(tmp_path / "pods"))
    left = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if not path.is_dir()}
    assert left == {"pods/a/volume x/data", "elsewhere/data"}


def test_only_the_clusters_rules_are_undone():
    saved = """*filter
:INPUT ACCEPT [0:0]
:DOCKER - [0:0]
:KUBE-SERVICES - [0:0]
-A INPUT -m comment --comment "kubernetes service portals" -j KUBE-SERVICES
-A INPUT -m comment --comment "not -j KUBE-SERVICES" -j DROP
-A INPUT -m comment --comment "cali:x" -j ACCEPT
-A FORWARD -j DOCKER
-A KUBE-SERVICES -j REJECT
COMMIT
*raw
-A OUTPUT -j NOTRACK
COMMIT
"""
    assert pod_network.undoing(saved).splitlines() == [
        "*filter",
        ":KUBE-SERVICES - [0:0]",
        '-D INPUT -m comment --comment "kubernetes service portals" -j KUBE-SERVICES',
        '-D INPUT -m comment --comment "cali:x" -j ACCEPT',
        "-X KUBE-SERVICES",
        "COMMIT",
    ]


@pytest.mark.parametrize("line", ["/swapfile none swap sw 0 0", "UUID=1 none swap defaults 0 0", "# none"])
def test_fstab_comes_back_as_it_was(line):
    fstab = f"/dev/sda / ext4 defaults 0 0\n{line}\n"
    assert host_undo.with_swap(swap.without_swap(fstab)) == fstab


@pytest.mark.parametrize("config", ["[main]\ngpgcheck=1\n", "[main]\nexclude=kernel*\n[other]\nexclude=kubelet\n"])
def test_a_released_hold_leaves_the_operators_own(config):
    assert dnf.including(dnf.excluding(config, ["kubelet"]), ["kubelet"]).split() == config.split()


@pytest.mark.parametrize(("in_use", "left"), [([], {}), (["nvidia"], {"runtimes": {"nvidia": {"path": "/bin/nv"}}})])
def test_daemon_json_loses_our_keys_but_not_a_runtime_that_a_container_needs(in_use, left):
    theirs = {"exec-opts": ["native.cgroupdriver=cgroupfs"], "registry-mirrors": ["https://theirs"]}
    want = {
        "mirrors": ["https://ours"],
        "insecure": [],
        "data_root": "",
        "accelerator": {"name": "nvidia", "path": "/bin/nv"},
    }
    document, _, record = docker_settings.merge(bare("docker", text=json.dumps(theirs)), want)
    state = bare("docker", text=json.dumps(document), record={"owned": record}, in_use=in_use)
    assert docker_settings.taken_off(state)[0] == theirs | left


@pytest.mark.parametrize(
    ("name", "kept"),
    [
        ("kubernetes/pki/ca.key", True),
        ("kubernetes/pki/etcd/ca.crt", True),
        ("kubernetes/encryption/config.yaml", True),
        ("kubernetes/pki/apiserver-etcd-client.key", False),
        ("kubernetes/pki/etcd/peer.crt", False),
        ("kubernetes/admin.conf", False),
        ("kubernetes/manifests/etcd.yaml", False),
        ("kubernetes/../shadow", False),
        ("/etc/shadow", False),
    ],
)
def test_a_restore_puts_back_only_what_belongs_to_no_one_machine(name, kept):
    assert restore.place_of(name) == (f"/etc/{name}" if kept else None)


@pytest.mark.parametrize(
    ("tag", "tool", "bumps"),
    [("3.5.1-0", "etcdctl", False), ("3.5.21-0", "etcdctl", True), ("3.6.5-0", "etcdutl", True)],
)
def test_the_restore_suits_the_images_etcd(tag, tool, bumps):
    want = {
        "etcd_image": f"198.51.100.1:5000/etcd:{tag}",
        "address": "198.51.100.11",
        "name": "m1",
        "runtime": "containerd",
    }
    command = restore.restore_command(want, Path("/scratch"))
    assert (tool in command, "--mark-compacted" in command) == (True, bumps)


def test_kubelet_loses_dockershims_flags_and_keeps_the_rest():
    moved = runtime_move.moved('KUBELET_KUBEADM_ARGS="--network-plugin=cni --hostname-override=a"\n', "unix:///s")
    assert (
        moved
        == 'KUBELET_KUBEADM_ARGS="--hostname-override=a --container-runtime=remote --container-runtime-endpoint=unix:///s"\n'
    )
    assert runtime_move.moved(moved, "unix:///s") == moved


def test_the_operators_own_dockershim_flags_stop_the_move():
    state = {"flags": ["network-plugin", "cni-bin-dir"], "file": "--network-plugin=cni", "note": {}}
    assert refusal(runtime_move.diff, state, {"runtime": "containerd"})["evidence"] == "cni-bin-dir"


def test_images_that_a_registry_has_stay_behind_unless_a_pod_uses_them():
    found = [
        {"Id": "1", "Size": 1, "RepoTags": ["built:1"], "RepoDigests": []},
        {
            "Id": "2",
            "Size": 2,
            "RepoTags": ["r.example:5000/a:1", "k8s.gcr.io/a:1"],
            "RepoDigests": ["r.example:5000/a@sha256:2"],
        },
        {"Id": "3", "Size": 3, "RepoTags": ["used:1"], "RepoDigests": ["used@sha256:3"]},
    ]
    assert list(docker_images.worth_carrying(found, {"3"})) == [
        "docker.io/library/built:1",
        "k8s.gcr.io/a:1",
        "docker.io/library/used:1",
    ]


def test_images_that_do_not_fit_stop_the_upgrade():
    state = {"lacking": {"big": 20 << 30}, "room": 30 << 30, "store": "/var/lib/containerd", "in_docker": []}
    assert "40960 MB" in refusal(docker_images.diff, state, {"lent": []})["message"]


def test_only_the_operators_registries_are_carried_over():
    live = {
        "registry-mirrors": ["https://ours", "https://theirs"],
        "insecure-registries": ["127.0.0.0/8", "ours:5000", "own:80"],
    }
    texts = docker_legacy.registries(live, {"mirrors": ["https://ours"], "insecure": ["ours:5000"]})
    assert [path.split("/")[-2] for path in texts] == ["own:80", "docker.io"]
    assert "ours" not in "".join(texts.values())


def test_a_reload_forgets_an_insecure_registry_that_was_also_a_mirror():
    live = docker_settings.effective({"registry-mirrors": ["http://r:5000"], "insecure-registries": ["r:5000"]}, {})
    assert docker_settings.resets({}, {}, live) == {"registry-mirrors": [], "insecure-registries": []}
