"""MASTERS and WORKERS."""

import pytest

from provision.config import NodeEntry

MASTER = "MASTERS=m=198.51.100.10\n"


def test_entries_and_ranges(site):
    config = site.load(f'{MASTER}WORKERS="NPU-1=ops@Alias:2222, npu-01-08\n ops@198.51.100.21-22:23"')
    assert not config.local
    assert config.masters == (NodeEntry(name="m", host="198.51.100.10"),)
    assert config.workers == (
        NodeEntry(name="npu-1", user="ops", host="Alias", port=2222),
        NodeEntry(host="npu-01-08"),
        NodeEntry(user="ops", host="198.51.100.21", port=23),
        NodeEntry(user="ops", host="198.51.100.22", port=23),
    )


def test_one_host_may_forward_several_ports(site):
    assert [node.port for node in site.load("MASTERS=gw:2201\nWORKERS=gw:2202,gw").workers] == [2202, None]


@pytest.mark.parametrize(
    ("workers", "cause"),
    [
        ("198.51.100.300", "not an IPv4"),
        ("198.51.100", "not an IPv4"),
        ("198.51.100.21-256", "not an IPv4"),
        ("198.51.100.21~28", "not an IPv4"),
        ("198.51.100.xx", "placeholder"),
        ("198.51.100.28-21", "backwards"),
        ("w=198.51.100.21-28", "one name to a range"),
        ("npu_1=a", "node name"),
        ("=a", "node name"),
        ("-v", "host name"),
        ("a:0", "port"),
        ("2001:db8::1", "IPv6"),
        ("root:secret@a", "password"),
        ("a,A:22", "twice"),
        ("198.51.100.21-23,198.51.100.22", "twice"),
        ("M=a", "two nodes are named m"),
        ("10.0.0.0-10.255.255.255", "more than 5,000 nodes"),
        ("10.0.0.1-10.0.19.136", "more than 5,000 nodes"),
        pytest.param(",".join(f"n{index}" for index in range(5001)), "more than 5,000", id="5001 names"),
    ],
)
def test_refused(site, workers, cause):
    message = site.mistake(f"{MASTER}WORKERS={workers}").message
    assert message.startswith("env.conf line 2: ")
    assert cause in message
    assert "secret" not in message


def test_exactly_5000_nodes_pass(site):
    assert len(site.load(f"{MASTER}WORKERS=10.0.0.1-10.0.19.135").workers) == 4999


def test_a_master_among_the_workers(site):
    assert "SCHEDULE_ON_MASTER" in site.mistake(f"{MASTER}SSH_PORT=2222\nWORKERS=198.51.100.9-11:2222").fix


def test_workers_need_a_master(site):
    assert "line 1: WORKERS is set, but MASTERS is not" in site.mistake("WORKERS=a").message


def test_the_floating_address_is_no_nodes_own(site):
    assert "a node's own address" in site.mistake("MASTERS=198.51.100.11-13\nAPI_VIP=198.51.100.12").message
