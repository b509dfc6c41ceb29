"""Calico, the pod network."""

from collections.abc import Collection

from provision import catalogue
from provision.catalogue import Release
from provision.cluster.plugins.module_utils.core.installers import Download
from provision.cluster.plugins.plugin_utils.addons import calico
from provision.cluster.plugins.plugin_utils.artifacts.downloads import name_of
from provision.config import Config
from provision.features.addons import common, reflectors, typha
from provision.model import registries
from provision.model.addon import ADDON_KEYS, Addon
from provision.model.cluster_settings import Choices, ClusterSettings
from provision.model.desired import Node
from provision.model.feature import SOURCE_KEYS
from provision.model.registries import Offer
from provision.model.snapshot import Seen, Snapshot
from provision.model.stages import Stage
from provision.supply import sources

CALICO_NODE = "kube-system/calico-node"
CALICO_FILE = "10-calico.conflist"


def cni_configs(seen: Seen) -> list[str]:
    return [name for name in seen.parts["facts"]["cni_files"] if name.endswith((".conf", ".conflist", ".json"))]


def foreign_network(fleet: Snapshot) -> str | None:
    """Return what shows someone else's pod network: its DaemonSet, else its file on an adopted master."""
    rivals = tuple(catalogue.table("calico")["rivals"])
    daemonsets = fleet.api.get("daemonsets", {})
    for name, daemonset in daemonsets.items():
        if name.split("/")[1].startswith(rivals) and not daemonset["ours"]:
            return name
    first = fleet.master or next(iter(fleet.nodes), None)
    if not (first and first.adopted) or CALICO_NODE in daemonsets:
        return None
    # With the API server down, or on a worker, a Calico cannot be told from ours.
    return next((name for name in cni_configs(first) if name != CALICO_FILE or not daemonsets), None)


def manifest(config: Config, release: Release) -> Download:
    version = release.calico
    if config.calico_manifest:
        return {"path": str(config.calico_manifest)}
    table = catalogue.table("calico")
    urls = sources.file_urls(config, table["manifest"].format(version=version))
    return {"urls": urls, "sha256": table["releases"][version]["sha256"]}


def _manifests(choices: Choices, machine: str) -> list[Download]:
    """Return both of Calico's manifests, since a cluster may grow long after its bundle was made."""
    config, release = choices.config, choices.release
    return [manifest(config, release), *([] if config.calico_manifest else [typha.manifest(config, release)])]


def _images(choices: Choices, in_use: Collection[str] | None) -> Offer:
    more = [typha.IMAGE] if choices.typha_replicas or in_use is None else []
    return registries.calico(choices.config, choices.release, more) if choices.own_network else Offer({}, [{}])


def _if_not_bundled(config: Config) -> str:
    consequence = "The bundle goes without Typha, which suits a cluster of up to 50 nodes that does not have it yet."
    return "" if config.calico_typha == "yes" else consequence


def _all_but_typha(choices: Choices) -> list[str]:
    config, release = choices.config, choices.release
    return [name_of(manifest(config, release)), *registries.calico(config, release).originals.values()]


def _images_for(node: Node, cluster: ClusterSettings) -> list[str]:
    may_run_typha = typha.may_run_on(node, cluster.typha_replicas)
    return [image for name, image in cluster.images["calico"].items() if name != typha.IMAGE or may_run_typha]


def _workloads(cluster: ClusterSettings) -> list[str]:
    return [CALICO_NODE, *([typha.DEPLOYMENT] if cluster.typha_replicas else [])] if cluster.own_network else []


def _settings(cluster: ClusterSettings) -> calico.Settings | None:
    if not cluster.own_network:
        return None
    config = cluster.config
    pattern = config.ip_autodetection_iface
    source = typha.manifest if cluster.typha_replicas and not config.calico_manifest else manifest
    return {
        **common.fetched(config, "calico", cluster.images["calico"]),
        "manifest": source(config, cluster.release),
        "pod_cidr": cluster.pod_cidr,
        "autodetection": f"interface={pattern}" if pattern else "kubernetes-internal-ip",
        "mtu": config.calico_mtu or 0,
        "typha_replicas": cluster.typha_replicas,
        "routes": reflectors.routes(config, cluster.fleet),
    }


CALICO = Addon(
    name="calico",
    stage=Stage.POD_NETWORK,
    settings=_settings,
    manifests=_manifests,
    images=_images,
    images_for=_images_for,
    if_not_bundled=_if_not_bundled,
    always_bundled=_all_but_typha,
    workloads=_workloads,
    keys=(
        *(*SOURCE_KEYS, *ADDON_KEYS, "IP_AUTODETECTION_IFACE"),
        *("CALICO_MTU", "CALICO_MANIFEST", "CALICO_TYPHA", "CALICO_REFLECTORS"),
    ),
)
