"""Reads the collection's real playbooks and roles into plays of plain tasks."""

import functools
from dataclasses import dataclass, field, replace

import yaml

from provision.transport.runner import PACKAGE
from tests.command.standins import not_simulated

COLLECTION = (PACKAGE / "cluster/playbooks").resolve().parent
VALIDATION = "ansible.builtin.validate_argument_spec"
_OF_A_PLAY = {"name", "hosts", "gather_facts", "environment", "strategy", "throttle", "roles", "tasks", "vars", "tags"}
_OF_A_TASK = {
    "name",
    "when",
    "vars",
    "register",
    "check_mode",
    "changed_when",
    "delegate_to",
    "loop",
    "loop_control",
    "no_log",
    "timeout",
    "tags",
}


@dataclass(frozen=True)
class Task:
    """With the conditions and variables of all that it is within. Tags are ignored, since the driver selects none."""

    role: str = ""
    conditions: tuple[str, ...] = ()
    variables: dict = field(default_factory=dict)
    defaults: dict = field(default_factory=dict)
    action: str = ""
    arguments: dict = field(default_factory=dict)
    keywords: dict = field(default_factory=dict)

    def within(self, entry):
        when = entry.get("when", [])
        conditions = (*self.conditions, *([when] if isinstance(when, str) else when))
        return replace(self, conditions=conditions, variables=self.variables | entry.get("vars", {}))


@dataclass(frozen=True)
class Block:
    tasks: list
    always: list


@dataclass(frozen=True)
class Play:
    hosts: str
    variables: dict
    tasks: list


@functools.cache
def _read(path):
    return yaml.load(path.read_text(), yaml.CSafeLoader)


def _tasks(entries, folder, outer):
    for entry in entries:
        context, (action, *more) = outer.within(entry), sorted(set(entry) - _OF_A_TASK - {"always"})
        if more:
            not_simulated(f"a task with {[action, *more]}")
        if action == "block":
            yield Block(*(list(_tasks(entry.get(part, []), folder, context)) for part in ("block", "always")))
        elif action == "ansible.builtin.import_tasks":
            path = folder / entry[action]
            yield from _tasks(_read(path), path.parent, context)
        else:
            yield replace(context, action=action, arguments=entry[action] or {}, keywords=entry)


def _role(entry, outer):
    name = entry["role"].rpartition(".")[2]
    folder = COLLECTION / "roles" / name
    context = replace(outer.within(entry), role=name, defaults=_read(folder / "defaults/main.yml") or {})
    specification = _read(folder / "meta/argument_specs.yml")["argument_specs"]["main"]["options"]
    yield replace(context, action=VALIDATION, arguments=specification, keywords={"name": "Validating arguments"})
    yield from _tasks(_read(folder / "tasks/main.yml"), folder / "tasks", context)


def _plays(path, variables):
    for entry in _read(path):
        own = variables | entry.get("vars", {})
        if imported := entry.get("ansible.builtin.import_playbook"):
            yield from _plays(path.parent / imported, own)
            continue
        if unknown := set(entry) - _OF_A_PLAY:
            not_simulated(f"a play with {unknown}")
        role_names = [role["role"] for role in entry.get("roles", [])]
        outer = Task(variables=own | {"ansible_play_role_names": role_names})
        roles = [task for role in entry.get("roles", []) for task in _role(role, outer)]
        yield Play(entry["hosts"], own, [*roles, *_tasks(entry.get("tasks", []), path.parent, outer)])


@functools.cache
def load(name):
    return list(_plays(COLLECTION / f"playbooks/{name}.yml", {}))
