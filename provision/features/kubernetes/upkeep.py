"""The timers by which a master backs itself up and renews its own certificates."""

from provision.cluster.plugins.module_utils.core.change import Change
from provision.cluster.plugins.module_utils.lifecycle import upkeep
from provision.cluster.plugins.plugin_utils.artifacts import upkeep_program
from provision.features import hardening
from provision.model.cluster_settings import ClusterSettings
from provision.model.concern import Concern, Inputs
from provision.model.desired import Node
from provision.model.stages import MEMBERSHIP, Stage


def _settings(node: Node, cluster: ClusterSettings) -> upkeep.Settings | None:
    """An adopted cluster gets the timers on request, and then keeps them."""
    if not node.is_master:
        return None
    config, masters = node.config, cluster.fleet.masters
    is_there = any(upkeep.is_installed(master.parts["upkeep"]) for master in masters)
    if not (is_there or hardening.is_wanted(config, masters)):
        return None
    is_named = "node_python" in config.origins and not config.local
    return {"python": config.node_python if is_named else ""}


def _foresee(
    inputs: Inputs[upkeep.State, upkeep.Settings], node: Node, earlier: dict[str, list[Change]]
) -> Inputs[upkeep.State, upkeep.Settings]:
    """Add the timers' program, as the role does."""
    return Inputs(inputs.state, {**inputs.settings, "program": upkeep_program.text()})


UPKEEP = Concern(
    name="upkeep",
    stage=Stage.UPKEEP,
    node=upkeep,
    settings=_settings,
    foresee=_foresee,
    needs=MEMBERSHIP,
    needed_to_join=False,
)
