import pytest

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.plugin_utils.addons import extra_manifests

MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"


def read(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return extra_manifests.build({"paths": [str(folder)]}, {})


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


@pytest.mark.parametrize("name", ["team.yaml", "team"])
@pytest.mark.parametrize("named", ["the link", "its folder"])
def test_a_dangling_link_is_an_error_that_names_it(tmp_path, name, named):
    link = tmp_path / name
    link.symlink_to(tmp_path / "unmounted")
    with pytest.raises(Problem, match=f"{name} is not") as refusal:
        extra_manifests.read([str(link if named == "the link" else tmp_path)])
    assert "unmounted, which is not there" in refusal.value.details["evidence"]


def test_an_entry_that_cannot_be_examined_is_an_error(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(Problem, match="loop is not"):
        read(tmp_path, {"a.yaml": MAP})


def test_a_link_back_to_the_folder_adds_nothing(tmp_path):
    (tmp_path / "again").symlink_to(tmp_path)
    assert len(read(tmp_path, {"a.yaml": MAP})) == 1
