"""Gives node code its access to the API, through Python's HTTPS client and through kubectl.

Starting kubectl costs many times what a request does. So reads, watches and changes to Nodes go over HTTPS, and
kubectl is left with work of its own, such as applying and draining. Our client knows only kubeconfigs like kubeadm's.
With any other, such as one that has a token or a login program, kubectl does everything. The kubeconfig's text
decides that once: a request that fails is never tried the other way.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import ssl
import subprocess
import tempfile
import threading
from http.client import responses
from typing import Callable, Generic, Iterator, TypeVar
from urllib.parse import quote

from ..core import files, system
from ..core.change import Data, Problem
from ..core.scrub import scrub
from ..core.typed import NotRequired, TypedDict
from ..net import mutual_tls
from . import kubeconfigs, packages_path
from .client.connections import Answer, Connections, Request, shared
from .kubeconfigs import ADMIN, KUBELET

T = TypeVar("T")
#: Our name among the managers of an object's fields.
MANAGER = "provision"
#: How many objects of a list are asked for at once, and so are in memory whole.
PAGE = 500
#: The reasons by which the server says that it has forgotten the version that a page or a watch goes on from.
EXPIRED = ("Expired", "Gone")
#: How often a list begins anew after that. Its version lasts five minutes at least.
_MOST_RESTARTS = 2
_VERBS = {"GET": "get", "POST": "create", "PUT": "replace", "PATCH": "patch", "DELETE": "delete"}


class Access(TypedDict):
    """The part of a role's settings that says how to reach the API."""

    #: The path of a kubeconfig on the node, in place of kubeadm's.
    kubeconfig: NotRequired[str]
    #: The path of kubectl on the node.
    kubectl: NotRequired[str]


class Failure(Problem):
    """A request that failed."""

    #: The server's reason, such as "NotFound" or "Conflict". It is empty if the server gave none.
    reason = ""


class Listing(Generic[T]):
    """A whole list, as it was at one moment."""

    def __init__(self) -> None:
        self.summaries: list[T] = []
        #: The version of that moment, from which a watch can go on. None: the server lacks the kind.
        self.version: str | None = None


