"""Builds the Ansible inventory: how to reach each node, and each role's variables."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import TypedDict

from provision import features
from provision.cluster.plugins.module_utils.kube import health
from provision.cluster.plugins.module_utils.kubeadm import api_address
from provision.cluster.plugins.plugin_utils import slices
from provision.features.cluster_roles import HEALTH, NodeObjectRole
from provision.features.kubernetes.membership import API_ADDRESS
from provision.model.desired import Desired, Node, RoleSettings
from provision.model.snapshot import Target
from provision.transport import connection

FORMAT = 1
#: How long a run waits for the cluster to become ready.
READY_SECONDS = 600
#: How long a worker waits for a master on which nothing happens. The slices of a job do not start together.
MASTER_WAIT_SECONDS = 120
PORTABLE_CACHE = "~/.cache/provision/downloads"

#: The Ansible variables of one host.
Variables = dict[str, object]
#: The hosts of a playbook by their names in its inventory, each with its Ansible variables.
Hosts = Mapping[str, tuple[Target, Mapping[str, object]]]


class Group(TypedDict):
    hosts: dict[str, Variables]


class TopGroup(TypedDict):
    vars: Variables
    children: dict[str, Group]


class Inventory(TypedDict):
    all: TopGroup


def build(hosts: Hosts, sharing: connection.Sharing | None = None) -> Inventory:
    """Make an inventory. With `sharing`, Ansible reaches the nodes through a command's own connections."""
    groups: dict[str, Group] = {"masters": {"hosts": {}}, "workers": {"hosts": {}}}
    for name, (target, host_variables) in hosts.items():
        groups[f"{target.role}s"]["hosts"][name] = {**connection.variables(target, sharing), **host_variables}
    return {"all": {"vars": {"provision_format": FORMAT}, "children": groups}}


def host_names(desired: Desired) -> dict[str, Node]:
    """Return the nodes by their names in the inventory, with the master that serves this run first.

    A node goes by its own name, unless two share it.
    """
    counts = Counter(node.name for node in desired.nodes)
    nodes = sorted(desired.nodes, key=lambda node: node is not desired.master)
    return {node.name if counts[node.name] == 1 else node.seen.target.alias: node for node in nodes}


def role_settings(
    desired: Desired, node: Node, chosen: Mapping[str, Collection[str]], awaited: Collection[str]
) -> dict[str, RoleSettings]:
    """Return the settings of a node's own roles, and on the node that talks to the API those of the cluster's too.

    `chosen` names the Nodes for each role that works on Node objects. `awaited` are those that must become ready.
    """
    if node is not desired.gateway:
        return node.settings
    wanted = {role.name: role.wanted(desired) for role in _node_object_roles()}
    on_node_objects = {
        role: {"nodes": {name: wanted[role][name] for name in names}} for role, names in chosen.items() if names
    }
    return {**node.settings, **desired.addons, **on_node_objects, HEALTH.name: _health_settings(desired, awaited)}


def _node_object_roles() -> list[NodeObjectRole]:
    return [feature for feature in features.roles() if isinstance(feature, NodeObjectRole)]


def _health_settings(desired: Desired, awaited: Collection[str]) -> health.Settings:
    names = set(awaited)
    settings: health.Settings = {
        "nodes": list(awaited),
        "workloads": desired.workloads,
        "devices": {name: resource for name, resource in desired.devices.items() if name in names},
        "schedulers": desired.schedulers,
        "trial_image": desired.pause_image,
        "seconds": READY_SECONDS,
    }
    if hoped_for := {name: resource for name, resource in desired.hoped_for.items() if name in names}:
        settings["hoped_for"] = hoped_for
    return {**settings, "excused": sorted(desired.left_alone)} if desired.left_alone else settings


def variables(settings: Mapping[str, object]) -> Variables:
    """Return the variables that make a playbook run just these roles, with these settings."""
    return {"provision_roles": list(settings), **{f"{role}_settings": value for role, value in settings.items()}}


def _portable(settings: RoleSettings) -> RoleSettings:
    """Return a role's settings without the driver's own folder for downloads, which another controller lacks."""
    return {**settings, "cache": PORTABLE_CACHE} if "cache" in settings else settings


def _may_join_at_once(desired: Desired) -> bool:
    """Whether the cluster is yet to be founded, or its masters and its endpoint stay as they are."""
    joined = [node for node in desired.masters if node.seen.joined]
    addresses = [(node.parts["api_address"], API_ADDRESS.get(node)) for node in joined]
    moves = any(wanted and api_address.diff(state, wanted) for state, wanted in addresses)
    return not joined or (len(joined) == len(desired.masters) and not moves)


def _for_slices(masters: Mapping[str, Variables]) -> Variables:
    """Return what a slice of a job must know of the masters, when they are not among its hosts."""
    (first, own), *others = masters.items()
    reach = {name: value for name, value in own.items() if name.startswith("ansible_")}
    roles = {role: own[f"{role}_settings"] for role in slices.FOR_NODES if f"{role}_settings" in own}
    fleet: slices.Fleet = {"guest": reach | variables(roles), "other_masters": dict(others)}
    return {"provision_master": first, "provision_master_wait": MASTER_WAIT_SECONDS, "provision_fleet": fleet}


def resolved(desired: Desired) -> Inventory:
    """Return the inventory that runs every role on every node, from this controller or another."""
    chosen = {role.name: role.wanted(desired) for role in _node_object_roles() if role.keeps_state}

    def variables_of(node: Node) -> Variables:
        settings = role_settings(desired, node, chosen, awaited=desired.labels)
        return variables({role: _portable(settings[role]) for role in settings})

    built = build({name: (node.seen.target, variables_of(node)) for name, node in host_names(desired).items()})
    # ansible-runner would otherwise accept any host key, whatever our options for ssh say.
    built["all"]["vars"] |= {"ansible_ssh_host_key_checking": True, "ansible_pipelining": True}
    if desired.master:
        built["all"]["vars"]["provision_joins_at_once"] = _may_join_at_once(desired)
        built["all"]["vars"] |= _for_slices(built["all"]["children"]["masters"]["hosts"])
    return built
