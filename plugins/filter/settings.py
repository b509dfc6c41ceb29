"""Filters that turn a role's settings into what its module needs, on the controller.

Each imports its code when it is called. Ansible compiles a collection's imports anew for every task on every node, and
all of them together take a quarter of a second. It also lets the others work where tomlkit is missing.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils.core.change import Data, Problem, pack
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
    from ..plugin_utils.containerd import containerd_toml

    return pack(containerd_toml.containerd_edit(plain(state), plain(settings)))


def addon_objects(settings: Data, logins: Data) -> str:
    """Fetch an add-on's manifests, and return its edited API objects."""
    from ..plugin_utils.addons import addons

    with _for_ansible():
        return pack(addons.objects(plain(settings), plain(logins)))


def fetched(file: Data, settings: Data, logins: Data) -> str:
    """Download a file, or cut some `images` or `packages` out of a bundle, and return the path on the controller."""
    from ..plugin_utils.artifacts import downloads, parcels

    with _for_ansible():
        if "images" in file:
            return str(parcels.images(plain(file["images"]), plain(settings)))
        if "packages" in file:
            return str(parcels.packages(plain(file["packages"]), plain(settings)))
        return str(downloads.fetch_for(plain(file), plain(settings), plain(logins)))


def package_index(settings: Data) -> str:
    """Return the index of a bundle's packages for a node's platform."""
    from ..plugin_utils.artifacts import parcels

    with _for_ansible():
        return pack(parcels.package_index(plain(settings)))


def upkeep_program(settings: Data) -> str:
    """Return the program that a master's timers run. It is the same for any settings."""
    from ..plugin_utils.artifacts import upkeep_program as program

    return pack(program.text())


def with_texts(settings: Data, role: str) -> Data:
    """Add to a role's settings the text of the files that it writes."""
    from ..plugin_utils import templates

    return dict(templates.with_texts(plain(settings), role))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        functions = (containerd_edit, addon_objects, fetched, package_index, upkeep_program, with_texts)
        return {function.__name__: function for function in functions}
