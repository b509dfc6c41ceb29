"""A running cluster moves to Typha and route reflectors, with real controllers and a stand-in for Calico."""

from provision.cluster.plugins.plugin_utils.addons.calico import BGP_PEER, REFLECTOR_LABEL
from tests.support import configure, eventually, kubectl, lab, provision

HELD = 3


def has_mesh():
    return "false" not in kubectl("get bgpconfigurations -o jsonpath={.items[*].spec.nodeToNodeMeshEnabled}")


def test_both_come_with_consent_and_restart_no_pod_of_the_users():
    lab("up")
    provision("apply").expect(0)
    kubectl("run witness --image=registry.lab:5000/busybox:lab -- sleep 9999")
    eventually(lambda: kubectl("get pod witness -o jsonpath={.status.phase}") == "Running")

    configure(CALICO_TYPHA="yes", CALICO_REFLECTORS="yes")
    provision("apply --yes").expect(HELD)
    assert has_mesh() and "calico-typha" not in kubectl("get deployments -n kube-system")

    provision("apply --yes --allow pod-network").expect(0)
    assert not has_mesh() and BGP_PEER in kubectl("get bgppeers")
    assert kubectl(f"get nodes -l {REFLECTOR_LABEL} -o name").split() == ["node/m1", "node/w1", "node/w2"]
    assert int(kubectl("get deployment calico-typha -n kube-system -o jsonpath={.status.readyReplicas}")) >= 1
    assert kubectl("get pods -n kube-system -l k8s-app=calico-node -o yaml").count("FELIX_TYPHAK8SSERVICENAME") == 3
    assert kubectl("get pod witness -o jsonpath={.status.containerStatuses[0].restartCount}") == "0"
    assert not provision("plan").expect(0).changes()
