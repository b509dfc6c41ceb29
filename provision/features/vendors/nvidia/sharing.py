"""How many pods may share each GPU of a node. A label tells the device plugin, and users can select by it."""

from provision.cluster.plugins.plugin_utils.addons.gpu_plugin import SHARING, setting_name
from provision.config import Config
from provision.features.vendors.nvidia import gpus
from provision.model.cluster_settings import ClusterSettings
from provision.model.desired import Desired
from provision.model.hardware import Hardware
from provision.model.snapshot import Snapshot


def method(config: Config) -> str:
    """Return how the cluster shares GPUs, if any node does. That chooses its one device plugin."""
    methods = {config.gpu_sharing, *config.own_gpu_sharing}
    return next((name for name in ("hami", "time-slicing") if name in methods), "none")


def shares(config: Config) -> int:
    return 1 if config.gpu_sharing == "none" else config.gpu_shares


def labels(config: Config, own: Config) -> dict[str, str]:
    """Return a node's label, given the cluster's settings and its own. A cluster that shares no GPU needs none."""
    return {} if method(config) == "none" else {SHARING: setting_name(shares(own))}


def _labelled_shares(node_labels: dict[str, str] | None) -> int | None:
    value = (node_labels or {}).get(SHARING, "")
    count = value.rpartition("-")[2]
    return 1 if value == setting_name(1) else int(count) if count.isdecimal() else None


def by_node(cluster: ClusterSettings) -> dict[str, int]:
    """Return the shares of each Node that differs from the cluster. One that does not answer keeps its label's."""
    config, registered = cluster.config, cluster.fleet.registered
    seen = {node.name: shares(node.config) for node in cluster.nodes}
    by_name = {}
    for name in sorted(name for name, hardware in cluster.hardware.items() if gpus.has_gpus(hardware)):
        labelled = None if config.local or name in seen else _labelled_shares(registered[name]["labels"])
        by_name[name] = seen.get(name) or labelled or shares(cluster.fleet.config_of(name, config))
    return {name: count for name, count in by_name.items() if count != shares(config)}


def whole_gpus(hardware: Hardware) -> int:
    return hardware.found - len({*hardware.mig, *hardware.reserved})


def wanted_shares(name: str, desired: Desired) -> int:
    wanted = desired.labels.get(name)
    return _labelled_shares(wanted["labels"] if wanted else None) or 1


def offered(name: str, fleet: Snapshot) -> int:
    registered = fleet.registered.get(name)
    return registered["offers"].get(gpus.RESOURCE, 0) if registered else 0


def _in_words(count: int, each: int, whole: str) -> str:
    return f"{count * each} shares" if each > 1 else f"{count} {whole}GPU{'s' if count > 1 else ''}"


def new_offer(name: str, fleet: Snapshot, desired: Desired) -> str:
    """Say how what a Node offers is about to change, or return "". With no label yet, its offer tells its shares."""
    count, wanted, registered = whole_gpus(desired.hardware[name]), desired.labels[name], fleet.registered.get(name)
    if not (count and wanted["labels"] and desired.hardware[name].usable) or gpus.PLUGIN in desired.stack.foreign:
        return ""
    before, after = _labelled_shares(registered["labels"] if registered else None), wanted_shares(name, desired)
    if before is None and SHARING not in wanted["labels"]:
        return ""
    before = before or -(-offered(name, fleet) // count) or 1
    verb = "becomes" if count * before == 1 else "become"
    return "" if before == after else f"{_in_words(count, before, '')} {verb} {_in_words(count, after, 'whole ')}"


def offers_other_shares(name: str, fleet: Snapshot, desired: Desired) -> bool:
    """Whether kubelet offers each GPU too few times. A plugin reads its node's label only as its pod starts."""
    hardware, count, now = desired.hardware[name], whole_gpus(desired.hardware[name]), offered(name, fleet)
    is_plain = method(desired.config) == "time-slicing" and not desired.config.addon_patches
    all_are_healthy = 0 < count == hardware.healthy
    return is_plain and all_are_healthy and now > 0 and now % count == 0 and now != count * wanted_shares(name, desired)
