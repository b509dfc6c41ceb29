"""Which Kubernetes a cluster gets when env.conf names none."""

import datetime
import re
from types import SimpleNamespace

import pytest

from tests.command.fleet import Fleet
from tests.command.standins import packages


def site(tmp_path, *workers):
    return Fleet(tmp_path / "site", workers=workers).unset("K8S_VERSION")


def version(node):
    return node.packages["kubelet"]["version"].partition("-")[0]


def chosen(fleet):
    (finding,) = fleet.run("precheck").findings(id="kubernetes-version-chosen")
    return re.search(r"gets (1\.\d+)", finding["message"])[1]


@pytest.fixture
def containerd_2(monkeypatch):
    monkeypatch.setitem(packages.VERSIONS, "containerd", "2.1.4")


@pytest.mark.parametrize(
    ("workers", "settings", "minor"),
    [
        (["cpu"], {}, "1.36"),
        (["cpu"], {"VOLCANO": "yes"}, "1.35"),
        (["nvidia"], {}, "1.35"),
        (["nvidia"], {"VOLCANO": "no"}, "1.36"),
        (["nvidia", "a2"], {}, "1.34"),
        (["a2"], {"ACCELERATOR": "none"}, "1.36"),
        (["a2"], {"MINDCLUSTER_VERSION": "26.0.0"}, "1.28"),
    ],
)
def test_a_fleet_gets_the_newest_minor_that_its_add_ons_support(tmp_path, containerd_2, workers, settings, minor):
    assert chosen(site(tmp_path, *workers).set(**settings)) == minor


def test_hosts_hold_it_back(tmp_path):
    fleet = site(tmp_path, "cpu")
    assert chosen(fleet) == "1.35"
    fleet.w1.parts["facts"]["cgroup_v2"] = False
    assert chosen(fleet) == "1.34"


def test_a_node_that_does_not_answer_may_have_npus(tmp_path):
    fleet = site(tmp_path, "cpu")
    fleet.w1.silence()
    assert chosen(fleet) == "1.34"


@pytest.mark.parametrize(("today", "warnings"), [("2026-10-27", 0), ("2026-10-28", 1)])
def test_it_is_said_when_even_that_minor_has_ended(tmp_path, monkeypatch, today, warnings):
    date = SimpleNamespace(today=lambda: datetime.date.fromisoformat(today))
    monkeypatch.setattr("provision.checks.releases.datetime", SimpleNamespace(date=date))
    assert len(site(tmp_path, "a2").run("precheck").expect(0).findings(id="kubernetes-end-of-life")) == warnings


def test_the_choice_is_installed_and_a_second_run_changes_nothing(tmp_path):
    fleet = site(tmp_path, "nvidia")
    fleet.run("apply").expect(0)
    assert version(fleet.w1).startswith("1.35.")
    assert fleet.run("plan").expect(0).findings(id="kubernetes-version-chosen") == []


def test_local_mode_gets_the_last_patch_of_the_guides_minor(tmp_path):
    fleet = site(tmp_path)
    assert "for Kubernetes 1.23.17" in fleet.on_its_own(fleet.m1).run("plan").expect(3).printed


def test_a_half_built_cluster_keeps_its_version(tmp_path):
    fleet = site(tmp_path).set(K8S_VERSION="1.34.3")
    fleet.m1.fail_program("kubeadm", "init")
    fleet.run("apply").expect(1)
    fleet.m1.mend()
    fleet.unset("K8S_VERSION").add("w1")
    fleet.run("apply").expect(0)
    assert {version(node) for node in fleet.nodes} == {"1.34.3"}


def test_a_running_cluster_keeps_its_version_in_every_command(built):
    built.unset("K8S_VERSION").add("w3")
    for line in ("apply", "upgrade --yes"):
        built.run(line).expect(0)
    assert {version(node) for node in built.nodes} == {"1.34.3"}


def test_it_keeps_it_while_the_api_servers_manifest_is_gone(built):
    built.m1.disk.remove("/etc/kubernetes/manifests/kube-apiserver.yaml")
    inventory = built.unset("K8S_VERSION").run("inventory --resolve").document["inventory"]
    assert inventory["all"]["children"]["workers"]["hosts"]["w1"]["kubernetes_packages_settings"]["version"] == "1.34.3"


@pytest.mark.parametrize(("accelerator", "minor"), [("auto", "1.34"), ("nvidia", "1.35"), ("none", "1.36")])
def test_with_no_node_in_sight_accelerator_decides(tmp_path, accelerator, minor):
    assert f"kube-proxy:v{minor}." in site(tmp_path).set(ACCELERATOR=accelerator).run("images").expect(0).printed


@pytest.mark.parametrize(("containerd", "keeps_docker"), [("1.2.0", True), ("1.6.20", False)])
def test_a_server_whose_docker_brings_an_old_containerd_keeps_docker(tmp_path, monkeypatch, containerd, keeps_docker):
    monkeypatch.setitem(packages.VERSIONS, "containerd", containerd)
    monkeypatch.setitem(packages.VERSIONS, "docker.io", "18.09.0")
    fleet = site(tmp_path, "a2")
    for node in fleet.nodes:
        with node.entered():
            packages.add(node, "docker.io")
    fleet.run("apply --yes").expect(0)
    assert [node.runs("cri-docker") for node in fleet.nodes] == [keeps_docker] * 2
    fleet.run("plan").expect(0)


@pytest.mark.parametrize(
    ("version", "errors"), [("1.34.3", [("w1", "system-unsupported")]), ("1.33.6", [])], ids=["3.32", "3.30"]
)
def test_a_newer_calico_needs_a_newer_cpu(bare, version, errors):
    bare.w1.parts["facts"]["cpu_is_x86_64_v1"] = True
    assert bare.set(K8S_VERSION=version).run("precheck").errors() == errors
