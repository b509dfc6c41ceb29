"""A stand-in for a cluster's controllers and schedulers. It does at once what they would do in time."""

import functools
import json
import marshal
import time
import zlib

from provision.cluster.plugins.module_utils.kube import trial_pods
from tests.command.standins import kubelet, plain, trials
from tests.command.standins.api import name_of

_CORDON = "node.kubernetes.io/unschedulable"
#: On the pods that these stand-ins have made. Its value is the workload's name.
_MADE_FOR = "standin/workload"


def is_ready(item):
    conditions = item.get("status", {}).get("conditions", [])
    return any(one["type"] == "Ready" and one["status"] == "True" for one in conditions)


def _selects(spec, node):
    return (spec.get("nodeSelector") or {}).items() <= node["metadata"].get("labels", {}).items()


def _fits(spec, node):
    own = node.get("spec", {})
    taints = {taint["key"] for taint in own.get("taints", [])} | ({_CORDON} if own.get("unschedulable") else set())
    tolerated = {one.get("key") for one in spec.get("tolerations") or []}
    return is_ready(node) and _selects(spec, node) and (None in tolerated or taints <= tolerated)


@functools.cache
def _revision(packed):
    """Tells pod templates apart. Each comes packed by `marshal`, which is many times faster than JSON."""
    return f"{zlib.crc32(json.dumps(marshal.loads(packed), sort_keys=True).encode()):08x}"


def _wanted_pods(cluster, workload):
    """By name, the Node that each must be on. It is None for one that a scheduler places."""
    template = workload["spec"]["template"]
    stem = f"{name_of(workload)}-{_revision(marshal.dumps(template, 2))}"
    if workload["kind"] != "DaemonSet":
        return dict.fromkeys(f"{stem}-{index}" for index in range(workload["spec"]["replicas"]))
    return {f"{stem}-{name}": name for name, node in cluster.stored("Node").items() if _selects(template["spec"], node)}


def _new_pod(cluster, workload, name, node):
    template, (namespace, name) = plain(workload["spec"]["template"]), name.split("/")
    owner = {"kind": workload["kind"], "name": workload["metadata"]["name"], "controller": True}
    if workload["kind"] == "Deployment":
        owner |= {"kind": "ReplicaSet", "name": name.rpartition("-")[0]}
    metadata = {"name": name, "namespace": namespace, "uid": f"uid-{cluster.serial()}", "ownerReferences": [owner]}
    metadata |= {
        "labels": template.get("metadata", {}).get("labels", {}),
        "annotations": {_MADE_FOR: name_of(workload)},
    }
    spec = template["spec"] | ({"nodeName": node} if node else {})
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def _make_pods(cluster, workloads):
    pods, wanted = cluster.stored("Pod"), set()
    for workload, own in workloads:
        wanted |= set(own)
        pods |= {name: _new_pod(cluster, workload, name, node) for name, node in own.items() if name not in pods}
    for name, pod in list(pods.items()):
        is_surplus = _MADE_FOR in pod["metadata"].get("annotations", {}) and name not in wanted
        if is_surplus or pod["spec"].get("nodeName") not in (None, *cluster.stored("Node")):
            del pods[name]


def _run_pods(cluster):
    nodes = cluster.stored("Node")
    for pod in cluster.stored("Pod").values():
        spec = pod["spec"]
        if "nodeName" not in spec and (fitting := [name for name in nodes if _fits(spec, nodes[name])]):
            spec["nodeName"] = fitting[0]
        ready = is_ready(nodes.get(spec.get("nodeName"), {}))
        conditions = [
            {"type": "PodScheduled", "status": str("nodeName" in spec)},
            {"type": "Ready", "status": str(ready)},
        ]
        pod["status"] = {"phase": "Running" if "nodeName" in spec else "Pending", "conditions": conditions}
        if "nodeName" in spec and trial_pods.LABEL in pod["metadata"].get("labels", {}):
            trials.run(cluster, pod, nodes[spec["nodeName"]], _fits({}, nodes[spec["nodeName"]]))


def _count_pods(cluster, workloads):
    for workload, own in workloads:
        ready = sum(is_ready(cluster.stored("Pod").get(name, {})) for name in own)
        if workload["kind"] == "DaemonSet":
            counts = {"desiredNumberScheduled": len(own), "currentNumberScheduled": len(own), "numberReady": ready}
        else:
            counts = {"replicas": len(own), "updatedReplicas": len(own), "readyReplicas": ready}
        workload["status"] = counts


def _run_jobs(cluster):
    for name, job in cluster.stored("Job").items():
        if "status" not in job:
            cluster.job_runs.append(name)
            end = "Failed" if name in cluster.failing_jobs else "Complete"
            job["status"] = {"conditions": [{"type": end, "status": "True"}]}


def _put(cluster, version, kind, name, **content):
    namespace, _, own = name.rpartition("/")
    metadata = {"name": own, **({"namespace": namespace} if namespace else {})}
    cluster.stored(kind)[name] = {"apiVersion": version, "kind": kind, "metadata": metadata, **content}


def _publish(cluster, members):
    """The objects that running programs write."""
    for name, node in members.items():
        if kubelet.is_alive(node):
            _put(
                cluster,
                "coordination.k8s.io/v1",
                "Lease",
                f"kube-node-lease/{name}",
                spec={"renewTime": f"{time.strftime('%FT%T', time.gmtime(time.time()))}.{cluster.serial():06}Z"},
            )
    for definition in cluster.stored("CustomResourceDefinition").values():
        definition.setdefault("status", {"conditions": [{"type": "Established", "status": "True"}]})
    servers = [{"ip": node.address} for node in members.values() if node.runs_pod("kube-apiserver")]
    _put(cluster, "v1", "Endpoints", "default/kubernetes", subsets=[{"addresses": servers}])
    if "volcano-system/volcano-scheduler" in cluster.stored("Deployment"):
        _put(cluster, "scheduling.volcano.sh/v1beta1", "Queue", "default")
    if (calico := cluster.stored("DaemonSet").get("kube-system/calico-node")) and not cluster.stored("IPPool"):
        variables = {
            one["name"]: one.get("value") for one in calico["spec"]["template"]["spec"]["containers"][0]["env"]
        }
        spec = {"cidr": variables["CALICO_IPV4POOL_CIDR"]}
        _put(cluster, "crd.projectcalico.org/v1", "IPPool", "default-ipv4-ippool", spec=spec)


def settle(cluster):
    members = {node.node_name: node for node in cluster.members}
    for node in members.values():
        kubelet.register(cluster, node)
    items = [item for kind in ("DaemonSet", "Deployment", "StatefulSet") for item in cluster.stored(kind).values()]
    workloads = [(item, _wanted_pods(cluster, item)) for item in items]
    _make_pods(cluster, workloads)
    # A Node is ready once Calico's pod is there, and only then gets other pods.
    for _ in range(2):
        for name, item in cluster.stored("Node").items():
            kubelet.report(cluster, item, members.get(name))
        _run_pods(cluster)
    _count_pods(cluster, workloads)
    _run_jobs(cluster)
    _publish(cluster, members)
