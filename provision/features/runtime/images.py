"""The images of Kubernetes and of the add-ons, which a node gets before it needs them."""

from collections.abc import Mapping

from provision.cluster.plugins.module_utils.runtime import images
from provision.model import registries
from provision.model.cluster_settings import ClusterSettings
from provision.model.concern import Concern
from provision.model.desired import Node
from provision.model.feature import SOURCE_KEYS
from provision.model.stages import RUNTIME_READY, Stage
from provision.supply.downloads import download_route


def elsewhere(node: Node, name: str, originals: Mapping[str, str]) -> list[str]:
    """Return the other references by which a node could get an image."""
    references = registries.places(node.config, originals[name], node.platform.architecture)
    return [reference for reference in references if reference != name]


def _substitutes(node: Node, names: list[str], originals: Mapping[str, str]) -> dict[str, str]:
    """For each image that its own source does not give this node, return a reference that is known to work."""
    failures, substitutes = node.parts["probes"], {}
    for name in filter(failures.get, names):
        tested = [reference for reference in elsewhere(node, name, originals) if reference in failures]
        if working := [reference for reference in tested if not failures[reference]]:
            substitutes[name] = working[0]
    return substitutes


def image_settings(node: Node, cluster: ClusterSettings) -> images.Settings:
    config, names = node.config, cluster.images_of(node).pulled
    settings: images.Settings = {
        "runtime": node.runtime,
        "images": names,
        "registries": list(config.registry_logins),
        "pull_from": _substitutes(node, names, cluster.originals),
    }
    if config.bundle:
        # `verify` could not pull its own image there.
        if not config.verify_image and cluster.verify_image not in names:
            settings["images"] = [*names, cluster.verify_image]
        settings["bundled"] = {name: cluster.originals[name] for name in settings["images"]}
        settings["architecture"] = node.platform.architecture
        settings["cache"], settings["bundle"] = download_route(config)["cache"], str(config.bundle)
    return settings


IMAGES = Concern(
    name="images",
    stage=Stage.IMAGES,
    node=images,
    settings=image_settings,
    needs=RUNTIME_READY,
    keys=(*SOURCE_KEYS, "REGISTRY_LOGINS"),
)


def pulls(node: Node) -> dict[str, str]:
    """Return, for each image that a node lacks and no bundle holds, the reference that it will be pulled by."""
    settings = IMAGES.of(node)
    bundled, substitutes = settings.get("bundled", {}), settings.get("pull_from") or {}
    lacking = images.lacking(IMAGES.state(node), settings)
    return {name: substitutes.get(name, name) for name in lacking if name not in bundled}
