import json

import pytest

from provision.cluster.plugins.module_utils import labels
from provision.cluster.plugins.module_utils.labels import CONTROL_PLANE
from tests.unit.node.states import consents, summaries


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
