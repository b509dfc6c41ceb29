import subprocess

import pytest

from lab import programs
from lab.apiserver import api_server


class Api:
    """A real API server on loopback."""

    def __init__(self, minor, kubeconfig):
        self.minor = minor
        self.access = {"kubeconfig": str(kubeconfig), "kubectl": str(programs.kubernetes(minor) / "kubectl")}
        self._command = [self.access["kubectl"], f"--kubeconfig={kubeconfig}", f"--cache-dir={kubeconfig.parent}"]

    def kubectl(self, *arguments, stdin=""):
        return subprocess.run(
            [*self._command, *arguments], input=stdin, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    def plan(self, concern, **want):
        return concern.diff(concern.observe(want | self.access), want | self.access)

    def converge(self, concern, **want):
        want |= self.access
        state = concern.observe(want)
        changes = concern.diff(state, want)
        concern.apply(state, want, changes)
        assert self.plan(concern, **want) == []
        return changes


@pytest.fixture(scope="package", params=programs.RELEASES)
def api(request, tmp_path_factory):
    with api_server(request.param, tmp_path_factory.mktemp("api")) as kubeconfig:
        yield Api(request.param, kubeconfig)
