"""Tests, from a node, the sources that an install would use, by each route at once. Nothing is left behind."""

from __future__ import annotations

import re
import tempfile
import urllib.error
from functools import partial
from pathlib import Path
from typing import Callable, Optional, Sequence

from . import distribution, files, host, logins, package_manager, package_source, registry
from .change import Data
from .system import side_by_side, which
from .web import Web, for_programs, proxy_for
from .web_faults import ANSWERS, MISSING, PROXY_LOGIN, TIMEOUT, diagnose, failure

SECONDS = 22
DIRECT, PROXY = "direct", "proxy"
Probe = Callable[[Web], Optional[Data]]


def trust_file(authorities: str, folder: Path) -> str:
    """This machine's trust store with the site's authorities added. Empty when there are none."""
    if not authorities:
        return ""
    (folder / "trust.pem").write_text(
        f"{files.read(host.TRUST[distribution.family()][2]) or ''}\n{authorities}", "utf-8", "replace"
    )
    return str(folder / "trust.pem")


def packages(web: Web, source: Data, more_options: Sequence[str] = ()) -> Data | None:
    """Why a version could not be installed from a source, as the package manager says with a private state."""
    try:
        key = web.get(source["key_url"])
    except OSError as error:
        return diagnose(error, source["key_url"], web)
    manager, name = package_manager.MANAGERS[source["family"]], source["package"]
    with tempfile.TemporaryDirectory(prefix="provision-probe-") as scratch:
        key_file = Path(scratch, f"key{package_source.key_suffix(key)}")
        key_file.write_bytes(key)
        text = manager.source_text("probe", source, str(key_file))
        options = [*manager.private(Path(scratch), text, trust_file(web.authorities, Path(scratch))), *more_options]
        complaints = manager.refresh(options, for_programs(web.proxies, [source["url"]]), SECONDS)
        versions = manager.offered([name], options)[name]
    if package_manager.pick(versions, source["version"]) if source["version"] else versions:
        return None
    return failure(MISSING, f"it offers {', '.join(versions[:5])}" if versions else complaints or f"it has no {name}")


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


def _outcome(test: Probe, web: Web) -> Data:
    return {"failure": test(web), "hosts": sorted(web.visited)}


def verdict(routes: Data) -> Data | None:
    """None if any route works. Else what the server said, or else what is wrong with the proxy."""
    failures: list[Data | None] = [routes[route]["failure"] for route in (PROXY, DIRECT) if route in routes]
    if None in failures:
        return None
    return next((one for one in failures if one and one["cause"] in ANSWERS), failures[0])


def probe(request: Data, proxies: dict[str, str], runtime_proxies: dict[str, str]) -> dict[str, Data]:
    """By image reference or URL, and then by route: the `failure`, if any, and the `hosts` that were asked."""
    tests: dict[str, tuple[Probe, list[str], dict[str, str]]] = {}
    for reference in request["images"]:
        ask = partial(registry.probe, reference=reference, request=request)
        tests[reference] = ask, registry.roots(reference, request), runtime_proxies
    # Otherwise each of the programs that apt starts asks dpkg for them, which is a quarter of this test's time.
    native = [f"-oAPT::Architectures={request['architecture']}"] if distribution.family() == distribution.DEB else []
    for source in request["package_sources"] if which(package_manager.current().PROGRAM) else []:
        if source["family"] == distribution.family():
            tests[source["url"]] = partial(packages, source=source, more_options=native), [source["url"]], proxies
    for url in request["servers"]:
        tests.setdefault(url, (partial(server, url=url), [url], proxies))

    jobs: dict[str, Callable[[], Data]] = {}
    for name, (test, urls, own) in tests.items():
        # A host in NO_PROXY is never named to the proxy.
        routes = {DIRECT: {}, **({PROXY: own} if any(proxy_for(url, own) for url in urls) else {})}
        for route, through in routes.items():
            jobs[f"{route} {name}"] = partial(_outcome, test, Web(through, request["ca_bundle"], timeout=8))
    ended = side_by_side(jobs, SECONDS)
    found: dict[str, Data] = {name: {} for name in tests}
    for route, name in (job.split(" ", 1) for job in jobs):
        late = {"failure": failure(TIMEOUT, f"{name}: no answer in {SECONDS} seconds"), "hosts": []}
        found[name][route] = ended.get(f"{route} {name}", late)
    return found
