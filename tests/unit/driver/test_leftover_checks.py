"""The folders of etcd, kubeadm and kubelet on a node that has not joined."""

import pytest

from provision.cluster.plugins.module_utils.kube import leftovers
from provision.cluster.plugins.module_utils.kube.leftovers import ETCD, KUBELET, KUBERNETES
from provision.cluster.plugins.module_utils.kubeadm import kubeadm
from tests.unit.driver.fleets import Fleet

FOLDERS = [ETCD, KUBERNETES, f"{KUBERNETES}/manifests", f"{KUBERNETES}/pki", f"{KUBELET}/pki"]
ID = "kubeadm-folder-not-empty"


def holding(tmp_path, name, names, policies=None, recording="bare"):
    fleet = Fleet(recording, tmp_path)
    leftovers = {"names": {folder: names.get(folder, []) for folder in FOLDERS}, "policies": policies or {}}
    fleet.parts[name]["membership"]["leftovers"] = leftovers
    return fleet


@pytest.mark.parametrize(
    ("node", "names", "severities"),
    [
        ("m1", {ETCD: ["lost+found"], f"{KUBERNETES}/manifests": [".kubelet-keep"]}, []),
        ("m1", {ETCD: ["default.etcd", "lost+found"]}, ["error"]),
        ("w1", {ETCD: ["default.etcd"]}, []),
        ("m1", {f"{KUBERNETES}/manifests": ["kube-apiserver.yaml.bak", "kube-vip.yaml"]}, ["error", "warning"]),
        ("m1", {KUBERNETES: ["scheduler.conf"]}, ["error"]),
        ("w1", {KUBERNETES: ["bootstrap-kubelet.conf"]}, ["error"]),
        ("w1", {f"{KUBELET}/pki": ["kubelet-client-current.pem"]}, ["error"]),
    ],
)
def test_what_is_in_the_way(tmp_path, node, names, severities):
    assert holding(tmp_path, node, names).found(ID) == [(severity, node) for severity in severities]


def test_our_own_files_are_not(tmp_path):
    names = {KUBERNETES: ["bootstrap-kubelet.conf"]}
    assert holding(tmp_path, "w1", names, recording="built-1.34").found(ID) == []
    fleet = holding(tmp_path, "w1", names)
    fleet.w1["membership"]["unfinished"] = "join"
    assert fleet.found(ID) == []


def test_a_saved_policy_must_be_the_one_that_kubelet_will_have(tmp_path):
    fleet = holding(tmp_path, "w1", {}, {"cpu": "static"})
    assert "cpu_manager_state" in fleet.finding(ID).evidence
    fleet.w1["kubelet"]["next_flags"] = {"cpu-manager-policy": ["static"]}
    assert fleet.found(ID) == []


def test_kubeadm_overlooks_etcds_folder_only_while_lost_and_found_is_alone_there(tmp_path, monkeypatch):
    def ignored(given):
        return kubeadm.overlooking_the_harmless({"ignore_preflight": given}, joining=False)["ignore_preflight"]

    monkeypatch.setattr(leftovers, "ETCD", str(tmp_path))
    (tmp_path / "lost+found").mkdir()
    assert ignored(["NumCPU"]) == ["NumCPU", "DirAvailable--var-lib-etcd"]
    assert ignored(["all"]) == ["all"]
    (tmp_path / "member").mkdir()
    assert ignored([]) == []
