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
        ("gpu[16-01]", "backwards"),
        ("gpu[01-16", "no partner"),
        ("gpu[a-9]", "not of numbers or of letters"),
        ("gpu[1:9:0]", "not of numbers or of letters"),
        ("w=gpu[1-2]", "one name to a range"),
        ("w[1-3]=gpu[1-2]", "as many names"),
        ("w[1-2]=gpu", "as many names"),
        ("198.51.100.[250-256]", "a member that is not an IPv4"),
        ("gpu[1-2],gpu2", "twice"),
        ("[2001:db8::1]:22", "IPv6"),
        ("root@[::1]", "IPv6"),
        ("root:secret@a[1-2]", "password"),
        ("a[1-999999999]", "more than 5,000 nodes"),
        ("a[1-999]b[1-999]c[1-999]d[1-999]", "more than 5,000 nodes"),
        ("'a #b c'", "a comment with no clear end"),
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


SIXTEEN = [f"gpu{number:02}" for number in range(1, 17)]


@pytest.mark.parametrize(
    ("workers", "hosts"),
    [
        ('"gpu[01-16]"', SIXTEEN),
        ("gpu[01:16]", SIXTEEN),
        ("gpu{01..16}", SIXTEEN),
        ("gpu[9-10].lab", ["gpu9.lab", "gpu10.lab"]),
        ("gpu[098-100]", ["gpu098", "gpu099", "gpu100"]),
        ("gpu[01-02,07],cpu{1,3}", ["gpu01", "gpu02", "gpu07", "cpu1", "cpu3"]),
        ("'a[1:5:2] b{1..3..2}'", ["a1", "a3", "a5", "b1", "b3"]),
        ("r[a:b]-n[1-2]", ["ra-n1", "ra-n2", "rb-n1", "rb-n2"]),
        ("203.0.113.[09-10]", ["203.0.113.9", "203.0.113.10"]),
        ("10.0.{0..1}.5-6", ["10.0.0.5", "10.0.0.6", "10.0.1.5", "10.0.1.6"]),
    ],
)
def test_ranges_as_slurm_ansible_and_bash_write_them(site, workers, hosts):
    assert [node.host for node in site.load(f"{MASTER}WORKERS={workers}").workers] == hosts


@pytest.mark.parametrize("addresses", ["198.51.100.[11:12]", "198.51.100.11-12"])
def test_a_range_of_names_pairs_with_a_range_of_hosts(site, addresses):
    assert site.load(f"MASTERS=M[01-02]=ops@{addresses}:2222").masters == (
        NodeEntry(name="m01", user="ops", host="198.51.100.11", port=2222),
        NodeEntry(name="m02", user="ops", host="198.51.100.12", port=2222),
    )


@pytest.mark.parametrize(
    "text",
    [
        'WORKERS="\n  a\n  # b, it\'s broken\n  c\n"',
        "WORKERS='a  # rack 1\n#b\nc'",
        'WORKERS="#b\r\na,\r\nc # last"',
        'WORKERS="a \\\n  # b \\\n  c"',
        'WORKERS="a,\\\n#b,\\\nc"',
        'WORKERS="a\n  # b"\nWORKERS+=" c"',
        'ONE="a\n#b"\nTWO="d\n#e\nf"\nWORKERS="$ONE c\n# $TWO\n"',
        'WORKERS="a\n# "b" is down, "d" # too\nc"',
        'WORKERS="a,\\\n# "b",\\\nc"',
        'WORKERS="a\n# b 坏了\nc"'.encode("gbk"),
    ],
)
def test_a_comment_in_a_list_hides_its_own_line_and_no_more(site, text):
    content = MASTER.encode() + (text if isinstance(text, bytes) else text.encode())
    assert [node.host for node in site.load(content).workers] == ["a", "c"]


def test_masters_that_are_all_commented_out_do_not_mean_this_machine(site):
    assert "line 2: MASTERS has only comments" in site.mistake('HOST_IP=198.51.100.10\nMASTERS="\n# a\n"').message


@pytest.mark.parametrize(
    "text",
    [
        "WORKERS=(a b)",
        'export WORKERS=(\n  "a"  # (old)\n  b=c\n)',
        "WORKERS+=(a)",
        "WORKERS[0]=a",
        "declare -a WORKERS=(\na\n)",
        'WORKERS="${ALL[@]}"',
    ],
)
def test_a_bash_array_is_named_once(site, text):
    message = site.mistake(f"{MASTER}{text}\nSSH_PORT=22\n").message
    assert message.startswith("env.conf line 2: WORKERS ") and "bash array" in message


def test_a_pod_range_needs_a_share_for_each_node(site):
    assert site.load(f"{MASTER}WORKERS=w[1-3]\nPOD_CIDR=10.244.0.0/22").pod_cidr
    finding = site.mistake(f"{MASTER}WORKERS=w[1-4]\nPOD_CIDR=10.244.0.0/22")
    assert finding.message.startswith("env.conf line 3: POD_CIDR 10.244.0.0/22 has room for 4 of the 5 nodes")
    assert "/21" in finding.fix
