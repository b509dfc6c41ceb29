"""Decides what must change in the objects that exist and are still wanted: edits, replacements and restarts."""

from __future__ import annotations

import copy
import json
import re

from ...core.change import Change, Data, some, text_diff
from ...core.consent import ADDON_RESTART, DELETE_OBJECTS, OPERATOR_SETTING
from ...core.scrub import scrub
from .. import kinds
from ..kinds import identity
from ..kubectl import MANAGER
from . import ledger, run_once, taken_fields
from .model import Runs, Settings, State
from .taken_fields import STAMP, Taken, value_at

_FIXED_IN_A_CLASS = ("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode")
#: A pod's ServiceAccount has two fields. The second is deprecated.
_ACCOUNT = ("serviceAccountName", "serviceAccount")
_SERVERS_METADATA = ("managedFields", "resourceVersion", "generation")
_SECRET_VARIABLE = re.compile(r'(?i)("name": "[^"]*(?:pass|pwd|secret|token|key|credential)[^"]*",\s+"value": ).*')


def _is_other_class(item: Data, live: Data) -> bool:
    """Tell whether a StorageClass differs in a field that the server lets no one edit."""
    fixed = [key for key in _FIXED_IN_A_CLASS if item.get(key)] if kinds.of(item) == "StorageClass" else []
    return any(item[key] != live.get(key) for key in fixed)


def _runs_once(item: Data, want: Settings) -> bool:
    return run_once.applies_to(item) if ledger.is_users(want) else kinds.of(item) == "Job"


def is_editable(item: Data, live: Data, want: Settings) -> bool:
    """Tell whether an object can change in place. The server refuses to edit a Job's pods or a class's parameters."""
    return not (_runs_once(item, want) or _is_other_class(item, live))


def _left_to_others(state: State, want: Settings) -> dict[str, list[Taken]]:
    """Return, for each object that can be edited, the fields that stay as another manager has set them."""
    live, owned, left = state["live"], ledger.owned(state, want), {}
    for item in want["objects"]:
        name = identity(item)
        if name not in live or not is_editable(item, live[name], want):
            continue
        if ledger.is_users(want):
            left[name] = taken_fields.left_by_user(item, live[name], is_ours=name in owned)
        else:
            left[name] = taken_fields.left_by_addon(item, live[name])
    return left


def _with_both_account_fields(item: Data, live: Data) -> Data:
    """Return a workload that names its ServiceAccount in both fields, if it drops or changes one that we alone set.

    The server fills each field in from the other, so the former account would come back from the one left out.
    """
    job = ("f:spec", "f:jobTemplate") if kinds.of(item) == "CronJob" else ()
    path = (*job, "f:spec", "f:template", "f:spec")
    pod = value_at(item, path)
    if not isinstance(pod, dict) or kinds.is_custom(item):
        return item
    account = next(filter(None, map(pod.get, _ACCOUNT)), "")
    is_changed = account != (value_at(live, (*path, "f:serviceAccountName")) or "")
    of_the_name, of_the_alias = (taken_fields.managers_of(live, (*path, f"f:{field}")) for field in _ACCOUNT)
    if is_changed and (of_the_name or of_the_alias) == {MANAGER}:
        item = copy.deepcopy(item)
        value_at(item, path).update(dict.fromkeys(_ACCOUNT, account))
    return item


def to_send(state: State, want: Settings) -> dict[str, Data]:
    """Return each wanted object as it goes to the server, by identity."""
    left, bodies = _left_to_others(state, want), {}
    for item in want["objects"]:
        name = identity(item)
        whole = taken_fields.stamped(item) if ledger.is_users(want) and not run_once.applies_to(item) else item
        live = state["live"].get(name, {})
        body = taken_fields.without(whole, live, left.get(name, []))
        bodies[name] = _with_both_account_fields(body, live) if name in left else body
    return bodies


def _comparable(item: Data) -> Data:
    """Return an object without our stamp, and without what the server changes by itself."""
    metadata = {key: value for key, value in item["metadata"].items() if key not in _SERVERS_METADATA}
    ignored = ("deprecated.", "kubectl.", STAMP)
    annotations = {key: value for key, value in kinds.annotations_of(item).items() if not key.startswith(ignored)}
    fields = {key: value for key, value in item.items() if key != "status"}
    return {**fields, "metadata": {**metadata, "annotations": annotations}}


