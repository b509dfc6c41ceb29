"""Gathers a role's settings, which its module takes as one mapping, from the role's Ansible variables."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..module_utils.core.change import Data

ROLES = Path(__file__).resolve().parents[2] / "roles"
#: Returns the value of an Ansible variable, or None for one that is not set.
Reader = Callable[[str], Any]


class Refusal(Exception):
    """A role cannot run with the variables that it was given."""


def plain(value: Any) -> Any:
    """Copy a value into Python's own types. Ansible has subclasses of them, and a class for a vault's text."""
    return json.loads(json.dumps(value, default=str))


def argument_spec(role: str) -> Data:
    """Read the entry point `main` of a role's argument spec."""
    spec: Data = yaml.safe_load((ROLES / role / "meta/argument_specs.yml").read_bytes())["argument_specs"]["main"]
    return spec


def gather(role: str, read: Reader) -> Data:
    """Return `ROLE_settings` if it is set, and otherwise a mapping of the role's flat variables.

    The two are never mixed. The driver plans with its mapping, so the module must get that and no default beside it.
    """
    mapping = read(f"{role}_settings")
    settings: Data = _from_flat_variables(role, read) if mapping is None else plain(mapping)
    return settings


def _from_flat_variables(role: str, read: Reader) -> Data:
    spec = argument_spec(role)["options"][f"{role}_settings"]
    given = _without_unset({key: plain(read(f"{role}_{key}")) for key in spec["options"]})
    missing = [
        f"{role}_{key}" for key, option in spec["options"].items() if option.get("required") and key not in given
    ]
    if missing:
        raise Refusal(f"The role {role} has no default for {', '.join(missing)}. Its README.md says what to set.")

    # Ansible validates a role's variables too, but leaves them as they are, and the text "no" would count as true.
    validator = ArgumentSpecValidator(
        spec["options"], required_by=spec.get("required_by"), required_if=spec.get("required_if")
    )
    checked = validator.validate(given)
    if checked.error_messages:
        raise Refusal(f"The variables that start with {role}_ are not valid: {'; '.join(checked.error_messages)}.")
    settings = _without_unset(checked.validated_parameters)
    if "proxy" in settings:
        settings["proxy"] = _checked_proxy(f"{role}_proxy", settings["proxy"])
    return settings


def _without_unset(settings: Data) -> Data:
    return {key: value for key, value in settings.items() if value is not None}


def _checked_proxy(variable: str, proxy: Data) -> Data:
    """Return the proxy variables by their upper-case names. Refuse a login, since Ansible logs a module's settings."""
    by_name = {name.upper(): value for name, value in proxy.items()}
    for name, value in by_name.items():
        if name not in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY") or not isinstance(value, str):
            raise Refusal(f"{variable} takes HTTP_PROXY, HTTPS_PROXY and NO_PROXY, each as one text. Correct {name}.")
        if "@" in value:
            raise Refusal(
                f"{name} in {variable} holds a login, which Ansible would log. "
                f"Take the login out there, and give the whole URL as {name} in provision_logins."
            )
    return by_name
