"""Calico, the pod network."""

from collections.abc import Collection

from provision import catalogue
from provision.catalogue import Release
from provision.cluster.plugins.module_utils.core.installers import Download
from provision.cluster.plugins.plugin_utils.addons import calico
from provision.config import Config
from provision.features.addons import common
from provision.model import registries
from provision.model.addon import ADDON_KEYS, Addon
from provision.model.cluster_settings import Choices, ClusterSettings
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


def _images(choices: Choices, in_use: Collection[str] | None) -> Offer:
    return registries.calico(choices.config, choices.release) if choices.own_network else Offer({}, [{}])


def _settings(cluster: ClusterSettings) -> calico.Settings | None:
    if not cluster.own_network:
        return None
    config = cluster.config
    pattern = config.ip_autodetection_iface
    return {
        **common.fetched(config, "calico", cluster.images["calico"]),
        "manifest": manifest(config, cluster.release),
        "pod_cidr": cluster.pod_cidr,
        "autodetection": f"interface={pattern}" if pattern else "kubernetes-internal-ip",
        "mtu": config.calico_mtu or 0,
    }


CALICO = Addon(
    name="calico",
    stage=Stage.POD_NETWORK,
    settings=_settings,
    manifests=lambda choices, machine: [manifest(choices.config, choices.release)],
    images=_images,
    images_for=lambda node, cluster: list(cluster.images["calico"].values()),
    workloads=lambda cluster: [CALICO_NODE] if cluster.own_network else [],
    keys=(*SOURCE_KEYS, *ADDON_KEYS, "IP_AUTODETECTION_IFACE", "CALICO_MTU", "CALICO_MANIFEST"),
)
