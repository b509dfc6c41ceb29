"""One master grows to three, loses the first, and gets a floating address. The tests share one lab and run in order."""

import json

import pytest

from lab.network import RUN, WORK, address
from tests.cluster import ageing, planted
from tests.support import configure, errors, eventually, kubectl, lab, on, provision, put

MASTERS = ",".join(map(address, ("m1", "m2", "m3")))
VIP = "198.51.100.9"


def without_calicos_probes():
    """Each probe starts runc. On five nodes they would take the time that a third API server needs to start."""
    folder = WORK / "patches"
    folder.mkdir()
    for kind, name in (("DaemonSet", "calico-node"), ("Deployment", "calico-kube-controllers")):
        pod = {"spec": {"containers": [{"name": name, "livenessProbe": None, "readinessProbe": None}]}}
        patch = {"kind": kind, "metadata": {"name": name}, "spec": {"template": pod}}
        (folder / f"{name}.yaml").write_text(json.dumps(patch))
    return str(folder)


@pytest.fixture(scope="module", autouse=True)
def _one_master():
    lab("up", "--masters", "3")
    configure(MASTERS=address("m1"), WORKERS=address("w1"), ADDON_PATCHES=without_calicos_probes())
    provision("apply").expect(0)
    yield
    lab("down")


def ready():
    return {line.split()[0] for line in kubectl("get nodes").splitlines() if line.split()[1] == "Ready"}


def as_kubelet(node):
    return on(node, f"kubectl --kubeconfig /etc/kubernetes/kubelet.conf get node {node} -o name")


def test_one_master_grows_to_three():
    configure(MASTERS=MASTERS)
    provision("master --yes").expect(0)
    assert ready() == {"m1", "m2", "m3", "w1"}
    assert on("w1", "ss -Htnp state established dport = :6444").count("kubelet")
    provision("plan").expect(0)
    planted.plant("shared")
    for master in ("m1", "m2", "m3"):
        assert eventually(lambda master=master: planted.reads("shared", master))
        assert planted.files_with("shared", master) == []


def test_no_two_masters_renew_at_once():
    """Both start together. One waits for the Lease, and then for the other to be back."""
    renewing = ("m2", "m3")
    for node in renewing:
        on(node, "systemctl stop provision-renew.timer")
        ageing.end_in(node, days=20)
    for node in renewing:
        on(node, "systemctl start --no-block provision-renew.service")

    def has_renewed(node):
        # One that finds the other still down leaves it to its next hour.
        if ageing.renewal_state(node) == "failed":
            on(node, "systemctl start --no-block provision-renew.service")
        return ageing.renewal_state(node) == "inactive" and ageing.days_left(node) > 360

    eventually(lambda: sum(map(has_renewed, renewing)) == 2, 1500)
    first, second = sorted(map(ageing.last_renewal, renewing))
    assert first[1] < second[0], "the second wrote its certificates only once the first one's pods had restarted"
    for node in renewing:
        on(node, "systemctl start provision-renew.timer")
    eventually(lambda: ready() == {"m1", "m2", "m3", "w1"})


def test_with_the_first_master_dead_the_api_answers_and_a_worker_joins():
    lab("power", "m1", "off")
    eventually(lambda: as_kubelet("w1"))
    configure(WORKERS=f"{address('w1')},{address('w2')}")
    assert errors(provision("worker --yes").expect(1)) == [(address("m1"), "node-unreachable")]
    assert {"w1", "w2"} <= ready()


def test_a_healthy_master_is_not_removed_beside_a_dead_one():
    assert "etcd-quorum-at-risk" in {id for _, id in errors(provision("remove m3 --yes").expect(1))}
    assert "m3" in ready()


def test_the_dead_master_is_removed_and_replaced():
    provision("remove m1 --yes").expect(0)
    assert "node/m1" not in kubectl("get nodes -o name")
    lab("power", "m1", "blank")
    (RUN / "known_hosts").unlink()
    provision("apply --yes").expect(0)
    assert ready() == {"m1", "m2", "m3", "w1", "w2"}


def test_a_floating_address_takes_over_and_follows_a_failure():
    # The address then comes up on a master other than the first, whose certificate must name it in time too.
    put("m1", "/etc/systemd/system/provision-keepalived.service.d/late.conf", "[Service]\nExecStartPre=sleep 30\n")
    configure(API_VIP=VIP)
    provision("apply --yes").expect(0)
    assert on("w1", "pgrep haproxy || :") == ""
    (holder,) = (node for node in ("m1", "m2", "m3") if f" {VIP}/" in on(node, "ip -4 address"))
    lab("power", holder, "off")
    eventually(lambda: as_kubelet("w1") and kubectl("get namespace default"))
