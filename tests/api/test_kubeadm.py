import pytest

from lab import programs
from tests import kubeadm


@pytest.mark.parametrize("version", programs.RELEASES.values())
@pytest.mark.parametrize(("home", "runtime"), list(zip(kubeadm.HOMES, ["containerd", "docker", "docker"], strict=True)))
def test_kubeadm_reads_our_configuration_and_wants_the_images_that_we_pull(version, home, runtime, tmp_path):
    kubeadm.accepts(version, home, runtime, tmp_path)