class Kubectl:
    """A client of the API, by default with the best credentials that this node has.

    A master asks its own API server, so what it reports does not depend on another master, or on a load balancer.
    """

    def __init__(self, kubeconfig: str = "", program: str = "kubectl") -> None:
        self.kubeconfig = kubeconfig or (ADMIN if os.path.exists(ADMIN) else KUBELET)
        self._kubeconfig_text = files.read(self.kubeconfig) or ""
        #: Whether requests can go over HTTPS, without kubectl.
        self.is_direct = kubeconfigs.is_plain(self._kubeconfig_text)
        self._resources: dict[str, list[Data]] = {}
        self._discovering = threading.Lock()
        self._connections: Connections | None = None
        self._caches: list[tempfile.TemporaryDirectory[str]] = []
        local_server = kubeconfigs.own_api_server() if self.kubeconfig in (ADMIN, KUBELET) else ""
        self._server = local_server or kubeconfigs.endpoint(self._kubeconfig_text)
        self._command = [program, f"--kubeconfig={self.kubeconfig}"]
        if local_server:
            self._command.append(f"--server=https://{local_server}")

    @classmethod
    def given(cls, want: Access) -> Kubectl:
        """Make the client that a role's settings ask for."""
        return cls(want.get("kubeconfig") or "", want.get("kubectl") or "kubectl")

    def attempt(self, *arguments: str, stdin: str = "", timeout: float = 45) -> subprocess.CompletedProcess[str]:
        """Run kubectl, and return its result even if it fails."""
        if not self._caches:
            # kubectl insists on a cache, and looking must leave no file behind. The folder goes when this object does.
            self._caches.append(tempfile.TemporaryDirectory(prefix="provision-kubectl-"))
        command = [*self._command, f"--cache-dir={self._caches[0].name}", *arguments]
        return system.attempt(*command, stdin=stdin, timeout=timeout, env=packages_path.environment())

    def run(self, *arguments: str, stdin: str = "", timeout: float = 300) -> str:
        """Run kubectl and return its output, or raise a Failure."""
        done = self.attempt(*arguments, stdin=stdin, timeout=timeout)
        if done.returncode:
            raise failure(arguments[0], done.stderr)
        return done.stdout

    def connections(self) -> Connections:
        """Return the HTTPS connections of a client that `is_direct`."""
        if self._connections is None:
            try:
                self._connections = shared(self._server, *kubeconfigs.identity(self._kubeconfig_text))
            except (ssl.SSLError, ValueError) as error:
                raise failure("get", f"The credentials in {self.kubeconfig} cannot be loaded: {error}") from error
        return self._connections

    @contextlib.contextmanager
    def _reaching_the_server(self, verb: str) -> Iterator[None]:
        try:
            yield
        except mutual_tls.FAILURES as error:
            raise failure(verb, f"Unable to connect to the server {self._server}: {error}") from error

    def send(self, request: Request, timeout: float = 45) -> str:
        """Send a request that is safe to repeat, and return the answer or raise a Failure.

        Only a client that `is_direct` can send a PATCH.
        """
        verb = "apply" if "apply" in request.kind else _VERBS[request.method]
        if not self.is_direct:
            source = ["--filename=-"] if request.body else []
            return self.run(verb, "--raw", request.path, *source, stdin=request.body or "", timeout=timeout)
        with self._reaching_the_server(verb):
            answer = self.connections().ask(request, timeout)
        if answer.status >= 300:
            raise failure(verb, _complaint(answer))
        return answer.text

    def text(self, path: str, timeout: float = 45) -> str | None:
        """Read an API path. None: there is no such thing."""
        with ignoring("NotFound"):
            return self.send(Request("GET", path), timeout)
        return None

    def get(self, path: str, timeout: float = 45) -> Data | None:
        """Read the JSON object at an API path. None: there is no such thing."""
        text = self.text(path, timeout)
        return None if text is None else _parsed(text)

    def resources(self, root: str) -> list[Data]:
        """Return what the server serves under such a path as /apis/apps/v1. A client, made for one look, asks once."""
        with self._discovering:
            if root not in self._resources:
                self._resources[root] = (self.get(root) or {}).get("resources", [])
        return self._resources[root]

    def _read_pages(self, path: str, summarise: Callable[[Data], T | None], timeout: float, size: int) -> Listing[T]:
        listing: Listing[T] = Listing()
        path = with_query(path, f"limit={size}")
        page = self.get(path, timeout)
        while page is not None:
            listing.summaries += [summary for summary in map(summarise, page["items"] or []) if summary is not None]
            listing.version = page["metadata"].get("resourceVersion", "")
            token = quote(page["metadata"].get("continue", ""), safe="")
            # Only the first page can say that there is no such kind. A later one that is missing is a failure.
            page = _parsed(self.send(Request("GET", f"{path}&continue={token}"), timeout)) if token else None
        return listing

    def listing(
        self, path: str, summarise: Callable[[Data], T | None], timeout: float = 45, size: int = PAGE
    ) -> Listing[T]:
        """Read a list page by page, and keep only what `summarise` makes of each object, unless that is None.

        The result is the whole list or a Failure. If its version expires halfway, it is read again from the start.
        """
        for _restart in range(_MOST_RESTARTS):
            with ignoring(*EXPIRED):
                return self._read_pages(path, summarise, timeout, size)
        return self._read_pages(path, summarise, timeout, size)

    def summaries(self, path: str, summarise: Callable[[Data], T | None], timeout: float = 45) -> list[T]:
        """Return the summaries of a `listing`. A kind that the server lacks has none."""
        return self.listing(path, summarise, timeout).summaries

    def items(self, path: str, timeout: float = 45) -> list[Data]:
        """Return a list's objects whole. For a list that grows with the cluster, use `summaries`."""
        return self.summaries(path, lambda item: item, timeout)

    def events(self, path: str, version: str, seconds: int) -> Iterator[Data]:
        """Watch a list for so long, from a version on. kubectl gives the events only when the time is up."""
        path = with_query(path, f"watch=1&resourceVersion={version}&allowWatchBookmarks=true&timeoutSeconds={seconds}")
        timeout = seconds + 15
        if not self.is_direct:
            yield from map(_parsed, filter(None, self.send(Request("GET", path), timeout).split("\n")))
            return
        with self._reaching_the_server("get"), self.connections().stream(path, timeout) as response:
            if response.status >= 300:
                raise failure("get", _complaint(Answer(response.status, response.read().decode(errors="replace"))))
            yield from (_parsed(line.decode(errors="replace")) for line in response)

    def delete_pods(self, namespace: str, names: list[str]) -> None:
        """Begin to delete those of some pods that exist."""
        if not self.is_direct:
            self.run("delete", "pods", *names, f"--namespace={namespace}", "--ignore-not-found", "--wait=false")
            return
        for name in names:
            with ignoring("NotFound"):
                self.send(Request("DELETE", f"/api/v1/namespaces/{namespace}/pods/{name}"))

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


def with_query(path: str, query: str) -> str:
    return f"{path}{'&' if '?' in path else '?'}{query}"


def _parsed(text: str) -> Data:
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError) as error:
        raise failure("get", f"The server's answer is cut short, or is not JSON: {error}") from error


def _complaint(answer: Answer) -> str:
    """Word a refusal as kubectl does: by its Status object, or else by a health report's lines that did not pass."""
    reason = responses.get(answer.status, "").replace(" ", "")
    try:
        status = json.loads(answer.text)
        reason, message = status.get("reason") or reason, status["message"]
    except (ValueError, KeyError, AttributeError):
        message = " ".join(line for line in answer.text.splitlines() if not line.startswith("[+]"))
    return f"Error from server ({reason}): {message}"


def failure(verb: str, complaint: str) -> Failure:
    """Make the Failure of a request, with no secret in its evidence."""
    fix = "Correct what the evidence names, then run the same command again."
    failed = Failure("api-request-failed", f"`kubectl {verb}` failed.", system.last_lines(scrub(complaint), 4), fix)
    reason = re.search(r"Error from server \((\w+)\)", complaint)
    failed.reason = reason.group(1) if reason else ""
    return failed


@contextlib.contextmanager
def ignoring(*reasons: str) -> Iterator[None]:
    """Leave the block quietly when the server refuses a request for one of these reasons."""
    try:
        yield
    except Failure as failed:
        if failed.reason not in reasons:
            raise
