"""Converges an add-on's API objects, or a user's.

They are applied server-side, compared by a dry run, and pruned when no longer wanted. A change's step is a verb and
the identities that it concerns.
"""

from __future__ import annotations

from functools import partial
from typing import Mapping

from ...core.change import Change, Data, some
from ...core.consent import OPERATOR_SETTING
from ...core.system import run_parallel, wait_until
from .. import kinds
from ..kinds import identity
from ..kubectl import Access, Kubectl, failure
from . import ledger, object_requests, object_updates, prerequisites, pruning, run_once
from .model import Runs, Settings, State

__all__ = ["Settings", "State", "apply", "diff", "observe", "observe_each", "unobserved"]


def _is_crd_as_wanted(item: Data, live: Data) -> bool:
    """Tell whether an object is a CRD that has every part that we give, as we give it.

    A CRD is large and slow to dry-run, so that is enough.
    """
    if item["kind"] != "CustomResourceDefinition":
        return False
    parts = [(item.get("spec", {}), live["spec"])]
    parts += [(item["metadata"].get(key) or {}, live["metadata"].get(key, {})) for key in ("labels", "annotations")]
    # The server leaves out what is false.
    return all(value == actual.get(key, False) for wanted, actual in parts for key, value in wanted.items())


def _predict(kubectl: Kubectl, state: State, want: Settings) -> State:
    """Return the state with a dry run of the wanted objects that exist.

    A user's custom resources go apart, since they may need a CRD or a webhook that this same run updates.
    """
    live = state["live"]
    existing = [
        item
        for name, item in object_updates.to_send(state, want).items()
        if name in live
        and object_updates.is_editable(item, live[name], want)
        and not _is_crd_as_wanted(item, live[name])
    ]
    custom = [item for item in existing if ledger.is_users(want) and kinds.is_custom(item)]
    predicted = object_requests.dry_run(kubectl, [item for item in existing if item not in custom]) or {}
    predicted_custom = object_requests.dry_run(
        kubectl, custom, (*object_requests.STARTING, "field not declared in schema")
    )
    return {
        **state,
        "predicted": {**predicted, **(predicted_custom or {})},
        "unchecked": list(map(identity, custom)) if predicted_custom is None else [],
    }


def _placed(state: State, want: Settings) -> Settings:
    """Return the settings with each object in the namespace that the server will keep it in."""
    return {**want, "objects": kinds.placed(want["objects"], state.get("scopes", {}))}


def observe(want: Settings) -> State:
    kubectl = Kubectl.given(want)
    return _observe(kubectl, want) if kubectl.await_api() else unobserved()


def observe_each(addons: Mapping[str, Settings]) -> dict[str, State]:
    """Observe some add-ons of one cluster. They share a client, which asks only once what the server serves."""
    kubectl = Kubectl.given(next(iter(addons.values()), Access()))
    if not (addons and kubectl.await_api()):
        return {name: unobserved() for name in addons}
    return run_parallel({name: partial(_observe, kubectl, want) for name, want in addons.items()})


def _observe(kubectl: Kubectl, want: Settings) -> State:
    blank = ledger.config_map(want, [], {})
    state = ledger.read(object_requests.fetch(kubectl, [blank]).get(identity(blank)))
    state["scopes"] = kinds.scopes(kubectl, want["objects"], state["listed"]) if ledger.is_users(want) else {}
    want = _placed(state, want)
    sought = want["objects"] + ledger.unwanted(state, want, kept=False)
    state["live"] = object_requests.fetch(kubectl, sought) if sought else {}
    return _predict(kubectl, state, want)


def unobserved() -> State:
    """Return the state of a cluster that does not exist yet."""
    return {"live": {}, "predicted": {}, "listed": []}


def _runs(state: State, want: Settings) -> Runs:
    return run_once.history(state, want["objects"]) if ledger.is_users(want) else {}


