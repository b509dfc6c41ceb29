"""A cluster and files that the released provision made, under today's. The tests share one lab and run in order."""

import io
import json
import subprocess
import sys
import tarfile

import pytest

from lab import vendors
from lab.cache import CHECKOUT
from lab.network import HUB, REGISTRY, RUN, WORK
from tests.bundles import packing, packing_config
from tests.cluster import planted, workloads
from tests.support import configure, eventually, lab, need, on, provision

RELEASE = "9d83806"
BACKUP, BUNDLE, SUPPORT = (WORK / f"released.{kind}" for kind in ("zip", "bundle", "support"))
IMAGE = f"{REGISTRY}/busybox:lab"
PLAIN = [workloads.pod(f"plain-{node}", "sleep 86400", IMAGE, nodeName=node) for node in ("w1", "w2")]


def check_out_the_release(folder):
    """Give its program."""
    packed = subprocess.run(["git", "archive", RELEASE], cwd=CHECKOUT, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(need(packed, "The project's history"))) as archive:
        archive.extractall(folder)
    program = folder / "run"
    program.write_text(f'#!/bin/sh\nPYTHONPATH={folder} exec {sys.executable} -P -m provision "$@"\n')
    program.chmod(0o755)
    return program


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    need(vendors.available(), "The vendors' real manifests")
    program = check_out_the_release(tmp_path_factory.mktemp("released"))
    lab("up", "--workers", "a2,nvidia")
    yield lambda line, **environ: provision(line, program=program, **environ)
    lab("down")


def containers():
    return [json.loads(workloads.field(f"pod {pod['metadata']['name']}", ".status.containerStatuses")) for pod in PLAIN]


def test_the_release_builds_a_cluster_with_plain_secrets(released):
    released("apply").expect(0)
    planted.plant("early")
    workloads.submit("create", *PLAIN)
    for pod in PLAIN:
        workloads.reach(f"pod {pod['metadata']['name']}", ".status.phase", "Running", 300)
    eventually(lambda: planted.files_with("early", "m1", planted.DATABASE))
    released(f"backup {BACKUP}").expect(0)


def test_apply_protects_it_with_consent_and_its_plain_pods_run_on(released):
    before = containers()
    assert provision("apply").expect(3).changes("held", role="api_server")
    provision("apply --yes").expect(0)
    assert containers() == before

    assert planted.reads("early")
    assert planted.files_with("early", "m1", planted.DATABASE) == []
    planted.plant("late")
    assert planted.files_with("late", "m1") == []
    assert planted.is_audited("late", "m1")
    assert on("m1", "systemctl list-timers --no-legend 'provision-*'")
    provision("verify").expect(0)
    provision("plan").expect(0)


def test_its_support_file_opens(released):
    saved = released(f"doctor --save {SUPPORT}")
    opened = provision(f"doctor --from {SUPPORT}").expect(saved.status)
    assert {one["id"] for one in saved.findings()} <= {one["id"] for one in opened.findings()}


def test_its_bundle_opens(released):
    options, index = packing(f"http://{HUB}/debian/ ./")
    made = released(
        f"bundle create {BUNDLE} --platform debian-12/amd64 {options}", config=packing_config(), **index
    ).expect(0)
    assert provision(f"bundle verify {BUNDLE}").expect(0).document["bundle"] == made.document["bundle"]
    provision("precheck", config=configure("bundled.conf", BUNDLE=str(BUNDLE))).expect(0)


def test_its_backup_restores_onto_a_new_disk_and_is_encrypted(released):
    lab("power", "m1", "blank")
    (RUN / "known_hosts").unlink()
    provision(f"restore {BACKUP} --yes").expect(0)
    assert planted.reads("early")
    assert planted.files_with("early", "m1", planted.DATABASE) == []
