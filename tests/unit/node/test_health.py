from provision.cluster.plugins.module_utils.kube import health
from provision.cluster.plugins.module_utils.kube.health import next_in_a_stalled_rollout, troubles, without_devices

NODES = {"m1": {"ready": True, "labels": {}}, "w1": {"ready": True, "labels": {"gpu": "on"}}}
READY = {"conditions": [{"type": "Ready", "status": "True"}]}


def workload(kind, selector=None, **metadata):
    spec = {"selector": {"matchLabels": {"app": "a"}}, "template": {"spec": {"nodeSelector": selector or {}}}}
    status = {"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1} if kind == "Deployment" else {}
    return {"kind": kind, "metadata": {"name": "a", **metadata}, "spec": spec, "status": status}


def pod(node, status=READY, generation="1", **metadata):
    labels = {"app": "a", "pod-template-generation": generation}
    metadata |= {"name": f"a-{node}", "labels": labels}
    return health.pod({"metadata": metadata, "spec": {"nodeName": node}, "status": status})


def look(one, *pods):
    return troubles(list(NODES), NODES, [one], list(pods))


def test_nodes_say_why_they_are_not_ready():
    nodes = {"m1": {"ready": False, "why": "no network"}}
    assert troubles(["m1", "w1"], nodes, [], []) == ["m1: no network", "w1: not registered"]


def test_a_daemonset_must_run_on_each_node_that_it_selects():
    assert look(workload("DaemonSet"), pod("w1")) == ["a on m1: no current pod is ready"]
    assert look(workload("DaemonSet", {"gpu": "on"}), pod("w1")) == []


def test_old_and_departing_pods_do_not_count():
    updated = workload("DaemonSet", annotations={"deprecated.daemonset.template.generation": "2"})
    assert look(updated, pod("m1", generation="2"), pod("w1")) == ["a on w1: no current pod is ready"]
    assert look(workload("Deployment"), pod("w1", deletionTimestamp="now")) == ["a: no current pod is ready"]


def test_a_deployment_needs_one_pod_and_names_the_container_that_waits():
    stuck = pod("m1", {"initContainerStatuses": [{"name": "cni", "state": {"waiting": {"reason": "ErrImagePull"}}}]})
    assert look(workload("Deployment"), stuck) == ["a: cni: ErrImagePull"]
    assert look(workload("Deployment"), stuck, pod("w1")) == []


def test_the_old_pod_of_a_rollout_does_not_count():
    rolling = workload("Deployment") | {"status": {"replicas": 2, "updatedReplicas": 1}}
    stuck = pod("m1", {"conditions": [{"type": "PodScheduled", "status": "False", "message": "Insufficient cpu"}]})
    assert look(rolling, pod("m1"), stuck) == ["a: Insufficient cpu"]


def test_nor_does_it_count_before_the_controller_has_seen_the_update():
    updated = workload("Deployment", generation=2)
    updated["status"]["observedGeneration"] = 1
    assert look(updated, pod("m1")) == ["a: no current pod is ready"]
    updated["status"]["observedGeneration"] = 2
    assert look(updated, pod("m1")) == []


def test_nor_when_the_watch_on_pods_has_yet_to_show_that_it_has_gone():
    replaced = workload("Deployment") | {"status": {"replicas": 1, "updatedReplicas": 1}}
    assert look(replaced, pod("m1")) == ["a: no current pod is ready"]


def test_a_node_must_offer_at_least_one_device():
    nodes = {"w1": {"offers": {"nvidia.com/gpu": 8}}, "w2": {"offers": {"nvidia.com/gpu": 0}}}
    assert without_devices(dict.fromkeys(nodes, "nvidia.com/gpu"), nodes) == ["w2: kubelet offers no nvidia.com/gpu"]


def test_a_rollout_that_waits_for_a_node_that_is_off_goes_on_one_pod_at_a_time():
    updated = workload("DaemonSet", annotations={"deprecated.daemonset.template.generation": "2"})
    nodes, old, off = NODES | {"w2": {"ready": False}}, pod("w1"), pod("w2", {}, "2")
    assert next_in_a_stalled_rollout(updated, [pod("m1", generation="2"), old, off], nodes) is old
    assert next_in_a_stalled_rollout(updated, [pod("m1", {}, "2"), old, off], nodes) is None
    assert next_in_a_stalled_rollout(updated, [pod("m1", generation="2"), old], nodes) is None
    updated["spec"]["updateStrategy"] = {"type": "OnDelete"}
    assert next_in_a_stalled_rollout(updated, [old, off], nodes) is None
