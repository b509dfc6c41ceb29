"""Faults of folders, the kernel and odd paths on bare nodes: precheck names them all in one look."""

import pytest

from tests.support import errors, lab, on, provision

FAULTS = """
set -e
mount --bind /opt /opt; mount -o remount,bind,noexec /opt
touch /etc/cni
echo 'install ipip /bin/false' > /etc/modprobe.d/hardening.conf
echo '::1 localhost' > /etc/hosts
sysctl -w fs.inotify.max_user_instances=1
systemd-run python3 -m http.server 10248 --bind 127.0.0.1
timeout 30 sh -c 'until ss -ltn | grep -q :10248; do sleep 1; done'
"""
HARMLESS = """
set -e
mkdir -p /etc/hccn.conf /etc/docker
mkfifo /etc/docker/daemon.json
ln -s loop.conf /etc/sysctl.d/loop.conf
echo net.ipv4.ip_forward=0 >> /etc/sysctl.conf
"""


@pytest.fixture(scope="module")
def run():
    lab("up")
    on("w1", FAULTS)
    on("w2", HARMLESS)
    yield provision("precheck").expect(1)
    lab("down")


def test_each_fault_is_an_error_of_its_node_alone(run):
    ids = ["folder-unusable", "inotify-exhausted", "kernel-module-unavailable", "localhost-unresolved", "mount-unfit"]
    assert errors(run) == [("w1", id) for id in [*ids, "port-in-use"]]
    assert "hardening.conf line 1" in run.findings(id="kernel-module-unavailable")[0]["evidence"]


def test_odd_paths_and_a_contrary_sysctl_are_named(run):
    assert "/etc/docker/daemon.json is a pipe" in str(run.findings(id="path-unreadable", node="w2"))
    assert "/etc/sysctl.conf" in run.findings(id="setting-undone-later", node="w2")[0]["message"]
