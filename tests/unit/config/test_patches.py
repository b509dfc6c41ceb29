import pytest

from provision.config.kubeadm_patches import patch_texts
from tests.unit.bad_input import ALIAS_BOMB

CONF = "MASTERS=198.51.100.10\nKUBEADM_PATCHES=patches\n"


@pytest.mark.parametrize("name", ["etcd.yaml", "kube-apiserver2+json.json", "README.md"])
def test_kubeadms_own_names_and_other_kinds_of_file_pass(site, name):
    site.write(f"patches/{name}", "")
    assert site.load(CONF).kubeadm_patches == site.folder / "patches"


@pytest.mark.parametrize("name", ["apiserver.yaml", "etcd.yml", "etcd+smart.yaml"])
def test_a_patch_that_kubeadm_would_pass_over_is_refused(site, name):
    site.write(f"patches/{name}", "")
    assert name in site.mistake(CONF).message


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("etcd.yaml", "spec:\n  a: 1\n b: 2\n", "etcd.yaml line 3 is not valid YAML"),
        ("etcd.yaml", "spec: {a: 1}\nspec: {b: 2}\n", "etcd.yaml line 2 has the key 'spec' twice"),
        ("etcd.yaml", "- {op: remove, path: /a}", "etcd.yaml line 1 is not a mapping"),
        ("etcd+json.yaml", "spec: {}", "etcd+json.yaml line 1 is not a list of operations"),
        ("etcd.json", '{"spec":\n {"a": 1}', "etcd.json line 1 is not valid YAML"),
        ("etcd.json", '{"a":\n"中文"}'.encode("gbk"), "etcd.json line 2 holds text that is not UTF-8"),
        pytest.param("etcd.yaml", ALIAS_BOMB, "etcd.yaml line 5 expands", id="aliases"),
    ],
)
def test_a_patch_that_kubeadm_would_fail_on_is_refused_with_its_line(site, name, content, cause):
    site.write(f"patches/{name}", content)
    assert f'env.conf line 2: KUBEADM_PATCHES "patches" is refused: {cause}' in site.mistake(CONF).message


def test_kubeadm_gets_plain_text_whatever_editor_saved_it(site):
    site.write("patches/etcd.yaml", "# 注释\r\nspec: {}\r\n".encode("gbk"))
    site.write("patches/etcd1+json.json", '[{"op": "remove", "path": "/a"}]'.encode("utf-16"))
    site.write("patches/._etcd.yaml", b"\0")
    texts = patch_texts(site.load(CONF).kubeadm_patches)
    assert texts["etcd.yaml"].endswith("\nspec: {}\n")
    assert (len(texts), texts["etcd1+json.json"]) == (2, '[{"op": "remove", "path": "/a"}]')
