"""The settings of the add-ons that env.conf asks for, whatever the hardware."""

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.plugin_utils.addons import extra_schedulers
from provision.config import Config
from provision.model.desired import Node
from provision.model.snapshot import Snapshot
from provision.resolve import addons, storage
from provision.resolve.shared import Shared

ROLES = ("storage", "extra_schedulers", "extra_manifests")


def for_cluster(config: Config, fleet: Snapshot, shared: Shared, nodes: list[Node]) -> dict[str, Data]:
    """One that is no longer wanted stays until its ledger is empty."""
    kubelet_dir = next(node.roles["kubelet"]["root_dir"] for node in nodes if node.role == "master")
    stock = shared.repository.images(shared.release)["kube-scheduler"]
    schedulers = [one.model_dump() | {"image": one.image or stock} for one in config.extra_schedulers]
    settings: dict[str, Data] = {
        "storage": storage.settings(config, shared.storage, shared.images["storage"], kubelet_dir),
        "extra_schedulers": {"schedulers": schedulers, "kubernetes": shared.release.version},
        "extra_manifests": {"paths": list(map(str, config.extra_manifests))},
    }
    wanted = {"storage": shared.storage.kind != "none", "extra_schedulers": schedulers}
    found = {}
    for role, own in settings.items():
        name = role.replace("_", "-")
        due = wanted.get(role, own.get("paths")) or fleet.api.get("ledgers", {}).get(name)
        if due and not (role == "storage" and shared.storage.foreign):
            common = addons.common(config, name)
            found[role] = own | (common if role == "storage" else {key: common[key] for key in ("name", "patches")})
    return found


def workloads(config: Config, shared: Shared) -> list[str]:
    names = [f"{extra_schedulers.NAMESPACE}/{extra_schedulers.PREFIX}{one.name}" for one in config.extra_schedulers]
    return storage.workloads(shared.storage) + names
