"""Adds a signed repository to a node, in a file of our own beside its other sources."""

from __future__ import annotations

import glob

from ..core import files, logins
from ..core.change import Change, Problem
from ..core.typed import NotRequired, TypedDict
from ..core.undo import Order, Removal, file_removals
from ..net import signing_keys
from ..net.web import Web
from . import distribution, package_manager, proxy
from .package_manager import FAULT, MANAGERS, InstallSettings
from .package_types import PackageSource, Repository


class State(TypedDict):
    #: "deb" or "rpm".
    family: str
    #: The text of our source file.
    source: str | None
    #: The path of our copy of the signing key.
    key: str | None
    #: Says when that key expired, and is empty while it is valid.
    key_expiry: NotRequired[str]
    #: The URLs in the node's other source files.
    other_sources: list[str]


def key_suffix(key: bytes) -> str:
    """Return the suffix for a key's file, by which apt tells armoured keys from binary ones."""
    return ".asc" if key.lstrip().startswith(b"-----") else ".gpg"


def listed_by_others(state: State, source: Repository) -> bool:
    """Tell whether another of apt's files lists this repository, so that ours must not.

    apt refuses every source when one repository is listed twice with different keys, even under another scheme.
    dnf does not mind.
    """
    if state["family"] != distribution.DEB:
        return False
    scheme, _separator, place = logins.strip(source["url"]).rstrip("/").partition("://")
    for_any_architecture = f"{place.rpartition('/')[0]}/$(ARCH)"
    spellings = [f"{start}://{rest}" for start in ("http", "https", scheme) for rest in (place, for_any_architecture)]
    return any(spelling in state["other_sources"] for spelling in spellings)


def _key_in(path: str | None) -> bytes:
    text = files.read(path) if path else None
    return (text or "").encode(errors="surrogateescape")


def _write(path: str, text: str | None) -> None:
    observed = files.read(path)
    if text != observed:
        files.write(path, text, observed)


class Source:
    """One repository's source file and key. `whose` names its maker in summaries, as in "Docker's"."""

    def __init__(self, name: str, whose: str) -> None:
        self.name, self._whose = name, whose

    def file(self, family: str) -> str:
        return MANAGERS[family].SOURCE_FILE.format(self.name)

    def _text(self, state: State, source: Repository, key: str) -> str:
        """Return the source file's text.

        It is no template: it names the key's file, whose suffix the node learns only as it downloads the key.
        """
        return f"{files.HEADER}{MANAGERS[state['family']].source_text(self.name, source, key)}"

    def observe(self) -> State:
        family = distribution.family()
        keys = glob.glob(f"{MANAGERS[family].KEY_STEM.format(self.name)}.*")
        others = [path for path in MANAGERS[family].source_files() if path != self.file(family)]
        return {
            "family": family,
            "source": files.read(self.file(family)),
            "key": keys[0] if keys else None,
            # dnf goes by the copy that it has imported.
            "key_expiry": signing_keys.expiry(_key_in(keys[0])) if keys and family == distribution.DEB else "",
            "other_sources": package_manager.listed_urls(others),
        }

    def _is_listed(self, state: State, source: Repository) -> bool:
        return state["key"] is not None and state["source"] == self._text(state, source, state["key"])

    def diff(self, state: State, source: PackageSource | None) -> list[Change]:
        """Return the change that the source needs, if any.

        An expired key is a change of its own only where the driver has seen a valid copy: `renew_key`.
        """
        if not source:
            return []
        file = self.file(state["family"])
        changes = []
        if listed_by_others(state, source):
            changes = files.own_file(file, state["source"], None, f"{self._whose} package source", unused=True)
        elif not self._is_listed(state, source):
            changes = [Change(file, f"Add {self._whose} package source and its key", f"+{source['url']}")]
        elif source.get("renew_key") and state["key"] and state["key_expiry"]:
            changes = [Change(state["key"], f"Renew {self._whose} signing key", f"-{state['key_expiry']}")]
        for change in changes:
            change.step = ("source",)
        return changes

    def apply(self, state: State, want: InstallSettings) -> None:
        """Write the `source` of a role's settings, with today's key. Keys are renewed and replaced upstream."""
        file, source = self.file(state["family"]), want.get("source")
        if not source:
            return
        if listed_by_others(state, source):
            _write(file, None)
            return
        try:
            key = signing_keys.fetch(Web(proxy.proxies(want)), source)
        except OSError as error:
            fix = "Run `provision precheck`, which tests the package source."
            raise Problem(FAULT, f"Could not fetch the signing key {source['key_url']}.", str(error), fix) from error
        if signing_keys.expiry(key) and signing_keys.renews(_key_in(state["key"]), key):
            key = _key_in(state["key"])
        path = MANAGERS[state["family"]].KEY_STEM.format(self.name) + key_suffix(key)
        _write(path, key.decode(errors="surrogateescape"))
        _write(file, self._text(state, source, path))
        if state["key"] and state["key"] != path:
            _write(state["key"], None)


#: For systems that package no suitable runtime themselves.
DOCKER = Source("docker", "Docker's")


def removals(source: Source) -> list[Removal]:
    """Return the removals of a repository's file and of its key."""
    keys = glob.glob(f"{package_manager.current().KEY_STEM.format(source.name)}.*")
    return file_removals([source.file(distribution.family()), *keys])


def undo_docker(order: Order) -> list[Removal]:
    return removals(DOCKER)
