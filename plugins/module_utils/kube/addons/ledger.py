"""The ConfigMap that lists an add-on's objects, and what follows from it: which objects are ours."""

from __future__ import annotations

import json
from fnmatch import fnmatch

from ...core.change import Data
from .. import kinds
from ..kinds import identity, reference
from ..kubectl import MANAGER
from . import run_once, taken_fields

FORMAT = "1"
#: Other objects need these first. Deleting one would take other people's objects with it.
FOUNDATIONS = ("Namespace", "CustomResourceDefinition")
_NEVER_LISTED = (*FOUNDATIONS, "PersistentVolume", "PersistentVolumeClaim")


def is_users(want: Data) -> bool:
    """Whether these are a user's own objects. They are written loosely, and may name what someone else has made."""
    return "paths" in want


def config_map(want: Data, references: list[Data], runs: run_once.Runs) -> Data:
    metadata = {"name": f"provision-{want['name']}", "namespace": "kube-system"}
    data = {"format": FORMAT, "objects": json.dumps(references, sort_keys=True)}
    if is_users(want):
        data["runs"] = json.dumps(runs)
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def read(found: Data | None) -> Data:
    """The ledger's part of a state. `runs` is None for one that has never remembered any."""
    data = found["data"] if found else {}
    return {"listed": json.loads(data.get("objects", "[]")), "runs": json.loads(data.get("runs", "null"))}


def entries(state: Data) -> list[Data]:
    """What the ledger lists, spelled as the server spells it."""
    return kinds.placed(state["listed"], state.get("scopes", {}))


def is_our_making(live: Data, state: Data) -> bool:
    """Whether a listed object is still the one that we made. One that was made anew lacks us among its managers.

    So does one with nothing but a name, such as a bare ServiceAccount. A user's then has our mark, if its ledger
    is recent enough to have `runs`.
    """
    managers = taken_fields.managers(live) - {"kube-controller-manager"}
    marked = not {taken_fields.STAMP, run_once.DIGEST}.isdisjoint(kinds.annotations_of(live))
    return MANAGER in managers if managers else marked or state.get("runs") is None


def _uid(state: Data, item: Data) -> str:
    return str(state["live"].get(identity(item), {}).get("metadata", {}).get("uid", ""))


def borrowed(state: Data, want: Data) -> set[str]:
    """What a user's files name, but someone else has made. It is edited only with consent, and never pruned."""
    if not is_users(want):
        return set()
    live, listed = state["live"], entries(state)
    # Two API groups can serve one object.
    names, uids = set(map(identity, listed)), {_uid(state, item) for item in listed} - {""}
    existing = [item for item in want["objects"] if identity(item) in live and kinds.of(item) not in _NEVER_LISTED]
    known = [identity(item) for item in existing if identity(item) in names or _uid(state, item) in uids]
    return set(map(identity, existing)) - {name for name in known if is_our_making(live[name], state)}


def owned(state: Data, want: Data) -> set[str]:
    """The wanted objects that exist and are ours. For a kind that is never listed, that we have applied it decides."""
    live, others = state["live"], borrowed(state, want)
    return {
        name
        for name in set(map(identity, want["objects"])) & set(live) - others
        if kinds.of(live[name]) not in _NEVER_LISTED or MANAGER in taken_fields.managers(live[name])
    }


def unwanted(state: Data, want: Data, kept: bool) -> list[Data]:
    """The entries that are no longer wanted: the ones that `keep` has a pattern for, or the others."""
    wanted, patterns = set(map(identity, want["objects"])), want.get("keep") or []
    found = [item for item in entries(state) if identity(item) not in wanted]
    return [item for item in found if any(fnmatch(identity(item), pattern) for pattern in patterns) == kept]


def successor(entry: Data, state: Data, want: Data) -> Data | None:
    """A reference to the wanted object that an entry has become by moving to another API group."""
    listed, uid = set(map(identity, entries(state))), _uid(state, entry)
    for item in want["objects"]:
        namesake = (item["kind"], reference(item)["metadata"]) == (entry["kind"], entry["metadata"])
        if (uid and uid == _uid(state, item)) or (namesake and is_users(want) and identity(item) not in listed):
            return reference(item)
    return None


def to_list(state: Data, want: Data) -> list[Data]:
    """What the ledger must list once the run is over."""
    others = borrowed(state, want)
    own = [item for item in want["objects"] if kinds.of(item) not in _NEVER_LISTED and identity(item) not in others]
    return list(map(reference, own)) + unwanted(state, want, kept=True)