def _update(name: str, live: Data, predicted: Data) -> Change:
    """Describe the update of an object, with a diff that shows no secret."""
    texts = (json.dumps(item, indent=1, sort_keys=True) for item in (live, predicted))
    before, after = (_SECRET_VARIABLE.sub(r'\1"***"', text) for text in texts)
    shown = "" if live["kind"] == "Secret" else scrub("\n".join(text_diff(before, after).splitlines()[:60]))
    restarts = live.get("spec", {}).get("template") != predicted.get("spec", {}).get("template")
    summary = "Update it, which restarts its pods" if restarts else "Update it"
    return Change(name, summary, shown, [ADDON_RESTART] if restarts else [], step=("apply", [name]))


def _edit(name: str, state: State, owned: bool) -> Change | None:
    """Return the change that an object needs by its dry run, if any."""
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


def _name_taken_fields(change: Change, item: Data, state: State, left: list[Taken]) -> None:
    """Say which fields of a user's object stay, and make taking one back wait for consent."""
    live, predicted = state["live"][change.target], state["predicted"].get(change.target, item)
    differing = [
        field for field in taken_fields.taken(item, live) if value_at(live, field.path) != value_at(item, field.path)
    ]
    claimed = [
        field
        for field in differing
        if field not in left and value_at(live, field.path) != value_at(predicted, field.path)
    ]
    lines = [f"Your file changes {field}." for field in claimed]
    lines += [f"It keeps {field}." for field in differing if field in left]
    change.diff = "\n".join(filter(None, [*lines, change.diff]))
    change.consent += [OPERATOR_SETTING] if claimed else []


def _name_lost_content(change: Change, state: State) -> None:
    """Make an update wait that would delete keys of a user's data, or a whole section, as a file cut short does."""
    live = _comparable(state["live"][change.target])
    predicted = state["predicted"].get(change.target, live)
    lost = [name for name, section in live.items() if section and not predicted.get(name)]
    for name in [name for name in ("data", "binaryData") if name not in lost]:
        lost += [f"{name}.{key}" for key in live.get(name) or {} if key not in predicted[name]]
    if lost:
        change.consent.append(DELETE_OBJECTS)
        change.diff = f"Its file no longer has {some(lost)}.\n{change.diff}".strip()


def edits(state: State, want: Settings) -> list[Change]:
    """Return the changes to the objects that can be edited in place."""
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
    """Describe the replacement of a user's Job or StorageClass, with the consent for what that loses."""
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
    """Return the replacement of an add-on's Job or StorageClass, if it is due.

    It needs no consent: a class's volumes outlive it. A new webhook may get its certificate from a Job.
    """
    name, step = identity(item), ("rerun", [identity(item)])
    if kinds.of(item) == "StorageClass":
        return Change(name, "Replace it, since it cannot be edited", step=step)
    due = new_webhook or run_once.has_failed(live) or kinds.images(item) != kinds.images(live)
    return Change(name, "Run it again", step=step) if due else None


def _needs_restart(workload: Data, due: set[str], new_webhook: bool) -> bool:
    """Tell whether a workload must restart for the objects that are `due` to be applied.

    Programs read their ConfigMap as they start, and a new webhook may get its certificate from a new pod.
    """
    volumes = workload["spec"]["template"]["spec"].get("volumes") or []
    mounted = [volume["configMap"]["name"] for volume in volumes if "configMap" in volume]
    edited = any(f"ConfigMap {workload['metadata']['namespace']}/{name}" in due for name in mounted)
    return edited or (new_webhook and any("secret" in volume for volume in volumes))


def consequences(state: State, want: Settings, runs: Runs, changes: list[Change]) -> list[Change]:
    """Return the replacements and the restarts that must go with `changes`."""
    live, borrowed = state["live"], ledger.borrowed(state, want)
    is_users = ledger.is_users(want)
    due = {name for change in changes if change.step[0] == "apply" for name in change.step[1]}
    restarting = {change.target for change in changes if ADDON_RESTART in change.consent}
    new_webhook = any("WebhookConfiguration " in name and name not in live for name in due)
    replacements: list[Change | None] = []
    restarts = []
    for name, item in ((identity(item), item) for item in want["objects"] if identity(item) in live):
        if is_editable(item, live[name], want):
            if kinds.of(item) in kinds.WORKLOADS and name not in restarting and _needs_restart(item, due, new_webhook):
                summary, consent = "Restart it, so that it reads its settings", [ADDON_RESTART] if is_users else []
                restarts.append(Change(name, summary, consent=consent, step=("restart", [name])))
        elif not is_users:
            replacements.append(_addons_replacement(item, live[name], new_webhook))
        elif not run_once.has_run(item, runs):
            replacements.append(_users_replacement(live[name], name in borrowed))
    return [*filter(None, replacements), *restarts]
