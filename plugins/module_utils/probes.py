"""Tests, from a node, the sources that an install would use. Nothing is left behind."""

from __future__ import annotations

import json
import re
import tempfile
import urllib.error
import urllib.parse
from functools import partial
from pathlib import Path
from typing import Callable

from . import apt, apt_source, files
from .change import Data
from .logins import redact
from .system import attempt, side_by_side, which
from .web import Web, proxy_for, within

SECONDS = 25
_MANIFESTS = ",".join(
    f"application/vnd.{kind}+json"
    for kind in (
        "oci.image.index.v1",
        "oci.image.manifest.v1",
        "docker.distribution.manifest.list.v2",
        "docker.distribution.manifest.v2",
    )
)
MISSING, PLAIN_HTTP, UNREACHABLE, NEEDS_DIRECT, LOGIN = "missing", "plain-http", "unreachable", "needs-direct", "login"


def _failed(cause: str, evidence: object) -> Data:
    return {"cause": cause, "evidence": redact(str(evidence))}


def _ask_registry(web: Web, url: str, verify: bool) -> None:
    headers = {"Accept": _MANIFESTS}
    try:
        web.get(url, headers, "HEAD", verify)
    except urllib.error.HTTPError as error:
        challenge = dict(re.findall(r'(\w+)="([^"]*)"', error.headers.get("WWW-Authenticate") or ""))
        if error.code != 401 or not challenge.get("realm", "").startswith("http"):
            raise
        realm = challenge.pop("realm")
        query = ("&" if "?" in realm else "?") + urllib.parse.urlencode(challenge)
        granted = json.loads(web.get(realm + query, verify=verify))
        if not isinstance(granted, dict):
            raise ValueError(f"{realm} gave no token") from error
        headers["Authorization"] = f"Bearer {granted.get('token') or granted.get('access_token')}"
        web.get(url, headers, "HEAD", verify)


def _try_registry(web: Web, url: str, verify: bool = True) -> Data | None:
    try:
        _ask_registry(web, url, verify)
    except urllib.error.HTTPError as error:
        return _failed({404: MISSING, 401: LOGIN}.get(error.code, UNREACHABLE), f"{url}: {error}")
    except (OSError, ValueError) as error:
        return _failed(UNREACHABLE, f"{url}: {getattr(error, 'reason', error)}")
    return None


def _manifest_path(name: str) -> str:
    name, _, digest = name.partition("@")
    repository, _, tag = name.partition(":")
    return f"/v2/{repository}/manifests/{digest or tag or 'latest'}"


def _is_insecure(host: str, declared: list[str]) -> bool:
    """Docker also takes ranges of addresses."""
    return host in declared or any("/" in entry and within(host.split(":")[0], entry) for entry in declared)


def image(web: Web, reference: str, request: Data) -> Data | None:
    """Why the runtime could not pull an image, or None if it could."""
    host, name = reference.split("/", 1)
    path, insecure = _manifest_path(name), _is_insecure(host, request["insecure"])
    roots = [*request["mirrors"], "https://registry-1.docker.io"] if host == "docker.io" else [f"https://{host}"]
    failures = []
    for root in [*roots, f"http://{host}"] if insecure else roots:
        failure = _try_registry(web, root + path, verify=not _is_insecure(root.split("/")[2], request["insecure"]))
        if not failure:
            return None
        failures.append(failure)
    answered = [failure for failure in failures if failure["cause"] != UNREACHABLE]
    if answered:
        return answered[0]
    if not insecure and re.search("WRONG_VERSION_NUMBER|record layer failure", failures[-1]["evidence"]):
        return {**failures[-1], "cause": PLAIN_HTTP}
    return failures[-1]


def package_source(web: Web, source: Data, version: str) -> Data | None:
    """Why apt could not install a version from a source, as apt itself says with a private state."""
    try:
        key = web.get(source["key_url"])
    except OSError as error:
        missing = isinstance(error, urllib.error.HTTPError) and error.code == 404
        return _failed(MISSING if missing else UNREACHABLE, f"{source['key_url']}: {getattr(error, 'reason', error)}")
    with tempfile.TemporaryDirectory(prefix="provision-probe-") as scratch:
        key_file, trust = Path(scratch, f"key{apt_source.key_suffix(key)}"), Path(scratch, "trust.pem")
        key_file.write_bytes(key)
        Path(scratch, "source.list").write_text(apt.source_line(source, str(key_file)))
        Path(scratch, "lists/partial").mkdir(parents=True)
        # The node's own update hooks would write outside the scratch folder.
        Path(scratch, "apt.conf").write_text("#clear APT::Update;\n")
        options = [
            f"-c{scratch}/apt.conf",
            f"-oDir::Etc::sourcelist={scratch}/source.list",
            "-oDir::Etc::sourceparts=-",
            f"-oDir::State::lists={scratch}/lists",
            f"-oDir::Cache={scratch}",
            "-oDir::State::status=/dev/null",
            "-oAPT::Sandbox::User=root",
        ]
        if web.authorities:
            trust.write_text(f"{files.read('/etc/ssl/certs/ca-certificates.crt') or ''}\n{web.authorities}")
            options.append(f"-oAcquire::https::CaInfo={trust}")
        done = attempt("apt-get", *options, "update", env=apt.proxy_environment(web.proxies))
        versions = apt.offered(source.get("package", "kubeadm"), *options)
    if apt.pick(versions, version):
        return None
    return _failed(
        MISSING, f"it offers {', '.join(versions[:5])}" if versions else apt.complaints(done.stdout + done.stderr)
    )


def _by_either_route(probe: Callable[[Web], Data | None], web: Web, url: str) -> Data | None:
    failure = probe(web)
    if failure and failure["cause"] == UNREACHABLE and proxy_for(url, web.proxies):
        return failure if probe(Web({}, web.authorities, web.timeout)) else {**failure, "cause": NEEDS_DIRECT}
    return failure


def probe(request: Data, proxies: dict[str, str], runtime_proxies: dict[str, str]) -> dict[str, Data | None]:
    """For each image reference and each package source's URL: what is wrong, or None."""
    for_apt, for_images = (Web(route, request["ca_bundle"], timeout=8) for route in (proxies, runtime_proxies))
    jobs: dict[str, Callable[[], Data | None]] = {}
    for reference in request["images"]:
        ask = partial(image, reference=reference, request=request)
        jobs[reference] = partial(_by_either_route, ask, for_images, f"https://{reference}")
    for source in request["package_sources"] if which("apt-get") else []:
        fetch = partial(package_source, source=source, version=source.get("version", request["version"]))
        jobs[source["url"]] = partial(_by_either_route, fetch, for_apt, source["url"])
    ended = side_by_side(jobs, SECONDS)
    return {name: ended.get(name, _failed(UNREACHABLE, f"{name}: no answer in {SECONDS} seconds")) for name in jobs}
