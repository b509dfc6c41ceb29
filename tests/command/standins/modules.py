"""Runs the collection's real modules on a simulated node, and stands in for the few of Ansible's own."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.parameters import remove_values

from provision.cluster.plugins.module_utils import wrapper
from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.inspection import asked_looks
from tests.command.standins import not_simulated, plain, playbooks, system_calls
from tests.command.standins.programs import Hang

_PACKAGE = "provision.cluster.plugins.modules"
_CONVERGE = wrapper.converge


@dataclass(frozen=True)
class Effect:
    """One call of a concern's `apply`, whether or not it ended well. `role` is the module's name outside a role."""

    node: str
    role: str
    #: Each as "target: summary".
    changes: tuple[str, ...]


class Crash(BaseException):
    """A module has raised an exception. That is a bug in it or in a stand-in, so it ends the test."""


class _Ended(BaseException):
    def __init__(self, result):
        self.result = result


class _AnsibleModule:
    """A stand-in that checks arguments and hides secrets with Ansible's own code."""

    def __init__(self, arguments, check_mode, specification, supports_check_mode):
        checked = ArgumentSpecValidator(specification).validate(arguments)
        self.params, self.check_mode, self._secrets = checked.validated_parameters, check_mode, checked._no_log_values
        if checked.error_messages:
            raise ValueError(checked.error_messages)

    def exit_json(self, **result):
        raise _Ended(remove_values(result, self._secrets) if self._secrets else result)

    def fail_json(self, **result):
        self.exit_json(failed=True, **result)


def _broken(name):
    return Problem("step-failed", f"The step {name} was broken by the test.", fix="Mend it.")


class _Watched:
    """A concern whose `apply` is logged, and can be broken."""

    def __init__(self, concern, node, module, role):
        self._concern, self._node, self._role = concern, node, role or module
        self._fault = node.broken_steps.get(module) or node.broken_steps.get(role)

    def __getattr__(self, name):
        return getattr(self._concern, name)

    def apply(self, state, want, changes):
        if self._fault == "fails":
            raise _broken(self._role)
        if self._fault != "does nothing":
            shown = tuple(f"{change.target}: {change.summary}" for change in changes)
            self._node.world.effects.append(Effect(self._node.name, self._role, shown))
            self._concern.apply(state, want, changes)


@functools.cache
def _code(name):
    path = playbooks.COLLECTION / f"plugins/modules/{name}.py"
    return compile(path.read_text(), str(path), "exec")


def run_module(node, name, arguments, check=False, role=""):
    """The result of one of the collection's modules."""

    def converge(concern, *more, **named):
        _CONVERGE(_Watched(concern, node, name, role), *more, **named)

    code, module = _code(name), functools.partial(_AnsibleModule, arguments, check)
    if name in node.broken_steps and "converge" not in code.co_names:
        return {"failed": True, "problem": _broken(name).details}
    node.world.settle()
    try:
        with mock.patch.multiple(wrapper, AnsibleModule=module, converge=converge), system_calls.on(node):
            exec(code, {"__name__": "__main__", "__package__": _PACKAGE})
    except _Ended as ended:
        return plain(ended.result)
    except Hang:
        return {"failed": True, "msg": "The action failed to execute in the expected time frame and was terminated"}
    except Exception as error:
        raise Crash(f"{name} on {node.name}") from error
    raise Crash(f"{name} gave no result")


def take_look(node, look, request):
    """The answer to a look that the driver asks for."""
    if look in node.broken_steps:
        return {"msg": "", "problem": _broken(look).details}
    node.world.settle()
    try:
        with system_calls.on(node):
            return json.loads(asked_looks.answer(look, request))
    except Hang:
        return {"msg": "Error: no answer within 300 seconds."}
    except Exception as error:
        raise Crash(f"{look} on {node.name}") from error


def _run_builtin(node, name, arguments):
    match name, arguments:
        case "file", {"state": "directory"}:
            node.disk.make_folder(arguments["path"])
        case "file", {"state": "absent"}:
            node.disk.remove(arguments["path"])
        case "copy", _:
            node.disk.write(arguments["dest"], Path(arguments["src"]).read_bytes())
        case "fetch", _:
            Path(arguments["dest"]).write_bytes(node.disk.entry(arguments["src"]).content)
        case "reboot", _:
            node.world.effects.append(Effect(node.name, "reboot", ()))
            node.reboot()
        case _:
            not_simulated(f"ansible.builtin.{name} with {arguments}")


def run(node, task, arguments, check):
    collection, _, name = task.action.rpartition(".")
    if collection == "provision.cluster":
        return run_module(node, name, arguments, check, task.role)
    if not check:
        _run_builtin(node, name, arguments)
    return {"changed": True}
