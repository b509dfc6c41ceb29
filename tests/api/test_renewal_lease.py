"""The masters' turns rest on what a real API server refuses."""

import functools

import pytest

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.kube.kubectl import Kubectl
from provision.cluster.plugins.module_utils.lifecycle import renewal_lease


def test_of_two_masters_that_saw_the_lease_free_only_one_gets_it(api, monkeypatch):
    monkeypatch.setattr(renewal_lease, "Kubectl", functools.partial(Kubectl.given, api.access))
    kubectl = renewal_lease.Kubectl()
    # First there is no Lease, and then one that was given back.
    for _ in range(2):
        free = kubectl.get(renewal_lease.PATH)
        renewal_lease.take("m1")
        with pytest.raises(Problem, match="m1 is renewing"):
            renewal_lease.take("m2")
        with pytest.raises(Problem, match="Another master is renewing"):
            renewal_lease._write(kubectl, free, {"holderIdentity": "m2"})
        renewal_lease.release("m1")
