import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provision.cluster.plugins.module_utils.core import owned
from tests.unit.node.states import seeded

DRIVER = {"path": ["options"], "item": "driver=systemd", "displaces": "driver="}
TABLES = [[], ["a"], ["a", "b"], ["c"]]
tables, scalars, items = st.sampled_from(TABLES), st.sampled_from([0, 1, True, "", "x"]), st.sampled_from("pqr")
wishes = st.lists(
    st.builds(lambda table, key, value: {"path": [*table, key], "value": value}, tables, st.sampled_from("xy"), scalars)
    | st.builds(lambda table, item: {"path": [*table, "list"], "item": item}, tables, items)
    | st.builds(lambda table: {"path": [*table, "list"], "without": "s"}, tables),
    max_size=6,
)
leaves = {"x": scalars, "theirs": scalars, "list": st.lists(st.sampled_from("pst"), unique=True)}
inner = st.fixed_dictionaries({}, optional=leaves)
documents = st.fixed_dictionaries(
    {}, optional={**leaves, "a": st.fixed_dictionaries({}, optional={**leaves, "b": inner}), "c": inner}
)


def canonical(document):
    """Tells True from 1, and ignores the order of lists."""
    if isinstance(document, dict):
        return {key: canonical(value) for key, value in document.items()}
    return sorted(document) if isinstance(document, list) else json.dumps(document)


@seeded
@given(documents, wishes)
def test_a_second_merge_changes_nothing(document, settings):
    _, record = owned.merge(document, settings, [])
    assert owned.merge(document, settings, record) == ([], record)


@seeded
@given(documents, wishes)
def test_settings_hold_and_foreign_keys_stay(original, settings):
    document = copy.deepcopy(original)
    owned.merge(document, settings, [])
    for path, value in {tuple(wish["path"]): wish["value"] for wish in settings if "value" in wish}.items():
        assert canonical(owned.lookup(document, path)) == canonical(value)
    for table in TABLES:
        assert owned.lookup(document, [*table, "theirs"]) == owned.lookup(original, [*table, "theirs"])
        before, after = (owned.lookup(version, [*table, "list"], []) for version in (original, document))
        here = [wish for wish in settings if wish["path"] == [*table, "list"]]
        added, removed = ({wish[kind] for wish in here if kind in wish} for kind in ("item", "without"))
        assert set(after) == (set(before) | added) - removed


@seeded
@given(documents, st.lists(wishes, max_size=3))
def test_taking_everything_off_restores_the_original(original, runs):
    document, record = copy.deepcopy(original), []
    for settings in [*runs, []]:
        record = json.loads(json.dumps(owned.merge(document, settings, record)[1]))
    assert (canonical(document), record) == (canonical(original), [])


@pytest.mark.parametrize("theirs", [["driver=cgroupfs"], ["driver=cgroupfs", "driver=systemd"]])
def test_a_displaced_item_needs_consent_and_comes_back(theirs):
    document = {"options": ["other", *theirs]}
    (edit,), record = owned.merge(document, [DRIVER], [])
    assert document == {"options": ["other", "driver=systemd"]}
    assert edit.change("file").consent == ["operator-setting"]
    assert edit.change("file", packaged=True).consent == []
    owned.merge(document, [], record)
    assert sorted(document["options"]) == [*theirs, "other"]


def test_drift_of_our_own_value_is_repaired_without_consent():
    settings = [{"path": ["key"], "value": "ours"}]
    _, record = owned.merge({}, settings, [])
    (edit,), _ = owned.merge({"key": "edited"}, settings, record)
    assert (edit.change("file").diff, edit.change("file").consent) == ('-key: "edited"\n+key: "ours"', [])


def test_a_value_edited_since_stays_when_ours_is_taken_off():
    _, record = owned.merge({}, [{"path": ["key"], "value": "ours"}], [])
    assert owned.merge({"key": "edited"}, [], record) == ([], [])


def test_what_was_already_true_is_not_ours():
    assert owned.merge({"options": ["driver=systemd"]}, [DRIVER], []) == ([], [])


def test_a_list_as_a_value_gets_its_order():
    document = {"key": ["b", "a"]}
    owned.merge(document, [{"path": ["key"], "value": ["a", "b"]}], [])
    assert document == {"key": ["a", "b"]}


def test_a_wrong_type_is_named():
    with pytest.raises(owned.WrongType, match="options must be a list"):
        owned.merge({"options": "text"}, [DRIVER], [])
