"""Works out what a restart of kubelet with other settings would do to the node's pods, and asks consent for it."""

from __future__ import annotations

from typing import Iterator, Mapping

from ...core.change import Change, Problem, some
from ...core.consent import OPERATOR_SETTING, REMOVE_SETTINGS, RUNTIME_RESTART
from ...core.typed import NotRequired
from ...kube import amounts
from . import checkpoint, load, options
from .options import CPU_POLICY, POLICIES, Options

#: The consent to leave a node's pods less than they need.
LESS_ALLOCATABLE = "less-allocatable"
#: The step of the change that removes the checkpoint. The other changes here only ask.
RENEW, _ASK = "renew the checkpoint", "ask"
NOT_DRAINED = "node-not-drained"


class Kubelet(options.Kubelet):
    """Names the part of the kubelet concern's state that is read here."""

    checkpoint: NotRequired[checkpoint.State]
    #: It is None before the join, and while the API server does not say.
    load: NotRequired[load.State | None]


def _saved_policy(state: Kubelet) -> str | None:
    return state["checkpoint"]["policy"] if "checkpoint" in state else None


def is_blocked_by_its_checkpoint(state: Kubelet) -> bool:
    """Tell whether kubelet refuses its checkpoint, with the settings that are in force."""
    in_force = options.in_force(state).policy(CPU_POLICY)
    return _saved_policy(state) not in (None, in_force) and not options.is_wrapped(state)


def _pinned_for_the_system(settings: Options) -> int:
    """Count the CPUs that the static policy gives to no pod for itself. It rounds the reservation up."""
    return -(-settings.reserved()[amounts.CPU] // 1000)


def manager_changes(state: Kubelet, flags: Mapping[str, str]) -> Iterator[str]:
    """Yield each difference that these flags of ours would make to the CPU and topology managers."""
    before, after = options.in_force(state), options.operators(state).with_ours(flags)
    if options.is_wrapped(state) and not state["running_flags"]:
        before = options.operators(state).with_ours(options.ours(state))
    for name in POLICIES:
        if before.policy(name) != after.policy(name):
            yield f"{name} goes from {before.policy(name)} to {after.policy(name)}"
    if before.policy(CPU_POLICY) != after.policy(CPU_POLICY):
        return
    if is_blocked_by_its_checkpoint(state):
        yield f"kubelet's checkpoint was not made under the policy {after.policy(CPU_POLICY)}"
    elif after.policy(CPU_POLICY) == "static" and _pinned_for_the_system(before) != _pinned_for_the_system(after):
        yield f"the reserved CPUs go from {_pinned_for_the_system(before)} to {_pinned_for_the_system(after)}"


def shortages(state: Kubelet, flags: Mapping[str, str]) -> dict[str, str]:
    """Say, for each resource, why the node's pods would not fit under these flags of ours."""
    after = options.operators(state).with_ours(flags)
    soft_threshold = after.entries(options.SOFT_EVICTION).get("memory.available", "")
    return load.shortages(state.get("load"), options.in_force(state).reserved(), after.reserved(), soft_threshold)


def _overrides(state: Kubelet, flags: Mapping[str, str]) -> Iterator[Change]:
    """Ask before a new flag of ours beats another value in kubelet's file, and before a policy of ours goes."""
    operators, ours = options.operators(state), options.ours(state)
    theirs = {name: value for name, value in operators.file.items() if name not in operators.flags}
    for name, value in flags.items():
        if name not in ours and theirs.get(name, value) != value:
            summary, shown = f"Override your value of {options.KEYS[name]}", f"-{theirs[name]}\n+{value}"
            yield Change("kubelet's settings", summary, shown, [OPERATOR_SETTING], step=_ASK)
    for name in POLICIES:
        if name in ours and name not in flags and ours[name] != operators.policy(name):
            yield Change("kubelet's settings", f"Drop our {name}", f"-{ours[name]}", [REMOVE_SETTINGS], step=_ASK)


def changes(state: Kubelet, flags: Mapping[str, str]) -> list[Change]:
    """Return the changes that go with a restart of a member's kubelet, under these flags of ours."""
    due = list(_overrides(state, flags))
    reasons = shortages(state, flags).values()
    if reasons:
        shown = "\n".join(["Pods may be ended, and may not fit here again:", *reasons])
        summary, consent = "Reserve more than the pods leave free", [RUNTIME_RESTART, LESS_ALLOCATABLE]
        due.append(Change("Allocatable", summary, shown, consent, step=_ASK, stops_pods=True))
    differences = "\n".join(manager_changes(state, flags))
    if differences and "checkpoint" in state:
        summary = "Remove the CPU manager's checkpoint, with the node drained and kubelet stopped"
        path = state["checkpoint"]["path"]
        due.append(Change(path, summary, differences, [RUNTIME_RESTART], step=RENEW, stops_pods=True))
    return due


def may_change_managers(state: Kubelet) -> bool:
    """Tell whether no pod is in the way. kubelet would admit each anew, and end those that it cannot place.

    A cordoned node counts as drained, since pods that tolerate the cordon come straight back. A kubelet that refuses
    its checkpoint has no other way to start.
    """
    measured = state.get("load")
    is_drained = bool(measured and (measured["cordoned"] or not measured["movable"]))
    return is_drained or is_blocked_by_its_checkpoint(state)


def how_to_drain(name: str) -> str:
    return (
        f"On the master run `kubectl drain {name} --ignore-daemonsets`. Run the same command again here, and then "
        f"`kubectl uncordon {name}` there."
    )


def require_a_drain(state: Kubelet, name: str) -> None:
    """Refuse to change the managers under pods."""
    if not may_change_managers(state):
        measured = state.get("load")
        evidence = some(measured["movable"]) if measured else "The API server does not say which pods it has."
        message = "kubelet's CPU and topology managers change only on a drained node."
        raise Problem(NOT_DRAINED, message, evidence, how_to_drain(name))
