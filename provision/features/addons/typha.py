"""Decides whether Calico gets Typha, which watches the API server once for all nodes, and how many copies of it."""

import math
import re
from pathlib import Path

from provision import catalogue
from provision.catalogue import Release
from provision.cluster.plugins.module_utils.core.installers import Download
from provision.cluster.plugins.plugin_utils.artifacts.downloads import name_of
from provision.cluster.plugins.plugin_utils.reading import user_files, user_yaml
from provision.config import Config
from provision.model import registries
from provision.model.desired import Node
from provision.model.snapshot import Snapshot
from provision.supply import sources

DEPLOYMENT = "kube-system/calico-typha"
#: The short name of its image.
IMAGE = "typha"
PORT, HEALTH_PORT = 5473, 9098
#: Calico advises it for more nodes than this.
ABOVE_NODES = 50
_NODES_PER_REPLICA, _FEWEST_REPLICAS, _MOST_REPLICAS = 200, 3, 20
_ITS_DEPLOYMENT = re.compile(rb"(?m)^kind: Deployment\s+metadata:\s+name: calico-typha\s")


def manifest(config: Config, release: Release) -> Download:
    """Return Calico's manifest with Typha, which takes the place of the plain one."""
    table = catalogue.table("calico")
    urls = sources.file_urls(config, table["typha_manifest"].format(version=release.calico))
    return {"urls": urls, "sha256": table["releases"][release.calico]["typha_sha256"]}


def is_in_manifest(path: Path) -> bool:
    """Tell by the text, since parsing Calico's manifest is slow. The add-on reports a file that cannot be read."""
    try:
        with user_files.open_regular(path) as stream:
            return bool(_ITS_DEPLOYMENT.search(stream.read(user_yaml.MANIFEST.size)))
    except (OSError, user_files.BadFile):
        return False


def _is_in_bundle(config: Config, release: Release) -> bool:
    """Whether the bundle has all that Typha takes from it. With no bundle, it takes nothing."""
    bundle = sources.bundle(config)
    if bundle is None:
        return True
    has_manifest = bool(config.calico_manifest) or name_of(manifest(config, release)) in bundle.under("files")
    return has_manifest and registries.calico(config, release, [IMAGE]).originals[IMAGE] in bundle.images


def is_called_for(config: Config, fleet: Snapshot) -> bool:
    """Whether env.conf or the cluster's size calls for a Typha that the cluster does not have."""
    is_large = fleet.node_count(config) > ABOVE_NODES
    return DEPLOYMENT not in fleet.workloads and {"yes": True, "no": False, "auto": is_large}[config.calico_typha]


def replicas(config: Config, fleet: Snapshot, release: Release) -> int:
    """Count the copies to run. With 0, we bring no Typha. Ours stays, however small the cluster becomes."""
    running = fleet.workloads.get(DEPLOYMENT)
    if running and not running["ours"]:
        return 0
    if config.calico_manifest:
        is_wanted = is_in_manifest(config.calico_manifest) and _is_in_bundle(config, release)
    else:
        is_wanted = bool(running) or (is_called_for(config, fleet) and _is_in_bundle(config, release))
    if not is_wanted:
        return 0
    if config.local:
        # A worker on its own cannot tell that the cluster has Typha, so it has neither the image nor the open port.
        return 1
    nodes = fleet.node_count(config)
    advised = min(max(math.ceil(nodes / _NODES_PER_REPLICA), _FEWEST_REPLICAS), _MOST_REPLICAS)
    # Each needs a node's port to itself, and a rollout needs a node to spare.
    return max(min(advised, nodes - 1), 1)


def may_run_on(node: Node, count: int) -> bool:
    """Whether one of so many copies may be placed on a node. A lone one stays on a master."""
    return count > 1 or (count == 1 and node.is_master)
