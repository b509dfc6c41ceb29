import pytest

from provision.cluster.plugins.module_utils.change import Problem
from provision.cluster.plugins.plugin_utils import extra_manifests

MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"


def read(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return extra_manifests.build({"paths": [str(folder)]})


@pytest.mark.parametrize(
    "content",
    [
        f"---\n# nothing\n---\n{MAP}  annotations:\n  namespace: ''\n---\n",
        MAP.replace("\n", "\r\n").encode("utf-8-sig"),
        MAP.encode("utf-16"),
        f"{MAP}  uid: x\n  resourceVersion: '1'\n  managedFields: [{{}}]\nstatus: {{}}\n",
        '{"kind": "List", "items": [\n\t{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}]}',
    ],
)
def test_files_are_read_as_people_save_them(tmp_path, content):
    files = {"sub/a.YML": content, "README.md": "{", ".git/x.yaml": "{", "same.yaml": MAP}
    assert read(tmp_path, files) == [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}]


def test_text_stays_text(tmp_path):
    (item,) = read(tmp_path, {"a.yaml": f"{MAP}data:\n  80: 2024-01-01T00:00:00Z\n  b: =\n  c: 12:30\n  d: 0644"})
    assert item["data"] == {"80": "2024-01-01T00:00:00Z", "b": "=", "c": "12:30", "d": 420}


@pytest.mark.parametrize(
    ("name", "content", "evidence"),
    [
        ("b.yaml", "password: hunter2: x", "line 1"),
        ("b.yaml", "replicas: 2", "must have apiVersion"),
        ("b.yaml", f"{MAP}  namespace: default\ndata: {{a: b}}", "is also in"),
        ("kustomization.yaml", "resources: [a.yaml]", "kubectl kustomize"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, content, evidence):
    with pytest.raises(Problem, match=name) as refusal:
        read(tmp_path, {"a.yaml": MAP, name: content})
    assert evidence in refusal.value.details["evidence"] and "hunter2" not in str(refusal.value.details)
