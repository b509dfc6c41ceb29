"""Gives each node the settings of its roles, by asking every declared concern."""

import dataclasses
from typing import Any

from provision import features
from provision.model import registries
from provision.model.addon import Addon
from provision.model.cluster_settings import ClusterSettings, NodeImages
from provision.model.concern import Concern, Demands
from provision.model.desired import Node, RoleSettings
from provision.resolve import supply
from provision.supply import proxies

_Concerns = list[Concern[Any, Any]]


def _images(node: Node, cluster: ClusterSettings, concerns: _Concerns, addons: list[Addon[Any]]) -> NodeImages:
    of_kubernetes = cluster.kubernetes_images.items()
    needed = [image for name, image in of_kubernetes if node.is_master or name not in registries.MASTER_ONLY]
    needed += [image for addon in addons for image in addon.images_for(node, cluster)]
    built = [image for concern in concerns for image in concern.builds(node, cluster)]
    return NodeImages(pulled=[image for image in needed if image not in built], built=built)


def _settings(node: Node, cluster: ClusterSettings, concerns: _Concerns) -> dict[str, RoleSettings]:
    """Ask the concerns in two rounds. The first round's demands shape the proxy, the firewall and the bundle's part."""
    settings: dict[str, RoleSettings] = {
        concern.name: wanted for concern in concerns if (wanted := concern.settings(node, cluster)) is not None
    }
    draft = dataclasses.replace(node, settings=settings)
    present = [concern for concern in concerns if concern.name in settings]
    demands = Demands(
        packages=supply.lacking_packages(draft),
        direct_hosts=proxies.direct_hosts(node, supply.in_use(draft)),
        udp_ports=[port for concern in present for port in concern.udp_ports(concern.of(draft))],
    )
    route = {"proxy": proxies.for_packages(node, demands.direct_hosts), "offline": bool(node.config.bundle)}
    for concern in concerns:
        if concern.packages and concern.name in settings:
            settings[concern.name] = {**settings[concern.name], **route}
        if concern.settings_for_demands and (wanted := concern.settings_for_demands(node, cluster, demands)):
            settings[concern.name] = wanted
    return {concern.name: settings[concern.name] for concern in concerns if concern.name in settings}


def with_settings(cluster: ClusterSettings) -> list[Node]:
    concerns, addons = features.concerns(), features.addons()
    images = {node.seen.target.alias: _images(node, cluster, concerns, addons) for node in cluster.nodes}
    cluster = dataclasses.replace(cluster, node_images=images)
    return [
        dataclasses.replace(node, settings=_settings(node, cluster, concerns), logins=proxies.secrets(node.config))
        for node in cluster.nodes
    ]
