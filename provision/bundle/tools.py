"""Runs the programs on this machine that do a bundle's work, and finds a route for them."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.core.logins import redact
from provision.cluster.plugins.module_utils.core.system import last_lines
from provision.cluster.plugins.module_utils.linux import proxy
from provision.cluster.plugins.module_utils.net import web_faults
from provision.cluster.plugins.module_utils.net.web import Web
from provision.cluster.plugins.module_utils.net.web_faults import Failure
from provision.cluster.plugins.plugin_utils.artifacts import downloads
from provision.config import Config
from provision.supply import proxies
from provision.supply.downloads import ca_bundle

Candidate = TypeVar("Candidate")
FAULT = "bundle-failed"
#: The Debian package of each program whose own name is not that.
_PACKAGES = {"apt-get": "apt", "apt-ftparchive": "apt-utils", "createrepo_c": "createrepo-c"}


def require(*programs: str) -> None:
    """Fail unless all these programs are installed, and name the packages that bring them."""
    if absent := [name for name in programs if not shutil.which(name)]:
        fix = f"On Debian or Ubuntu: apt-get install {' '.join(_PACKAGES.get(name, name) for name in absent)}"
        raise Problem("tool-missing", f"This machine has no {', '.join(absent)}.", fix=fix)


def run(*command: str | Path, route: Mapping[str, str] | None = None, cwd: Path | None = None) -> str:
    """Run a program, and return what it prints.

    `route` holds the proxy variables to use. With None, the program gets this shell's.
    """
    environment = dict(os.environ)
    if route is not None:
        environment = {name: value for name, value in environment.items() if "_proxy" not in name.lower()}
        environment |= {spelling: url for name, url in route.items() for spelling in (name.upper(), name.lower())}
    done = subprocess.run(command, cwd=cwd, env=environment, input="", capture_output=True, text=True, errors="replace")
    if done.returncode:
        evidence = redact(last_lines(done.stderr or done.stdout))
        raise Problem(FAULT, f"{Path(command[0]).name} failed.", evidence, "Correct what the evidence names.")
    return done.stdout


def webs(config: Config) -> list[Web]:
    """Return a client for each route that this machine may take, through the proxy or not, in the order to try."""
    public, logins = proxies.configured(config)
    routes = downloads.routes(proxy.proxies({"proxy": public, "logins": logins}))
    return [Web(route, ca_bundle(config), timeout=10) for route in routes]


def first_working(
    config: Config, what: str, candidates: Iterable[Candidate], test: Callable[[Web, Candidate], Failure | None]
) -> tuple[Candidate, Web]:
    """Return the first candidate that passes the test by some route, with the client for that route.

    If none does, the Problem says that this machine could not get `what`.
    """
    failures = []
    for candidate in candidates:
        for web in webs(config):
            if (failure := test(web, candidate)) is None:
                return candidate, web
            failures.append(failure)
    evidence = "\n".join(dict.fromkeys(failure["evidence"] for failure in failures))
    if any(failure["cause"] == web_faults.UNVERIFIED for failure in failures):
        message = f"A signing key of {what} has neither a known checksum nor verified TLS."
        fix = "Run sha256sum on a copy of it that you trust, and add the result to CHECKSUMS. Or use https."
        raise Problem(web_faults.UNVERIFIED_FAULT, message, evidence, fix)
    fix = "Set HTTPS_PROXY, CA_BUNDLE, MIRROR or the site's own sources in env.conf so that it can."
    raise Problem(FAULT, f"This machine could not get {what}.", evidence, fix)
