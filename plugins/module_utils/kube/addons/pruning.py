"""Decides which objects go because they are no longer wanted, and the consent that each waits for."""

from __future__ import annotations

from ...core.change import Change, Data
from ...core.consent import ADDON_RESTART, DELETE_OBJECTS, REMOVE_ADDON
from .. import kinds
from ..kinds import identity
from . import ledger, run_once, taken_fields
from .model import Settings, State

_RUN_PODS = (*kinds.WORKLOADS, "Pod", "ReplicaSet", "ReplicationController", "Job", "CronJob")
_HOW_TO_GO_ON = {
    DELETE_OBJECTS: "No file of EXTRA_MANIFESTS has it any more. To keep it, restore the file or the key.",
    REMOVE_ADDON: "The add-on no longer has it with these settings. To keep it, restore them in env.conf.",
}


def _tags(workload: Data) -> dict[str, str]:
    """Return each container's image tag. The same tag in another registry is the same version."""
    return {name: image.rpartition("/")[2].partition(":")[2] for name, image in kinds.images(workload).items()}


def _gets_new_version(live: Data, predicted: Data) -> bool:
    """Tell whether a workload gets other image tags. Putting back an image that someone has edited does not count."""
    if any(field.path[-1] == "f:image" for field in taken_fields.taken(live, live)):
        return False
    before = _tags(live)
    return any(before.get(name, tag) != tag for name, tag in _tags(predicted).items())


def _is_update(state: State, doomed: list[Data]) -> bool:
    """Tell whether the add-on moves to another version, and keeps all its workloads."""
    surviving = {name: item for name, item in state["predicted"].items() if kinds.of(item) in kinds.WORKLOADS}
    updated = any(_gets_new_version(state["live"][name], item) for name, item in surviving.items())
    return updated and not any(kinds.of(item) in kinds.WORKLOADS for item in doomed)


def _deletion(live: Data, want: Settings, update: bool) -> Change:
    name, step = identity(live), ("delete", [identity(live)])
    idle = kinds.of(live) not in _RUN_PODS or run_once.has_ended(live)
    if update and idle and not ledger.is_users(want):
        return Change(name, "Delete it, since the new version does without it", consent=[ADDON_RESTART], step=step)
    kind = DELETE_OBJECTS if ledger.is_users(want) else REMOVE_ADDON
    return Change(name, "Delete it", f"{_HOW_TO_GO_ON[kind]}\nTo delete it, add `--allow {kind}`.", [kind], step=step)


def changes(state: State, want: Settings) -> list[Change]:
    """Return the deletions, and the changes for listed objects that are left alone.

    An entry whose object has gone needs none: it just leaves the ledger.
    """
    live, doomed, left = state["live"], [], []
    for entry in ledger.unwanted(state, want, kept=False):
        name = identity(entry)
        if name not in live:
            continue
        successor = ledger.successor(entry, state, want)
        if successor:
            left.append(Change(name, f"Leave it, since it is now {identity(successor)}", step=("record", [])))
        elif not ledger.is_our_making(live[name], state):
            left.append(Change(name, "Leave it, since someone else has made it anew", step=("record", [])))
        else:
            doomed.append(live[name])
    update = _is_update(state, doomed)
    return [_deletion(item, want, update) for item in doomed] + left
