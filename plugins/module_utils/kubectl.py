"""The one way to the API: kubectl, with the best credentials that this node has."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile

from . import system
from .change import Data, Problem
from .scrub import scrub

ADMIN = "/etc/kubernetes/admin.conf"
KUBELET = "/etc/kubernetes/kubelet.conf"


class Kubectl:
    def __init__(self, kubeconfig: str = "", program: str = "kubectl") -> None:
        self.kubeconfig = kubeconfig or (ADMIN if os.path.exists(ADMIN) else KUBELET)
        # kubectl insists on a cache, and looking must leave no file behind. The folder goes when this object does.
        self._cache = tempfile.TemporaryDirectory(prefix="provision-kubectl-")
        self._command = (program, f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self._cache.name}")

    @classmethod
    def given(cls, want: Data) -> Kubectl:
        return cls(want.get("kubeconfig") or "", want.get("kubectl") or "kubectl")

    def attempt(self, *arguments: str, stdin: str = "", timeout: float = 45) -> subprocess.CompletedProcess[str]:
        return system.attempt(*self._command, *arguments, stdin=stdin, timeout=timeout)

    def run(self, *arguments: str, stdin: str = "", timeout: float = 300) -> str:
        done = self.attempt(*arguments, stdin=stdin, timeout=timeout)
        if done.returncode:
            raise failure(arguments[0], done.stderr)
        return done.stdout

    def get(self, path: str, timeout: float = 45) -> Data | None:
        """An object or list by its API path, which needs no discovery. None: there is no such thing."""
        done = self.attempt("get", "--raw", path, timeout=timeout)
        if done.returncode and "(NotFound)" not in done.stderr:
            raise failure("get", done.stderr)
        return None if done.returncode else dict(json.loads(done.stdout))

    def items(self, path: str) -> list[Data]:
        return list((self.get(path) or {}).get("items", []))

    def await_api(self, seconds: float = 300) -> bool:
        """An earlier role may just have restarted the runtime under the API server. False: there is no cluster yet."""
        if not os.path.exists(self.kubeconfig):
            return False
        if not system.wait_until(lambda: self.attempt("get", "--raw", "/readyz").returncode == 0, seconds, 2):
            raise Problem(
                "api-server-down",
                f"The API server did not answer within {seconds:.0f} seconds.",
                system.last_lines(self.attempt("get", "--raw", "/readyz").stderr, 2),
                "On the master, see `journalctl -u kubelet` and the logs under /var/log/pods/kube-system_*.",
            )
        return True


def failure(verb: str, complaint: str) -> Problem:
    fix = "Correct what the evidence names, then run the same command again."
    return Problem("api-request-failed", f"`kubectl {verb}` failed.", system.last_lines(scrub(complaint), 4), fix)
