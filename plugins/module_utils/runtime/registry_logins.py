"""The registries' logins in kubelet's own file, so that pods can pull with either runtime."""

from __future__ import annotations

import hashlib
import json
import os

from ..core import files, logins
from ..core.change import Change, Data, Problem
from ..core.consent import OPERATOR_SETTING, REMOVE_SETTINGS
from ..core.typed import TypedDict
from ..linux import systemd

RECORD = "registry_logins"


class State(TypedDict):
    path: str
    auths: dict[str, str] | None
    ours: list[str]


def _key(host: str) -> str:
    return "https://index.docker.io/v1/" if host == "docker.io" else host


def _sealed(entry: object) -> str:
    return hashlib.sha256(json.dumps(entry, sort_keys=True).encode()).hexdigest()


def entries(want: Data) -> Data:
    given = want.get("logins") or {}
    return {_key(host): {"auth": logins.basic(given[host])} for host in want.get("registries") or [] if host in given}


def _auths(text: str | None) -> Data | None:
    try:
        return {**json.loads(text or "{}").get("auths", {})}
    except (ValueError, AttributeError, TypeError):
        return None


def observe() -> Data:
    flags = systemd.flags(systemd.next_start(systemd.unit("kubelet"))[0])
    path = os.path.join(flags.get("root-dir", ["/var/lib/kubelet"])[-1], "config.json")
    auths = _auths(files.read(path))
    sealed = None if auths is None else {host: _sealed(entry) for host, entry in auths.items()}
    return {"path": path, "auths": sealed, "ours": sorted(files.load_record(RECORD).get("earlier", {}))}


def diff(state: Data, want: Data) -> list[Change]:
    wanted, path, found = entries(want), state["path"], state["auths"]
    if not wanted and not state["ours"]:
        return []
    if found is None:
        fix = "Correct it by hand. provision never replaces a file that it cannot read."
        raise Problem("registry-logins-invalid", f"{path} is not a JSON object with `auths`.", fix=fix)
    outdated = [host for host in state["ours"] if host not in wanted]
    changes = [Change(path, f"Remove our login for {host}", consent=[REMOVE_SETTINGS]) for host in outdated]
    for host in [host for host, entry in wanted.items() if found.get(host) != _sealed(entry)]:
        theirs = host in found and host not in state["ours"]
        changes.append(Change(path, f"Give kubelet the login for {host}", consent=[OPERATOR_SETTING] if theirs else []))
    return changes


def apply(state: Data, want: Data) -> None:
    wanted, text, earlier = entries(want), files.read(state["path"]), files.load_record(RECORD).get("earlier", {})
    document = json.loads(text or "{}")
    auths = document.setdefault("auths", {})
    earlier = {**{host: auths.get(host) for host in wanted}, **earlier}
    files.save_record(RECORD, {"earlier": earlier})
    document["auths"] = {host: entry for host, entry in {**auths, **earlier, **wanted}.items() if entry is not None}
    # kubelet reads only the first file that it finds, so an empty one would hide root's own logins.
    after = None if document == {"auths": {}} else json.dumps(document, indent=2) + "\n"
    files.write(state["path"], after, text, mode=0o600)
    files.save_record(RECORD, {"earlier": {host: earlier[host] for host in wanted}})
