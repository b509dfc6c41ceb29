"""Nodes that cannot be reached or used, and other things that precheck must predict on bare nodes."""

import pytest

from lab.cache import sh
from lab.network import REGISTRY, RUN, WORK, address
from tests.support import configure, errors, lab, on, provision, put


@pytest.fixture(scope="module", autouse=True)
def bare():
    lab("up")
    for node, user in (("w1", "ops"), ("w2", "guest")):
        on(node, f"useradd -m -p '*' {user}; cp -r /root/.ssh /home/{user}; chown -R {user} /home/{user}")
    put("w1", "/etc/sudoers.d/ops", "ops ALL=(ALL) NOPASSWD: ALL\n")
    yield
    lab("down")


def test_each_kind_of_access_failure_is_one_finding():
    workers = f"ok=ops@{address('w1')}, guest=guest@{address('w2')}, dead={address('w9')}"
    run = provision("precheck", configure("access.conf", WORKERS=workers)).expect(1)
    assert errors(run) == [("dead", "node-unreachable"), ("guest", "sudo-unavailable")]
    assert [node["outcome"] for node in run.document["nodes"]] == ["ok", "ok", "failed", "unreachable"]


def test_a_node_is_reached_through_a_jump_host():
    config = configure("jump.conf", WORKERS=None, SSH_JUMP=f"ops@{address('w1')}")
    provision("precheck", config).expect(0)
    assert f"from {address('w1')}" in on("m1", "journalctl -u ssh")


def test_trust_takes_password_only_nodes_to_a_passing_precheck():
    password = """s3cr 'e"t$(id)\\{{ 1 }}"""
    for node in ("m1", "w1"):
        put(node, "/etc/ssh/sshd_config.d/00-password.conf", "PasswordAuthentication yes\n")
        on(node, "useradd -m -G sudo admin; chpasswd; systemctl reload ssh", f"admin:{password}\n")
    sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", WORK / "admin")
    (RUN / "known_hosts").unlink()
    keys = {"SSH_USER": "admin", "SSH_KEY": "admin", "SSH_JUMP": f"admin@{address('w1')}"}
    config = configure("trust.conf", WORKERS=None, **keys)

    wrong = provision("trust", config, SSH_PASSWORD="wrong").expect(1)
    assert errors(wrong) == [(address("m1"), "node-unreachable"), (address("w1"), "ssh-password-refused")]
    trusted = provision("trust", config, SSH_PASSWORD=password).expect(0)
    assert trusted.document["host_keys"][-1]["fingerprint"] in on("m1", "ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key")
    assert provision("trust", config).expect(0).changes() == []
    assert errors(provision("precheck", config, SUDO_PASSWORD="wrong")) == [(address("m1"), "sudo-password-refused")]
    checked = provision("precheck", config, SUDO_PASSWORD=password).expect(0)
    stored = "".join(path.read_text() for path in (WORK / ".provision/logs").iterdir())
    assert "s3cr" not in trusted.printed + checked.printed + stored + on("m1", "journalctl -o cat")


def test_a_refused_key_and_an_absent_sudo():
    sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", WORK / "stranger")
    (WORK / "host_vars").mkdir()
    (WORK / "host_vars/stranger.yml").write_text("SSH_KEY: stranger\n")
    on("w2", "mv /usr/bin/sudo /root")
    run = provision(
        "precheck", configure("access.conf", WORKERS=f"stranger={address('w1')}, guest=guest@{address('w2')}")
    )
    (WORK / "host_vars/stranger.yml").unlink()
    assert errors(run.expect(1)) == [("guest", "sudo-unavailable"), ("stranger", "ssh-key-refused")]


def test_faults_of_real_nodes_are_predicted_and_nothing_is_installed():
    on("w1", "modprobe dummy; ip link add enp189s0f1 type dummy; ip address add 10.20.0.13/24 dev enp189s0f1")
    on("w2", "sysctl kernel.hostname=NPU_02; ip link set enp1s0 mtu 1400; date -s '+10 minutes'")
    on("w2", "lab-clock synchronised")
    put("w2", "/etc/cni/net.d/10-flannel.conflist", "{}")
    config = configure("faults.conf", IP_AUTODETECTION_IFACE="enp.*", POD_CIDR="10.20.0.0/16", K8S_VERSION="1.34.2")
    run = provision("apply --yes", config).expect(1)
    assert errors(run) == sorted(
        [("", "calico-mtu-too-large"), ("", "cidr-overlap"), ("w1", "calico-wrong-interface")]
        + [("npu-02", "clock-skew"), ("npu-02", "cni-leftover")]
        + [(node, id) for node in ("m1", "w1", "npu-02") for id in ("mirror-path-mismatch", "package-repo-unusable")]
    )
    assert run.findings(id="hostname-uppercase", node="npu-02", repair="auto")
    assert run.changes("done") == []
    assert "/swapfile" in on("m1", "cat /proc/swaps")


def test_an_undeclared_plain_http_registry_is_named():
    run = provision("precheck", configure("http.conf", WORKERS=None, INSECURE_REGISTRIES=None)).expect(1)
    assert errors(run) == [("m1", "registry-plain-http")]
    assert REGISTRY in run.findings(id="registry-plain-http")[0]["evidence"]


def test_a_changed_host_key_is_refused():
    sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", WORK / "other")
    (RUN / "known_hosts").write_text(f"{address('m1')} {(WORK / 'other.pub').read_text()}")
    for command in ("precheck", "trust"):
        run = provision(command, configure("alone.conf", WORKERS=None)).expect(1)
        assert errors(run) == [(address("m1"), "ssh-host-key-changed")]
