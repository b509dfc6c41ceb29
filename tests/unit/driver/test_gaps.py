"""What a look could not find out stops what depends on it, and nothing else."""

import pytest

from provision.checks.gaps import unknown_members
from provision.cluster.plugins.module_utils.core.files import Unreadable


def gap(observer, path="/etc/some.conf", harmless=False, lost=False):
    return Unreadable(path, "is a folder").details | {"observer": observer, "harmless": harmless, "lost": lost}


@pytest.mark.parametrize(
    ("noted", "severity"),
    [
        ([gap("facts", "/etc/hccn.conf", harmless=True)], "warning"),
        ([gap("docker")], "warning"),
        ([gap("nvidia")], "warning"),
        ([gap("containerd")], "error"),
        ([gap("host"), gap("docker")], "error"),
        ([gap("routes", lost=True)], "error"),
    ],
)
def test_a_gap_blocks_only_a_node_that_needs_the_part(bare, noted, severity):
    bare.w1["gaps"] = noted
    assert bare.found("path-unreadable") == [(severity, "w1")]
    assert "is a folder" in bare.finding("path-unreadable").message


def test_a_vendors_part_is_needed_where_its_hardware_is(bare):
    bare.equip("w1", "nvidia")
    bare.w1["gaps"] = [gap("nvidia")]
    assert bare.found("path-unreadable") == [("error", "w1")]


@pytest.mark.parametrize(
    ("name", "observer", "blamed"),
    [("w1", "membership", "w1"), ("m1", "membership", None), ("m1", "absent_mounts", None)],
)
def test_a_master_that_may_hold_a_cluster_stops_every_node(bare, name, observer, blamed):
    bare.parts[name]["gaps"] = [gap(observer)]
    assert [(finding.severity, finding.node) for finding in unknown_members(bare.desired)] == [("error", blamed)]
    assert bare.found("path-unreadable") == []


def test_no_check_judges_a_blank(bare):
    bare.w1["firewall"]["dormant"] = True
    bare.w1["facts"]["machine"] = "riscv64"
    assert bare.found("firewall-blocks-cluster") == [("warning", "w1")]
    bare.w1["gaps"] = [gap("firewall", lost=True)]
    assert bare.found("firewall-blocks-cluster") == []
    assert bare.found("system-unsupported") == [("error", "w1")]
