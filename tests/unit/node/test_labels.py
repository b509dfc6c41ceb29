import json

import pytest

from provision.cluster.plugins.module_utils.kube import labels, shared_devices
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE
from tests.unit.node.states import consents, kubectl, summaries


def diff(present, wanted, record=None, tainted=(), **more):
    node = {"labels": present, "taints": tainted, "annotations": {labels.RECORD: json.dumps(record or {})}}
    return labels.diff({"nodes": {"n": node}}, {"nodes": {"n": {"labels": wanted, **more}}})


def test_an_empty_value_is_a_label_too():
    assert [change.diff for change in diff({}, {"worker": ""})] == ['+worker: ""']
    assert diff({"worker": "", "theirs": "x"}, {"worker": ""}) == []


def test_the_operators_value_needs_consent():
    assert consents(diff({"rack": "a"}, {"rack": "b"})) == ["operator-setting"]


def test_only_our_labels_are_removed_and_only_when_the_wanted_ones_are_known():
    present, record = {"rack": "a", "theirs": "x"}, {"labels": [{"path": ["rack"], "value": "a", "depth": 0}]}
    assert summaries(diff(present, {}, record)) == ["Remove rack"]
    assert diff(present, None, record) == []


def test_a_master_is_opened_to_pods_and_keeps_other_taints():
    (change,) = diff({}, {}, tainted=[CONTROL_PLANE, "theirs"], taints=[])
    assert change.step == [f"{CONTROL_PLANE}:NoSchedule-"]


@pytest.mark.parametrize(
    ("present", "record", "consent"),
    [({CONTROL_PLANE: ""}, {}, ["operator-setting"]), ({CONTROL_PLANE: ""}, {"untainted": True}, []), ({}, {}, [])],
)
def test_a_taint_returns_unasked_unless_the_operator_took_it_off(present, record, consent):
    (change,) = diff(present, {}, record, taints=[CONTROL_PLANE])
    assert (change.step, change.consent) == ([f"{CONTROL_PLANE}:NoSchedule"], consent)


def test_a_node_yet_to_register_is_planned():
    (change,) = labels.diff({"nodes": {}}, {"nodes": {"n": {"labels": {"rack": "a"}}}})
    assert (change.target, change.diff) == ("node/n", '+rack: "a"')


HELD = {"labels": {"plugin": "on"}, "shared": {"label": "plugin", "holders": ["container job"]}}
OUR_CORDON = {labels.CORDONED: "container job"}


def cluster(present=None, cordoned=False, annotations=None):
    node = {"labels": present or {}, "taints": [], "cordoned": cordoned, "annotations": annotations or {}}
    return {"nodes": {"n": node}}


def patch(monkeypatch, state):
    calls = kubectl(monkeypatch)
    labels.apply(state, {"nodes": {"n": HELD}}, [])
    (call,) = calls
    return json.loads(call[-1])


def test_held_devices_get_their_cordon_in_the_patch_that_brings_the_plugin(monkeypatch):
    sent = patch(monkeypatch, cluster())
    assert (sent["spec"], sent["metadata"]["labels"]) == ({"unschedulable": True}, {"plugin": "on"})
    assert sent["metadata"]["annotations"][labels.CORDONED] == "container job"
    assert labels.diff(cluster(HELD["labels"], True, sent["metadata"]["annotations"]), {"nodes": {"n": HELD}}) == []


def test_a_cordon_that_the_operator_lifted_does_not_return(monkeypatch):
    sent = patch(monkeypatch, cluster(HELD["labels"], annotations=OUR_CORDON))
    assert sent == {"metadata": {"labels": {}, "annotations": {labels.CORDONED: None}}}
    assert labels.diff(cluster(HELD["labels"]), {"nodes": {"n": HELD}}) == []


def test_the_operators_cordon_is_neither_claimed_nor_lifted(monkeypatch):
    assert labels.CORDONED not in patch(monkeypatch, cluster(cordoned=True))["metadata"]["annotations"]
    assert shared_devices.diff(cluster(cordoned=True), {"nodes": {"n": [], "absent": []}}) == []


def test_lifting_our_cordon_needs_consent_and_names_the_holders():
    (change,) = shared_devices.diff(cluster(cordoned=True, annotations=OUR_CORDON), {"nodes": {"n": ["process 7"]}})
    assert (change.consent, change.diff) == (["shared-devices"], "Held outside Kubernetes by: process 7")
