"""Runs a concern as an Ansible module: look, compare, ask, act, and look again.

`core/concern.py` says what a concern is. This is the only node code that knows Ansible.
"""

from __future__ import annotations

import os
from typing import Any, Callable, Mapping, overload

from ansible.module_utils.basic import AnsibleModule

from .core import answers, step_lock
from .core.change import Change, Data, Held, Problem, PublishedChange, unpack
from .core.concern import Convergence, NodeConcern, SettingsT, StateT
from .core.typed import NotRequired, TypedDict
from .vendors import gpu_access, reloads


class Result(TypedDict):
    """What a concern's module returns, unless a problem stops it."""

    changed: bool
    changes: list[PublishedChange]
    #: The same changes, as Ansible's --diff shows them.
    diff: dict[str, str]
    dry_run: NotRequired[bool]
    #: The changes wait for consent, and `msg` says for which.
    held: NotRequired[bool]
    msg: NotRequired[str]


def answer(work: Callable[[AnsibleModule], Mapping[str, object]], **arguments: Data) -> None:
    """Run a module's work, and turn whatever stops it into a problem that the driver can show.

    `arguments` are Ansible's specifications of the module's arguments. A result with a `msg` counts as failed.
    """
    module = AnsibleModule(arguments, supports_check_mode=True)
    os.umask(0o022)
    result = answers.of(lambda: work(module))
    if "msg" in result:
        module.fail_json(**result)
    else:
        module.exit_json(**result)


def _described(changes: list[Change]) -> str:
    return "\n".join(f"{change.target}: {change.summary}\n{change.diff}".rstrip() for change in changes)


def _result(changes: list[Change]) -> Result:
    published = [change.public() for change in changes]
    return {"changed": bool(changes), "changes": published, "diff": {"prepared": _described(changes)}}


def _lacking_consent(changes: list[Change], given: list[str]) -> list[str]:
    return sorted({kind for change in changes for kind in change.consent if kind not in given})


def _held(changes: list[Change], given: list[str]) -> Result:
    message = f"These changes are held: provision_consent lacks {', '.join(_lacking_consent(changes, given))}."
    return {**_result(changes), "changed": False, "held": True, "msg": message}


def _did_not_hold(changes: list[Change]) -> Problem:
    fix = "Look for another setting or tool on this node that overrides ours."
    return Problem("change-did-not-hold", "A change was made but did not take effect.", _described(changes), fix)


@overload
def converge(
    concern: NodeConcern[StateT, SettingsT],
    observe: None = None,
    *,
    packed: str = "",
    look_again: bool = True,
    **secrets: Data,
) -> None: ...


@overload
def converge(
    concern: Convergence[StateT, SettingsT],
    observe: Callable[[SettingsT], StateT],
    *,
    packed: str = "",
    look_again: bool = True,
    **secrets: Data,
) -> None: ...


def converge(
    concern: Any,
    observe: Callable[[Any], Any] | None = None,
    *,
    packed: str = "",
    look_again: bool = True,
    **secrets: Data,
) -> None:
    """Run a concern as this process's Ansible module.

    - `observe` replaces the concern's own, when looking depends on what is wanted.
    - `secrets` specify further arguments, which join the settings but stay out of logs.
    - `packed` names one more such argument, which `change.pack` has encoded.
    - `look_again` makes it a failure if any change is still due afterwards.
    """
    name = concern.__name__.rpartition(".")[2]
    if packed:
        secrets[packed] = {"type": "str", "required": True}

    def look(want: Data) -> tuple[object, list[Change]]:
        state = observe(want) if observe else concern.observe()
        changes = concern.diff(state, want)
        if changes:
            reloads.ask_consent(name, changes, gpu_access.observe())
        return state, changes

    def changes_due(want: Data) -> list[Change]:
        return look(want)[1]

    def act(want: Data) -> Result:
        state, changes = look(want)
        if _lacking_consent(changes, want["consent"]):
            return _held(changes, want["consent"])
        if changes:
            try:
                concern.apply(state, want, changes)
            except Held as held:
                others = [change for change in changes_due(want) if change.summary != held.change.summary]
                return _held([*others, held.change], want["consent"])
            still_due = changes_due(want) if look_again else []
            if still_due:
                raise _did_not_hold(still_due)
        return {**_result(changes), "dry_run": False}

    def work(module: AnsibleModule) -> Result:
        want = {**module.params["settings"], **{key: module.params[key] for key in [*secrets, "consent"]}}
        if packed:
            want[packed] = unpack(want[packed])
        if module.check_mode:
            return {**_result(changes_due(want)), "dry_run": True}
        with step_lock.beside_others() if want.get("unlocked") else step_lock.alone(name):
            return act(want)

    answer(
        work,
        settings={"type": "dict", "required": True},
        consent={"type": "list", "elements": "str", "default": []},
        **{key: {**spec, "no_log": True} for key, spec in secrets.items()},
    )
