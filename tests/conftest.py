import pytest

from lab.programs import RELEASES

pytest.register_assert_rewrite("tests.support", "tests.kubeadm")


def pytest_addoption(parser):
    parser.addoption("--k8s", choices=list(RELEASES), default="1.34", help="the cluster tests' Kubernetes")
