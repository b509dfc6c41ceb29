"""A stand-in for Ansible's templating: Jinja with the collection's real plugins, and values that keep their types."""

import functools
import hashlib
import os
import re
from types import SimpleNamespace

import jinja2
import jinja2.meta

from provision.cluster.plugins.filter.settings import FilterModule
from provision.cluster.plugins.lookup.settings import LookupModule
from tests.command.standins import not_simulated


class _Undefined(jinja2.ChainableUndefined, jinja2.StrictUndefined):
    """An error once it is used, but not for `default` after an attribute of it."""


_JINJA = jinja2.Environment(undefined=_Undefined)
_JINJA.filters |= {f"provision.cluster.{name}": function for name, function in FilterModule().filters().items()}
_JINJA.filters["expanduser"] = os.path.expanduser
_JINJA.filters["hash"] = lambda text, algorithm: hashlib.new(algorithm, text.encode()).hexdigest()


@functools.cache
def _compiled(expression):
    names = jinja2.meta.find_undeclared_variables(_JINJA.parse(f"{{{{ {expression} }}}}"))
    return _JINJA.compile_expression(expression, undefined_to_none=False), names


class Scope:
    """`given` values are taken as they are. Those `written` in a playbook are templates, evaluated when used.

    So are a role's `defaults`, which count only where neither of the others has the name.
    """

    def __init__(self, given, written, defaults=()):
        self._given, self._written, self._defaults = given, written, defaults

    def __contains__(self, name):
        return name in self._written or name in self._given or name in self._defaults

    def __getitem__(self, name):
        if name in self._written:
            return self.render(self._written[name])
        return self._given[name] if name in self._given else self.render(self._defaults[name])

    def _lookup(self, plugin, term):
        if plugin != "provision.cluster.settings":
            not_simulated(f"the lookup {plugin}")
        # This scope hands out values that are rendered already.
        templar = SimpleNamespace(template=lambda value: value)
        return LookupModule(templar=templar).run([term], self)[0]

    def evaluate(self, expression):
        compiled, names = _compiled(expression)
        value = compiled({name: self[name] for name in names if name in self}, lookup=self._lookup)
        if isinstance(value, jinja2.Undefined):
            raise jinja2.UndefinedError(f"{expression} is undefined")
        return value

    def render(self, value):
        if isinstance(value, dict):
            return {key: self.render(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(self.render, value))
        if not isinstance(value, str):
            return value
        pieces = re.split(r"\{\{ (.*?) \}\}", value.strip(), flags=re.S)
        if len(pieces) == 3 and not pieces[0] + pieces[2]:
            return self.evaluate(pieces[1])
        return "".join(str(self.evaluate(piece)) if index % 2 else piece for index, piece in enumerate(pieces))
