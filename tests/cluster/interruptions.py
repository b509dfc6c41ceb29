"""The seeded sweep: moments of an install, ways to cut it short, and the rounds that combine them."""

import random
import subprocess
import time
from dataclasses import dataclass

from lab import nodes

SEED = 6
#: Each moment has come once this file exists.
MOMENTS = {
    "host settings": "/etc/modules-load.d/provision.conf",
    "runtime's settings, not yet loaded": "/etc/containerd/config.toml",
    "dpkg unpacks the runtime": "/var/lib/dpkg/info/runc.list",
    "dpkg configures the runtime": "/var/lib/dpkg/info/containerd.list",
    "dpkg unpacks kubeadm": "/var/lib/dpkg/info/cri-tools.list",
    "dpkg unpacks kubelet": "/var/lib/dpkg/info/kubectl.list",
    "images are pulled": "/var/lib/containerd/io.containerd.snapshotter.v1.overlayfs/snapshots/2",
    "init makes certificates": "/etc/kubernetes/pki/ca.crt",
    "init writes manifests": "/etc/kubernetes/manifests/etcd.yaml",
    "init waits for etcd": "/var/lib/etcd/member",
    "join starts kubelet": "/etc/kubernetes/bootstrap-kubelet.conf",
    "join registers": "/var/lib/kubelet/pki/kubelet-client-current.pem",
    "the pod network starts": "/etc/cni/net.d/10-calico.conflist",
}
#: A round is one install from bare nodes, with a point on each. The driver can die only once, so that comes last.
_ROUNDS = [
    [
        ("w1", "dpkg unpacks kubelet", "power"),
        ("w2", "dpkg unpacks the runtime", "link"),
        ("m1", "init waits for etcd", "driver"),
    ],
    [
        ("w1", "images are pulled", "power"),
        ("w2", "dpkg unpacks the runtime", "power"),
        ("m1", "init waits for etcd", "power"),
    ],
    [
        ("w1", "join starts kubelet", "power"),
        ("w2", "join starts kubelet", "link"),
        ("m1", "the pod network starts", "power"),
    ],
    [
        ("w1", "dpkg configures the runtime", "power"),
        ("w2", "images are pulled", "link"),
        ("m1", "init makes certificates", "power"),
    ],
    [("w1", "join registers", "power"), ("w2", "join registers", "link"), ("m1", "the pod network starts", "driver")],
    [
        ("w1", "host settings", "power"),
        ("w2", "runtime's settings, not yet loaded", "power"),
        ("m1", "dpkg unpacks kubeadm", "driver"),
    ],
    [
        ("w1", "dpkg unpacks kubeadm", "link"),
        ("w2", "dpkg unpacks kubeadm", "power"),
        ("m1", "init writes manifests", "link"),
    ],
]


@dataclass(frozen=True)
class Point:
    node: str
    moment: str
    way: str
    #: Seconds after the moment.
    delay: float

    @property
    def comes_last(self):
        """Without the driver, or without a master to join, the other points would never come."""
        return self.way == "driver" or self.moment == "the pod network starts"

    def await_it(self):
        wait = f"timeout 420 sh -c 'until [ -e {MOMENTS[self.moment]} ]; do sleep 0.2; done'"
        done = subprocess.run(nodes.ssh(self.node, "sh", "-c", wait), stdin=subprocess.DEVNULL)
        assert done.returncode == 0, f"{self} never came"
        time.sleep(self.delay)

    def strike(self, driver):
        assert driver.poll() is None, f"apply had ended before {self}"
        if self.way == "driver":
            driver.kill()
        elif self.way == "link":
            nodes.link(self.node, connected=False)
        else:
            nodes.power_off(self.node)


def rounds():
    chance = random.Random(SEED)
    return [[Point(*point, round(chance.uniform(0, 1), 1)) for point in points] for points in _ROUNDS]
