"""Filters that turn a role's settings into what its module needs, on the controller."""

import json
from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils import proxy
from ..module_utils.change import Data, Problem, pack
from ..plugin_utils import calico, containerd_toml, downloads


def _plain(value: Any) -> Any:
    """Ansible hands over its own subclasses of dict and str, which tomlkit does not know."""
    return json.loads(json.dumps(value))


def containerd_edit(state: Data, settings: Data) -> str:
    return pack(containerd_toml.containerd_edit(_plain(state), _plain(settings)))


def calico_objects(settings: Data, logins: Data) -> str:
    want = _plain(settings)
    try:
        proxies = proxy.proxies({"proxy": want["proxy"], "logins": logins})
        manifest = downloads.fetch(want["manifest"], want["cache"], proxies, want["ca_bundle"])
        return pack(calico.calico_objects(manifest, want))
    except Problem as problem:
        raise AnsibleFilterError(" ".join(problem.details.values())) from problem


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"containerd_edit": containerd_edit, "calico_objects": calico_objects}
