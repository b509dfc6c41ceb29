import shutil

import pytest

from lab import programs
from tests import kubeadm
from tests.support import need


@pytest.mark.parametrize("version", programs.BETWEEN)
@pytest.mark.parametrize("runtime", ["containerd", "docker"])
def test_each_release_between_reads_our_configuration(version, runtime, tmp_path):
    need(shutil.which("micromamba"), "micromamba, for other releases of kubeadm")
    kubeadm.accepts(version, kubeadm.HOMES[2], runtime, tmp_path)
