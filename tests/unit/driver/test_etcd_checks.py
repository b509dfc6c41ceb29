"""etcd's alarms and its room."""

import pytest

from provision.cluster.plugins.module_utils.kube import etcd
from tests.unit.driver.fleets import Fleet

GIB = 1 << 30
MEMBERS = [{"id": "17", "name": "m1", "address": "198.51.100.11"}, {"id": "7", "name": "m2", "address": ""}]


@pytest.fixture
def fleet(tmp_path):
    return Fleet("built-1.34", tmp_path)


def report(fleet, size, *errors):
    """The gateway writes 64-bit numbers as text."""
    header = {"member_id": "17", "revision": "4711"}
    status = {"header": header, "dbSize": str(size), "dbSizeInUse": str(size // 2), "errors": errors}
    fleet.m1["etcd"] = etcd.with_status(MEMBERS, status)


def test_a_full_database_gives_the_way_out(fleet):
    report(fleet, 2 * GIB, "memberID:17 alarm:NOSPACE ")
    finding = fleet.finding("etcd-alarm")
    assert "NOSPACE alarm for m1" in finding.message
    assert "`compact 4711`, then `defrag --cluster`, then `alarm disarm`" in finding.fix
    assert "2048.0 MiB, of which 1024.0 MiB is in use" in finding.evidence
    assert (finding.severity, fleet.found("etcd-nearly-full")) == ("warning", [])


def test_an_alarm_names_its_own_member_and_keeps_a_new_node_out(fleet, tmp_path):
    report(fleet, GIB, "etcdserver: no leader", "memberID:7 alarm:CORRUPT ")
    assert "provision remove m2" in fleet.finding("etcd-alarm").fix
    fleet.parts["w2"] = Fleet("bare", tmp_path).w2
    assert fleet.found("etcd-alarm") == [("warning", None), ("error", "w2")]


@pytest.mark.parametrize("error", ["alarm:CORRUPT ", "memberID:99 alarm:CORRUPT ", "memberID:99 alarm:NOSPACE "])
def test_an_alarm_of_no_present_member_counts_too(fleet, error):
    report(fleet, GIB, error)
    assert "alarm disarm" in fleet.finding("etcd-alarm").fix


@pytest.mark.parametrize(
    ("size", "quota", "near"),
    [(GIB, "", False), (1.8 * GIB, "", True), (1.8 * GIB, str(8 * GIB), False), (GIB, "0", False)],
)
def test_a_database_near_its_quota(fleet, size, quota, near):
    report(fleet, int(size))
    fleet.m1["membership"]["static_pods"]["etcd"]["flags"]["quota-backend-bytes"] = quota
    assert fleet.found("etcd-nearly-full") == [("warning", "m1")] * near
    assert fleet.found("etcd-alarm") == []
