"""The built collection makes a cluster of bare nodes, in the sliced jobs of AWX and with nothing else of ours."""

import itertools
import tempfile
from pathlib import Path

import pytest

from lab import nodes
from lab.network import WORK, inside
from tests import awx
from tests.support import configure, lab, on, provision

pytestmark = pytest.mark.long
PLAYBOOK = "- import_playbook: provision.cluster.apply\n"
#: The hosts go by their names, so the first slice is m1 and w2, and the second is w1.
SLICES = 2


@pytest.fixture
def start(tmp_path):
    """Starts a slice, on nodes that were bare when the inventory was written."""
    lab("up", "--workers", "cpu,cpu")
    awx.tool("ansible-galaxy", "collection", "install", awx.build_collection(tmp_path), "-p", "image", cwd=tmp_path)
    configure(NODE_LABELS="rack=7")
    text = provision("inventory --resolve").expect(0).document["yaml"]
    # The key's file is not where AWX runs. Its machine credential goes into an agent.
    key = WORK / "id_ed25519"
    assert str(key) in text
    stored, numbers = awx.imported(text.replace(str(key), "/nonexistent/key"), tmp_path), itertools.count()

    # The paths of the agent's and ssh's sockets must be short.
    with tempfile.TemporaryDirectory(prefix="awx-", dir="/tmp") as short:

        def start(number, **extra_vars):
            folder = Path(short, str(next(numbers)))
            environment = {
                "ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "image"),
                "ANSIBLE_SSH_CONTROL_PATH_DIR": str(folder / "cp"),
                "ANSIBLE_INTERNAL_POLL_INTERVAL": "0.02",
                "SSL_CERT_FILE": nodes.environment()["SSL_CERT_FILE"],
            }
            inventory = awx.sliced(stored, number, SLICES)
            return awx.Job(
                folder, inventory, PLAYBOOK, environment, key=key.read_text(), extra_vars=extra_vars, wrap=inside
            )

        yield start
    lab("down")


def assert_converged():
    # A job leaves no kubeconfig here.
    listed = on("m1", "kubectl --kubeconfig=/etc/kubernetes/admin.conf get nodes --no-headers").splitlines()
    assert [line.split()[:2] for line in listed] == [[name, "Ready"] for name in ("m1", "w1", "w2")]
    assert provision("plan").expect(0).changes() == []


def test_slices_side_by_side_build_the_cluster(start):
    for ended in [job.wait() for job in [start(2), start(1)]]:
        ended.expect("successful")
    assert_converged()
    for ended in [job.wait() for job in [start(2), start(1)]]:
        assert ended.expect("successful").changed() == []


def test_a_slice_that_ran_before_the_masters_says_so_and_joins_later(start):
    early = start(2, provision_master_wait=2).wait().expect("failed")
    failure = next(data for data in early.results("runner_on_failed") if data["host"] == "w1")
    assert "has not founded the cluster" in failure["res"]["msg"]
    start(1).wait().expect("successful")
    start(2).wait().expect("successful")
    assert_converged()
