"""A role's argument spec agrees with the `Settings` of its code. test_variables.py ties the defaults to the spec."""

import ast
import importlib
import inspect
import keyword
import re
from unittest import mock

import pytest

from provision.cluster.plugins.module_utils.core import typed
from provision.cluster.plugins.module_utils.kube import health
from provision.cluster.plugins.plugin_utils.role_settings import ROLES, argument_spec

PLUGINS = "provision.cluster.plugins"
#: What a module adds to the settings at run time.
ADDED = {"consent", "logins", "texts", "edit", "program", "objects", "index", "join_line", "authorities"}
#: Any other annotation is that of a mapping.
SPEC_TYPES = {"str": "str", "Literal": "str", "bool": "bool", "int": "int", "list": "list", "Sequence": "list"}
SPEC_TYPES["Routes"] = SPEC_TYPES["Literal"]


def settings_type(role):
    if role == "health":
        return health.Settings
    module_name = re.findall(r"provision\.cluster\.(\w+):", (ROLES / role / "tasks/main.yml").read_text())[-1]
    if module_name == "objects":
        return importlib.import_module(f"{PLUGINS}.plugin_utils.addons.{role}").Settings
    module = importlib.import_module(f"{PLUGINS}.modules.{module_name}")
    with mock.patch.object(module, "converge") as converge:
        module.main()
    return converge.call_args.args[0].Settings


def annotations(*classes):
    """Read each key's annotation from the source, since node code's TypedDict keeps nothing at run time."""
    written = [cls for cls in classes if cls.__module__ not in (typed.__name__, "builtins")]
    statements = [statement for cls in written for statement in ast.parse(inspect.getsource(cls)).body[0].body]
    fields = [statement for statement in statements if isinstance(statement, ast.AnnAssign)]
    return {field.target.id: ast.unparse(field.annotation) for field in fields if field.target.id not in ADDED}


def spec_type(annotation):
    outermost = next(word for word in re.findall(r"[\w.]+", annotation) if word not in ("NotRequired", "ReadOnly"))
    return SPEC_TYPES.get(outermost, "dict")


@pytest.mark.parametrize("role", sorted(role.name for role in ROLES.iterdir()))
def test_the_spec_and_the_type_agree(role):
    # A keyword, such as storage's `class`, cannot be declared in a class's body.
    options = argument_spec(role)["options"][f"{role}_settings"]["options"]
    options = {key: option for key, option in options.items() if not keyword.iskeyword(key)}
    declared = annotations(*reversed(settings_type(role).__mro__))

    declared_types = {key: spec_type(declared[key]) for key in options if key in declared}
    assert declared_types == {key: option["type"] for key, option in options.items()}
    # A base that several roles share may have optional keys that this role does not offer.
    assert set(annotations(settings_type(role))) <= set(options)
    needed = {key for key, annotation in declared.items() if "NotRequired" not in annotation}
    assert needed <= {key for key, option in options.items() if option.get("required")}
