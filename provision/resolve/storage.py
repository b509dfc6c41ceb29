"""Which provisioner the cluster gets, which must stay for its volumes, and the settings of the `storage` role."""

import contextlib
from fnmatch import fnmatch

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Data, Problem
from provision.cluster.plugins.module_utils.kube import cluster, kinds
from provision.cluster.plugins.plugin_utils.addons import extra_manifests
from provision.config import Config
from provision.model.desired import Storage
from provision.model.snapshot import Snapshot
from provision.supply import sources
from provision.supply.registries import Offer


def _entry(kind: str) -> Data:
    found: Data = catalogue.table("storage").get(kind, {})
    return found


def offer(config: Config, kind: str) -> Offer:
    return Offer.of(config, _entry(kind).get("master_images", {}) | _entry(kind).get("node_images", {}))


def files(config: Config, kind: str) -> list[Data]:
    entry = _entry(kind)
    return [
        {"urls": sources.file_urls(config, f"{entry['folder']}/{name}"), "sha256": pin}
        for name, pin in entry.get("manifests", {}).items()
    ]


def images(chosen: Storage, names: dict[str, str], master: bool) -> list[str]:
    return [image for name, image in names.items() if master or name in _entry(chosen.kind)["node_images"]]


def workloads(chosen: Storage) -> list[str]:
    return list(_entry(chosen.kind).get("workloads", []))


def _declared_defaults(config: Config) -> list[str]:
    """Those of EXTRA_MANIFESTS, which may not exist yet. The survey reports a file that cannot be read."""
    with contextlib.suppress(Problem):
        items = [item for _, item in extra_manifests.read(list(map(str, config.extra_manifests)))]
        return [one["metadata"]["name"] for one in items if kinds.of(one) == "StorageClass" and cluster.is_default(one)]
    return []


def _in_use(config: Config, fleet: Snapshot) -> dict[str, list[str]]:
    ours, volumes = fleet.api.get("ledgers", {}).get("storage", []), fleet.api.get("volumes", {})
    return {
        kind: volumes[entry["provisioner"]]
        for kind, entry in catalogue.table("storage").items()
        if kind != config.storage and entry["provisioner"] in volumes and any(entry["word"] in name for name in ours)
    }


def choose(config: Config, fleet: Snapshot) -> Storage:
    entry, kept, classes = _entry(config.storage), _in_use(config, fleet), fleet.api.get("storage_classes", {})
    if not entry:
        return Storage(kept=kept)
    running = fleet.api.get("daemonsets", {}) | fleet.api.get("deployments", {})
    for name, workload in running.items():
        if not workload["ours"] and any(fnmatch(name, sign) for sign in entry["signs"]):
            served = [one for one, found in classes.items() if found["provisioner"] == entry["provisioner"]]
            return Storage(foreign=name, kept=kept, class_name=next(iter(served), entry["class"]))
    staying = [_entry(kind)["class"] for kind in kept]
    defaults = [name for name, one in classes.items() if one["default"] and (not one["ours"] or name in staying)]
    return Storage(
        kind=config.storage,
        kept=kept,
        class_name=entry["class"],
        foreign_class=not classes.get(entry["class"], {"ours": True})["ours"],
        other_default=next(iter(defaults + _declared_defaults(config)), ""),
    )


def settings(config: Config, chosen: Storage, names: dict[str, str], kubelet_dir: str) -> Data:
    own: dict[str, Data] = {
        "local-path": {"path": config.storage_path},
        "nfs": {"server": config.nfs_server, "share": config.nfs_share, "kubelet_dir": kubelet_dir},
    }
    return {
        "kind": chosen.kind,
        "manifests": files(config, chosen.kind),
        "images": names,
        "class": "none" if chosen.foreign_class else "plain" if chosen.other_default else "default",
        "keep": [f"*{_entry(kind)['word']}*" for kind in chosen.kept],
        **own.get(chosen.kind, {}),
    }
