"""Pods that lack what Volcano or Ascend's device plugin needs."""

import pytest

from tests.unit.doctor.cases import Site, pod, workload

NPU, ID = "huawei.com/Ascend910", "npu-pod-incomplete"
POLICY, GANG = "huawei.com/schedule_policy", "huawei.com/schedule_minAvailable"
A2, A3 = ("module-910b-8", NPU, 8), ("module-a3-16", NPU, 16)
SUPERPOD = ("850-SuperPod-Atlas-8", "huawei.com/npu", 8)
REFUSED = {
    "node": "npu-0",
    "phase": "Failed",
    "message": "UnexpectedAdmissionError Allocate failed due to rpc error: code = Unknown desc = not get valid pod",
}
VOLCANO = {"scheduler": "volcano"}


def site(servers, count, replicas=0, **more):
    npu_site, key = Site(), "default/app-1" if replicas else "default/app"
    for number, (type, resource, chips) in enumerate(servers):
        node = {"key": f"npu-{number}", "ready": True, "labels": {"accelerator-type": type}}
        npu_site.nodes[node["key"]] = node | {"offers": {resource: chips}}
    asking = pod(key, node="") | {"devices": {servers[0][1]: count}, "annotations": {}} | more
    deployments = [workload("default/app", wanted=replicas, pods=replicas)] if replicas else []
    plugin = workload("kube-system/ascend-device-plugin", flags=["-volcanoType=true"])
    return npu_site.add(pods=[asking], deployments=deployments, daemonsets=[plugin]), key


@pytest.mark.parametrize(
    ("case", "named", "not_named"),
    [
        (site([A2], 1, **REFUSED), ["schedulerName: volcano", "chip8-node8"], [GANG, "nodeName", "nodeSelector"]),
        (site([A2], 1, 2, **REFUSED), ["schedulerName: volcano", GANG], []),
        (site([A2, A3], 1, **REFUSED, **VOLCANO, bound_by_hand=True), ["no spec.nodeName"], ["schedulerName", "a3"]),
        (site([A2, A3], 2, **REFUSED), ["type: module-910b-8", "type: module-a3-16", "chip2-node16"], []),
        (site([A2], 1, message="Insufficient huawei.com/Ascend910"), ["schedulerName: volcano"], []),
        (site([A3], 2, **VOLCANO), ["chip2-node16"], ["schedulerName"]),
        (site([A3], 2, **VOLCANO, considered=False), ["chip2-node16"], []),
        (site([A2], 3, **VOLCANO), ["chip8-node8"], []),
        (site([A3], 1, 2, **VOLCANO, annotations={POLICY: "chip2-node16"}), ["chip1-node16"], [GANG]),
        (site([A2], 4, 3, **VOLCANO), [GANG], [POLICY]),
        (site([SUPERPOD], 4, **VOLCANO, selector={"accelerator-type": SUPERPOD[0]}), ["-sp", 'sp-block: "4"'], []),
    ],
)
def test_the_missing_fields_are_named_with_and_without_asking_about_the_pod(case, named, not_named):
    npu_site, key = case
    for finding in (npu_site.only(), npu_site.only(key)):
        assert finding.id == ID
        assert [field for field in named + not_named if field in finding.message] == named


@pytest.mark.parametrize(
    "case",
    [
        site([A2], 2, **VOLCANO),
        site([A2], 8),
        site([A2], 9),
        site([A3], 2, **VOLCANO, selector={"accelerator-type": A3[0]}),
        site([A3], 2, **VOLCANO, annotations={POLICY: "chip2-node16"}),
        site([A3], 2, **VOLCANO, annotations={"scheduling.k8s.io/group-name": "training-job"}),
        site([A3], 2, **VOLCANO, annotations=None),
        site([A2], 4, 3, **VOLCANO, annotations={GANG: "1"}),
    ],
)
def test_a_pod_that_waits_for_another_reason_is_not_said_to_lack_a_field(case):
    assert case[0].ids() == ["pod-pending"]
