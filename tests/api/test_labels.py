"""Labels and taints on real API servers."""

import json

from provision.cluster.plugins.module_utils.kube import labels
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE


def register(api, name, own_labels, taints=()):
    spec = {"taints": [{"key": key, "effect": "NoSchedule"} for key in taints]}
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": own_labels}, "spec": spec}
    api.kubectl("create", "-f", "-", stdin=json.dumps(node))


def read(api, name):
    return json.loads(api.kubectl("get", "node", name, "-o", "json"))


def test_taking_our_labels_off_brings_the_operators_back(api):
    register(api, "w1", {"rack": "1", "owner": "them"})
    changes = api.converge(labels, nodes={"w1": {"labels": {"rack": "7", "site": "lab"}}})
    assert [change.consent for change in changes] == [["operator-setting"], []]
    assert read(api, "w1")["metadata"]["labels"] == {"rack": "7", "site": "lab", "owner": "them"}
    api.converge(labels, nodes={"w1": {"labels": {}}})
    assert read(api, "w1")["metadata"]["labels"] == {"rack": "1", "owner": "them"}


def test_a_taint_that_we_took_off_goes_back_without_asking(api):
    register(api, "m1", {CONTROL_PLANE: ""}, [CONTROL_PLANE, "theirs"])
    api.converge(labels, nodes={"m1": {"labels": {}, "taints": []}})
    assert CONTROL_PLANE not in [taint["key"] for taint in read(api, "m1")["spec"]["taints"]]
    (change,) = api.converge(labels, nodes={"m1": {"labels": {}, "taints": [CONTROL_PLANE]}})
    assert change.consent == []
    assert {CONTROL_PLANE, "theirs"} <= {taint["key"] for taint in read(api, "m1")["spec"]["taints"]}
