"""Volcano, the batch scheduler: the community's build, or with NPUs the one that comes with MindCluster."""

from collections.abc import Collection, Iterator

from provision import catalogue
from provision.cluster.plugins.module_utils.core.consent import REMOVE_ADDON
from provision.cluster.plugins.module_utils.core.installers import Download
from provision.cluster.plugins.plugin_utils.addons import volcano
from provision.features.addons import common
from provision.features.vendors.ascend import releases as mindcluster
from provision.findings import Finding
from provision.model.addon import ADDON_KEYS, UNSUPPORTED, Addon
from provision.model.checks import check, finding
from provision.model.cluster_settings import Choices, ClusterSettings
from provision.model.desired import Desired, Node
from provision.model.feature import SOURCE_KEYS
from provision.model.registries import Offer
from provision.model.snapshot import Snapshot
from provision.model.stages import Stage
from provision.model.steps import Step
from provision.supply import sources

NAME = "volcano"


def community_release(minor: int) -> str:
    """Return the community's release that supports a minor of Kubernetes, or "" for none."""
    for version, release in catalogue.table("addons")["volcano"]["releases"].items():
        oldest, newest = release["minors"]
        if oldest <= minor <= newest:
            return version
    return ""


def _manifests(choices: Choices, machine: str) -> list[Download]:
    config, stack = choices.config, choices.stack
    version = stack.volcano_version
    if not (stack.volcano and version):
        return []
    if stack.volcano == "ascend":
        return [{**mindcluster.download(config, stack, "volcano", machine), "member": f"volcano-v{version}.yaml"}]
    table = catalogue.table("addons")["volcano"]
    urls = sources.file_urls(config, table["manifest"].format(version=version))
    return [{"urls": urls, "sha256": table["releases"][version]["sha256"]}]


def _images(choices: Choices, in_use: Collection[str] | None) -> Offer:
    """Offer the community's images. Those of Ascend's build are among MindCluster's."""
    stack = choices.stack
    is_community = stack.volcano == "community" and stack.volcano_version and NAME not in stack.foreign
    names = catalogue.table("addons")["volcano"]["images"] if is_community else []
    return Offer.of(choices.config, {name: f"docker.io/volcanosh/{name}:v{stack.volcano_version}" for name in names})


def _images_for(node: Node, cluster: ClusterSettings) -> list[str]:
    return list(cluster.images[NAME].values()) if node.is_master else []


def _settings(cluster: ClusterSettings) -> volcano.Settings | None:
    manifests = _manifests(cluster, cluster.master_machine)
    if not cluster.stack.manages(NAME, is_wanted=bool(manifests)):
        return None
    return {
        **common.fetched(cluster.config, NAME, cluster.images[mindcluster.ADDON] | cluster.images[NAME]),
        "manifests": manifests,
        "one_machine": cluster.one_machine,
        "small": cluster.config.addon_resources == "small",
    }


def _is_to_run(cluster: ClusterSettings) -> bool:
    settings = _settings(cluster) if cluster.masters else None
    return bool(settings and settings["manifests"])


def _guard(step: Step, desired: Desired) -> None:
    if NAME in desired.stack.installed and desired.stack.leaves_ascends_volcano:
        step.wait_for(REMOVE_ADDON, "This replaces Ascend's build, without which no pod gets an NPU.")


@check(UNSUPPORTED)
def supports_kubernetes(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    stack = desired.stack
    if stack.volcano == "community" and not stack.volcano_version and NAME not in stack.foreign:
        newest = max(release["minors"][1] for release in catalogue.table("addons")["volcano"]["releases"].values())
        yield finding(
            "error" if desired.config.volcano == "yes" else "warning",
            f"No Volcano supports Kubernetes 1.{desired.release.minor}.",
            f"Set VOLCANO=no, or use K8S_VERSION=1.{newest}.",
        )


VOLCANO = Addon(
    name=NAME,
    stage=Stage.SCHEDULER,
    settings=_settings,
    manifests=_manifests,
    images=_images,
    images_for=_images_for,
    workloads=lambda cluster: ["volcano-system/volcano-*"] if _is_to_run(cluster) else [],
    schedulers=lambda cluster: [NAME] if _is_to_run(cluster) else [],
    signs=("*/volcano-scheduler",),
    guard=_guard,
    keys=(*SOURCE_KEYS, *ADDON_KEYS, "VOLCANO"),
    checks=(supports_kubernetes, common.foreign_copy(NAME)),
)
