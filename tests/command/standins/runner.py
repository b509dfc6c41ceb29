"""Stand-ins for `Runner` and `Locks`, which are all of a session's contact with nodes.

Every play runs task by task across its hosts, which is one of the orders that a free strategy allows.
"""

import contextlib
import re
import time

import jinja2
from ansible.errors import AnsibleFilterError, AnsibleLookupError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from provision.transport.events import Event
from provision.transport.inventory import build
from provision.transport.locks import Answer
from provision.transport.looks import TASKS
from provision.transport.runner import _MODULES
from tests.command.standins import modules, not_simulated, plain, playbooks
from tests.command.standins.templates import Scope

_CENSORED = "the output has been hidden due to the fact that 'no_log: true' was specified for this result"


def _no_route(host):
    return {"unreachable": True, "msg": f"ssh: connect to host {host} port 22: No route to host"}


class _PlaybookRun:
    def __init__(self, world, inventory, secrets, listen, check):
        self._world, self._listen, self._check = world, listen, check
        children = inventory["all"]["children"]
        self._groups = {name: list(group["hosts"]) for name, group in children.items()}
        self._groups["all"] = [host for group in children.values() for host in group["hosts"]]
        self._variables = {
            host: plain(inventory["all"]["vars"] | own | secrets.get(host, {}))
            | {"inventory_hostname": host, "groups": self._groups, "group_names": [name], "ansible_check_mode": check}
            for name, group in children.items()
            for host, own in group["hosts"].items()
        }
        self._failed, self._unreachable = set(), set()

    def play(self, play):
        pattern = Scope({}, play.variables).render(play.hosts)
        found = re.fullmatch(r"(\w+)(\[0\])?(?::&(\w+))?", pattern) or not_simulated(f"the pattern {pattern}")
        hosts = self._groups[found[1]][: 1 if found[2] else None]
        self._run_all(play.tasks, [host for host in hosts if host in self._groups[found[3] or "all"]])

    def _run_all(self, tasks, hosts):
        for task in tasks:
            hosts = [host for host in hosts if host not in self._failed | self._unreachable]
            if isinstance(task, playbooks.Block):
                self._run_all(task.tasks, hosts)
                failed, self._failed = self._failed, set()
                self._run_all(task.always, hosts)
                self._failed |= failed
            else:
                for host in hosts:
                    self._run(task, host)

    def _tell(self, status, host, task, result):
        module = task.action.rpartition(".")[2] if task.action.startswith(_MODULES) else ""
        self._listen(Event(status, host, task.role, task.keywords["name"], module, result, time.time()))

    def _run(self, task, host):
        variables = self._variables[host]
        self._tell("start", host, task, {})
        try:
            result = self._result(task, variables)
        except (AnsibleFilterError, AnsibleLookupError) as error:
            result = {"failed": True, "msg": str(error)}
        if "register" in task.keywords:
            variables[task.keywords["register"]] = result
        if result.get("skipped"):
            return
        status = "unreachable" if result.get("unreachable") else "failed" if result.get("failed") else "ok"
        {"unreachable": self._unreachable, "failed": self._failed}.get(status, set()).add(host)
        self._tell(status, host, task, {"censored": _CENSORED} if task.keywords.get("no_log") else result)

    def _result(self, task, variables):
        scope, keywords = Scope(variables, task.variables, task.defaults), task.keywords
        # Ansible works out a loop before it looks at the conditions, and forgives only an undefined variable.
        with contextlib.suppress(jinja2.UndefinedError):
            scope.render(keywords.get("loop"))
        if not all(map(scope.evaluate, task.conditions)):
            return {"skipped": True}
        if task.action == playbooks.VALIDATION:
            given = {name: scope[name] for name in task.arguments if name in scope}
            errors = ArgumentSpecValidator(task.arguments).validate(given, validate_role_argument_spec=True)
            return {"failed": bool(errors.error_messages), "msg": "\n".join(errors.error_messages)}
        if task.action == "ansible.builtin.set_fact":
            variables.update(scope.render(task.arguments))
            return {}
        reached = self._variables[scope.render(keywords["delegate_to"])] if "delegate_to" in keywords else variables
        node = self._world.reach(reached.get("ansible_host"))
        if node is None:
            return _no_route(reached["ansible_host"])
        result = {"skipped": True}
        for item in scope.render(keywords["loop"]) if "loop" in keywords else [None]:
            arguments = Scope(variables | {"item": item}, task.variables, task.defaults).render(task.arguments)
            result = modules.run(node, task, plain(arguments), keywords.get("check_mode", self._check))
        return result


class Runner:
    programs = None

    def __init__(self, world):
        self._world = world

    def connect(self, targets, password):
        """There is no connection to open."""

    def close(self):
        """There is none to close."""

    def look(self, look, requests, password, listen):
        self._world.playbooks.append(look)
        for host, (target, request) in requests.items():
            listen(Event("start", host, "", TASKS[look], look, {}, time.time()))
            node = self._world.reach(target.entry and target.entry.host)
            result = modules.take_look(node, look, plain(request)) if node else _no_route(target.entry.host)
            status = "unreachable" if node is None else "failed" if "msg" in result else "ok"
            listen(Event(status, host, "", TASKS[look], look, result, time.time()))

    def play(self, playbook, hosts, secrets, listen, check):
        self.play_inventory(playbook, build(hosts), secrets, listen, check)

    def play_inventory(self, playbook, inventory, secrets, listen, check):
        self._world.playbooks.append(playbook)
        run = _PlaybookRun(self._world, inventory, secrets, listen, check)
        for play in playbooks.load(playbook):
            run.play(play)


class Locks:
    run = "simulated"

    def __init__(self, world):
        self._world, self._answers = world, {}

    def take(self, targets, password, waiting):
        for target in [target for target in targets if target.alias not in self._answers]:
            if node := self._world.reach(target.entry and target.entry.host):
                self._world.locked.append(node.name)
                self._answers[target.alias] = Answer("refused" if node.locked_by else "held", node.locked_by, node.name)

    def answer(self, target):
        return self._answers.get(target.alias, Answer())

    def forget(self, target):
        self._answers.pop(target.alias, None)

    def close(self, password):
        self._answers.clear()
