import gc

import pytest

from lab.programs import RELEASES

pytest.register_assert_rewrite("tests.support", "tests.kubeadm")
# At its default of 700 new objects, the collector takes a seventh of the time.
gc.set_threshold(100_000)


def pytest_addoption(parser):
    parser.addoption("--k8s", choices=list(RELEASES), default="1.34", help="the cluster tests' Kubernetes")


def pytest_collection_finish():
    """Spare the collector the modules and the tests, which stay until the end."""
    gc.freeze()
