"""Keeps the ledger, a ConfigMap that lists an add-on's objects, and tells from it which objects are ours."""

from __future__ import annotations

import json
from fnmatch import fnmatch

from ...core.change import Data
from .. import kinds
from ..kinds import identity, reference
from ..kubectl import MANAGER
from . import run_once, taken_fields
from .model import Runs, Settings, State

FORMAT = "1"
#: Other objects need these first. Deleting one would take other people's objects with it.
FOUNDATIONS = ("Namespace", "CustomResourceDefinition")
_NEVER_LISTED = (*FOUNDATIONS, "PersistentVolume", "PersistentVolumeClaim")


def is_users(want: Settings) -> bool:
    """Tell whether these are a user's own objects, which are written loosely and may name what others have made."""
    return "paths" in want


def config_map(want: Settings, references: list[Data], runs: Runs) -> Data:
    """Return the ledger that lists these objects."""
    metadata = {"name": f"provision-{want['name']}", "namespace": "kube-system"}
    data = {"format": FORMAT, "objects": json.dumps(references, sort_keys=True)}
    if is_users(want):
        data["runs"] = json.dumps(runs)
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def read(ledger: Data | None) -> State:
    """Begin a state with what a ledger says, if there is one."""
    data = ledger["data"] if ledger else {}
    listed, runs = json.loads(data.get("objects", "[]")), json.loads(data.get("runs", "null"))
    return {"listed": listed, "runs": runs, "live": {}, "predicted": {}}


def entries(state: State) -> list[Data]:
    """Return what the ledger lists, with each namespace as the server has it."""
    return kinds.placed(state["listed"], state.get("scopes", {}))


def is_our_making(live: Data, state: State) -> bool:
    """Tell whether a listed object is still the one that we made. One that was made anew lacks us among its managers.

    An object with nothing but a name, such as a bare ServiceAccount, has no managers at all. A user's then has our
    mark, if its ledger is recent enough to have `runs`.
    """
    managers = taken_fields.managers(live) - {"kube-controller-manager"}
    if managers:
        return MANAGER in managers
    has_our_mark = any(mark in kinds.annotations_of(live) for mark in (taken_fields.STAMP, run_once.DIGEST))
    return has_our_mark or state.get("runs") is None


def _uid(state: State, item: Data) -> str:
    return str(state["live"].get(identity(item), {}).get("metadata", {}).get("uid", ""))


def borrowed(state: State, want: Settings) -> set[str]:
    """Name the objects of a user's files that someone else has made. They change only with consent, and never go."""
    if not is_users(want):
        return set()
    live, listed = state["live"], entries(state)
    listed_names = {identity(entry) for entry in listed}
    # Two API groups can serve one object, so it may be listed under another identity.
    listed_uids = {_uid(state, entry) for entry in listed if _uid(state, entry)}

    def is_ours(item: Data) -> bool:
        is_listed = identity(item) in listed_names or _uid(state, item) in listed_uids
        return is_listed and is_our_making(live[identity(item)], state)

    existing = [item for item in want["objects"] if identity(item) in live and kinds.of(item) not in _NEVER_LISTED]
    return {identity(item) for item in existing if not is_ours(item)}


def owned(state: State, want: Settings) -> set[str]:
    """Name the wanted objects that exist and are ours. One of a kind that is never listed is, if we have applied it."""
    live, others = state["live"], borrowed(state, want)
    existing = [name for name in map(identity, want["objects"]) if name in live and name not in others]
    return {
        name
        for name in existing
        if kinds.of(live[name]) not in _NEVER_LISTED or MANAGER in taken_fields.managers(live[name])
    }


def unwanted(state: State, want: Settings, kept: bool) -> list[Data]:
    """Return the entries that are no longer wanted: those that `keep` has a pattern for, or the others."""
    wanted, patterns = set(map(identity, want["objects"])), want.get("keep") or []
    former = [item for item in entries(state) if identity(item) not in wanted]
    return [item for item in former if any(fnmatch(identity(item), pattern) for pattern in patterns) == kept]


def successor(entry: Data, state: State, want: Settings) -> Data | None:
    """Return a reference to the wanted object that an entry has become by moving to another API group."""
    listed, uid = set(map(identity, entries(state))), _uid(state, entry)
    for item in want["objects"]:
        is_same_object = uid and uid == _uid(state, item)
        is_namesake = item["kind"] == entry["kind"] and reference(item)["metadata"] == entry["metadata"]
        if is_same_object or (is_namesake and is_users(want) and identity(item) not in listed):
            return reference(item)
    return None


def to_list(state: State, want: Settings) -> list[Data]:
    """Return what the ledger must list once the run is over."""
    others = borrowed(state, want)
    items = [item for item in want["objects"] if kinds.of(item) not in _NEVER_LISTED and identity(item) not in others]
    return list(map(reference, items)) + unwanted(state, want, kept=True)
