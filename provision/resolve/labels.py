"""The labels and taints of each Node."""

import contextlib
import json
import re

from provision import catalogue
from provision.catalogue import Release
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.kube.labels import CONTROL_PLANE, CORDONED, MASTER_TAINTS, cordons
from provision.config import Config
from provision.model.desired import Node
from provision.model.hardware import Hardware
from provision.model.snapshot import Snapshot
from provision.resolve import census, detection
from provision.resolve.census import DEVICES, PLUGIN_NEEDS

#: Where a worker in local mode, which has no admin credentials, tells the master about itself.
HARDWARE = "provision.cluster/hardware"
WORKER = {"node-role.kubernetes.io/worker": "worker"}


def _host_arch(machine: str) -> dict[str, str]:
    known = catalogue.table("systems")["architectures"]
    values = [entry["host_arch"] for name, entry in known.items() if machine in (name, entry["name"])]
    return {"host-arch": values[0]} if values else {}


def _master(node: Node, release: Release, alone: bool) -> Data:
    choice = node.config.schedule_on_master
    as_it_is = choice == "auto" and node.seen.adopted
    computes = choice == "yes" or (choice == "auto" and not as_it_is and (alone or bool(node.hardware.vendor)))
    # kubeadm's own labels are listed so that a Node that registers again gets them back.
    roles = dict.fromkeys(MASTER_TAINTS if release.minor == 23 else [CONTROL_PLANE], "")
    taints = {23: MASTER_TAINTS[1:], 24: MASTER_TAINTS}.get(release.minor, MASTER_TAINTS[:1])
    labels = {**roles, "masterselector": "dls-master-node", **(WORKER if computes else {})}
    return {
        "labels": labels | _host_arch(node.seen["facts"]["machine"]) | node.config.node_labels,
        "taints": None if as_it_is else [] if computes else list(taints),
    }


def _reported(registered: Data) -> Data:
    """A kubelet may not give itself labels in Kubernetes' own namespaces, so it cannot ask for them either."""
    try:
        record = json.loads(registered["annotations"].get(HARDWARE, "{}"))
        asked = {key: str(value) for key, value in record.get("labels", {}).items()}
    except (ValueError, AttributeError):
        return {}
    return {key: value for key, value in asked.items() if not re.search(r"(^|\.)(kubernetes|k8s)\.io/", key)}


def hardware_by_name(config: Config, fleet: Snapshot, nodes: list[Node]) -> dict[str, Hardware]:
    found = {}
    for name, registered in fleet.api.get("nodes", {}).items() if config.local else ():
        with contextlib.suppress(ValueError, KeyError, TypeError):
            found[name] = Hardware.model_validate(json.loads(registered["annotations"][HARDWARE])["accelerators"])
    for name, one in found.items():
        # The worker's env.conf may name another plugin than the master's does.
        if one.reserved and not detection.can_reserve(one.vendor, config):
            found[name] = one.model_copy(update={"reserved": (), "holders": (*one.holders, detection.RESERVATION)})
    return found | {node.name: node.hardware for node in nodes}


def remembered(fleet: Snapshot) -> dict[str, Hardware]:
    """What the device plugins' settings took from each Node, so that one which does not answer changes none of them."""
    found = {}
    for name, registered in fleet.api.get("nodes", {}).items():
        with contextlib.suppress(ValueError, KeyError):
            found[name] = Hardware.model_validate_json(registered["annotations"][PLUGIN_NEEDS])
    return found


def _with_accelerators(wanted: Data, hardware: Hardware | None, config: Config) -> Data:
    """The user's own labels come last. Without a working driver the plugin would only crash, so it gets none."""
    if wanted["labels"] is None or not (hardware and hardware.usable):
        return wanted
    needs = {"format": 1, **hardware.model_dump(mode="json", include={"vendor", "reserved", "runtime", "kubelet_dir"})}
    shared = {"label": hardware.plugin_label, "resource": hardware.resource, "holders": list(hardware.holders)}
    return wanted | {
        "labels": hardware.labels("noded" in config.ascend_components) | wanted["labels"],
        "annotations": {PLUGIN_NEEDS: json.dumps(needs, sort_keys=True)},
        **({"shared": shared} if hardware.holders else {}),
    }


