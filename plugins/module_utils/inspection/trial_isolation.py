"""The trial pod that asks Kubernetes for no device, and both vendors' runtimes for whatever they have."""

from __future__ import annotations

from ..core.change import Data
from ..kube.trial_pods import Trial
from ..runtime.guards.guard_program import GPUS, NPUS, SOCKETS

SEES_SOMETHING = 64
_VARIABLES = {GPUS: "all", NPUS: "0", SOCKETS: "true"}
_SCRIPT = f"""set -- $(ls -d /dev/nvidia* /dev/davinci* /run/containerd /run/docker* 2> /dev/null)
echo "it asked for no device, set the vendors' variables, and sees ${{*:-nothing}}" > /dev/termination-log
[ $# = 0 ] || exit {SEES_SOMETHING}"""


def pod(trial: Trial, name: str, node: str) -> Data:
    """It only lists what it got, and opens nothing."""
    greedy = trial.pod(name, _SCRIPT, nodeName=node)
    greedy["spec"]["containers"][0]["env"] = [{"name": key, "value": value} for key, value in _VARIABLES.items()]
    return greedy
