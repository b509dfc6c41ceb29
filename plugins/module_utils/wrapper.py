"""Runs a concern as an Ansible module: look, compare, ask, act, and look again.

A concern is a file with `observe()`, a pure `diff(state, want)` and `apply(state, want, changes)`.
The driver calls the same `diff` to plan.
"""

from __future__ import annotations

import errno
import json
import os
from typing import Any, Callable, overload

from ansible.module_utils.basic import AnsibleModule

from .core import step_lock
from .core.change import Change, Data, Held, Problem, disk_full, unpack
from .core.concern import Convergence, NodeConcern, SettingsT, StateT
from .core.logins import redact
from .core.scrub import scrub
from .vendors import gpu_access, reloads


def printable(value: Any) -> Any:
    """Files on a node may hold bytes that are not UTF-8, and Ansible's results may not."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="surrogateescape").decode(errors="replace"))


def answer(work: Callable[[AnsibleModule], Data], **arguments: Data) -> None:
    """Run a module's work, and turn whatever stops it into a problem that the driver can show."""
    module = AnsibleModule(arguments, supports_check_mode=True)
    os.umask(0o022)
    try:
        result = work(module)
    except Problem as problem:
        result = {"problem": problem.details}
    except OSError as error:
        fix = "Correct this on the node, then run the same command again."
        result = {"problem": Problem("step-failed", f"{error}.", fix=fix).details}
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            result = {"problem": disk_full(str(error)).details}
    if "problem" in result:
        result["problem"] = {key: redact(text) for key, text in result["problem"].items()}
        result["problem"]["evidence"] = scrub(result["problem"]["evidence"])
        result["msg"] = " ".join(result["problem"][part] for part in ("message", "evidence", "fix"))
    (module.fail_json if "msg" in result else module.exit_json)(**printable(result))


def _result(changes: list[Change]) -> Data:
    shown = "\n".join(f"{change.target}: {change.summary}\n{change.diff}".rstrip() for change in changes)
    return {"changed": bool(changes), "changes": [change.public() for change in changes], "diff": {"prepared": shown}}


def _lacking(changes: list[Change], want: Data) -> list[str]:
    return sorted({kind for change in changes for kind in change.consent} - set(want["consent"]))


def _held(changes: list[Change], want: Data) -> Data:
    message = f"These changes are held: provision_consent lacks {', '.join(_lacking(changes, want))}."
    return {**_result(changes), "changed": False, "held": True, "msg": message}


@overload
def converge(
    concern: NodeConcern[StateT, SettingsT], *, packed: str = "", look_again: bool = True, **secrets: Data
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
    """Be a concern's module.

    `observe` replaces the concern's own when looking depends on what is wanted. `secrets` are arguments that
    join the settings but stay out of logs, and `packed` names one more that `change.pack` has wrapped.
    """
    name = concern.__name__.rpartition(".")[2]
    if packed:
        secrets[packed] = {"type": "str", "required": True}

    def work(module: AnsibleModule) -> Data:
        want = {**module.params["settings"], **{key: module.params[key] for key in [*secrets, "consent"]}}
        if packed:
            want[packed] = unpack(want[packed])

        def look() -> tuple[Data, list[Change]]:
            state = observe(want) if observe else concern.observe()
            changes = concern.diff(state, want)
            if changes:
                reloads.ask_consent(name, changes, gpu_access.observe())
            return state, changes

        if module.check_mode:
            return {**_result(look()[1]), "dry_run": True}
        with step_lock.alone(name):
            state, changes = look()
            if _lacking(changes, want):
                return _held(changes, want)
            if changes:
                try:
                    concern.apply(state, want, changes)
                except Held as held:
                    return _held([*look()[1], held.change], want)
                left = look()[1] if look_again else []
                if left:
                    evidence = "\n".join(f"{change.target}: {change.summary}\n{change.diff}".strip() for change in left)
                    fix = "Look for another setting or tool on this node that overrides ours."
                    raise Problem("change-did-not-hold", "A change was made but did not take effect.", evidence, fix)
        return {**_result(changes), "dry_run": False}

    answer(
        work,
        settings={"type": "dict", "required": True},
        consent={"type": "list", "elements": "str", "default": []},
        **{key: {**spec, "no_log": True} for key, spec in secrets.items()},
    )
