from provision.cluster.plugins.plugin_utils import patches
from tests.unit.node.states import refusal


def item(kind="ConfigMap", namespace="n", **fields):
    return {"kind": kind, "metadata": {"name": "a", "namespace": namespace}, **fields}


def test_mappings_merge_null_removes_and_plain_lists_are_replaced():
    original = {"kept": None, "gone": 1, "spec": {"args": ["a"], "replicas": 1}}
    patch = {"gone": None, "spec": {"args": ["b"]}}
    assert patches.merged(original, patch) == {"kept": None, "spec": {"args": ["b"], "replicas": 1}}
    assert original["spec"]["args"] == ["a"]


def test_named_entries_are_edited_added_and_deleted_by_name():
    original = [{"name": "a", "image": "x"}, {"name": "b"}]
    patch = [{"name": "c"}, {"name": "b", "$patch": "delete"}, {"name": "a", "tty": True}]
    assert patches.merged(original, patch) == [{"name": "a", "image": "x", "tty": True}, {"name": "c"}]


def test_a_deletion_from_a_list_that_is_absent_never_reaches_the_api():
    assert not patches.merged({}, {"env": [{"name": "A", "$patch": "delete"}]}).get("env")


def test_a_patch_reaches_only_its_own_kind_and_namespace():
    objects = [item(), item("Secret"), item(namespace="other")]
    assert patches.apply(objects, [item(data="x")]) == [item(data="x"), *objects[1:]]


def test_files_apply_in_the_order_of_their_names_and_dates_stay_text(tmp_path):
    for name, value in {"2.yml": "2026-01-02", "1.yaml": "first", ".3.yml": "[", "4.yml.bak": "["}.items():
        (tmp_path / name).write_text(f"kind: ConfigMap\nmetadata: {{name: a}}\ndata: {value}\n")
    assert patches.apply([item()], patches.load(str(tmp_path))) == [item(data="2026-01-02")]


def test_a_patch_that_names_no_object_is_refused_by_its_file(tmp_path):
    (tmp_path / "a.yml").write_text("spec: {}\n")
    assert "a.yml" in refusal(patches.load, str(tmp_path))["message"]
