"""A signed apt repository in a file of our own, beside the node's other sources."""

from __future__ import annotations

import glob
from typing import Mapping

from . import apt, files
from .change import Change, Data, Problem
from .web import Web

FAULT = "package-repo-unusable"


def key_suffix(key: bytes) -> str:
    """apt tells armoured keys from binary ones by the file's name."""
    return ".asc" if key.lstrip().startswith(b"-----") else ".gpg"


def _text(source: Data, key: str) -> str:
    return files.HEADER + apt.source_line(source, key)


def _listed_by_others(state: Data, source: Data) -> bool:
    """apt refuses every source when one repository is listed twice with different keys."""
    url = source["url"].rstrip("/")
    return bool({url, f"{url.rpartition('/')[0]}/$(ARCH)"} & set(state["other_sources"]))


class Source:
    def __init__(self, name: str, whose: str) -> None:
        self.file, self._whose = f"/etc/apt/sources.list.d/provision-{name}.list", whose
        self._key_stem = f"/etc/apt/keyrings/provision-{name}"

    def observe(self) -> Data:
        others = [path for path in glob.glob("/etc/apt/sources.list.d/*") if path.endswith((".list", ".sources"))]
        keys = glob.glob(f"{self._key_stem}.*")
        return {
            "source": files.read(self.file),
            "key": keys[0] if keys else None,
            "other_sources": apt.listed_urls(["/etc/apt/sources.list", *sorted(set(others) - {self.file})]),
        }

    def diff(self, state: Data, source: Data) -> list[Change]:
        if _listed_by_others(state, source):
            changes = files.own_file(self.file, state["source"], None, f"{self._whose} package source")
        elif state["key"] and state["source"] == _text(source, state["key"]):
            changes = []
        else:
            changes = [Change(self.file, f"Add {self._whose} package source and its key", f"+{source['url']}")]
        for change in changes:
            change.step = ("source",)
        return changes

    def apply(self, state: Data, source: Data, proxies: Mapping[str, str]) -> None:
        if _listed_by_others(state, source):
            files.write(self.file, None, state["source"])
            return
        try:
            key = Web(proxies).get(source["key_url"])
        except OSError as error:
            fix = "Run `provision precheck`, which tests the package source."
            raise Problem(FAULT, f"Could not fetch the signing key {source['key_url']}.", str(error), fix) from error
        path = self._key_stem + key_suffix(key)
        files.write(path, key.decode(errors="surrogateescape"), files.read(path))
        files.write(self.file, _text(source, path), files.read(self.file))
        if state["key"] not in (None, path):
            files.write(state["key"], None, files.read(state["key"]))
