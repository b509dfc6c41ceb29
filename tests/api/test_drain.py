"""Drains on real API servers. No kubelet is here, so an evicted pod never ends."""

import json
import time
import uuid

import pytest

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.kube import drain
from provision.cluster.plugins.module_utils.kube.client import watches


class Node:
    """A Node with one pod. The test plays its kubelet and the control plane."""

    def __init__(self, api, *, ready, silent_seconds):
        self.api, self.name = api, f"drained-{uuid.uuid4().hex[:8]}"
        self._create("v1", "Node", "default", {})
        self._create("coordination.k8s.io/v1", "Lease", "kube-node-lease", {})
        api.kubectl("create", "serviceaccount", self.name)
        pod = {"nodeName": self.name, "serviceAccountName": self.name, "containers": [{"name": "a", "image": "a:1"}]}
        pod["terminationGracePeriodSeconds"] = 1
        self._create("v1", "Pod", "default", pod)
        self.report(ready=ready)
        self.beat(silent_seconds)

    def _create(self, version, kind, namespace, spec):
        item = {"apiVersion": version, "kind": kind, "metadata": {"name": self.name}, "spec": spec}
        self.api.kubectl("create", f"--namespace={namespace}", "--filename=-", stdin=json.dumps(item))

    def report(self, *, ready):
        path = f"/api/v1/nodes/{self.name}"
        node = json.loads(self.api.kubectl("get", "--raw", path))
        node["status"] = {"conditions": [{"type": "Ready", "status": "True" if ready else "Unknown"}]}
        self.api.kubectl("replace", "--raw", f"{path}/status", "--filename=-", stdin=json.dumps(node))

    def beat(self, seconds_ago=0):
        moment = time.strftime("%Y-%m-%dT%H:%M:%S.000000Z", time.gmtime(time.time() - seconds_ago))
        patch = json.dumps({"spec": {"renewTime": moment}})
        self.api.kubectl("patch", "lease", self.name, "--namespace=kube-node-lease", "--patch", patch)


@pytest.fixture
def node(api):
    made = []

    def make(**state):
        made.append(Node(api, **state))
        return made[-1]

    yield make
    for one in made:
        api.kubectl("delete", f"pod/{one.name}", f"node/{one.name}", "--force", "--grace-period=0")


def drain_them(api, *nodes, seconds=6):
    want = {"nodes": [node.name for node in nodes], "seconds": seconds, "consent": ["unowned-pods"]} | api.access
    state = drain.observe(want)
    drain.apply(state, want, drain.diff(state, want))


def after_the_first_look(monkeypatch, event):
    real, events = watches.wait, [event]

    def wait(mirrors, condition, seconds):
        def look():
            is_decided = condition()
            if events:
                assert not is_decided
                events.pop()()
            return is_decided

        assert real(mirrors, look, seconds)

    monkeypatch.setattr(watches, "wait", wait)


def test_a_kubelet_that_has_just_died_is_not_waited_for(api, node, monkeypatch):
    dead = node(ready=True, silent_seconds=20)
    after_the_first_look(monkeypatch, lambda: dead.report(ready=False))
    drain_them(api, dead, seconds=30)
    assert api.kubectl("get", "pod", dead.name, "--output=jsonpath={.metadata.deletionTimestamp}")


def test_a_kubelet_that_was_only_late_is_waited_for(api, node, monkeypatch):
    late = node(ready=True, silent_seconds=20)
    after_the_first_look(monkeypatch, late.beat)
    with pytest.raises(Problem, match="could not be drained"):
        drain_them(api, late)


def test_a_node_that_is_down_cuts_short_no_other_nodes_wait(api, node):
    dead, running = node(ready=False, silent_seconds=600), node(ready=True, silent_seconds=0)
    with pytest.raises(Problem, match="could not be drained") as failure:
        drain_them(api, dead, running, seconds=10)
    assert running.name in failure.value.details["evidence"]
