"""The Ansible inventory: how to reach each node, and each role's variables."""

import shlex
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import yaml

from provision.cluster.plugins.module_utils.core.change import Data
from provision.config.nodes import destination
from provision.model.desired import Desired, Node
from provision.model.snapshot import Target
from provision.transport import ssh_config

FORMAT = 1
READY_SECONDS = 600
_SSH_OPTIONS = ("BatchMode=yes", "ServerAliveInterval=10", "ServerAliveCountMax=3")


def _through(jumps: str, key: Path | None) -> str:
    """Not ProxyJump, whose own connection would get neither our key nor our options, and would prompt."""
    *earlier, last = jumps.split(",")
    user, host, port = destination(last)
    options = [*_SSH_OPTIONS, ssh_config.host_key_option(host, user, port)]
    words = ["ssh", "-oConnectTimeout=10", *(f"-o{option}" for option in options)]
    words += ["-i", str(key)] if key else []
    words += ["-J", ",".join(earlier)] if earlier else []
    return f"ProxyCommand={shlex.join([*words, f'ssh://{last}']).replace('%', '%%')} -W %h:%p"


def connection(target: Target) -> Data:
    become = {"ansible_become": True, "ansible_become_method": "provision.cluster.root"}
    entry, config = target.entry, target.config
    if entry is None:
        return {"ansible_connection": "local", "ansible_python_interpreter": sys.executable, **become}
    user, port = entry.user or config.ssh_user, entry.port or config.ssh_port
    options = [*_SSH_OPTIONS, ssh_config.host_key_option(entry.host, user, port)]
    options += [_through(config.ssh_jump, config.ssh_key)] if config.ssh_jump else []
    variables = {
        "ansible_connection": "ssh",
        "ansible_host": entry.host,
        "ansible_user": user,
        "ansible_port": port,
        "ansible_ssh_private_key_file": config.ssh_key and str(config.ssh_key),
        "ansible_ssh_common_args": shlex.join(word for option in options for word in ("-o", option)),
        "ansible_python_interpreter": config.node_python,
    }
    return {name: value for name, value in variables.items() if value} | become


def ssh_command(target: Target, options: list[str]) -> list[str]:
    """The connection that Ansible makes from the same variables."""
    given = connection(target)
    flags = {"-l": "ansible_user", "-p": "ansible_port", "-i": "ansible_ssh_private_key_file"}
    chosen = [word for flag, name in flags.items() if name in given for word in (flag, str(given[name]))]
    return ["ssh", "-T", *options, *chosen, *shlex.split(given["ansible_ssh_common_args"]), "--", given["ansible_host"]]


def build(hosts: Iterable[tuple[str, Target, Data]]) -> Data:
    """An inventory from each host's name, target and variables."""
    groups: Data = {"masters": {"hosts": {}}, "workers": {"hosts": {}}}
    for name, target, variables in hosts:
        groups[f"{target.role}s"]["hosts"][name] = connection(target) | variables
    return {"all": {"vars": {"provision_format": FORMAT}, "children": groups}}


def host_names(desired: Desired) -> dict[str, Node]:
    """Nodes by inventory name: their own, unless two share it. The master that serves this run is first."""
    counts = Counter(node.name for node in desired.nodes)
    nodes = sorted(desired.nodes, key=lambda node: node is not desired.master)
    return {node.name if counts[node.name] == 1 else node.seen.target.alias: node for node in nodes}


def role_settings(
    desired: Desired, node: Node, chosen: Mapping[str, Collection[str]], awaited: Collection[str]
) -> dict[str, Data]:
    """The node's own roles, and on the node that talks to the API the cluster's too.

    `chosen` gives the Nodes of each role that works on Node objects.
    """
    if node is not desired.gateway:
        return node.settings
    by_node: dict[str, Data] = {
        "labels": desired.labels,
        "shared_devices": desired.shared,
        "plugin_restart": desired.plugin_pods,
    }
    on_objects = {
        role: {"nodes": {name: by_node[role][name] for name in names}} for role, names in chosen.items() if names
    }
    health = {
        "nodes": list(awaited),
        "workloads": desired.workloads,
        "devices": {name: resource for name, resource in desired.devices.items() if name in awaited},
        "schedulers": desired.schedulers,
        "trial_image": desired.pause_image,
        "seconds": READY_SECONDS,
    }
    return node.settings | desired.addons | on_objects | {"health": health}


def variables(settings: Mapping[str, Data]) -> Data:
    return {"provision_roles": list(settings), **{f"{role}_settings": value for role, value in settings.items()}}


def resolved(desired: Desired) -> Data:
    """Every role on every node."""
    chosen: dict[str, Collection[str]] = {"labels": desired.labels, "shared_devices": desired.shared}
    return build(
        (name, node.seen.target, variables(role_settings(desired, node, chosen, desired.labels)))
        for name, node in host_names(desired).items()
    )


class _Dumper(yaml.SafeDumper):
    """Tags every string value !unsafe, so that Ansible never takes a user's text for a template."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def serialize_node(self, node: yaml.Node, parent: yaml.Node | None, index: object) -> None:
        if node.tag == self.DEFAULT_SCALAR_TAG and not (isinstance(parent, yaml.MappingNode) and index is None):
            # Under that tag Ansible would read "3" or "true" as another type. Such text holds no template.
            untagged = self.resolve(yaml.ScalarNode, node.value, (True, False))  # type: ignore[no-untyped-call]
            node.tag = "!unsafe" if untagged == node.tag else node.tag
        super().serialize_node(node, parent, index)


def dump(inventory: Data) -> str:
    return yaml.dump(inventory, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
