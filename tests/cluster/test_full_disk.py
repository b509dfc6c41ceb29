"""With the real kubelet on Docker, a pod that fills the disk is evicted and someone else's unused image stays."""

import json

import pytest

from lab.network import REGISTRY
from provision.cluster.plugins.module_utils.runtime.guards import image_guard
from tests.cluster import workloads
from tests.support import eventually, kubectl, lab, on, provision

IMAGE = f"{REGISTRY}/busybox:lab"
THEIR_NAMES = ["theirs/model:1", "theirs/model:best"]


@pytest.fixture(scope="module", autouse=True)
def shared_node():
    lab("up", "--k8s", "1.23", "--workers", "cpu")
    provision("apply --yes").expect(0)
    on("w1", "tar -c -C /etc hostname | docker import - theirs/model:1; docker tag theirs/model:1 theirs/model:best")
    # This kubelet takes the images that it finds as it starts to be old enough to delete.
    on("w1", "systemctl restart kubelet")
    yield
    lab("down")


def leave_free(mib):
    """Fill w1's disk up to so much short of the threshold, which is a tenth."""
    blocks, free, size = map(int, on("w1", "stat -f -c '%b %a %S' /var/lib/kubelet").split())
    on("w1", f"fallocate -l {(free - blocks // 10) * size - (mib << 20)} /ballast")


def test_the_pod_goes_and_the_image_stays():
    script = "echo ready; until [ -e /go ]; do sleep 1; done; dd if=/dev/zero of=/filler bs=1M count=200; sleep 3600"
    with workloads.created(workloads.pod("filler", script, IMAGE, nodeName="w1", restartPolicy="Never")):
        workloads.reach("pod filler", ".status.phase", "Running", 240)
        assert eventually(lambda: kubectl("logs filler")) == "ready"
        pulled = json.loads(on("w1", f"cat {image_guard.RECORD}"))["images"]
        assert list(pulled.values()) == [[IMAGE]]

        leave_free(100)
        assert kubectl("exec -i filler -- tee /go", "through the guard") == "through the guard"
        workloads.reach("pod filler", ".status.reason", "Evicted", 300)

    assert "provision keeps theirs/model" in on("w1", "journalctl -u kubelet --no-pager")
    assert sorted(on("w1", "docker images --format '{{.Repository}}:{{.Tag}}' theirs/model").split()) == THEIR_NAMES
