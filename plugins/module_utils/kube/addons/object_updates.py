"""What must change in the objects that exist and are still wanted: edits, replacements and restarts."""

from __future__ import annotations

import json
import re

from ...core.change import Change, Data, some, text_diff
from ...core.consent import ADDON_RESTART, DELETE_OBJECTS, OPERATOR_SETTING
from ...core.scrub import scrub
from .. import kinds
from ..kinds import identity
from . import ledger, run_once, taken_fields
from .taken_fields import STAMP, Taken, value_at

_FIXED_IN_A_CLASS = ("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode")
_SERVERS_METADATA = ("managedFields", "resourceVersion", "generation")
_SECRET_VARIABLE = re.compile(r'(?i)("name": "[^"]*(?:pass|pwd|secret|token|key|credential)[^"]*",\s+"value": ).*')


def _is_other_class(item: Data, live: Data) -> bool:
    fixed = [key for key in _FIXED_IN_A_CLASS if item.get(key)] if kinds.of(item) == "StorageClass" else []
    return any(item[key] != live.get(key) for key in fixed)


def _runs_once(item: Data, want: Data) -> bool:
    return run_once.applies_to(item) if ledger.is_users(want) else kinds.of(item) == "Job"


def is_editable(item: Data, live: Data, want: Data) -> bool:
    """The server refuses to edit a Job's pods or a class's parameters."""
    return not (_runs_once(item, want) or _is_other_class(item, live))


def _left_to_others(state: Data, want: Data) -> dict[str, list[Taken]]:
    """For each object that can be edited, the fields that stay as another manager has set them."""
    live, owned, found = state["live"], ledger.owned(state, want), {}
    for item in want["objects"]:
        name = identity(item)
        if name not in live or not is_editable(item, live[name], want):
            continue
        if ledger.is_users(want):
            found[name] = taken_fields.left_by_user(item, live[name], ours=name in owned)
        else:
            found[name] = taken_fields.left_by_addon(item, live[name])
    return found


def to_send(state: Data, want: Data) -> dict[str, Data]:
    """Each wanted object as it goes to the server, by identity."""
    left, found = _left_to_others(state, want), {}
    for item in want["objects"]:
        name = identity(item)
        whole = taken_fields.stamped(item) if ledger.is_users(want) and not run_once.applies_to(item) else item
        found[name] = taken_fields.without(whole, state["live"].get(name, {}), left.get(name, []))
    return found


def _comparable(item: Data) -> Data:
    """Less our stamp, and what the server changes by itself."""
    metadata = {key: value for key, value in item["metadata"].items() if key not in _SERVERS_METADATA}
    ignored = ("deprecated.", "kubectl.", STAMP)
    annotations = {key: value for key, value in kinds.annotations_of(item).items() if not key.startswith(ignored)}
    fields = {key: value for key, value in item.items() if key != "status"}
    return {**fields, "metadata": {**metadata, "annotations": annotations}}


def _update(name: str, live: Data, predicted: Data) -> Change:
    texts = (json.dumps(item, indent=1, sort_keys=True) for item in (live, predicted))
    before, after = (_SECRET_VARIABLE.sub(r'\1"***"', text) for text in texts)
    shown = "" if live["kind"] == "Secret" else scrub("\n".join(text_diff(before, after).splitlines()[:60]))
    restarts = live.get("spec", {}).get("template") != predicted.get("spec", {}).get("template")
    summary = "Update it, which restarts its pods" if restarts else "Update it"
    return Change(name, summary, shown, [ADDON_RESTART] if restarts else [], step=("apply", [name]))


def _edit(name: str, state: Data, owned: bool) -> Change | None:
    if name in state.get("unchecked", []):
        return Change(
            name, "Apply it; it cannot be compared before its CRD and webhook are in order", step=("apply", [name])
        )
    if name not in state["predicted"]:
        return None
    live, predicted = state["live"][name], state["predicted"][name]
    if _comparable(live) != _comparable(predicted):
        return _update(name, _comparable(live), _comparable(predicted))
    stamp = taken_fields.stamp_of(live)
    if (stamp or owned) and stamp != kinds.annotations_of(predicted).get(STAMP, ""):
        return Change(name, "Record on it what its file says", step=("stamp", [name]))
    return None


