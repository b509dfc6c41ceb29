"""Restarts the pods that started before the device guard, and hold devices that they were not given."""

from provision.cluster.plugins.module_utils.vendors import ungiven_devices
from provision.features.runtime.runtimes import is_guarded
from provision.model.cluster_settings import ClusterSettings
from provision.model.concern import Concern
from provision.model.desired import Node
from provision.model.stages import RUNTIME_READY, Stage


def _settings(node: Node, cluster: ClusterSettings) -> ungiven_devices.Settings | None:
    return {"runtime": node.runtime} if node.hardware.usable and is_guarded(node) else None


UNGIVEN_DEVICES = Concern(
    name="ungiven_devices",
    stage=Stage.DEVICE_GUARD,
    node=ungiven_devices,
    settings=_settings,
    # A pod that restarts before the guard is there takes the same devices again.
    needs=RUNTIME_READY,
    needed_to_join=False,
)
