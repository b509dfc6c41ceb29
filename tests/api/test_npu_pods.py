"""The admission policies for pods that ask for NPUs, on a real API server."""

import json
import subprocess

import pytest

from lab.apiserver import api_server
from provision.cluster.plugins.module_utils.inspection import api_objects
from provision.cluster.plugins.module_utils.kube.addons import objects
from provision.cluster.plugins.plugin_utils.addons import npu_admission
from provision.cluster.plugins.plugin_utils.addons.npu_admission import GANG, GROUP, POLICY, SP_BLOCK
from provision.features.vendors.ascend import npu_pods
from provision.model.npu_servers import Server
from provision.model.stack import Stack
from tests.api.conftest import Api
from tests.support import eventually

NPU, NPU_950, NPU_310P = "huawei.com/Ascend910", "huawei.com/npu", "huawei.com/Ascend310P"
A2, A3 = (Server.of(NPU, {"accelerator-type": type}, n) for type, n in (("module-910b-8", 8), ("module-a3-16", 16)))
SUPERPOD = Server.of(NPU_950, {"accelerator-type": "950-SuperPod-Atlas-8"}, 8)
DUO = Server.of(NPU_310P, {}, 4)
UNTOUCHED = ("default-scheduler", {})


def pod(count, resource=NPU, annotations=None, replica=False, **spec):
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-1", "uid": "1", "controller": True}
    metadata = {"name": "trial", "annotations": annotations, "ownerReferences": [owner] if replica else None}
    containers = [{"name": "sidecar", "image": "app"}]
    containers += [{"name": "main", "image": "app", "resources": {"limits": {resource: count, "cpu": "500m"}}}]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": containers, **spec}}


def on(server):
    return {"nodeSelector": server.selector}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """A server of its own, since the other tests leave webhooks and policies behind."""
    with api_server("1.34", tmp_path_factory.mktemp("api")) as kubeconfig:
        own = Api("1.34", kubeconfig)
        eventually(lambda: "default" in own.kubectl("get", "namespaces"))
        own.kubectl("create", "serviceaccount", "default")
        yield own


@pytest.fixture
def cluster(api):
    """Installs the policies for some servers. It gives what becomes of a pod: its fields, or the refusal."""

    def admit(item):
        command = [api.access["kubectl"], f"--kubeconfig={api.access['kubeconfig']}", "create", "--filename=-"]
        command += ["--raw=/api/v1/namespaces/default/pods?dryRun=All"]
        done = subprocess.run(command, input=json.dumps(item), capture_output=True, text=True)
        made = json.loads(done.stdout or "{}")
        return done.stderr or (made["spec"]["schedulerName"], made["metadata"].get("annotations", {}))

    def install(*servers, complete=True):
        admission = npu_pods.admission(Stack(volcano="ascend", servers=servers, completes_pods=complete), 34)
        api.converge(objects, name="npu-pods", objects=npu_admission.policies(admission))
        eventually(lambda: "Volcano" in admit(pod(1, nodeName="w1")), 30)
        eventually(lambda: "Volcano" not in admit(pod(2, **on(servers[0]))) or not complete, 30)
        return admit

    yield install
    api.converge(objects, name="npu-pods", objects=[])
    eventually(lambda: admit(pod(1, nodeName="w1")) == admit(pod(2, **on(A2))) == admit(pod(2)) == UNTOUCHED, 30)


def test_a_plain_pod_is_completed_where_its_resource_tells_the_server(cluster):
    admit = cluster(A3, SUPERPOD, DUO)
    assert admit(pod(2)) == ("volcano", {POLICY: "chip2-node16"})
    assert admit(pod(2, annotations={"own": "kept"})) == ("volcano", {POLICY: "chip2-node16", "own": "kept"})
    assert admit(pod(4, NPU_950)) == ("volcano", {POLICY: "chip8-node8-ra64-sp", SP_BLOCK: "4"})
    assert admit(pod(1, NPU_310P)) == ("volcano", {})
    assert admit(pod(2, schedulerName="volcano")) == ("volcano", {POLICY: "chip2-node16"})
    assert admit(pod(2, NPU_950, schedulerName="volcano", **on(SUPERPOD)))[1][SP_BLOCK] == "2"


