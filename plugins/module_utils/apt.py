"""Packages on Debian and Ubuntu."""

from __future__ import annotations

import hashlib
import re
from typing import Mapping

from . import files
from .change import Data, Problem
from .system import attempt, last_lines, output

# needrestart would otherwise restart other people's services after an install.
_QUIET = {"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1"}


def installed(names: list[str]) -> dict[str, Data]:
    """Version and hold of each named package that is fully installed."""
    listing = output("dpkg-query", "--show", "--showformat=${Package} ${Version} ${Status}\n", *names)
    rows = [line.split() for line in listing.splitlines()]
    return {row[0]: {"version": row[1], "held": row[2] == "hold"} for row in rows if row[-1] == "installed"}


def as_packaged(path: str, text: str | None, packages: list[str]) -> bool:
    """Whether a settings file is exactly the one that its package shipped."""
    listing = output("dpkg-query", "--show", "--showformat=${Conffiles}\n", *packages)
    checksum = hashlib.md5((text or "").encode(errors="surrogateescape")).hexdigest()
    return [path, checksum] in [line.split()[:2] for line in listing.splitlines()]


def proxy_environment(proxy: Mapping[str, str]) -> dict[str, str]:
    """apt reads lower-case variables, and matches exclusions as plain suffixes."""
    return {name.lower(): value for name, value in proxy.items()}


def source_line(source: Data, key: str) -> str:
    return f"deb [signed-by={key}] {source['url']} {source['suite']}\n"


def offered(name: str, *options: str) -> list[str]:
    listing = output("apt-cache", *options, "madison", name)
    return [line.split("|")[1].strip() for line in listing.splitlines() if line.count("|") == 2]


def pick(versions: list[str], upstream: str) -> str | None:
    """The newest revision of an upstream version. Revisions differ between repositories."""
    return next((version for version in versions if version.split("-")[0] == upstream), None)


def complaints(printed: str) -> str:
    return last_lines(
        "\n".join(line for line in printed.splitlines() if re.match(r"(Err:|E:|W:|  \S)", line)) or printed
    )


def update(proxy: Mapping[str, str]) -> str:
    """Refresh the lists. Someone else's broken source must not stop us, so its errors are only returned."""
    done = attempt("apt-get", "update", timeout=600, env=proxy_environment(proxy))
    return complaints(done.stdout + done.stderr) if done.returncode or "W:" in done.stderr else ""


def install(packages: list[str], proxy: Mapping[str, str], *options: str, warnings: str = "") -> None:
    """Install, removing nothing and keeping every settings file that is already there."""
    careful = ["--no-remove", "--no-install-recommends", "-oDpkg::Options::=--force-confold"]
    patient = ["-oDPkg::Lock::Timeout=300", "-oAcquire::Retries=3"]
    command = ["apt-get", "install", "--yes", *careful, *patient, *options, *packages]
    done = attempt(*command, timeout=3600, env={**_QUIET, **proxy_environment(proxy)})
    if done.returncode:
        raise Problem(
            "package-install-failed",
            f"apt-get could not install {', '.join(packages)}.",
            f"{warnings}\n{last_lines(done.stdout + done.stderr)}".strip(),
            "Make `apt-get update` and `apt-get install` work on this node, then run the same command again.",
        )


def listed_urls(paths: list[str]) -> list[str]:
    """The repositories that some source files name."""
    lines = [
        line for path in paths for line in (files.read(path) or "").splitlines() if not line.lstrip().startswith("#")
    ]
    return [url.rstrip("/") for line in lines for url in re.findall(r"https?://\S+", line)]
