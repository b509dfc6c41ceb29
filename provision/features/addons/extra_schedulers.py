"""The user's own schedulers, from EXTRA_SCHEDULERS."""

from typing import cast

from provision.cluster.plugins.plugin_utils.addons import extra_schedulers
from provision.features.addons import common
from provision.model.addon import ADDON_KEYS, Addon
from provision.model.cluster_settings import ClusterSettings
from provision.model.feature import SOURCE_KEYS
from provision.model.stages import Stage

NAME = "extra_schedulers"


def _settings(cluster: ClusterSettings) -> extra_schedulers.Settings | None:
    config = cluster.config
    if not (config.extra_schedulers or common.has_objects(cluster, NAME)):
        return None
    stock_image = cluster.kubernetes_images["kube-scheduler"]
    schedulers = [
        cast(extra_schedulers.Scheduler, scheduler.model_dump() | {"image": scheduler.image or stock_image})
        for scheduler in config.extra_schedulers
    ]
    return {**common.own_objects(config, NAME), "schedulers": schedulers, "kubernetes": cluster.release.version}


def _workloads(cluster: ClusterSettings) -> list[str]:
    prefix = f"{extra_schedulers.NAMESPACE}/{extra_schedulers.PREFIX}"
    return [prefix + scheduler.name for scheduler in cluster.config.extra_schedulers]


EXTRA_SCHEDULERS = Addon(
    name=NAME, stage=Stage.SITE_ADDONS, settings=_settings, workloads=_workloads, keys=(*SOURCE_KEYS, *ADDON_KEYS)
)
