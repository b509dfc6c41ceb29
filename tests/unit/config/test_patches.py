import pytest

CONF = "MASTERS=198.51.100.10\nKUBEADM_PATCHES=patches\n"


@pytest.mark.parametrize("name", ["etcd.yaml", "kube-apiserver2+json.json", "README.md"])
def test_kubeadms_own_names_and_other_kinds_of_file_pass(site, name):
    site.write(f"patches/{name}", "")
    assert site.load(CONF).kubeadm_patches == site.folder / "patches"


@pytest.mark.parametrize("name", ["apiserver.yaml", "etcd.yml", "etcd+smart.yaml"])
def test_a_patch_that_kubeadm_would_pass_over_is_refused(site, name):
    site.write(f"patches/{name}", "")
    assert name in site.mistake(CONF).message
