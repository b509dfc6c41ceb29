import os

import pytest

from lab import manifests
from lab.programs import RELEASES

pytest.register_assert_rewrite("tests.support")


def pytest_addoption(parser):
    parser.addoption("--k8s", choices=list(RELEASES), default="1.34", help="the cluster tests' Kubernetes")


@pytest.fixture(scope="session")
def real_calico():
    """Gives the path of Calico's real manifest for a Kubernetes minor."""

    def find(minor):
        if path := manifests.calico(minor):
            return path
        return (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
            "Calico's real manifest is not available"
        )

    return find
