from provision.cluster.plugins.module_utils.kube import drain
from tests.unit.node.states import consents


def pod(name, owner="ReplicaSet", phase="Running", limits=(), volumes=(), annotations=()):
    namespace, _, name = name.partition("/")
    metadata = {"namespace": namespace, "name": name, "annotations": dict.fromkeys(annotations, "")}
    metadata["ownerReferences"] = [{"kind": owner, "controller": True}] if owner else []
    spec = {"containers": [{"resources": {"limits": dict.fromkeys(limits, "1")}}], "volumes": list(volumes)}
    return drain.pod({"metadata": metadata, "spec": spec, "status": {"phase": phase}})


def diff(*pods, cordoned=False):
    state = {"nodes": {"w1": {"cordoned": cordoned}}, "pods": {"w1": pods}}
    return drain.diff(state, {"own_workloads": ["volcano-system/volcano-*"]})


def test_the_request_names_jobs_and_what_is_lost_for_good():
    (change,) = diff(
        pod("ml/train-0", "Job", limits=["cpu", "huawei.com/Ascend910"], volumes=[{"emptyDir": {}}]),
        pod("ml/notebook", ""),
    )
    assert change.consent == ["unowned-pods", "emptydir-data"]
    assert change.diff.splitlines() == [
        "Accelerator jobs that stop: ml/train-0",
        "Pods that are evicted: ml/train-0",
        "Pods with no owner, which will not come back: ml/notebook",
        "Pods whose emptyDir or ephemeral volume is lost: ml/train-0",
    ]


def test_an_ended_pod_still_has_its_ephemeral_volume_and_nothing_else_to_lose():
    def ended(name, owner, kind):
        return pod(name, owner, "Succeeded", limits=["nvidia.com/gpu"], volumes=[{kind: {}}])

    (change,) = diff(ended("ml/results", "", "ephemeral"), ended("ml/done", "Job", "emptyDir"))
    assert change.consent == ["emptydir-data"]
    assert change.diff == "Pods whose emptyDir or ephemeral volume is lost: ml/results"


def test_our_own_add_ons_scratch_data_needs_no_consent():
    assert consents(diff(pod("volcano-system/volcano-scheduler-5d-x", volumes=[{"emptyDir": {}}]))) == []


def test_a_cordoned_node_with_only_pods_that_stay_is_drained_already():
    static = pod("kube-system/etcd", "", annotations=["kubernetes.io/config.mirror"])
    staying = [static, pod("kube-system/calico", "DaemonSet"), pod("ml/done", "", "Succeeded")]
    assert diff(*staying, cordoned=True) == []
    assert [change.diff for change in diff(*staying)] == [""]


def test_a_budget_is_named_however_many_pods_ran_out_of_time():
    refusal = 'error when evicting pods/"web" (will retry after 5s): it would violate the pod\'s disruption budget.'
    late = [f'error when waiting for pod "job-{number}" terminating: global timeout reached' for number in range(9)]
    assert drain.obstacles("\n".join([refusal, refusal, *late])).splitlines() == [refusal, *late[:3]]
