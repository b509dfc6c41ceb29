"""Filters that turn a role's settings into what its module needs, on the controller."""

import contextlib
import json
from collections.abc import Callable, Iterator
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils.core.change import Data, Problem, pack
from ..plugin_utils import templates
from ..plugin_utils.addons import addons
from ..plugin_utils.artifacts import downloads, parcels
from ..plugin_utils.artifacts import upkeep_program as program
from ..plugin_utils.containerd import containerd_toml


def _plain(value: Any) -> Any:
    """Ansible hands over its own subclasses of dict and str, which tomlkit does not know."""
    return json.loads(json.dumps(value))


@contextlib.contextmanager
def _for_ansible() -> Iterator[None]:
    try:
        yield
    except Problem as problem:
        raise AnsibleFilterError(" ".join(problem.details.values())) from problem


def containerd_edit(state: Data, settings: Data) -> str:
    return pack(containerd_toml.containerd_edit(_plain(state), _plain(settings)))


def addon_objects(settings: Data, logins: Data) -> str:
    with _for_ansible():
        return pack(addons.objects(_plain(settings), _plain(logins)))


def fetched(file: Data, settings: Data, logins: Data) -> str:
    """A download's path, or that of a parcel of some of a bundle's `images` or `packages`."""
    file, settings = _plain(file), _plain(settings)
    with _for_ansible():
        if "images" in file:
            return str(parcels.images(file["images"], settings))
        if "packages" in file:
            return str(parcels.packages(file["packages"], settings))
        return str(downloads.fetch_for(file, settings, _plain(logins)))


def package_index(settings: Data) -> str:
    with _for_ansible():
        return pack(parcels.package_index(_plain(settings)))


def upkeep_program(settings: Data) -> str:
    """The program that a master's timers run. It is the same for any settings."""
    return pack(program.text())


def with_texts(settings: Data, role: str) -> Data:
    """Add to a role's settings the text of the files that it writes."""
    return dict(templates.with_texts(_plain(settings), role))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        functions = (containerd_edit, addon_objects, fetched, package_index, upkeep_program, with_texts)
        return {function.__name__: function for function in functions}
