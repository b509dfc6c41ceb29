"""Real kubeadm reads our configuration, and agrees with the catalogue about its images."""

import pytest

from lab import programs
from lab.cache import sh
from provision import catalogue
from provision.cluster.plugins.module_utils import kubeadm
from provision.resolve.sources import Repository


@pytest.mark.parametrize("minor", programs.RELEASES)
@pytest.mark.parametrize("home", ["registry.k8s.io", "registry.cn-hangzhou.aliyuncs.com/google_containers"])
def test_kubeadm_wants_the_images_that_we_pull(minor, home, tmp_path):
    release, repository = catalogue.release(programs.RELEASES[minor]), Repository.at(home)
    want = {
        "version": release.version,
        "name": "m1",
        "address": "198.51.100.11",
        "runtime": "containerd",
        "ignore_preflight": [],
    }
    want |= {"pod_cidr": "10.244.0.0/16", "service_cidr": "10.96.0.0/12"}
    want |= {"image_repository": repository.kubernetes, "dns_repository": repository.dns}
    (tmp_path / "kubeadm.yaml").write_text(kubeadm.render(kubeadm.init_documents(want)))
    listed = sh(
        programs.kubernetes(minor) / "kubeadm", "config", "images", "list", "--config", tmp_path / "kubeadm.yaml"
    )
    assert sorted(listed.split()) == sorted(repository.images(release).values())