def test_replicas_start_one_by_one_under_a_policy_that_takes_them(cluster):
    admit = cluster(A3, SUPERPOD, DUO)
    assert admit(pod(2, replica=True)) == ("volcano", {POLICY: "chip2-node16", GANG: "1"})
    assert admit(pod(1, replica=True)) == ("volcano", {POLICY: "chip1-node16", GANG: "1"})
    assert admit(pod(4, NPU_950, replica=True)) == ("volcano", {POLICY: "chip8-node8", GANG: "1"})
    assert admit(pod(1, NPU_310P, replica=True)) == ("volcano", {GANG: "1"})
    assert GANG not in admit(pod(2, replica=True, schedulerName="volcano"))[1]


def test_what_a_user_has_set_stays_and_so_does_a_pod_that_runs_as_it_is(cluster):
    admit = cluster(A3)
    for own in ({POLICY: "multilevel", GANG: "3"}, {SP_BLOCK: "2", GANG: "2"}):
        assert admit(pod(2, annotations=own, replica=True)) == ("volcano", own)
    assert admit(pod(2, schedulerName="packer")) == ("packer", {})
    assert admit(pod(2, schedulerName="volcano", **on(A3))) == ("volcano", {})
    assert admit(pod(2, schedulerName="volcano", annotations={GROUP: "job"})) == ("volcano", {GROUP: "job"})
    for item in (pod(16), pod(16, nodeName="w1"), pod(17), pod(0), pod(1, "nvidia.com/gpu"), pod(1, f"{NPU}-4c")):
        assert admit(item) == UNTOUCHED


def test_among_several_kinds_a_pod_is_told_by_its_selector_or_size_or_is_refused(cluster):
    admit = cluster(A2, A3)
    assert admit(pod(3, **on(A2))) == ("volcano", {POLICY: "chip8-node8"})
    assert admit(pod(2, **on(A3))) == admit(pod(10)) == ("volcano", {POLICY: "chip2-node16"})
    assert admit(pod(8)) == ("volcano", {POLICY: "chip8-node8"})
    assert admit(pod(2, annotations={POLICY: "chip2-node16"}))[0] == "volcano"
    assert admit(pod(2, schedulerName="volcano")) == ("volcano", {})
    for field in ("schedulerName: volcano", "accelerator-type: module-a3-16", f'{POLICY}: "chip8-node8"', GANG):
        assert field in admit(pod(2))


def test_without_the_mutating_policy_only_a_pod_that_the_plugin_would_refuse_is_refused(cluster):
    admit = cluster(A2, complete=False)
    assert "schedulerName: volcano" in admit(pod(1))
    assert "no spec.nodeName" in admit(pod(1, schedulerName="volcano", nodeName="w1"))
    assert admit(pod(1, schedulerName="volcano")) == ("volcano", {})
    assert admit(pod(8)) == UNTOUCHED


def test_doctor_tells_a_pod_that_its_author_bound_from_one_that_a_scheduler_did(api):
    path, found = "/api/v1/namespaces/default/pods", []
    binding = {"metadata": {"name": "trial"}, "target": {"kind": "Node", "name": "w1"}}
    for spec in ({"nodeName": "w1"}, {}):
        api.kubectl("create", "--raw", path, "-f", "-", stdin=json.dumps(pod(0, **spec)))
        if not spec:
            api.kubectl("create", "--raw", f"{path}/trial/binding", "-f", "-", stdin=json.dumps(binding))
        found.append(api_objects.pod(json.loads(api.kubectl("get", "--raw", f"{path}/trial"))))
        api.kubectl("delete", "pod", "trial", "--force", "--grace-period=0")
    assert [(one["node"], one["bound_by_hand"]) for one in found] == [("w1", True), ("w1", False)]
