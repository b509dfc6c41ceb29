"""Picks, from the catalogue's host.yml and folders.yml, what one node must offer."""

from provision import catalogue
from provision.catalogue.tables import Assumption, AssumptionKind
from provision.features.addons.calico import CALICO, CALICO_NODE
from provision.model.desired import Desired, Node


def gets_calico(desired: Desired) -> bool:
    return CALICO_NODE in desired.workloads


def is_for(user: str | None, node: Node, desired: Desired) -> bool:
    """Whether an entry with this value of `for` applies. One with none applies to every node."""
    if user == CALICO.name:
        return gets_calico(desired)
    return user in (None, node.role) or user in node.settings or user == node.platform.system.entry["family"]


def requirements(table: AssumptionKind, node: Node, desired: Desired) -> list[Assumption]:
    """Return the entries of a table in host.yml that apply to this node's cgroups and this release."""
    cgroup = 2 if node.parts["facts"]["cgroup_v2"] else 1
    minor = desired.release.minor
    return [
        entry
        for entry in catalogue.table("host")[table]
        if entry.get("cgroup", cgroup) == cgroup
        if entry.get("from", minor) <= minor < entry.get("before", minor + 1)
    ]