def _with_census(wanted: Data, node: Node) -> Data:
    """Whoever looks at the node keeps its count, so a worker in local mode does that itself."""
    if node.standing.missing:
        wanted = wanted | {"missing": list(node.standing.missing)}
    if not node.hardware.usable:
        return wanted
    text = census.take(node.seen, node.hardware.vendor).annotation()
    return wanted | {"annotations": wanted.get("annotations", {}) | {DEVICES: text}}


def _as_plain_node(wanted: Data, registered: Data) -> Data:
    """Have a Node that is to have no accelerators forget those that it had."""
    outdated = dict.fromkeys(key for key in (DEVICES, PLUGIN_NEEDS) if key in registered.get("annotations", {}))
    return wanted | {"annotations": wanted.get("annotations", {}) | outdated} if outdated else wanted


def _from_the_api(name: str, registered: Data, config: Config) -> Data:
    on_master = config.host_vars[name].values.get("node_labels", {}) if name in config.host_vars else {}
    return {
        "labels": WORKER | _host_arch(registered["info"].get("architecture", "")) | _reported(registered) | on_master
    }


def _keeping_roles(wanted: Data, registered: Data, asked: Data) -> Data:
    """A role's label counts whatever its value, and people's selectors may name the value that it has."""
    present = {key: value for key, value in registered.get("labels", {}).items() if key in (*WORKER, *MASTER_TAINTS)}
    kept = {key: present[key] for key in wanted["labels"] or {} if key in present and key not in asked}
    return wanted | {"labels": wanted["labels"] | kept} if kept else wanted


def for_cluster(config: Config, fleet: Snapshot, nodes: list[Node], release: Release) -> dict[str, Data]:
    registered = fleet.api.get("nodes", {})
    workers = [name for name, node in registered.items() if CONTROL_PLANE not in node["labels"]]
    workers = [name for name in workers if name not in [node.name for node in nodes if node.role == "master"]]
    wanted: dict[str, Data] = {}
    for node in nodes:
        machine = node.seen["facts"]["machine"]
        if node.role == "master":
            wanted[node.name] = _master(node, release, alone=not workers and not config.workers)
        elif config.local:
            record: Data = {"format": 1, "machine": machine, "labels": node.config.node_labels}
            record["accelerators"] = node.hardware.model_dump(mode="json", exclude_defaults=True)
            wanted[node.name] = {"labels": None, "annotations": {HARDWARE: json.dumps(record, sort_keys=True)}}
        else:
            wanted[node.name] = {"labels": WORKER | _host_arch(machine) | node.config.node_labels}
    if config.local and fleet.master:
        wanted |= {name: _from_the_api(name, registered[name], config) for name in workers}
    hardware = hardware_by_name(config, fleet, nodes)
    wanted = {name: _with_accelerators(one, hardware.get(name), config) for name, one in wanted.items()}
    wanted |= {node.name: _with_census(wanted[node.name], node) for node in nodes}
    for name in [name for name, one in hardware.items() if name in wanted and not one.vendor]:
        wanted[name] = _as_plain_node(wanted[name], registered.get(name, {}))
    computing = {name for name, node in registered.items() if WORKER.keys() <= node["labels"].keys()}
    if computing.isdisjoint(workers):
        # A master that has computed for want of a worker hands that over to the first one with no consent.
        wanted |= {name: wanted[name] | {"provisional": list(WORKER)} for name in computing & set(wanted)}
    if fleet.master and fleet.master.adopted:
        for name, one in wanted.items():
            wanted[name] = _keeping_roles(one, registered.get(name, {}), config.for_node(name).node_labels)
    return wanted


def released_reservations(fleet: Snapshot, hardware: dict[str, Hardware]) -> dict[str, list[int]]:
    """By Node, the GPUs that the device plugin has left out so far, and would now offer."""
    earlier = {name: set(one.reserved) for name, one in remembered(fleet).items() if name in hardware}
    released = {
        name: sorted(own - set(hardware[name].reserved)) for name, own in earlier.items() if hardware[name].usable
    }
    return {name: own for name, own in released.items() if own}


def shared_nodes(fleet: Snapshot, wanted: dict[str, Data], hardware: dict[str, Hardware]) -> dict[str, list[str]]:
    registered = fleet.api.get("nodes", {})
    return {
        name: list(hardware.get(name, Hardware()).holders)
        for name, one in wanted.items()
        if fleet.master
        and (cordons(registered.get(name), one) or CORDONED in registered.get(name, {}).get("annotations", {}))
    }
