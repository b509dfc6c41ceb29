"""Tests, from a node, the sources that an install would use, by each route at once. Nothing is left behind."""

from __future__ import annotations

import re
import tempfile
import urllib.error
from functools import partial
from pathlib import Path
from typing import Callable, Sequence

from ..core import files, logins
from ..core.change import Data, Problem
from ..core.system import run_parallel, version_of, which
from ..host import host
from ..linux import distribution, package_manager, package_source
from ..net import registry, signing_keys
from ..net.web import Web, for_programs, proxy_for
from ..net.web_faults import ANSWERS, EXPIRED_KEY, MISSING, OLD_SIGNATURE, PROXY_LOGIN, TIMEOUT, diagnose, failure

SECONDS = 22
DIRECT, PROXY = "direct", "proxy"
Probe = Callable[[Web], Data]


def trust_file(authorities: str, folder: Path) -> str:
    """This machine's trust store with the site's authorities added. Empty when there are none."""
    if not authorities:
        return ""
    (folder / "trust.pem").write_text(
        f"{files.read(host.TRUST[distribution.family()][2]) or ''}\n{authorities}", "utf-8", "replace"
    )
    return str(folder / "trust.pem")


def _refusal(complaints: str, key: bytes, source: Data) -> Data:
    """Why the package manager took nothing from a source. gpgv and sqv have their own words for each cause."""
    if re.search("Policy rejected|not considered secure", complaints):
        return failure(OLD_SIGNATURE, complaints)
    if re.search("EXPKEYSIG|Expired on", complaints):
        expiry = signing_keys.expiry(key)
        return failure(EXPIRED_KEY, f"{source['key_url']}: {expiry}\n{complaints}" if expiry else complaints)
    return failure(MISSING, complaints or f"it has no {source['package']}")


def offer(web: Web, source: Data, more_options: Sequence[str] = ()) -> Data:
    """Ask the package manager, with a private state, what a source offers.

    `versions` are upstream's, the newest first. `failure` says why the wanted one could not be installed.
    """
    try:
        key = signing_keys.fetch(web, source)
    except OSError as error:
        return {"failure": diagnose(error, web.asked or source["key_url"], web), "versions": []}
    manager, name = package_manager.MANAGERS[source["family"]], source["package"]
    with tempfile.TemporaryDirectory(prefix="provision-probe-") as scratch:
        key_file = Path(scratch, f"key{package_source.key_suffix(key)}")
        key_file.write_bytes(key)
        text = manager.source_text("probe", source, str(key_file))
        options = [*manager.private(Path(scratch), text, trust_file(web.authorities, Path(scratch))), *more_options]
        complaints = manager.refresh(options, for_programs(web.proxies, [source["url"]]), SECONDS)
        try:
            offered = manager.offered([name], options)[name]
        except Problem as problem:
            offered, complaints = [], complaints or problem.details["evidence"]
    versions = sorted(set(map(package_manager.upstream_of, offered)), key=version_of, reverse=True)
    if not versions:
        return {"failure": _refusal(complaints, key, source), "versions": []}
    lacks_it = source["version"] and source["version"] not in versions
    found = failure(MISSING, f"it offers {', '.join(versions[:5])}") if lacks_it else None
    return {"failure": found, "versions": versions}


def packages(web: Web, source: Data, more_options: Sequence[str] = ()) -> Data | None:
    """Why a version could not be installed from a source, or None if it could."""
    found: Data | None = offer(web, source, more_options)["failure"]
    return found


def server(web: Web, url: str) -> Data | None:
    """For the system's own repositories, where any answer of the server itself will do."""
    try:
        web.get(url, method="HEAD")
    except OSError as error:
        found = diagnose(error, url, web)
        answered = isinstance(error, urllib.error.HTTPError) and error.code < 500 and found["cause"] != PROXY_LOGIN
        return None if answered else found
    return None


def system_servers(urls: list[str]) -> list[str]:
    return sorted({re.sub(r"(://[^/]*).*", r"\1/", logins.strip(url)) for url in urls if "$" not in url.split("/")[2]})


def _failure_of(test: Callable[[Web], Data | None]) -> Probe:
    return lambda web: {"failure": test(web)}


def _outcome(test: Probe, web: Web) -> Data:
    return {**test(web), "hosts": sorted(web.visited)}


def only_direct(routes: Data) -> bool:
    return PROXY in routes and bool(routes[PROXY]["failure"]) and not routes[DIRECT]["failure"]


def verdict(routes: Data) -> Data | None:
    """None if any route works. Else what the server said, or else what is wrong with the proxy."""
    failures: list[Data | None] = [routes[route]["failure"] for route in (PROXY, DIRECT) if route in routes]
    if None in failures:
        return None
    return next((one for one in failures if one and one["cause"] in ANSWERS), failures[0])


def probe(request: Data, proxies: dict[str, str], runtime_proxies: dict[str, str]) -> dict[str, Data]:
    """By image reference or URL, and then by route: the `failure`, if any, and the `hosts` that were asked.

    A package source also gives the `versions` that it offers.
    """
    tests: dict[str, tuple[Probe, list[str], dict[str, str]]] = {}
    for reference in request["images"]:
        ask = partial(registry.probe, reference=reference, request=request)
        tests[reference] = _failure_of(ask), registry.roots(reference, request), runtime_proxies
    # Otherwise each of the programs that apt starts asks dpkg for them, which is a quarter of this test's time.
    native = [f"-oAPT::Architectures={request['architecture']}"] if distribution.family() == distribution.DEB else []
    for source in request["package_sources"] if which(package_manager.current().PROGRAM) else []:
        if source["family"] == distribution.family():
            tests[source["url"]] = partial(offer, source=source, more_options=native), [source["url"]], proxies
    for url in request["servers"]:
        tests.setdefault(url, (_failure_of(partial(server, url=url)), [url], proxies))

    jobs: dict[str, Callable[[], Data]] = {}
    for name, (test, urls, own) in tests.items():
        # A host in NO_PROXY is never named to the proxy.
        routes = {DIRECT: {}, **({PROXY: own} if any(proxy_for(url, own) for url in urls) else {})}
        for route, through in routes.items():
            jobs[f"{route} {name}"] = partial(_outcome, test, Web(through, request["ca_bundle"], timeout=8))
    ended = run_parallel(jobs, SECONDS)
    found: dict[str, Data] = {name: {} for name in tests}
    for route, name in (job.split(" ", 1) for job in jobs):
        late = {"failure": failure(TIMEOUT, f"{name}: no answer in {SECONDS} seconds"), "hosts": []}
        found[name][route] = ended.get(f"{route} {name}", late)
    return found
