"""Gives node code its access to the API: kubectl makes the changes, and Python's HTTPS client does the reading.

Starting kubectl costs many times what a request does, and a run with nothing to do only reads. Our client knows only
kubeconfigs like kubeadm's. With any other, such as one that has a token or a login program, kubectl also reads. The
kubeconfig's text decides that once: a request that fails is never tried the other way.
"""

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
from ..core.typed import NotRequired, TypedDict
from ..net import mutual_tls
from . import kubeconfigs, packages_path
from .kubeconfigs import ADMIN, KUBELET

#: Our name among the managers of an object's fields.
MANAGER = "provision"
#: How long to keep asking a server that says it is busy.
BUSY_SECONDS = 30


class Access(TypedDict):
    """The part of a role's settings that says how to reach the API."""

    #: The path of a kubeconfig on the node, in place of kubeadm's.
    kubeconfig: NotRequired[str]
    #: The path of kubectl on the node.
    kubectl: NotRequired[str]


class Kubectl:
    """A client of the API, by default with the best credentials that this node has.

    A master asks its own API server, so what it reports does not depend on another master, or on a load balancer.
    """

    def __init__(self, kubeconfig: str = "", program: str = "kubectl") -> None:
        self.kubeconfig = kubeconfig or (ADMIN if os.path.exists(ADMIN) else KUBELET)
        self._kubeconfig_text = files.read(self.kubeconfig) or ""
        #: Whether reads go over HTTPS, without kubectl.
        self.reads_directly = kubeconfigs.is_plain(self._kubeconfig_text)
        self._tls: ssl.SSLContext | None = None
        local_server = kubeconfigs.own_api_server() if self.kubeconfig in (ADMIN, KUBELET) else ""
        self._server = local_server or kubeconfigs.endpoint(self._kubeconfig_text)
        # kubectl insists on a cache, and looking must leave no file behind. The folder goes when this object does.
        self._cache = tempfile.TemporaryDirectory(prefix="provision-kubectl-")
        self._command = [program, f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self._cache.name}"]
        if local_server:
            self._command.append(f"--server=https://{local_server}")

    @classmethod
    def given(cls, want: Access) -> Kubectl:
        """Make the client that a role's settings ask for."""
        return cls(want.get("kubeconfig") or "", want.get("kubectl") or "kubectl")

    def attempt(self, *arguments: str, stdin: str = "", timeout: float = 45) -> subprocess.CompletedProcess[str]:
        """Run kubectl, and return its result even if it fails."""
        return system.attempt(*self._command, *arguments, stdin=stdin, timeout=timeout, env=packages_path.environment())

    def run(self, *arguments: str, stdin: str = "", timeout: float = 300) -> str:
        """Run kubectl and return its output, or raise a Problem."""
        done = self.attempt(*arguments, stdin=stdin, timeout=timeout)
        if done.returncode:
            raise failure(arguments[0], done.stderr)
        return done.stdout

    def patch(self, target: str, edit: Data) -> None:
        """Merge an edit into the object that `target` names, such as "node/gpu-01"."""
        self.run("patch", target, "--type=merge", "--patch", json.dumps(edit))

    def _credentials(self) -> ssl.SSLContext:
        if self._tls is None:
            try:
                self._tls = kubeconfigs.credentials(self._kubeconfig_text)
            except (ssl.SSLError, ValueError) as error:
                raise failure("get", f"The credentials in {self.kubeconfig} cannot be loaded: {error}") from error
        return self._tls

    def ask(self, method: str, requests: Mapping[str, str | None], timeout: float = 45) -> list[str | None]:
        """Send each path and body over one HTTPS connection, and return the answers. None: there is no such thing.

        It is for reads and dry runs, and only for a client that `reads_directly`.
        """
        answers: list[str | None] = []
        try:
            with mutual_tls.connect(self._credentials(), self._server, timeout) as connection:
                for path, body in requests.items():
                    response, text = _ask_patiently(connection, method, path, body)
                    is_absent = method == "GET" and response.status == HTTPStatus.NOT_FOUND
                    if response.status >= 300 and not is_absent:
                        complaint = f"Error from server ({response.reason}): {_error_message(text)}"
                        raise failure("apply" if body else "get", complaint)
                    answers.append(None if is_absent else text)
        except mutual_tls.FAILURES as error:
            raise failure("get", f"Unable to connect to the server {self._server}: {error}") from error
        return answers

    def text(self, path: str, timeout: float = 45) -> str | None:
        """Read an API path. None: there is no such thing."""
        if self.reads_directly:
            return self.ask("GET", {path: None}, timeout)[0]
        done = self.attempt("get", "--raw", path, timeout=timeout)
        if done.returncode and "(NotFound)" not in done.stderr:
            raise failure("get", done.stderr)
        return None if done.returncode else done.stdout

    def get(self, path: str, timeout: float = 45) -> Data | None:
        """Read the JSON object at an API path. None: there is no such thing."""
        text = self.text(path, timeout)
        return None if text is None else dict(json.loads(text))

    def items(self, path: str, timeout: float = 45) -> list[Data]:
        """Read the objects of a list. A kind that the server lacks has none."""
        return list((self.get(path, timeout) or {}).get("items", []))

    def complaint(self, timeout: float = 45) -> str:
        """Say why the API server is not ready. The text is empty when it is."""
        try:
            self.text("/readyz", timeout)
        except Problem as problem:
            return system.last_lines(problem.details["evidence"], 2)
        return ""

    def await_api(self, seconds: float = 300) -> bool:
        """Wait until the API server is ready. False: there is no cluster yet.

        An earlier role may just have restarted the runtime under it.
        """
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
    """Send a request, and again after "Too Many Requests", as kubectl does.

    A server that is busy answers so, and so does one that has just started, to the first request for a custom kind.
    """
    answers: list[tuple[HTTPResponse, str]] = []

    def is_answered() -> bool:
        response = mutual_tls.ask(connection, method, path, body)
        answers.append((response, response.read().decode(errors="replace")))
        return response.status != HTTPStatus.TOO_MANY_REQUESTS

    system.wait_until(is_answered, BUSY_SECONDS, 1)
    return answers[-1]


def _error_message(body: str) -> str:
    """Return the message of a Status object, or else the lines of a health report that did not pass."""
    with contextlib.suppress(ValueError, KeyError, TypeError):
        return str(json.loads(body)["message"])
    return " ".join(line for line in body.splitlines() if not line.startswith("[+]"))


def failure(verb: str, complaint: str) -> Problem:
    """Make the Problem for a request that failed, with no secret in its evidence."""
    fix = "Correct what the evidence names, then run the same command again."
    return Problem("api-request-failed", f"`kubectl {verb}` failed.", system.last_lines(scrub(complaint), 4), fix)
