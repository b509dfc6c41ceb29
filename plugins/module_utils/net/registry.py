"""Asks a registry whether it holds an image for a node, as the runtime would."""

from __future__ import annotations

import json
import re
import urllib.error
import urllib.parse

from ..core import logins
from ..core.change import Data
from ..core.typed import NotRequired, TypedDict
from .web import Web, within
from .web_faults import ANSWERS, PLAIN_HTTP, WRONG_ARCHITECTURE, Failure, diagnose, failure

HUB = "https://registry-1.docker.io"
_MANIFESTS = ",".join(
    f"application/vnd.{kind}+json"
    for kind in (
        "oci.image.index.v1",
        "oci.image.manifest.v1",
        "docker.distribution.manifest.list.v2",
        "docker.distribution.manifest.v2",
    )
)


class Request(TypedDict):
    """How a node's runtime pulls images."""

    #: As images name it, such as amd64.
    architecture: str
    #: The registries, or ranges of addresses, that need no verified TLS.
    insecure: list[str]
    #: The mirrors of Docker Hub.
    mirrors: list[str]
    #: URLs with their logins, by registry.
    logins: NotRequired[dict[str, str]]


class _Client:
    """Reads one repository of a registry, logging in when the registry asks."""

    def __init__(self, web: Web, verify: bool, login: str | None, path: str) -> None:
        self._scope = f"repository:{path}:pull"
        self._web, self._verify = web, verify
        self._headers = {"Accept": _MANIFESTS}
        self._basic = {"Authorization": f"Basic {logins.basic(login)}"} if login else {}

    def _authorise(self, error: urllib.error.HTTPError) -> None:
        """Answer a registry's challenge with a token or a login. Raise `error` again if there is no answer to give."""
        asked = error.headers.get("WWW-Authenticate") or ""
        challenge = dict(re.findall(r'(\w+)="([^"]*)"', asked))
        if error.code != 401 or "Authorization" in self._headers:
            raise error
        realm = challenge.pop("realm", "")
        if not (asked.lower().startswith("bearer") and realm.startswith("http")):
            if not self._basic:
                raise error
            self._headers.update(self._basic)
            return
        # As containerd does, ask for both the challenge's scope and our own. Huawei's names no action.
        named = [scope for scope in challenge.pop("scope", "").split() if not scope.endswith(":")]
        scopes = [("scope", scope) for scope in dict.fromkeys([*named, self._scope])]
        query = ("&" if "?" in realm else "?") + urllib.parse.urlencode([*challenge.items(), *scopes])
        granted = _object(self._web.get(realm + query, self._basic, verify=self._verify))
        self._headers["Authorization"] = f"Bearer {granted.get('token') or granted.get('access_token')}"

    def get(self, url: str, method: str = "GET") -> bytes:
        try:
            return self._web.get(url, self._headers, method, self._verify)
        except urllib.error.HTTPError as error:
            self._authorise(error)
        return self._web.get(url, self._headers, method, self._verify)


def _object(body: bytes) -> Data:
    """Parse an answer that must be a JSON object."""
    try:
        return {**json.loads(body)}
    except (ValueError, TypeError) as error:
        raise OSError("the answer is not a registry's") from error


def _architectures(client: _Client, repository: str, version: str) -> list[str]:
    """Return the architectures for which an image is built."""
    manifest = _object(client.get(f"{repository}/manifests/{version}"))
    try:
        if "config" in manifest:
            platforms = [_object(client.get(f"{repository}/blobs/{manifest['config']['digest']}"))]
        else:
            platforms = [entry.get("platform") or {} for entry in manifest.get("manifests") or []]
        return [str(platform["architecture"]) for platform in platforms if platform.get("architecture")]
    except (KeyError, TypeError, AttributeError) as error:
        raise OSError("the answer is not an image's manifest") from error


def _try(web: Web, root: str, name: str, request: Request) -> Failure | None:
    """Ask one registry or mirror for an image, and return why it cannot serve it, if so."""
    host = root.split("/")[2]
    name, _at, digest = name.partition("@")
    path, _colon, tag = name.partition(":")
    repository, version = f"{root}/v2/{path}", digest or tag or "latest"
    login = (request.get("logins") or {}).get("docker.io" if root == HUB else host)
    client = _Client(web, not is_insecure(host, request["insecure"]), login, path)
    url = f"{repository}/manifests/{version}"
    try:
        # Docker Hub counts each manifest that is read against the address's allowance of pulls.
        if root == HUB:
            client.get(url, "HEAD")
            return None
        architectures = _architectures(client, repository, version)
    except OSError as error:
        return diagnose(error, url, web)
    if architectures and request["architecture"] not in architectures:
        return failure(WRONG_ARCHITECTURE, f"{url}: it is for {', '.join(architectures)}")
    return None


def is_insecure(host: str, declared: list[str]) -> bool:
    """Tell whether a registry is among those declared insecure. Docker also takes ranges of addresses."""
    return host in declared or any("/" in entry and within(host.split(":")[0], entry) for entry in declared)


def roots(reference: str, request: Request) -> list[str]:
    """Return the URLs at which a runtime would look for an image, in its order."""
    host = reference.split("/")[0]
    if host == "docker.io":
        return [*request["mirrors"], HUB]
    if is_insecure(host, request["insecure"]):
        return [f"https://{host}", f"http://{host}"]
    return [f"https://{host}"]


def probe(web: Web, reference: str, request: Request) -> Failure | None:
    """Return why the runtime could not pull an image, or None if it could."""
    failures = []
    for root in roots(reference, request):
        reason = _try(web, root, reference.partition("/")[2], request)
        if not reason:
            return None
        failures.append(reason)
    # What a server itself said tells most. But that an insecure registry speaks no TLS is no fault.
    answers = [reason for reason in failures if reason["cause"] in ANSWERS and reason["cause"] != PLAIN_HTTP]
    return answers[0] if answers else failures[-1]
