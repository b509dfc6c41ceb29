"""Keeps the registries' logins in kubelet's own config.json, so that pods can pull with either runtime."""

from __future__ import annotations

import hashlib
import json
import os

from ..core import files, logins
from ..core.change import Change, Data, Problem
from ..core.consent import OPERATOR_SETTING, REMOVE_SETTINGS
from ..core.typed import NotRequired, TypedDict
from ..linux import systemd

RECORD = "registry_logins"


class State(TypedDict):
    path: str
    #: A checksum of each registry's entry, so that no login leaves the node. None when the file is invalid.
    auths: dict[str, str] | None
    #: The registries whose entries we wrote.
    ours: list[str]


class Settings(TypedDict):
    """The part of the `images` role's settings that decides the logins."""

    registries: NotRequired[list[str]]
    #: For each registry, a URL that holds its login.
    logins: NotRequired[dict[str, str]]


def _key(registry: str) -> str:
    """Return the name under which Docker and kubelet look for a registry's login."""
    return "https://index.docker.io/v1/" if registry == "docker.io" else registry


def _checksum(entry: object) -> str:
    return hashlib.sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()


def entries(want: Settings) -> dict[str, dict[str, str]]:
    """Return our entries for the `auths` of a config.json."""
    urls = want.get("logins") or {}
    registries = [registry for registry in want.get("registries") or [] if registry in urls]
    return {_key(registry): {"auth": logins.basic(urls[registry])} for registry in registries}


def _auths(text: str | None) -> Data | None:
    """Return the `auths` of a config.json, or None when it is invalid."""
    try:
        return {**json.loads(text or "{}").get("auths", {})}
    except (ValueError, AttributeError, TypeError):
        return None


def _earlier_entries() -> Data:
    """Return what each entry that we wrote was before: the operator's own, or None."""
    return dict(files.load_record(RECORD).get("earlier", {}))


def observe() -> State:
    command, _environment = systemd.next_start(systemd.unit("kubelet"))
    kubelet_folder = systemd.flags(command).get("root-dir", ["/var/lib/kubelet"])[-1]
    path = os.path.join(kubelet_folder, "config.json")
    auths = _auths(files.read(path))
    checksums = None if auths is None else {registry: _checksum(entry) for registry, entry in auths.items()}
    return {"path": path, "auths": checksums, "ours": sorted(_earlier_entries())}


def diff(state: State, want: Settings) -> list[Change]:
    wanted = entries(want)
    path, checksums = state["path"], state["auths"]
    if not wanted and not state["ours"]:
        return []
    if checksums is None:
        fix = "Correct it by hand. provision never replaces a file that it cannot read."
        raise Problem("registry-logins-invalid", f"{path} is not a JSON object with `auths`.", fix=fix)
    outdated = [registry for registry in state["ours"] if registry not in wanted]
    changes = [Change(path, f"Remove our login for {registry}", consent=[REMOVE_SETTINGS]) for registry in outdated]
    for registry, entry in wanted.items():
        if checksums.get(registry) != _checksum(entry):
            replaces_the_operators = registry in checksums and registry not in state["ours"]
            consent = [OPERATOR_SETTING] if replaces_the_operators else []
            changes.append(Change(path, f"Give kubelet the login for {registry}", consent=consent))
    return changes


def apply(state: State, want: Settings) -> None:
    """Write the wanted logins, and put back what was there before each that is no longer wanted."""
    wanted = entries(want)
    text = files.read(state["path"])
    document = json.loads(text or "{}")
    auths = document.get("auths", {})
    earlier = {**{registry: auths.get(registry) for registry in wanted}, **_earlier_entries()}
    files.save_record(RECORD, {"earlier": earlier})
    merged = {**auths, **earlier, **wanted}
    document["auths"] = {registry: entry for registry, entry in merged.items() if entry is not None}
    # kubelet reads only the first file that it finds, so an empty one would hide root's own logins.
    new_text = None if document == {"auths": {}} else json.dumps(document, indent=2) + "\n"
    files.write(state["path"], new_text, text, mode=0o600)
    files.save_record(RECORD, {"earlier": {registry: earlier[registry] for registry in wanted}})
