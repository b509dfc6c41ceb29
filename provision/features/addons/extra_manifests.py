"""The user's own objects, from EXTRA_MANIFESTS."""

from provision.cluster.plugins.plugin_utils.addons import extra_manifests
from provision.features.addons import common
from provision.model.addon import ADDON_KEYS, Addon
from provision.model.cluster_settings import ClusterSettings
from provision.model.stages import Stage

NAME = "extra_manifests"


def _settings(cluster: ClusterSettings) -> extra_manifests.Settings | None:
    config = cluster.config
    if not (config.extra_manifests or common.has_objects(cluster, NAME)):
        return None
    return {**common.own_objects(config, NAME), "paths": [str(path) for path in config.extra_manifests]}


EXTRA_MANIFESTS = Addon(name=NAME, stage=Stage.SITE_ADDONS, settings=_settings, keys=ADDON_KEYS)