def _name_taken_fields(change: Change, item: Data, state: Data, left: list[Taken]) -> None:
    """Say which fields of a user's object stay, and make taking one back wait for consent."""
    live, predicted = state["live"][change.target], state["predicted"].get(change.target, item)
    differing = [one for one in taken_fields.taken(item, live) if value_at(live, one.path) != value_at(item, one.path)]
    claimed = [
        one for one in differing if one not in left and value_at(live, one.path) != value_at(predicted, one.path)
    ]
    lines = [f"Your file changes {field}." for field in claimed]
    lines += [f"It keeps {field}." for field in differing if field in left]
    change.diff = "\n".join(filter(None, [*lines, change.diff]))
    change.consent += [OPERATOR_SETTING] if claimed else []


def _name_lost_content(change: Change, state: Data) -> None:
    """Make an update wait that would delete keys of a user's data, or a whole section, as a file cut short does."""
    live = _comparable(state["live"][change.target])
    predicted = state["predicted"].get(change.target, live)
    lost = [name for name, section in live.items() if section and not predicted.get(name)]
    for name in [name for name in ("data", "binaryData") if name not in lost]:
        lost += [f"{name}.{key}" for key in live.get(name) or {} if key not in predicted[name]]
    if lost:
        change.consent.append(DELETE_OBJECTS)
        change.diff = f"Its file no longer has {some(lost)}.\n{change.diff}".strip()


def edits(state: Data, want: Data) -> list[Change]:
    left, owned, changes = _left_to_others(state, want), ledger.owned(state, want), []
    for item in want["objects"]:
        change = _edit(identity(item), state, identity(item) in owned)
        if change:
            if ledger.is_users(want):
                _name_taken_fields(change, item, state, left[change.target])
                _name_lost_content(change, state)
            changes.append(change)
    return changes


def _users_replacement(live: Data, borrowed: bool) -> Change:
    name, step = identity(live), ("rerun", [identity(live)])
    if kinds.of(live) == "StorageClass":
        summary = "Replace it, since it cannot be edited"
    elif not run_once.has_ended(live):
        summary = "Stop it before it has ended, and run its new spec"
    elif borrowed:
        summary = "Replace it, and run its new spec"
    else:
        return Change(name, "Run its new spec", consent=[ADDON_RESTART], step=step)
    advice = f"To keep it, restore its file. To replace it, add `--allow {DELETE_OBJECTS}`."
    return Change(name, summary, advice, [DELETE_OBJECTS], step=step)


def _addons_replacement(item: Data, live: Data, new_webhook: bool) -> Change | None:
    """A class's volumes outlive it, and a new webhook may get its certificate from a Job."""
    name, step = identity(item), ("rerun", [identity(item)])
    if kinds.of(item) == "StorageClass":
        return Change(name, "Replace it, since it cannot be edited", step=step)
    due = new_webhook or run_once.has_failed(live) or kinds.images(item) != kinds.images(live)
    return Change(name, "Run it again", step=step) if due else None


def _needs_restart(workload: Data, due: set[str], new_webhook: bool) -> bool:
    """Programs read their ConfigMap as they start, and a new webhook may get its certificate from a new pod."""
    volumes = workload["spec"]["template"]["spec"].get("volumes") or []
    mounted = [volume["configMap"]["name"] for volume in volumes if "configMap" in volume]
    edited = any(f"ConfigMap {workload['metadata']['namespace']}/{name}" in due for name in mounted)
    return edited or (new_webhook and any("secret" in volume for volume in volumes))


def consequences(state: Data, want: Data, runs: run_once.Runs, changes: list[Change]) -> list[Change]:
    """The replacements and the restarts that must go with `changes`."""
    live, users, borrowed = state["live"], ledger.is_users(want), ledger.borrowed(state, want)
    due = {name for change in changes if change.step[0] == "apply" for name in change.step[1]}
    restarting = {change.target for change in changes if ADDON_RESTART in change.consent}
    new_webhook = any("WebhookConfiguration " in name and name not in live for name in due)
    replacements: list[Change | None] = []
    restarts = []
    for name, item in ((identity(item), item) for item in want["objects"] if identity(item) in live):
        if is_editable(item, live[name], want):
            if kinds.of(item) in kinds.WORKLOADS and name not in restarting and _needs_restart(item, due, new_webhook):
                summary, consent = "Restart it, so that it reads its settings", [ADDON_RESTART] if users else []
                restarts.append(Change(name, summary, consent=consent, step=("restart", [name])))
        elif not users:
            replacements.append(_addons_replacement(item, live[name], new_webhook))
        elif not run_once.has_run(item, runs):
            replacements.append(_users_replacement(live[name], name in borrowed))
    return [*filter(None, replacements), *restarts]
