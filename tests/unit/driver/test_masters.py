"""Several masters: the endpoint, who founds and who joins, and who serves a run."""

import copy
import json

import pytest

from provision.engine.phases.remove import find
from provision.planning import gates
from tests.unit.driver.fleets import RECORDED

THREE = {"MASTERS": "198.51.100.11,198.51.100.21,198.51.100.22", "WORKERS": ""}
GROWN = {"MASTERS": "198.51.100.11,198.51.100.22", "WORKERS": "198.51.100.21"}
BLANK = json.loads((RECORDED / "bare.json").read_text())


@pytest.fixture
def growing(built):
    """w2 is a bare machine that is to become a master."""
    built.parts["w2"] = copy.deepcopy(BLANK["w2"])
    built.parts["w2"]["facts"]["cpus"] = 2
    del built.m1["cluster"]["nodes"]["w2"]
    return built.set(**GROWN)


@pytest.mark.parametrize(
    ("keys", "address", "front"),
    [
        ({}, "127.0.0.1:6444", {"masters": ["198.51.100.11", "198.51.100.21", "198.51.100.22"]}),
        ({"API_VIP": "198.51.100.9"}, "198.51.100.9:6443", {"floating": "198.51.100.9", "interface": "enp1s0"}),
        ({"API_ENDPOINT": "k8s.example.com:443"}, "k8s.example.com:443", {}),
    ],
)
def test_the_first_founds_and_the_others_join_at_the_endpoint(bare, keys, address, front):
    first, *others = bare.set(**THREE, **keys).desired.nodes
    assert first.settings["control_plane"]["endpoint"] == address
    assert [node.settings["join"]["master"] for node in others] == [True, True]
    assert front.items() <= first.settings.get("api_front", {}).items()
    assert ("api_front" in first.settings, 2380 in first.settings["firewall"]["ports"]) == (bool(front), True)


def test_one_master_needs_nothing_in_front(built):
    assert (built.desired.endpoint, built.steps()) == ("198.51.100.11:6443", [])


def test_growing_moves_every_member_and_all_of_it_waits_for_consent(growing):
    steps = growing.steps()
    assert {step.node for step in steps if step.role == "api_address"} == {"m1", "w1"}
    assert growing.found("masters-even") == [("warning", None)]
    gates.close(steps, [], [], *growing.observe())
    assert {step.state for step in steps if step.role in ("api_front", "api_address", "join")} == {"held"}
    assert {step.state for step in steps if step.role == "containerd"} == {"planned"}


def test_an_adopted_clusters_own_load_balancer_is_left_alone(growing):
    growing.m1["adopted"], growing.m1["api_address"]["published"]["kubeadm-config"] = True, "lb.example.com:6443"
    assert growing.desired.endpoint == "lb.example.com:6443"
    assert not {"api_front", "api_address"} & {step.role for step in growing.steps()}


@pytest.mark.parametrize(("server", "kept"), [("127.0.0.1:6444", ["198.51.100.11"]), ("lb.example.com:6443", [])])
def test_haproxy_stays_until_every_node_has_left_it(built, server, kept):
    built.w1["api_front"]["haproxy"] |= {"service": {"active": True}}
    built.w1["api_front"]["haproxy"]["files"]["/etc/provision/haproxy.conf"] = "server a 198.51.100.11:6443 check"
    built.w1["api_address"]["servers"]["/etc/kubernetes/kubelet.conf"] = server
    assert built.set(API_ENDPOINT="lb.example.com").node("w1").settings["api_front"]["masters"] == kept


def test_a_blank_first_master_joins_the_cluster_of_the_second(growing):
    desired = growing.set(MASTERS="198.51.100.22,198.51.100.11").desired
    assert (desired.master.name, "join" in desired.nodes[0].settings) == ("m1", True)


def test_no_cluster_is_founded_while_a_master_is_silent(bare):
    del bare.parts["w1"]
    assert ("error", None) in bare.set(**THREE).found("kubeadm-leftover-state")


def test_a_replaced_master_must_first_leave_etcd(growing):
    growing.m1["etcd"].append({"id": "2", "name": "old", "address": "198.51.100.22", "url": "", "votes": True})
    assert "provision remove old" in growing.finding("etcd-member-stale").fix


def test_a_silent_master_stays_behind_every_haproxy(built):
    built.registered("w2")["labels"]["node-role.kubernetes.io/control-plane"] = ""
    del built.parts["w2"]
    assert built.set(**GROWN).node("w1").settings["api_front"]["masters"] == ["198.51.100.11", "198.51.100.22"]


@pytest.mark.parametrize(("address", "answers"), [("203.0.113.9", False), ("198.51.100.9", True)])
def test_a_floating_address_must_be_free_and_in_the_subnet(bare, address, answers):
    bare.m1["network"]["vip_answers"] = answers
    assert bare.set(API_VIP=address).found("api-vip-unusable") == [("error", None)]


@pytest.mark.parametrize("given", ["w2", "198.51.100.22"])
def test_a_dead_node_is_found_by_its_name_or_address(built, given):
    del built.parts["w2"]
    leaver = find(given, *built.observe())
    assert (leaver.name, leaver.target.alias, leaver.node) == ("w2", "198.51.100.22", None)
    assert find("w9", *built.observe()) is None
