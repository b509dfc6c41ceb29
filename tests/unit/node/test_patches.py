import pytest

from provision.cluster.plugins.plugin_utils.addons import patches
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


def patched(original, patch, *path):
    """The list at a path of a Deployment's pod, after a patch."""

    def deployment(entries):
        pod = {"containers": [{"name": "main", path[-1]: entries}]} if len(path) > 1 else {path[0]: entries}
        return item("Deployment", spec={"template": {"spec": pod}})

    pod = patches.apply([deployment(original)], [deployment(patch)])[0]["spec"]["template"]["spec"]
    return pod["containers"][0][path[-1]] if len(path) > 1 else pod[path[0]]


MOUNT, PORT = {"name": "data", "mountPath": "/a"}, {"name": "dns", "containerPort": 53}
SECOND_MOUNT = MOUNT | {"mountPath": "/b", "subPath": "b"}


@pytest.mark.parametrize(
    ("field", "original", "patch", "expected"),
    [
        ("volumeMounts", [MOUNT], [SECOND_MOUNT], [MOUNT, SECOND_MOUNT]),
        ("volumeMounts", [], [MOUNT, SECOND_MOUNT], [MOUNT, SECOND_MOUNT]),
        ("volumeMounts", [MOUNT], [MOUNT | {"name": "other"}], [MOUNT | {"name": "other"}]),
        ("volumeMounts", [MOUNT, SECOND_MOUNT], [{"mountPath": "/a", "$patch": "delete"}], [SECOND_MOUNT]),
        ("volumeMounts", [MOUNT], [{"name": "data", "readOnly": True}], [MOUNT | {"readOnly": True}]),
        ("volumeMounts", [MOUNT], [{"$patch": "replace"}, SECOND_MOUNT], [SECOND_MOUNT]),
        ("volumeMounts", [MOUNT], [], []),
        ("ports", [PORT], [{"containerPort": 80}], [PORT, {"containerPort": 80}]),
        ("ports", [PORT], [{"containerPort": 53, "hostPort": 53}], [PORT | {"hostPort": 53}]),
        ("ports", [PORT], [PORT | {"containerPort": 5353}], [PORT | {"containerPort": 5353}]),
        ("ports", [PORT], [{"containerPort": 53, "protocol": "UDP"}], [PORT, {"containerPort": 53, "protocol": "UDP"}]),
        ("volumeDevices", [{"devicePath": "/a"}], [{"devicePath": "/b"}], [{"devicePath": "/a"}, {"devicePath": "/b"}]),
    ],
)
def test_a_containers_lists_merge_by_kubernetes_own_keys(field, original, patch, expected):
    assert patched(original, patch, "containers", field) == expected


@pytest.mark.parametrize(("field", "key"), [("hostAliases", "ip"), ("topologySpreadConstraints", "topologyKey")])
def test_a_pods_lists_do_too(field, key):
    assert patched([{key: "a"}, {key: "b"}], [{key: "a", "x": 1}], field) == [{key: "a", "x": 1}, {key: "b"}]


def test_tolerations_have_no_key_and_are_replaced():
    assert patched([{"key": "a"}], [{"key": "b"}], "tolerations") == [{"key": "b"}]


@pytest.mark.parametrize(("kind", "ports"), [("Service", [80, 443]), ("Gateway", [443])])
def test_only_a_services_ports_merge_by_their_number(kind, ports):
    original, patch = (item(kind, spec={"ports": [{"port": port}]}) for port in (80, 443))
    (found,) = patches.apply([original], [patch])
    assert [entry["port"] for entry in found["spec"]["ports"]] == ports


def test_a_subject_of_the_same_name_in_another_namespace_is_added():
    ours, theirs = ({"kind": "ServiceAccount", "name": "default", "namespace": name} for name in "ab")
    assert patches.apply([item(subjects=[ours])], [item(subjects=[theirs])]) == [item(subjects=[ours, theirs])]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("data:\n  2026-01-02: a", "line 6: it has a date as a key"),
        ("spec: {template: {spec: {containers: [{image: a}]}}}", "line 3: it has an entry of ConfigMap.spec.template."),
        ("spec: {tolerations: [{key: a, $patch: delete}]}", "can only be replaced whole"),
        ("spec: {$patch: remove}", "neither delete nor replace"),
        ("spec: {$retainKeys: [a]}", "has $retainKeys in ConfigMap.spec"),
        ("$patch: delete", "whole object"),
    ],
)
def test_a_faulty_patch_is_refused_by_its_file(tmp_path, text, cause):
    (tmp_path / "a.yml").write_text(f"# mine\n---\nkind: ConfigMap\nmetadata: {{name: a}}\n{text}\n")
    problem = refusal(patches.load, str(tmp_path))
    assert "a.yml" in problem["message"] and cause in problem["evidence"]
