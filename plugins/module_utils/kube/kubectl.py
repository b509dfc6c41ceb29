"""The one way to the API, with the best credentials that this node has."""

from __future__ import annotations

import contextlib
import json
import os
import ssl
import subprocess
import tempfile
from http import HTTPStatus
from http.client import HTTPResponse, HTTPSConnection
from typing import Mapping

from ..core import files, system
from ..core.change import Data, Problem
from ..core.scrub import scrub
from ..net import mutual_tls
from . import kubeconfigs, packages_path
from .kubeconfigs import ADMIN, KUBELET

MANAGER = "provision"
BUSY_SECONDS = 30


class Kubectl:
    """A master asks its own API server, so what it reports does not depend on another, or on a load balancer."""

    def __init__(self, kubeconfig: str = "", program: str = "kubectl") -> None:
        self.kubeconfig = kubeconfig or (ADMIN if os.path.exists(ADMIN) else KUBELET)
        # kubectl insists on a cache, and looking must leave no file behind. The folder goes when this object does.
        self._cache = tempfile.TemporaryDirectory(prefix="provision-kubectl-")
        self._command = [program, f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self._cache.name}"]
        text = files.read(self.kubeconfig) or ""
        own = kubeconfigs.own_api_server() if self.kubeconfig in (ADMIN, KUBELET) else ""
        self._command += [f"--server=https://{own}"] if own else []
        self._server = own or kubeconfigs.endpoint(text)
        #: Starting kubectl costs more than most requests do, so with a plain kubeconfig those that read do without it.
        self.tls: ssl.SSLContext | None = None
        with contextlib.suppress(ssl.SSLError, ValueError):
            self.tls = kubeconfigs.credentials(text) if kubeconfigs.is_plain(text) else None

    @classmethod
    def given(cls, want: Data) -> Kubectl:
        return cls(want.get("kubeconfig") or "", want.get("kubectl") or "kubectl")

    def attempt(self, *arguments: str, stdin: str = "", timeout: float = 45) -> subprocess.CompletedProcess[str]:
        return system.attempt(*self._command, *arguments, stdin=stdin, timeout=timeout, env=packages_path.environment())

    def run(self, *arguments: str, stdin: str = "", timeout: float = 300) -> str:
        done = self.attempt(*arguments, stdin=stdin, timeout=timeout)
        if done.returncode:
            raise failure(arguments[0], done.stderr)
        return done.stdout

    def ask(self, method: str, requests: Mapping[str, str | None], timeout: float = 45) -> list[str | None]:
        """With `tls`: the answer to each path and body, over one connection. None: there is no such thing."""
        assert self.tls
        found = []
        try:
            with mutual_tls.connect(self.tls, self._server, timeout) as connection:
                for path, body in requests.items():
                    answer, text = _ask_patiently(connection, method, path, body)
                    if answer.status >= 300 and (method, answer.status) != ("GET", 404):
                        raise failure("apply" if body else "get", f"Error from server ({answer.reason}): {_said(text)}")
                    found.append(None if answer.status == 404 else text)
        except mutual_tls.FAILURES as error:
            raise failure("get", f"Unable to connect to the server {self._server}: {error}") from error
        return found

    def text(self, path: str, timeout: float = 45) -> str | None:
        """What an API path answers. None: there is no such thing."""
        if self.tls:
            return self.ask("GET", {path: None}, timeout)[0]
        done = self.attempt("get", "--raw", path, timeout=timeout)
        if done.returncode and "(NotFound)" not in done.stderr:
            raise failure("get", done.stderr)
        return None if done.returncode else done.stdout

    def get(self, path: str, timeout: float = 45) -> Data | None:
        text = self.text(path, timeout)
        return None if text is None else dict(json.loads(text))

    def complaint(self, timeout: float = 45) -> str:
        """Why the API server is not ready. Empty when it is."""
        try:
            self.text("/readyz", timeout)
        except Problem as problem:
            return system.last_lines(problem.details["evidence"], 2)
        return ""

    def items(self, path: str) -> list[Data]:
        return list((self.get(path) or {}).get("items", []))

    def await_api(self, seconds: float = 300) -> bool:
        """An earlier role may just have restarted the runtime under the API server. False: there is no cluster yet."""
        if not os.path.exists(self.kubeconfig):
            return False
        if not system.wait_until(lambda: not self.complaint(), seconds, 1):
            raise Problem(
                "api-server-down",
                f"The API server did not answer within {seconds:.0f} seconds.",
                self.complaint(),
                "On the master, see `journalctl -u kubelet` and the logs under /var/log/pods/kube-system_*.",
            )
        return True


def _ask_patiently(connection: HTTPSConnection, method: str, path: str, body: str | None) -> tuple[HTTPResponse, str]:
    """Ask again after "Too Many Requests", as kubectl does.

    A server that is busy answers so, and so does one that has just started, to the first request for a custom kind.
    """
    answers: list[tuple[HTTPResponse, str]] = []

    def is_answered() -> bool:
        answer = mutual_tls.ask(connection, method, path, body)
        answers.append((answer, answer.read().decode(errors="replace")))
        return answer.status != HTTPStatus.TOO_MANY_REQUESTS

    system.wait_until(is_answered, BUSY_SECONDS, 1)
    return answers[-1]


def _said(body: str) -> str:
    with contextlib.suppress(ValueError, KeyError, TypeError):
        return str(json.loads(body)["message"])
    return " ".join(line for line in body.splitlines() if not line.startswith("[+]"))


def failure(verb: str, complaint: str) -> Problem:
    fix = "Correct what the evidence names, then run the same command again."
    return Problem("api-request-failed", f"`kubectl {verb}` failed.", system.last_lines(scrub(complaint), 4), fix)
