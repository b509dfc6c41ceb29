"""Fits a run to the hosts that it has, when those are only some of the resolved inventory's.

AWX gives each slice of a job every Nth host, and of the other hosts not even the variables. Slices know nothing of each
other, so the work is divided by rule:

- The slice that has the first master converges all masters, which must take turns, and applies the add-ons.
- Every other slice has that master as a guest. It makes tokens there, and labels and awaits its own Nodes through it.
"""

from collections.abc import Collection
from typing import TypedDict

from ..module_utils.core.change import Data

#: The roles whose settings name Nodes, and which therefore run in every slice.
FOR_NODES = ("labels", "shared_devices", "health")
#: A guest's Nodes are ready only once the first master's slice has applied the add-ons, after its own slowest node.
GUEST_SECONDS = 1800


class Fleet(TypedDict):
    """The variable `provision_fleet`, which belongs to the whole inventory and so reaches every slice."""

    #: The first master's variables as a guest: how to reach it, and the roles of `FOR_NODES` for all Nodes.
    guest: Data
    #: All variables of each further master, by its name.
    other_masters: dict[str, Data]


def _narrowed(variables: Data, nodes: Collection[str]) -> dict[str, Data]:
    """Return the settings of the roles of `FOR_NODES`, without what they say of any Node but these."""
    narrowed = {name: dict(variables[name]) for role in FOR_NODES if (name := f"{role}_settings") in variables}
    for settings in narrowed.values():
        for key in settings.keys() & {"nodes", "devices", "hoped_for"}:
            kept = [name for name in settings[key] if name in nodes]
            settings[key] = {name: settings[key][name] for name in kept} if isinstance(settings[key], dict) else kept
    return narrowed


def _as_guest(fleet: Fleet, nodes: Collection[str]) -> Data:
    narrowed = _narrowed(fleet["guest"], nodes)
    for name, settings in narrowed.items():
        # The master's lock admits one step and refuses the next, and its own slice may be taking steps.
        settings |= {"seconds": GUEST_SECONDS, "schedulers": []} if name == "health_settings" else {"unlocked": True}
    return fleet["guest"] | narrowed


def additions(fleet: Fleet, master: str, own: Data | None, present: Collection[str], chosen: set[str]) -> list[Data]:
    """Return the arguments of `add_host` that fit a run to the Nodes `chosen`, out of the hosts that are `present`.

    `own` holds the first master's variables, if it is present.
    """
    others = fleet["other_masters"]
    workers = chosen - {master, *others}
    if own is None:
        passed_over: list[Data] = [{"name": name, "provision_roles": []} for name in others if name in present]
        return (
            [*passed_over, {"name": master, "groups": "masters", **_as_guest(fleet, workers)}]
            if workers
            else passed_over
        )

    everyone = set(fleet["guest"]["health_settings"]["nodes"])
    if everyone <= chosen:
        return []
    fetched = [name for name in others if name not in present and master in chosen]
    narrowed = _narrowed(own, {*chosen, *fetched})
    if not workers and everyone - {master, *others} and "health_settings" in narrowed:
        # Until some worker has joined, the add-ons' pods may have nowhere to run.
        narrowed["health_settings"] |= {"workloads": [], "schedulers": []}
    return [{"name": master, **narrowed}, *({"name": name, "groups": "masters", **others[name]} for name in fetched)]
