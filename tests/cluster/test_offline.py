"""A bundle alone builds a cluster with both vendors, driven by the newest ansible-core.

The tests share one lab and run in order.
"""

import shutil
import subprocess
import tarfile
from functools import partial

import pytest

from lab import hub, nodes, pythons, vendors
from lab.network import HUB, WORK
from tests import support
from tests.bundles import packing, packing_config
from tests.support import STATE_OF_A_NODE, configure, errors, lab, need, on

BUNDLE = WORK / "cluster.bundle"


@pytest.fixture(scope="module")
def provision():
    need(vendors.available(), "The vendors' real manifests")
    options, index = packing(f"http://{HUB}/debian/ ./")
    driver = pythons.driver("3.13", "ansible-core")
    lab("up", "--workers", "a2,nvidia")
    configure(BUNDLE=str(BUNDLE))
    support.provision(f"bundle create {BUNDLE} --platform debian-12/amd64 {options}", packing_config(), **index).expect(
        0
    )
    hub.stop_sources()
    shutil.rmtree(WORK / ".provision")
    configure(**dict.fromkeys(["IMAGE_REGISTRY", "PACKAGE_MIRROR", "FILE_MIRROR", "K8S_VERSION"]))
    yield partial(support.provision, program=driver)
    lab("down")


def flip_a_bit():
    with tarfile.open(BUNDLE) as archive, BUNDLE.open("r+b") as stream:
        place = max(archive, key=lambda entry: entry.size).offset_data + 1000
        stream.seek(place)
        flipped = stream.read(1)[0] ^ 1
        stream.seek(place)
        stream.write(bytes([flipped]))


def test_an_altered_bundle_or_one_for_another_system_changes_nothing(provision):
    before = support.state_before_a_run("m1")
    flip_a_bit()
    altered = provision("apply --yes")
    flip_a_bit()
    on("w2", "sed -i.real 's/^VERSION_ID=.*/VERSION_ID=13/' /usr/lib/os-release")
    unsuitable = provision("apply --yes")
    on("w2", "mv /usr/lib/os-release.real /usr/lib/os-release")
    assert errors(altered.expect(1)) + errors(unsuitable.expect(1)) == [
        ("", "bundle-invalid"),
        ("", "bundle-unsuitable"),
    ]
    assert on("m1", STATE_OF_A_NODE) == before


def test_it_builds_the_cluster_and_each_node_gets_only_its_own(provision):
    provision("apply").expect(0)
    assert "ascendhub" not in on("w2", "ctr --namespace k8s.io images list --quiet")
    assert [on(node, "find /var/lib/provision -size +1M") for node in ("m1", "w1", "w2")] == ["", "", ""]
    checks = provision("verify").expect(0).document["checks"]
    assert {one["node"]: one["result"] for one in checks if one["check"] == "device"} == {
        "w1": "passed",
        "w2": "passed",
    }
    provision("plan").expect(0)


def test_provision_installs_from_it_on_a_python_of_its_own(provision):
    with (
        BUNDLE.open("rb") as stream,
        subprocess.Popen(["tar", "--delete", "images", "packages"], stdin=stream, stdout=subprocess.PIPE) as tar,
    ):
        subprocess.run(nodes.ssh("w2", "tar", "-x", "provision"), stdin=tar.stdout, check=True)
    on("w2", "sh provision/install.sh; printf 'HOST_IP=198.51.100.11\\n' > env.conf")
    assert support.provision_on("w2", "status").expect(0).node("w2")["state"] == "Ready"
