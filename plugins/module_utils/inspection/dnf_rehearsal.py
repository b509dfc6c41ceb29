"""Provides what a rehearsal needs of dnf. `rehearsal.Family` describes the public names."""

from __future__ import annotations

import contextlib
import fnmatch
import os
import re
import shutil
from pathlib import Path
from typing import Mapping

from ..core.change import Problem
from ..linux import dnf, package_manager
from ..linux.package_types import PackageSource
from ..net.web import Web

UNREADABLE = "Config error"
#: dnf removes what a package obsoletes.
MAY_REMOVE = True
#: These write outside any folder that an option names. A subscription's repositories work without its plugin.
_WRITING_PLUGINS = "subscription-manager,product-id,generate_completion_cache"
_FILTER = re.compile(r"(exclude|excludepkgs|includepkgs)\s*=(.*)")


def options(folder: Path, added: Mapping[str, tuple[PackageSource, str]], trust: str) -> list[str]:
    # With a copy of the node's own indexes, only what has changed is downloaded.
    if not package_manager.cache_is_suspect():
        with contextlib.suppress(FileNotFoundError, shutil.Error):
            shutil.copytree(dnf.CACHE, folder / "cache", ignore=shutil.ignore_patterns("packages", "*.pid"))
    settings = [f"cachedir={folder}/cache", f"logdir={folder}/log", f"persistdir={folder}/state", "*.timeout=10"]
    settings += [f"sslcacert={trust}"] if trust else []
    sources = []
    for name, (source, _key) in added.items():
        sources += [f"--disablerepo=provision-{name}", f"--repofrompath=new-{name},{source['url']}"]
        # The source's own probe has checked its signature.
        settings += [f"new-{name}.module_hotfixes=1", f"new-{name}.repo_gpgcheck=0"]
    return [f"--disableplugin={_WRITING_PLUGINS}", *sources, *(f"--setopt={setting}" for setting in settings)]


def as_on_the_node(text: str, folder: Path) -> str:
    """Drop what dnf says about our own options."""
    return re.sub(r"(?m)^(No matches found for the following disable|No repository match|Added new-).*\n?", "", text)


def obstacles() -> list[Problem]:
    """List none: rpm leaves nothing half done, and a simulation reads its database."""
    return []


def rules(names: set[str]) -> list[str]:
    lines = []
    for place, line in package_manager.numbered_lines([dnf.CONFIG, *dnf.source_files()]):
        setting = _FILTER.match(line)
        patterns = setting.group(2).replace(",", " ").split() if setting else []
        if line.startswith("includepkgs") or any(fnmatch.filter(names, pattern) for pattern in patterns):
            lines.append(f"{place}: {line}")
    locks = package_manager.numbered_lines([f"{os.path.dirname(dnf.CONFIG)}/plugins/versionlock.list"])
    return lines + [f"{place}: {line}" for place, line in locks if dnf.name_of(line.lstrip("!")) in names]


def undeliverable(specs: list[str], options: list[str], environment: Mapping[str, str], web: Web, folder: Path) -> str:
    """Name none: dnf leaves out a source that does not answer, where apt goes on with its old index."""
    return ""
