"""A cluster that answers and stores nothing."""

import pytest

FULL = "Error from server: etcdserver: mvcc: database space exceeded"


@pytest.mark.parametrize(
    ("refusal", "id"),
    [
        (FULL, "etcd-alarm"),
        ("Error from server: etcdserver: corrupt cluster", "etcd-alarm"),
        ("Error from server: etcdserver: request timed out", "api-not-writable"),
    ],
)
def test_the_api_alone_shows_it(site, refusal, id):
    finding = site.add(write_refusal=refusal).only()
    assert (finding.id, finding.severity, finding.evidence) == (id, "error", refusal)


def test_the_alarm_leads_and_a_node_that_cannot_report_follows(site):
    site.add(write_refusal=FULL).has("etcd-alarm", None)
    site.nodes["m1"]["ready"] = False
    finding = site.only()
    assert (finding.id, finding.severity, finding.message) == ("etcd-alarm", "error", "From the node's state.")
    assert {line.split(":")[0] for line in finding.symptoms} == {"etcd-alarm", "node-not-ready"}
