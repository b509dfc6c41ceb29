"""The provisioner of volumes that STORAGE names. One that is no longer named stays while volumes need it."""

import contextlib
from collections.abc import Collection, Iterator
from typing import cast

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Problem, some
from provision.cluster.plugins.module_utils.core.installers import Download
from provision.cluster.plugins.module_utils.kube import kinds
from provision.cluster.plugins.module_utils.kube.cluster import is_default
from provision.cluster.plugins.plugin_utils.addons import extra_manifests, storage
from provision.config import Config
from provision.features.addons import common
from provision.findings import Finding
from provision.model.addon import ADDON_KEYS, Addon, workloads_matching
from provision.model.checks import check, finding
from provision.model.cluster_settings import Choices, ClusterSettings
from provision.model.desired import Desired, Node, Storage
from provision.model.feature import SOURCE_KEYS
from provision.model.kubelet_facts import kubelet_dir
from provision.model.registries import Offer
from provision.model.snapshot import Snapshot
from provision.model.stages import Stage
from provision.supply import sources

NAME = "storage"


def _declared_defaults(config: Config) -> list[str]:
    """Return the default classes in EXTRA_MANIFESTS, which may not exist yet. The survey reports an unreadable file."""
    with contextlib.suppress(Problem):
        items = [item for _, item in extra_manifests.read([str(path) for path in config.extra_manifests])]
        return [item["metadata"]["name"] for item in items if kinds.of(item) == "StorageClass" and is_default(item)]
    return []


def _still_needed(config: Config, fleet: Snapshot) -> dict[str, list[str]]:
    """Return the volumes of each provisioner of ours that STORAGE no longer names."""
    our_objects, volumes = fleet.api.get("ledgers", {}).get(NAME, []), fleet.api.get("volumes", {})
    needed = {}
    for kind, entry in catalogue.table("storage").items():
        is_ours = any(entry["word"] in name for name in our_objects)
        if kind != config.storage and is_ours and entry["provisioner"] in volumes:
            needed[kind] = volumes[entry["provisioner"]]
    return needed


def choose(config: Config, fleet: Snapshot) -> Storage:
    """Decide what to install, given the provisioners and classes that the cluster has."""
    table, kept = catalogue.table("storage"), _still_needed(config, fleet)
    if config.storage not in table:
        return Storage(kept=kept)
    entry, classes = table[config.storage], fleet.api.get("storage_classes", {})
    for name, workload in workloads_matching(fleet, entry["signs"]).items():
        if not workload["ours"]:
            served = [name for name, served in classes.items() if served["provisioner"] == entry["provisioner"]]
            return Storage(foreign=name, kept=kept, class_name=served[0] if served else entry["class"])
    staying = [table[kind]["class"] for kind in kept]
    defaults = [name for name, other in classes.items() if other["default"] and (not other["ours"] or name in staying)]
    return Storage(
        kind=config.storage,
        kept=kept,
        class_name=entry["class"],
        foreign_class=entry["class"] in classes and not classes[entry["class"]]["ours"],
        other_default=next(iter(defaults + _declared_defaults(config)), ""),
    )


def _manifests(choices: Choices, machine: str) -> list[Download]:
    entry = catalogue.table("storage").get(choices.storage.kind)
    if entry is None:
        return []
    return [
        {"urls": sources.file_urls(choices.config, f"{entry['folder']}/{name}"), "sha256": checksum}
        for name, checksum in entry["manifests"].items()
    ]


def _images(choices: Choices, in_use: Collection[str] | None) -> Offer:
    entry = catalogue.table("storage").get(choices.storage.kind)
    return Offer.of(choices.config, entry["master_images"] | entry["node_images"] if entry else {})


def _images_for(node: Node, cluster: ClusterSettings) -> list[str]:
    entry = catalogue.table("storage").get(cluster.storage.kind)
    on_every_node = entry["node_images"] if entry else {}
    return [image for name, image in cluster.images[NAME].items() if node.is_master or name in on_every_node]


def _workloads(cluster: ClusterSettings) -> list[str]:
    entry = catalogue.table("storage").get(cluster.storage.kind)
    return list(entry["workloads"]) if entry else []


def _settings(cluster: ClusterSettings) -> storage.Settings | None:
    config, chosen = cluster.config, cluster.storage
    if chosen.foreign or (chosen.kind == "none" and not common.has_objects(cluster, NAME)):
        return None
    settings = cast(storage.Settings, common.fetched(config, NAME, cluster.images[NAME]))
    settings["kind"], settings["manifests"] = chosen.kind, _manifests(cluster, cluster.master_machine)
    settings["class"] = "none" if chosen.foreign_class else "plain" if chosen.other_default else "default"
    settings["keep"] = [f"*{catalogue.table('storage')[kind]['word']}*" for kind in chosen.kept]
    if chosen.kind == "local-path":
        settings["path"] = config.storage_path
    elif chosen.kind == "nfs":
        master = cluster.masters[0]
        settings["server"], settings["share"] = config.nfs_server or "", config.nfs_share or ""
        settings["kubelet_dir"] = kubelet_dir(master.seen, master.config)
    return settings


@check("addon-foreign")
def foreign_storage(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    chosen, fix = desired.storage, "To have provision manage it, remove it and run this again."
    if chosen.foreign:
        yield finding("warning", f"Someone else installed {chosen.foreign}, so STORAGE installs nothing.", fix)
    if chosen.foreign_class:
        yield finding("warning", f"Someone else made the class {chosen.class_name}, so it is left as it is.", fix)


@check("storage-default-kept")
def other_default(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    chosen = desired.storage
    if chosen.other_default and not chosen.foreign_class:
        fix = f"Nothing. A claim gets ours with `storageClassName: {chosen.class_name}`."
        yield finding("info", f"{chosen.other_default} stays the default storage class.", fix)


@check("storage-in-use")
def volumes_remain(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    for kind, volumes in desired.storage.kept.items():
        message = f"STORAGE no longer names {kind}, but volumes need its provisioner, so it stays."
        fix = f"Move the data, delete those claims and volumes, and run this again. Or set STORAGE={kind}."
        yield finding("warning", message, fix, some(volumes))


@check("storage-kubelet-dirs-differ")
def kubelet_folders(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    if desired.storage.kind != "nfs":
        return
    folders: dict[str, list[str]] = {}
    for node in desired.nodes:
        folders.setdefault(kubelet_dir(node.seen, node.config) or storage.KUBELET_DIR, []).append(node.name)
    if len(folders) > 1:
        evidence = "\n".join(f"{folder}: {some(names)}" for folder, names in folders.items())
        fix = "Give every node the same DATA_DIR before it joins, or set STORAGE=local-path."
        yield finding("error", "The NFS driver needs kubelet's folder to be the same on all nodes.", fix, evidence)


STORAGE = Addon(
    name=NAME,
    stage=Stage.SITE_ADDONS,
    settings=_settings,
    manifests=_manifests,
    images=_images,
    images_for=_images_for,
    workloads=_workloads,
    keys=(*SOURCE_KEYS, *ADDON_KEYS, "STORAGE", "STORAGE_PATH", "NFS_SERVER", "NFS_SHARE"),
    checks=(foreign_storage, other_default, volumes_remain, kubelet_folders),
)
