"""The rollout of a Typha that has more replicas than there are Nodes, under the real controllers and scheduler."""

import contextlib
import json
import threading

import pytest

from lab import programs
from lab.apiserver import api_server, running
from provision.cluster.plugins.module_utils.kube import health
from provision.cluster.plugins.module_utils.kube.client.connections import Request
from provision.cluster.plugins.module_utils.kube.kubectl import Failure, Kubectl
from tests.api.conftest import Api
from tests.support import eventually

PODS = "/api/v1/namespaces/kube-system/pods"
READY = {"conditions": [{"type": "Ready", "status": "True"}]}


def typha(image):
    container = {"name": "typha", "image": image, "ports": [{"containerPort": 5473}]}
    pod = {"hostNetwork": True, "tolerations": [{"operator": "Exists"}], "containers": [container]}
    spec = {
        "replicas": 3,
        "selector": {"matchLabels": {"app": "typha"}},
        "strategy": {"rollingUpdate": {"maxSurge": "100%", "maxUnavailable": 1}},
        "template": {"metadata": {"labels": {"app": "typha"}}, "spec": pod},
    }
    metadata = {"name": "typha", "namespace": "kube-system"}
    return json.dumps({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec})


def stand_in_for_kubelets(client, stop):
    while not stop.wait(0.2):
        for pod in client.items(PODS):
            path = f"{PODS}/{pod['metadata']['name']}"
            with contextlib.suppress(Failure):
                if "deletionTimestamp" in pod["metadata"]:
                    client.send(Request("DELETE", f"{path}?gracePeriodSeconds=0"))
                elif "nodeName" in pod["spec"] and pod["status"]["phase"] != "Running":
                    status = json.dumps({"status": {"phase": "Running", **READY}})
                    client.send(Request("PATCH", f"{path}/status", status, "application/merge-patch+json"))


@pytest.fixture
def api(tmp_path):
    binaries, stop = programs.kubernetes("1.34"), threading.Event()
    with api_server("1.34", tmp_path) as kubeconfig, contextlib.ExitStack() as stack:
        flags = [f"--kubeconfig={kubeconfig}", "--leader-elect=false", "--secure-port=0"]
        loops = "--controllers=deployment,replicaset,serviceaccount"
        stack.enter_context(running(tmp_path / "control.log", binaries / "kube-controller-manager", loops, *flags))
        stack.enter_context(running(tmp_path / "scheduler.log", binaries / "kube-scheduler", *flags))
        kubelets = threading.Thread(target=stand_in_for_kubelets, args=(Kubectl(str(kubeconfig)), stop))
        kubelets.start()
        stack.callback(kubelets.join)
        stack.callback(stop.set)
        yield Api("1.34", kubeconfig)


@pytest.mark.parametrize("count", [1, 2])
def test_the_wait_replaces_the_pods_that_hold_every_nodes_port(api, count):
    client = Kubectl.given(api.access)

    def serving():
        pods = [pod for pod in client.items(PODS) if health.pod(pod).ready]
        return [pod["spec"]["containers"][0]["image"] for pod in pods]

    for number in range(count):
        node = {"metadata": {"name": f"n{number}"}, "status": {"allocatable": {"pods": "110"}, **READY}}
        client.send(Request("POST", "/api/v1/nodes", json.dumps(node)))
    api.kubectl("apply", "--filename=-", stdin=typha("old"))
    eventually(lambda: serving() == ["old"] * count)
    api.kubectl("apply", "--filename=-", stdin=typha("new"))
    eventually(lambda: any(pod["spec"]["containers"][0]["image"] == "new" for pod in client.items(PODS)))
    health.wait({"nodes": [], "workloads": ["kube-system/typha"], "seconds": 90, **api.access})
    eventually(lambda: serving() == ["new"] * count)
