"""Decides whether Calico gets Typha, which watches the API server once for all nodes, and how many copies of it."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from provision import catalogue
from provision.catalogue import Release
from provision.cluster.plugins.module_utils.core.change import some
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


class Obstacle(NamedTuple):
    cause: str
    remedy: str
    evidence: str = ""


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


def _is_wanted(config: Config, node_count: int) -> bool:
    return {"yes": True, "no": False, "auto": node_count > ABOVE_NODES}[config.calico_typha]


def is_likely(config: Config) -> bool:
    """Whether env.conf alone calls for Typha. A node's first look then tests its image, which spares it a second."""
    return _is_wanted(config, len(config.masters) + len(config.workers))


def is_called_for(config: Config, fleet: Snapshot) -> bool:
    """Whether env.conf or the cluster's size calls for a Typha that the cluster does not have."""
    return DEPLOYMENT not in fleet.workloads and _is_wanted(config, fleet.node_count(config))


def ports_in_use(node: Node) -> list[int]:
    return sorted({PORT, HEALTH_PORT}.intersection(node.parts["network"]["listening"]))


def is_optional(config: Config, fleet: Snapshot) -> bool:
    """Whether the cluster can go on without our Typha: no one asked for it, and calico-node does not depend on it."""
    running = fleet.workloads.get(DEPLOYMENT)
    if running and config.calico_manifest:
        # It stays either way, and may still have the manifest's own image.
        return bool(config.image_registry) and not running["image"].startswith(config.image_registry or "")
    return not running and config.calico_typha == "auto"


def _lacks_only_typha(node: Node, originals: Mapping[str, str]) -> bool:
    """Whether every source has refused the node Typha's image. One that cannot get Calico at all has its own error."""
    failures, present = node.parts["probes"], node.parts["images"][node.runtime]

    def cannot_get(name: str) -> bool:
        references = registries.places(node.config, originals[name], node.platform.architecture)
        return all(failures.get(reference) and reference not in present for reference in references)

    return any(failures.values()) and cannot_get(IMAGE) and not cannot_get("node")


def _hindrance(config: Config, fleet: Snapshot, release: Release, nodes: Sequence[Node]) -> Obstacle | None:
    """Find what would keep a Typha from starting, or the nodes from reaching it."""
    if fleet.typha_failure:
        remedy = "Let this machine download it, or put it on FILE_MIRROR"
        return Obstacle("calico-typha.yaml cannot be had", remedy, fleet.typha_failure)
    originals = registries.calico(config, release, [IMAGE]).originals
    if names := [node.name for node in nodes if _lacks_only_typha(node, originals)]:
        return Obstacle("its image cannot be had", f"Copy {originals[IMAGE]} to your registry", some(names))
    if DEPLOYMENT in fleet.workloads:
        return None
    if names := [node.name for node in nodes if node.is_master and ports_in_use(node)]:
        return Obstacle(f"port {PORT} or {HEALTH_PORT} is in use", "Stop or move that program", some(names))
    if names := [node.name for node in nodes if node.seen.joined and node.parts["firewall"].get("drops_input")]:
        remedy = f"Allow TCP {PORT} between the nodes, and set CALICO_TYPHA=yes"
        return Obstacle(f"your own iptables rules may close port {PORT}", remedy, some(names))
    return None


def obstacle(config: Config, fleet: Snapshot, release: Release, nodes: Sequence[Node]) -> Obstacle | None:
    """Say why the cluster goes without a Typha that it should have."""
    if config.calico_manifest and not is_in_manifest(config.calico_manifest):
        return Obstacle("CALICO_MANIFEST lacks it", "Name a copy of Calico's calico-typha.yaml there")
    is_in_use = DEPLOYMENT in fleet.workloads and not config.calico_manifest
    if not (is_in_use or _is_in_bundle(config, release)):
        return Obstacle("the bundle lacks it", "Make it again with `provision bundle create`")
    return _hindrance(config, fleet, release, nodes) if is_optional(config, fleet) else None


def replicas(config: Config, fleet: Snapshot, release: Release, nodes: Sequence[Node]) -> int:
    """Count the copies to run. With 0, we bring no Typha. Ours stays, however small the cluster becomes."""
    running = fleet.workloads.get(DEPLOYMENT)
    is_wanted = running["ours"] if running else bool(config.calico_manifest) or is_called_for(config, fleet)
    if not is_wanted or obstacle(config, fleet, release, nodes):
        return 0
    if config.local:
        # A worker on its own cannot tell that the cluster has Typha, so it has neither the image nor the open port.
        return 1
    count = fleet.node_count(config)
    advised = min(max(math.ceil(count / _NODES_PER_REPLICA), _FEWEST_REPLICAS), _MOST_REPLICAS)
    # Each needs a node's port to itself, and a rollout needs a node to spare.
    return max(min(advised, count - 1), 1)


def may_run_on(node: Node, count: int) -> bool:
    """Whether one of so many copies may be placed on a node. A lone one stays on a master."""
    return count > 1 or (count == 1 and node.is_master)
