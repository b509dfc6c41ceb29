"""Filters that turn a role's settings into what its module needs, on the controller."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils.core.change import Data, Problem, pack
from ..plugin_utils import templates
from ..plugin_utils.addons import addons
from ..plugin_utils.artifacts import downloads, parcels
from ..plugin_utils.artifacts import upkeep_program as program
from ..plugin_utils.role_settings import plain


@contextlib.contextmanager
def _for_ansible() -> Iterator[None]:
    """Turn a problem into an error that Ansible shows without a traceback."""
    try:
        yield
    except Problem as problem:
        raise AnsibleFilterError(" ".join(str(part) for part in problem.details.values())) from problem


def containerd_edit(state: Data, settings: Data) -> str:
    """Work out containerd's new files. A node has no library that edits TOML."""
    # Imported here, so that the other filters work on a controller that lacks tomlkit.
    from ..plugin_utils.containerd import containerd_toml

    return pack(containerd_toml.containerd_edit(plain(state), plain(settings)))


def addon_objects(settings: Data, logins: Data) -> str:
    """Fetch an add-on's manifests, and return its edited API objects."""
    with _for_ansible():
        return pack(addons.objects(plain(settings), plain(logins)))


def fetched(file: Data, settings: Data, logins: Data) -> str:
    """Download a file, or cut some `images` or `packages` out of a bundle, and return the path on the controller."""
    file, settings = plain(file), plain(settings)
    with _for_ansible():
        if "images" in file:
            return str(parcels.images(file["images"], settings))
        if "packages" in file:
            return str(parcels.packages(file["packages"], settings))
        return str(downloads.fetch_for(file, settings, plain(logins)))


def package_index(settings: Data) -> str:
    """Return the index of a bundle's packages for a node's platform."""
    with _for_ansible():
        return pack(parcels.package_index(plain(settings)))


def upkeep_program(settings: Data) -> str:
    """Return the program that a master's timers run. It is the same for any settings."""
    return pack(program.text())


def with_texts(settings: Data, role: str) -> Data:
    """Add to a role's settings the text of the files that it writes."""
    return dict(templates.with_texts(plain(settings), role))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        functions = (containerd_edit, addon_objects, fetched, package_index, upkeep_program, with_texts)
        return {function.__name__: function for function in functions}
