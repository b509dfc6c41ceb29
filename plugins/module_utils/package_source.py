"""A signed repository in a file of our own, beside the node's other sources."""

from __future__ import annotations

import glob

from . import distribution, files, logins, package_manager, proxy
from .change import Change, Data, Problem
from .package_manager import FAULT, MANAGERS
from .web import Web


def key_suffix(key: bytes) -> str:
    """apt tells armoured keys from binary ones by the file's name."""
    return ".asc" if key.lstrip().startswith(b"-----") else ".gpg"


def _listed_by_others(state: Data, source: Data) -> bool:
    """apt refuses every source when one repository is listed twice with different keys. dnf does not mind."""
    url = logins.strip(source["url"]).rstrip("/")
    spellings = {url, f"{url.rpartition('/')[0]}/$(ARCH)"}
    return state["family"] == distribution.DEB and bool(spellings & set(state["other_sources"]))


class Source:
    def __init__(self, name: str, whose: str) -> None:
        self.name, self._whose = name, whose

    def file(self, family: str) -> str:
        return str(MANAGERS[family].SOURCE_FILE.format(self.name))

    def _text(self, state: Data, source: Data, key: str) -> str:
        return f"{files.HEADER}{MANAGERS[state['family']].source_text(self.name, source, key)}"

    def observe(self) -> Data:
        family = distribution.family()
        keys = glob.glob(f"{MANAGERS[family].KEY_STEM.format(self.name)}.*")
        others = [path for path in MANAGERS[family].source_files() if path != self.file(family)]
        return {
            "family": family,
            "source": files.read(self.file(family)),
            "key": keys[0] if keys else None,
            "other_sources": package_manager.listed_urls(others),
        }

    def diff(self, state: Data, source: Data | None) -> list[Change]:
        file = self.file(state["family"])
        if not source or (state["key"] and state["source"] == self._text(state, source, state["key"])):
            changes = []
        else:
            changes = [Change(file, f"Add {self._whose} package source and its key", f"+{source['url']}")]
        if source and _listed_by_others(state, source):
            changes = files.own_file(file, state["source"], None, f"{self._whose} package source")
        for change in changes:
            change.step = ("source",)
        return changes

    def apply(self, state: Data, want: Data) -> None:
        """Bring it to the `source` of a role's settings."""
        file, source = self.file(state["family"]), want.get("source")
        if not source or not self.diff(state, source):
            return
        if _listed_by_others(state, source):
            files.write(file, None, state["source"])
            return
        try:
            key = Web(proxy.proxies(want)).get(source["key_url"])
        except OSError as error:
            fix = "Run `provision precheck`, which tests the package source."
            raise Problem(FAULT, f"Could not fetch the signing key {source['key_url']}.", str(error), fix) from error
        path = MANAGERS[state["family"]].KEY_STEM.format(self.name) + key_suffix(key)
        files.write(path, key.decode(errors="surrogateescape"), files.read(path))
        files.write(file, self._text(state, source, path), files.read(file))
        if state["key"] not in (None, path):
            files.write(state["key"], None, files.read(state["key"]))


#: For systems that package no suitable runtime themselves.
DOCKER = Source("docker", "Docker's")