def diff(state: State, want: Settings) -> list[Change]:
    want = _placed(state, want)
    runs, changes = _runs(state, want), []
    due = [identity(item) for item in want["objects"] if not run_once.has_run(item, runs)]
    missing = [name for name in due if name not in state["live"]]
    if missing:
        summary = f"Create {len(missing)} objects" if len(missing) > 3 else f"Create {some(missing)}"
        changes.append(Change(want["name"], summary, step=("apply", missing)))
    changes += object_updates.edits(state, want)
    changes += object_updates.consequences(state, want, runs, changes)
    borrowed = ledger.borrowed(state, want)
    for change in changes:
        if change.target in borrowed and change.step[0] != "stamp" and OPERATOR_SETTING not in change.consent:
            change.consent.append(OPERATOR_SETTING)
    changes += pruning.changes(state, want)
    if not changes and state["listed"] != ledger.to_list(state, want):
        changes.append(Change(want["name"], "Record which objects are ours", step=("record", [])))
    if not changes and runs != (state.get("runs") or {}):
        changes.append(Change(want["name"], "Record which Jobs have run", step=("record", [])))
    return changes


def _apply_users(kubectl: Kubectl, want: Settings, items: list[Data], listed: list[Data], runs: Runs) -> None:
    """Apply a user's objects, waiting for a webhook that is starting.

    Jobs do not wait for the rest, since one of them may be what that webhook needs. Each is made alone and recorded
    just after: a run that is cut short then neither loses a Job, nor forgets one because another object was refused.
    """
    jobs = [item for item in items if run_once.applies_to(item)]
    plain = [item for item in items if not run_once.applies_to(item)]
    waiting = ([plain] if plain else []) + [[job] for job in jobs]
    refusals = []

    def all_accepted() -> bool:
        nonlocal runs
        for batch in list(waiting):
            refusal = object_requests.try_apply(kubectl, batch)
            if refusal:
                refusals.append(refusal)
                continue
            waiting.remove(batch)
            if batch is not plain:
                runs = run_once.with_run(runs, identity(batch[0]), run_once.spec_of(batch[0]))
                object_requests.apply(kubectl, [ledger.config_map(want, listed, runs)])
        return not waiting

    if not wait_until(all_accepted, 300, 3):
        raise failure("apply", refusals[-1])


def _named(changes: list[Change], *verbs: str) -> set[str]:
    """Return the identities in the steps that have one of these verbs."""
    return {name for change in changes if change.step[0] in verbs for name in change.step[1]}


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    want = _placed(state, want)
    kubectl, listed, runs = Kubectl.given(want), ledger.to_list(state, want), _runs(state, want)
    sent, deleted = _named(changes, "apply", "stamp", "rerun"), _named(changes, "delete")
    replaced, restarted = _named(changes, "rerun"), _named(changes, "restart")
    due = [item for name, item in object_updates.to_send(state, want).items() if name in sent]
    first = [item for item in due if item["kind"] in ledger.FOUNDATIONS]
    last = [item for item in due if prerequisites.has_one(item) and identity(item) in state["live"]]
    rest = [item for item in due if item["kind"] not in ledger.FOUNDATIONS and item not in last]
    outdated = [item for item in ledger.entries(state) if identity(item) in deleted]

    # An object is listed before it is made, and until it has gone.
    object_requests.apply(kubectl, [ledger.config_map(want, listed + outdated, runs), *first])
    if deleted or replaced:
        object_requests.delete(kubectl, outdated + [item for item in due if identity(item) in replaced])
        object_requests.apply(kubectl, [ledger.config_map(want, listed, runs)])
    object_requests.await_definitions(kubectl, first, rest)
    if ledger.is_users(want):
        _apply_users(kubectl, want, rest, listed, runs)
    elif rest:
        object_requests.apply(kubectl, rest)
    for item in last:
        prerequisites.wait(kubectl, item)
        object_requests.apply(kubectl, [item])
    if restarted:
        workloads = [item for item in want["objects"] if identity(item) in restarted]
        object_requests.restart(kubectl, workloads, after=[] if ledger.is_users(want) else rest)
