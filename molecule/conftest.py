import json
import os
from pathlib import Path

import pytest
import testinfra

KEY = Path(__file__).parent.parent / ".lab/id_ed25519"


def _container(number):
    address = f"{os.environ.get('LAB_NODE', '198.51.100.11')}:{2201 + number}"
    options = "-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=error"
    return testinfra.get_host(
        f"ssh://root@{address}?controlpersist=5", ssh_identity_file=str(KEY), ssh_extra_args=options
    )


@pytest.fixture
def server():
    return _container(0)


@pytest.fixture
def second_server():
    return _container(1)


@pytest.fixture
def api(server):
    """Reads an object from the API server on the hub."""
    kubectl = "/opt/kubectl/usr/bin/kubectl --kubeconfig /root/api/kubeconfig"
    return lambda what: json.loads(server.check_output(f"{kubectl} get {what} -o json"))
